"""Pathfinding as a key of a campaign, an option of eval, and a part of a replay."""

import pytest

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.presentation.playback import decisions
from scrimmage.replays import Replay

QUICK = ("--steps", 300, "--set", "evaluation.games=4", "--set", "games_per_trial=8", "--set", "opponent=heuristic")


def longest_walk(path):
    """In one decision of a replay."""
    logs = (log.read(made.after[0]) for made in decisions(Replay.read(path)))
    return max(sum(entry.incident == log.Incident.STEP for entry in entries) for entries in logs)


@pytest.mark.parametrize("network", ["scorer", "planner", pytest.param("cnn", marks=pytest.mark.slow)])
def test_every_network_trains_with_it_and_is_measured_and_replayed_with_it(stack, tmp_path, network):
    run = tmp_path / "run"
    stack.json(
        "train", "botbowl-3", *QUICK, "--set", "pathfinding=true", "--set", f"learner.network={network}", "--out", run
    )
    assert stack.json("eval", run, "--against", "champion", "--games", 2)["pathfinding"] is True
    replays = list(run.glob("replays/*.json"))
    assert replays
    assert all(Replay.read(path).pathfinding and longest_walk(path) > 1 for path in replays)


def test_it_is_an_option_of_eval(stack):
    plain, paths = (
        stack.json("eval", "heuristic", "--size", 3, "--games", 20, *flag) for flag in ((), ("--pathfinding",))
    )
    assert (plain["pathfinding"], paths["pathfinding"]) == (False, True)
    assert paths["wins"] >= 19
