"""The odds, plans and sentences that the web page gets from the engine."""

import numpy as np
import pytest
from bloodbowl.scenes import HOLDS, E, home_turn

from scrimmage.bloodbowl import recordings
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, copied
from scrimmage.bloodbowl.rules import engine
from scrimmage.client.web.choices import preview, prompt
from scrimmage.client.web.narration import narrate


def offers(scene, kind, player):
    return {tuple(choice["at"]): choice for choice in preview(scene.games, scene.index(kind, player))["squares"]}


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
        "His armour holds (it breaks on 9+).",
        "The ball bounces.",
        "The ball is loose.",
        "Turnover (a failed dodge): that ends Blue's turn.",
        "Red's turn 1",
    ]
    assert [[die["value"] for die in line["dice"]] for line in lines[:4]] == [[2], [], HOLDS, [E]]
