"""The commands, as a user types them, against real services."""

import json
import os
import shutil
import signal
import socket
import sys

import psutil
import pytest
from PIL import Image
from support import ROOT, finish, launch, rows, scrimmage, wait_until

from scrimmage import checkpoint
from scrimmage.client.runs import campaigns
from scrimmage.replays import Replay
from scrimmage.settings.deployment import Deployment, Service

NO_EVALUATION = ("--set", "evaluation.games=0")


@pytest.fixture(scope="module")
def trained(stack):
    return stack.json("train", "botbowl-1", "--steps", 60_000, "--seed", 3, "--out", "size one, été")


def test_training_reports_its_figures_and_leaves_a_whole_run(stack, trained):
    run = stack.folder / "size one, été"
    assert trained["run"] == str(run)
    assert 60_000 <= trained["steps"] < 60_200
    assert trained["steps_per_second"] == pytest.approx(trained["steps"] / trained["seconds"], rel=0.01)
    assert trained["evaluation"]["wins"] >= 380
    assert (campaigns.of_run(run).seed, campaigns.of_run(run).steps) == (3, 60_000)
    assert rows(run)[-1]["steps"] == checkpoint.load(run)[0].counters.steps == trained["steps"]
    assert sum(row["wins"] + row["draws"] + row["losses"] for row in rows(run)) == trained["games"]
    assert Image.open(run / "curves.png").size == (1200, 720)
    assert stack["a2c_agent"].metric("scrimmage_learner_steps_total") >= 60_000
    assert stack["environment"].metric("scrimmage_games_total", game="bloodbowl", outcome="win") > 0


def test_a_seed_gives_the_same_evaluation_at_any_concurrency_and_learns_nothing(stack, trained):
    command = ("eval", trained["run"], "--against", "heuristic", "--games", 30)
    wide, narrow = stack.json(*command), stack.json(*command, "--concurrency", 7)
    assert wide == narrow
    assert wide["wins"] + wide["draws"] + wide["losses"] == wide["games"] == 30
    assert wide != stack.json(*command, "--seed", 1) | {"seed": 0}


def test_a_policy_plays_other_sizes_and_other_runs(stack, trained):
    best = f"{trained['run']}/best.safetensors"
    out, _ = stack.run("eval", trained["run"], "--against", best, "--size", 3, "--games", 4)
    assert " at size 3: " in out
    assert "in 4 games" in out
    assert "95% interval" in out


def test_the_heuristic_beats_random_on_the_full_pitch(stack):
    result = stack.json("eval", "heuristic", "--games", 20)
    assert (result["size"], result["wins"], result["touchdowns_against"]) == (11, 20, 0)


def test_dqn_beats_the_heuristic_whatever_the_concurrency(stack):
    outcome = stack.json("train", "rps", *NO_EVALUATION)
    run = outcome["run"]
    assert outcome["weights"] == []
    command = ("eval", run, "--against", "heuristic", "--games", 100)
    result = stack.json(*command)
    assert result["wins"] >= 99
    assert result == stack.json(*command, "--concurrency", 3)
    assert (
        "plays rps, not bloodbowl"
        in stack.run("eval", "heuristic", "--against", run, "--game", "bloodbowl", status=2)[1]
    )


@pytest.mark.parametrize(("name", "steps"), [("botbowl-3", 4000), ("rps", 200)])
def test_one_trial_at_a_time_makes_training_repeatable_even_beside_another_campaign(stack, name, steps):
    command = ("train", name, "--steps", steps, "--set", "trials=1", *NO_EVALUATION, "--json", "--seed")
    runs = [json.loads(finish(process)[0])["run"] for process in [stack.launch(*command, seed) for seed in (1, 2, 1)]]
    weights = [
        b"".join(t.tobytes() for _, t in sorted(checkpoint.load(stack.folder / run)[0].tensors.items())) for run in runs
    ]
    assert weights[0] == weights[2] != weights[1]


def test_the_tutorials_run_and_count_their_games(stack):
    limit = ("--set", "step_limit=30", "--set", "evaluation.games=2")
    out, _ = stack.run("train", "botbowl-1-tutorial", "--steps", 800, *limit)
    assert "and 0 games (and " in out
    assert "in 2 games" in out
    assert stack.json("train", "rps-tutorial", "--set", "games=12", *NO_EVALUATION)["games"] == 12


def test_a_run_continues_where_it_stopped(stack, trained, tmp_path):
    run = shutil.copytree(trained["run"], tmp_path / "copy")
    before = rows(run)
    resumed = stack.json("train", "--resume", run, "--steps", 70_000)
    after = rows(run)
    assert after[: len(before)] == before
    assert 70_000 <= resumed["steps"] == after[-1]["steps"] < 70_200
    assert after[len(before)]["seconds"] > before[-1]["seconds"]
    assert resumed["evaluation"]["wins"] >= 380


@pytest.mark.parametrize("name", ["bloodbowl", "league", "rps"])
def test_a_run_stored_in_format_1_opens(stack, name, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "stored" / "format-1" / name, tmp_path / name)
    before, against = rows(run), campaigns.of_run(run).opponent
    assert stack.json("eval", run / "best.safetensors", "--against", against, "--games", 20)["wins"] >= 18
    resumed = stack.json("train", "--resume", run, "--steps", int(before[-1]["steps"]) + 300)
    assert rows(run)[: len(before)] == before
    assert resumed["evaluation"]["win_rate"] >= 0.9


@pytest.mark.parametrize(
    ("name", "figure", "least"),
    [
        ("bloodbowl", "score", 0.9),
        ("rps", "score", 0.9),
        ("tictactoe", "score", 0.75),
        ("pendulum", "mean_return", -300),
        ("frozenlake", "mean_return", 1),
    ],
)
def test_a_run_stored_in_format_2_opens(stack, name, figure, least, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "stored" / "format-2" / name, tmp_path / name)
    before = rows(run)
    assert {Replay.read(path).game for path in run.glob("replays/*")} == {campaigns.of_run(run).game}
    if name == "tictactoe":  # its own 20 games would leave the score to chance
        (run / "campaign.toml").write_text((run / "campaign.toml").read_text().replace("games = 20\n", "games = 400\n"))
    resumed = stack.json("train", "--resume", run, "--steps", int(before[-1]["steps"]) + 1)
    assert rows(run)[: len(before)] == before
    assert resumed["evaluation"][figure] >= least


def test_a_tutorial_run_stored_in_format_1_keeps_every_tensor(stack, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "cnn", tmp_path / "cnn")
    before, _ = checkpoint.load(run)
    stack.json("train", "--resume", run, "--steps", before.counters.steps + 100)
    after, _ = checkpoint.load(run)
    assert after.tensors.keys() == before.tensors.keys()
    assert after.tensors["optimizer/0/step"] == before.tensors["optimizer/0/step"] + 1
    for name in before.policy_only().tensors:
        assert after.tensors[name] == pytest.approx(before.tensors[name], abs=0.011)  # one step of RMSprop


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("train", "botbowl-2"), "neither a file nor a built-in campaign; the nearest is 'botbowl-"),
        (("train", "rps", "--set", "learner.gama=1"), "'learner.gamma'"),
        (("train", "rps", "--set", "opponent=nobody"), "unknown player 'nobody'"),
        (("train", "--resume", "nowhere"), "not a run folder"),
        (("train", "rps", "--minutes", "nan"), "minutes cannot be nan"),
        (("train",), "either a CAMPAIGN or --resume"),
        (("eval", "."), "no checkpoint that opens"),
        (("eval", "random", "--game", "rps", "--size", "3"), "size is not an option of rps"),
        (("eval", "~no-such-user/run"), "unknown player '~no-such-user/run'"),
        (("services", "enviroment"), "the nearest is 'environment'"),
        (("verify", __file__), "not a readable recording"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(arguments, complaint, tmp_path):
    out, err = scrimmage(*arguments, cwd=tmp_path, status=2)
    assert complaint in err
    assert not out
    assert not list(tmp_path.iterdir())


def test_an_unknown_implementation_is_named_and_leaves_no_run(stack):
    opponent = f"opponent=grpc://127.0.0.1:{stack['random_agent'].port}/clever"
    _, err = stack.run("train", "botbowl-1", "--set", opponent, "--out", "never", status=2)
    assert "unknown actor implementation 'clever'" in err
    assert not (stack.folder / "never").exists()


def test_the_botbowl_engine_plays_or_says_that_it_is_missing(stack):
    process = stack.launch("eval", "heuristic", "--size", 1, "--games", 4, "--engine", "botbowl")
    out, err = process.communicate(timeout=200)
    assert (process.returncode, "in 4 games" in out) == (0, True) or (process.returncode, "import" in err) == (2, True)


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        _, err = scrimmage("services", "orchestrator", cwd=tmp_path, env={"ORCHESTRATOR_PORT": str(port)}, status=1)
    assert f"cannot listen on 127.0.0.1:{port}" in err
    assert len(err.splitlines()) == 1


def test_nothing_binds_beyond_loopback_unasked(tmp_path):
    _, err = scrimmage("services", "orchestrator", cwd=tmp_path, env={"SCRIMMAGE_BIND": "0.0.0.0"}, status=2)
    assert "mutual TLS" in err


def test_every_service_is_healthy_and_listens_on_loopback_only(stack):
    assert stack.run("health", *Service)[0].count("answers") == 6
    for service in stack.values():
        listening = [c for c in psutil.Process(service.process.pid).net_connections() if c.status == "LISTEN"]
        assert {c.laddr.ip.removeprefix("::ffff:") for c in listening} == {"127.0.0.1"}


def test_services_restarts_a_dead_one_and_stops_on_ctrl_c(tmp_path):
    process = launch("services", "orchestrator", cwd=tmp_path)
    assert "orchestrator serves on port" in process.stdout.readline()
    (dead,) = psutil.Process(process.pid).children()
    dead.kill()
    (fresh,) = wait_until(lambda: [child for child in psutil.Process(process.pid).children() if child != dead])
    process.send_signal(signal.SIGINT)
    assert "restarting it" in finish(process)[1]
    assert not fresh.is_running()


def test_ctrl_c_saves_the_run_and_leaves_no_process(tmp_path):
    process = launch("train", "botbowl-1", "--minutes", 5, "--out", "run", cwd=tmp_path)
    wait_until(lambda: rows(tmp_path / "run"))
    children = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, signal.SIGINT)
    assert "scrimmage train --resume run" in finish(process, status=130)[1]
    assert checkpoint.load(tmp_path / "run")[0].counters.steps == rows(tmp_path / "run")[-1]["steps"] > 0
    assert len(children) == 4 * min(8, Deployment().cores) + (sys.platform == "linux")  # with their launcher
    assert not [child for child in children if child.is_running()]
