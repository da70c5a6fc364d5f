"""A command is stopped, or loses its output, at an awkward moment."""

import signal
import subprocess

import psutil
import pytest
from support import COMMAND, finish, isolated, launch, wait_until

from scrimmage import checkpoint

NO_EVALUATION = ("--set", "evaluation.games=0")


def test_training_outlives_its_output(stack, tmp_path):
    command = [*COMMAND, "train", "botbowl-1", "--steps", "500", *NO_EVALUATION, "--out", "run"]
    process = subprocess.Popen(
        command, cwd=tmp_path, env=isolated(stack.env), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    process.stdout.close()
    process.wait(60)
    assert checkpoint.load(tmp_path / "run")[0].counters.steps >= 500


def test_an_error_that_cannot_be_written_keeps_its_status(tmp_path):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert subprocess.run([*COMMAND, "campaign", "none"], cwd=tmp_path, stderr=full, timeout=60).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        (("train", "botbowl-1", "--out", "run"), signal.SIGINT),
        (("train", "botbowl-1", "--out", "run"), signal.SIGTERM),
        (("eval", "random"), signal.SIGINT),
        (("compile",), signal.SIGTERM),
    ],
)
def test_a_stop_during_the_first_compile_is_prompt_and_leaves_nothing(arguments, number, tmp_path):
    process = launch(*arguments, cwd=tmp_path, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    client = psutil.Process(process.pid)
    wait_until(lambda: len(client.children()) >= 2, what="the compilers")
    compilers = client.children()
    process.send_signal(number)
    assert "Compiling the engine" in finish(process, status=130, seconds=10)[1]
    assert not [compiler for compiler in compilers if compiler.is_running()]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "number", "status"),
    [
        (("eval", "random"), signal.SIGTERM, 130),
        (("tournament", "random", "heuristic"), signal.SIGHUP, 130),
        (("eval", "random"), signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_a_stopped_private_service_ends_with_its_command(arguments, number, status, stack):
    games, games_before = stack["environment"].metric, stack["environment"].metric("scrimmage_games_total")
    process = stack.launch(*arguments, "--game", "rps", "--games", 1_000_000, env={"ORCHESTRATOR_PORT": "0"})
    wait_until(lambda: games("scrimmage_games_total") > games_before)
    children = psutil.Process(process.pid).children(recursive=True)  # the orchestrator, and any launcher of it
    for child in children:
        child.suspend()
    process.send_signal(number)
    finish(process, status, seconds=10)
    wait_until(lambda: all(not child.is_running() or child.status() == "zombie" for child in children), 10)
