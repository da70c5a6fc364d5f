"""Who plays, and by which rules."""

import itertools

import pytest

from scrimmage import champion
from scrimmage.bloodbowl.campaign import SIZES, BloodBowlCampaign
from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.client.runs import campaigns
from scrimmage.client.trials.evaluation import line_up, setting
from scrimmage.client.trials.players import Player
from scrimmage.errors import InputError
from scrimmage.rps.kind import RpsCampaign

PLAYERS = {name: Player.parse(name) for name in ("random", "heuristic", "champion")} | {
    name: Player.of(name, Checkpoint(campaign, Counters(), {}))
    for name, campaign in {
        "raw": BloodBowlCampaign(size=3, raw_mask=True),
        "also raw": BloodBowlCampaign(size=3, raw_mask=True),
        "fair": BloodBowlCampaign(size=3),
        "dqn": RpsCampaign(),
    }.items()
}


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("raw", "random"), "at size 3, cheats allowed"),
        (("raw", "also raw"), "at size 3, cheats allowed"),
        (("raw", "fair"), "at size 3"),
        (("raw", "champion"), "at size 3"),
        (("heuristic", "random"), "at size 11"),
        (("champion", "random"), "at size 11"),
        (("champion", "dqn"), "at rock-paper-scissors"),
    ],
)
def test_the_rules_do_not_depend_on_the_order_of_the_players(names, words):
    for order in itertools.permutations(names):
        assert setting(line_up([PLAYERS[name] for name in order], {})[0]) == words


def test_an_option_of_the_other_game_is_named():
    with pytest.raises(InputError, match="engine is not an option of rps"):
        line_up([PLAYERS["dqn"], PLAYERS["random"]], {"engine": "native"})


@pytest.mark.parametrize(("game", "size"), [("rps", None), *(("bloodbowl", size) for size in SIZES)])
def test_each_champion_is_a_policy_for_its_rules(game, size):
    rules, (player,) = line_up([Player.parse("Champion")], {"game": game} | ({"size": size} if size else {}))
    shipped = Checkpoint.read(champion.path(game, size))
    assert (player.name, player.saved.campaign, player.saved.counters) == (
        "champion",
        shipped.campaign,
        shipped.counters,
    )
    assert player.saved.tensors.keys() == shipped.tensors.keys()
    Player.of("its file", shipped).for_rules(rules)


@pytest.mark.parametrize(
    ("game", "size", "complaint"),
    [("chess", 11, "unknown game"), ("bloodbowl", 4, "no champion"), ("gymnasium:CartPole-v1", None, "no champion")],
)
def test_there_is_no_other_champion(game, size, complaint):
    with pytest.raises(InputError, match=complaint):
        champion.path(game, size)


def test_the_champion_plays_either_side_of_either_game(stack):
    assert stack.json("eval", "champion", "--size", 1, "--games", 20)["wins"] >= 18
    assert stack.json("eval", "heuristic", "--against", "champion", "--game", "rps", "--games", 20)["losses"] >= 19


def test_the_champion_is_an_opponent_by_name(stack):
    changes = ("--set", "opponent=champion", "--set", "evaluation.games=10")
    outcome = stack.json("train", "botbowl-1", "--steps", 500, *changes)
    assert outcome["evaluation"]["losses"] >= 8
    assert campaigns.of_run(stack.folder / outcome["run"]).opponent == "champion"


def test_an_actor_that_refuses_blood_bowl_gets_a_hint(stack):
    _, err = stack.run("eval", f"grpc://127.0.0.1:{stack['dqn_agent'].port}/dqn_agent", "--games", 2, status=2)
    assert "unknown actor class 'coach'" in err
    assert err.endswith("as in --game rps\n")


def test_evaluating_the_shared_dqn_teaches_it_nothing_but_other_trials_do(stack):
    def steps():
        return stack["dqn_agent"].metric("scrimmage_learner_steps_total")

    shared, before = f"grpc://127.0.0.1:{stack['dqn_agent'].port}/dqn_agent", steps()
    command = ("eval", shared, "--game", "rps", "--games", 20)
    assert stack.json(*command) == stack.json(*command)
    assert steps() == before
    own = stack.json("train", "rps", "--steps", 50, "--set", f"opponent={shared}", "--set", "evaluation.games=0")
    assert steps() > before + own["steps"]


def test_copies_of_one_game_count_once(stack):
    twin = champion.path("rps")
    result = stack.json("eval", twin, "--against", "champion", "--games", 6)
    assert (result["draws"], result["copies"], result["win_rate_interval"]) == (6, 5, [0, pytest.approx(0.793451)])
    (best, _) = stack.json("tournament", twin, "champion", "--games", 6, "--out", "twins.png")["players"]
    assert best["rating_interval"] == [-240.8, 240.8]  # as from a single draw
    assert stack.json("eval", twin, "--against", "heuristic", "--games", 40)["copies"] == 0
