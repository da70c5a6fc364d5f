"""Services and clients are killed and frozen in mid-campaign. Every run finishes, or resumes, with its skill."""

import itertools
import json
import random
import signal
import time

import psutil
import pytest
from support import Stack, finish, launch, rows, wait_until

from scrimmage import checkpoint
from scrimmage.settings.deployment import Deployment

TIMEOUT = 3
QUICK = ("--set", f"timeout_seconds={TIMEOUT}", "--set", "checkpoint_seconds=0.3", "--set", "evaluation.games=100")


def steps(run):
    return max((row["steps"] for row in rows(run)), default=0)


def wait_for_a_row(run, process):
    before = steps(run)
    wait_until(lambda: process.poll() is not None or steps(run) > before, what="progress")


def advance(run, process):
    """Wait for two more rows, so that at least one was played after now."""
    for _ in range(2):
        wait_for_a_row(run, process)
    assert process.poll() is None, process.communicate()[1]


def wait_for_skill(run, skilled_by):
    """It must come before the faults: among them few games reach their end, so little is learned about winning."""
    wait_until(lambda: steps(run) >= skilled_by, what="the skill")


def assert_whole(run):
    """The metrics have no gap and no repeat, and end at the checkpoint."""
    table, counters = rows(run), checkpoint.load(run)[0].counters
    assert all(a["steps"] < b["steps"] and a["seconds"] <= b["seconds"] for a, b in itertools.pairwise(table))
    assert list(itertools.accumulate(r["wins"] + r["draws"] + r["losses"] for r in table)) == [
        r["games"] for r in table
    ]
    assert (table[-1]["steps"], table[-1]["games"]) == (counters.steps, counters.games)


def assert_resumes_with_skill(stack, run):
    outcome = stack.json("train", "--resume", run, "--steps", int(steps(run) + 1))
    assert outcome["evaluation"]["win_rate"] >= 0.95
    assert_whole(run)


@pytest.mark.parametrize(
    ("campaign", "harmed", "spared", "skilled_by"),
    [
        ("botbowl-1", ("orchestrator", "environment", "random_agent", "a2c_agent"), (), 60_000),
        pytest.param(
            "rps", ("heuristic_agent", "dqn_agent"), ("orchestrator", "environment"), 6000, marks=pytest.mark.slow
        ),
    ],
)
def test_a_campaign_outlives_each_service_being_killed_and_frozen(campaign, harmed, spared, skilled_by, tmp_path):
    run = tmp_path / "run"
    with Stack(tmp_path, harmed + spared) as stack:
        process = stack.launch("train", campaign, "--minutes", 10, "--out", run, *QUICK)
        wait_for_skill(run, skilled_by)
        for name in harmed:
            advance(run, process)
            stack[name].kill()
            stack[name].start()
            stack[name].ready()
            advance(run, process)
            stack[name].signal(signal.SIGSTOP)
            time.sleep(TIMEOUT + 2.6)  # past every timeout, so that the client has given it up
            stack[name].signal(signal.SIGCONT)
        advance(run, process)
        process.send_signal(signal.SIGTERM)
        assert "Trying again" in finish(process, status=130)[1]
        assert_whole(run)
        assert_resumes_with_skill(stack, run)


@pytest.mark.slow
def test_a_killed_client_leaves_nothing_behind_and_its_run_resumes(tmp_path):
    run, moments = tmp_path / "run", random.Random(0)
    draft = run / "checkpoints" / ".draft-safetensors"
    with Stack(tmp_path, ("orchestrator", "environment", "random_agent", "a2c_agent")) as stack:
        command = ("train", "botbowl-1", "--minutes", 10, "--out", run, *QUICK)
        for mid_checkpoint in (False, True, False):
            process = stack.launch(*command)
            wait_for_skill(run, 60_000)
            advance(run, process)
            deadline = time.monotonic() + (30 if mid_checkpoint else moments.random())
            while time.monotonic() < deadline and not (mid_checkpoint and draft.exists()):
                pass
            process.kill()
            process.communicate()
            wait_until(lambda: stack["orchestrator"].metric("scrimmage_trials_active") == 0)
            wait_until(lambda: stack["a2c_agent"].metric("scrimmage_learner_runs") == 0)
            command = ("train", "--resume", run)
        assert_resumes_with_skill(stack, run)

        process = stack.launch("train", "botbowl-1", "--minutes", 10, "--out", "doomed", "--set", "patience_seconds=1")
        advance(tmp_path / "doomed", process)
        stack.pop("environment").kill()
        _, err = finish(process, status=1)
        assert "environment" in err.splitlines()[-1]
        assert "scrimmage train --resume doomed" in err
        assert_whole(tmp_path / "doomed")


def test_private_services_are_restarted_and_follow_their_client(tmp_path):
    process = launch("train", "botbowl-1", "--minutes", 10, "--out", "run", *QUICK, cwd=tmp_path)
    advance(tmp_path / "run", process)
    client = psutil.Process(process.pid)
    learners = [child for child in client.children(recursive=True) if child.name() == "a2c_agent"]
    assert len(learners) == min(8, Deployment().cores)
    learners[-1].kill()
    advance(tmp_path / "run", process)
    children = client.children(recursive=True)
    next(child for child in children if child.name() == "environment").suspend()
    process.kill()
    assert "a2c_agent ended with status -9; restarting it" in process.communicate()[1]
    assert len(children) >= 4 * len(learners)
    wait_until(lambda: all(not child.is_running() or child.status() == "zombie" for child in children))


def test_an_evaluation_counts_each_game_once_across_an_outage(tmp_path):
    command = ("eval", "heuristic", "--size", 1, "--games", 300, "--concurrency", 32, "--json")
    with Stack(tmp_path, ("orchestrator", "environment", "random_agent", "heuristic_agent")) as stack:
        process = stack.launch(*command)
        wait_until(lambda: stack["environment"].metric("scrimmage_games_total") > 20)
        stack["random_agent"].kill()
        stack["random_agent"].start()
        out, err = finish(process)
        assert "Trying again" in err
        assert json.loads(out) == json.loads(stack.run(*command[:-3], "--json")[0])


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_its_checkpoint(stack, tmp_path):
    run = tmp_path / "run"
    stack.run("train", "botbowl-1", "--steps", 2000, "--out", run, "--set", "evaluation.games=0")
    saved = checkpoint.load(run)[0]
    saved.tensors["policy/critic.2.bias"][:] = 1e30  # finite, but its square is not
    (file,) = checkpoint.checkpoints_of(run)
    file.write_bytes(content := saved.encode())
    _, err = stack.run("train", "--resume", run, "--steps", 50_000, status=1)
    assert "not finite" in err
    assert [path.read_bytes() for path in checkpoint.checkpoints_of(run)] == [content]
