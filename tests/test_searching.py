"""`search:PLAYER` on the services."""

import json
import shutil

import pytest
from support import wait_until

from scrimmage import champion
from scrimmage.client.runs.labels import labels
from scrimmage.client.trials.players import Player
from scrimmage.errors import InputError


def test_a_search_repeats_however_its_games_are_spread_and_says_what_it_was(stack):
    duel = ("eval", "search:12:champion", "--against", "champion", "--size", 1, "--games", 4)
    result = stack.json(*duel)
    assert result == stack.json(*duel, "--concurrency", 1)
    assert result["digest"] == f"search:12:{result['digest_against']}"


def test_a_player_meets_its_own_search_in_a_tournament_and_its_replays_find_the_policy(stack, tmp_path):
    copy = shutil.copy(champion.path("bloodbowl", 1), tmp_path / "mine.safetensors")
    table = stack.run("tournament", copy, f"search:5:{copy}", "--games", 2, "--out", tmp_path / "t.png")[0]
    assert " search:5:mine " in table
    stack.run("eval", f"search:5:{copy}", "--games", 1)
    replay = json.loads(max((stack.folder / "runs/replays").glob("eval-*.json")).read_text())
    assert replay["players"][0]["name"] == "search:5:mine"
    assert (stack.folder / "runs" / replay["players"][0]["policy"]).samefile(copy)


def test_a_long_search_holds_up_no_other_trial_on_its_service(stack):
    runs = stack["a2c_agent"].metric("scrimmage_learner_runs")
    slow = stack.launch("eval", "search:20000:champion", "--size", 11, "--games", 4)
    try:
        wait_until(lambda: stack["a2c_agent"].metric("scrimmage_learner_runs") > runs)
        assert stack.json("eval", "champion", "--size", 1, "--games", 2)["games"] == 2
        assert slow.poll() is None
    finally:
        slow.kill()
        slow.communicate()
    wait_until(lambda: stack["a2c_agent"].metric("scrimmage_learner_runs") == runs)


@pytest.mark.parametrize("player", ["search:random", "search:grpc://127.0.0.1:1/theirs"])
def test_only_a_trained_player_searches(player):
    with pytest.raises(InputError, match="cannot search"):
        Player.parse(player)


def test_a_search_is_no_start_and_no_export(stack):
    start = ("train", "botbowl-1-league", "--set", "curriculum.start_from=search:champion")
    assert "a search has no weights" in stack.run(*start, status=2)[1]
    assert "cannot be exported" in stack.run("export", "search:champion", status=2)[1]
    assert "cannot search" in stack.run("eval", "search:champion", "--game", "rps", status=2)[1]


def test_labels_keep_the_search():
    assert labels(["/runs/a", "search:/runs/a", "search:9:/runs/a"]) == ["a", "search:a", "search:9:a"]
