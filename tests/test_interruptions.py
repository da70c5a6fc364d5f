"""A command is stopped, or loses its output, at an awkward moment."""

import subprocess

from support import COMMAND, isolated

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
