"""The odds, plans and sentences that the web page gets from the engine."""

import numpy as np
import pytest
from bloodbowl.scenes import HOLDS, PUSH, E, home_turn

from scrimmage.bloodbowl import recordings
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, copied
from scrimmage.bloodbowl.rules import engine
from scrimmage.client.web.choices import preview, prompt
from scrimmage.client.web.narration import narrate
from scrimmage.client.web.words import percent


def offers(scene, kind, player):
    return {tuple(choice["at"]): choice for choice in preview(scene.games, scene.index(kind, player))["squares"]}


def told(scene, kind, at=None, dice=()):
    before, action = copied(scene.games), scene.index(kind, at)
    return [line["text"] for line in narrate(Decision(before, action, scene.play(kind, at, dice).games))]


def follow(scene, plan):
    """With every die a 5."""
    for action in plan:
        recordings.script_dice(scene.games, [5] * 8)
        assert engine.play(scene.games, ONLY, np.array([action])) == -1


def test_a_far_square_shows_its_odds_and_its_plan_walks_there():
    scene = home_turn(ball=(12, 8), L=(10, 8), l=(20, 3))
    squares = offers(scene, Action.START_MOVE, "L")
    assert [squares[x, 8]["chance"] for x in (4, 3, 2)] == pytest.approx([1, 5 / 6, 25 / 36], abs=1e-4)
    assert (1, 8) not in squares
    assert squares[12, 8]["label"] == "Pick up the ball: 67% to succeed"
    follow(scene, squares[2, 8]["plan"])
    assert scene.where("L") == (2, 8)


def test_a_fallen_blitzer_stands_up_and_runs_to_where_he_has_two_dice():
    scene = home_turn(B=(10, 8), L=(14, 8), l=(13, 8), prone=["B"])
    blitz = offers(scene, Action.START_BLITZ, "B")[13, 8]
    assert blitz["label"] == "Block Red Lineman 6: 75% to knock him down (2 dice, your choice)"
    follow(scene, blitz["plan"])
    assert (scene.where("B")[0], scene.g["block_dice"]) == (12, 2)


def test_a_carrier_is_offered_the_end_zone_his_team_mates_and_any_square_to_throw_at():
    scene = home_turn(ball="T", T=(5, 8), C=(3, 8), l=(20, 3)).play(Action.START_PASS, "T")
    asked = prompt(scene.games)
    labels = {tuple(choice["at"]): choice["label"] for choice in asked["squares"]}
    assert labels[1, 8] == "Score a touchdown: no roll needed"
    assert labels[3, 8] == "Throw the ball here: 79% to succeed"
    assert {tuple(choice["at"]) for choice in asked["throws"]} == scene.squares(Action.PASS)


def test_a_failed_dodge_is_told_with_its_dice():
    scene = home_turn(ball="L", L=(10, 8), l=(11, 8)).play(Action.START_MOVE, "L")
    before, action = copied(scene.games), scene.index(Action.MOVE, (9, 8))
    scene.play(Action.MOVE, (9, 8), dice=[2, *HOLDS, E])
    lines = narrate(Decision(before, action, scene.games))
    assert [line["text"] for line in lines] == [
        "Blue Lineman 6 fails to dodge away (needs 3+).",
        "Blue Lineman 6 goes down.",
        "Blue Lineman 6's armour holds (it breaks on 9+).",
        "The ball bounces.",
        "The ball is loose.",
        "Turnover (a failed dodge): that ends Blue's turn.",
        "Red's turn 1",
    ]
    assert [[die["value"] for die in line["dice"]] for line in lines[:4]] == [[2], [], HOLDS, [E]]


def test_a_one_that_a_skill_rolls_again_is_no_fumble():
    scene = home_turn(ball="T", T=(8, 8), C=(5, 8), l=(20, 3)).play(Action.START_PASS, "T")
    assert told(scene, Action.PASS, "C", [1, 6, 6])[1:] == [
        "The throw slips in Blue Thrower 3's hand (needs 3+).",
        "Blue Thrower 3's Pass skill gives him a second try.",
        "The throw is accurate (needs 3+).",
        "Blue Catcher 4 catches the ball (needs 3+).",
    ]


@pytest.mark.parametrize(
    ("answer", "dice", "fumbles"),
    [(Action.USE_REROLL, [6, 6], 0), (Action.USE_REROLL, [1, E], 1), (Action.DONT_USE_REROLL, [E], 1)],
)
def test_a_fumble_is_told_once_it_stands(answer, dice, fumbles):
    scene = home_turn(ball="L", rerolls=1, L=(8, 8), C=(5, 8), l=(20, 3)).play(Action.START_PASS, "L")
    assert told(scene, Action.PASS, "C", [1])[-1].startswith("The throw slips")
    assert prompt(scene.games)["help"] == "If you accept it, he fumbles the ball and your turn ends."
    assert told(scene, answer, dice=dice).count("Blue Lineman 6 fumbles the ball.") == fumbles


def test_a_dropped_catch_a_harmless_foul_and_the_crowd_are_explained():
    scene = home_turn(ball="T", T=(8, 8), L=(7, 9), l=(20, 3)).play(Action.START_HANDOFF, "T")
    assert told(scene, Action.HANDOFF, "L", [2, E])[1] == "Blue Lineman 6 fails to catch the ball (needs 3+)."
    scene = home_turn(L=(8, 8), l=(9, 8), prone=["l"]).play(Action.START_FOUL, "L")
    assert told(scene, Action.FOUL, "l", HOLDS)[1].startswith("The foul does no harm: Red Lineman 6's armour holds")
    scene = home_turn(L=(8, 2), l=(8, 1)).play(Action.START_BLOCK, "L").play(Action.BLOCK, "l", [PUSH])
    assert told(scene.play(Action.SELECT_PUSH), Action.PUSH, (8, 0)) == ["Red Lineman 6 is pushed into the crowd."]
    assert told(scene, Action.FOLLOW_UP, "L", HOLDS)[0].startswith("The crowd sets on Red Lineman 6")


def test_what_a_team_has_once_a_turn_is_never_spent_unannounced():
    scene = home_turn(ball="T", T=(5, 8), L=(10, 8), l=(20, 3))
    view = preview(scene.games, scene.index(Action.START_PASS, "L"))
    assert view["warning"] == "He does not have the ball. His first step spends the team's pass for this turn."
    assert {choice["label"].rpartition(", ")[2] for choice in view["squares"]} == {"and spends the team's pass"}
    assert preview(scene.games, scene.index(Action.START_HANDOFF, "T"))["warning"].startswith("His first step")
    assert not preview(scene.games, scene.index(Action.START_MOVE, "L"))["warning"]


def test_each_opponent_is_a_target_or_says_why_not():
    def refusals(view):
        return [choice["label"].partition(": ")[2] for choice in view["refusals"]]

    scene = home_turn(L=(10, 8), l=(11, 8), l2=(9, 8), l3=(14, 8), prone=["l2"])
    block = offers(scene, Action.START_MOVE, "L")[11, 8]
    assert block["plan"] == [scene.index(Action.START_BLOCK, "L"), scene.index(Action.BLOCK, "l")]
    view = preview(scene.games, scene.index(Action.START_MOVE, "L"))
    assert refusals(view) == ["to foul him, choose Foul first", "to hit him, choose Blitz first"]
    moving = prompt(scene.play(Action.START_MOVE, "L").games)
    assert refusals(moving)[0] == "to hit him, Blitz had to be chosen before the first step"


def test_only_a_certainty_reads_as_one():
    assert list(map(percent, (0, 0.004, 0.5, 0.996, 1))) == ["0%", "under 1%", "50%", "over 99%", "100%"]
