"""Actions that name any square in reach. That the paths are botbowl's is checked in test_recordings.py."""

import functools

import numpy as np
import pytest
from bloodbowl import scenes
from bloodbowl.scenes import HOLDS, PUSH

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.observation import BLOCK_DICE, CHANCE, observe
from scrimmage.bloodbowl.state import AWAY, HOME, Position, Prompt

home_turn = functools.partial(scenes.home_turn, pathfinding=True)


def steps(scene):
    return [entry.square for entry in scene.log if entry.incident == Incident.STEP]


def shown(scene, layer, x, y):
    return observe(scene.games).spatial[0, layer, y, x]


def test_the_flag_takes_a_byte_that_was_padding():
    offsets = {name: offset for name, (_, offset) in Position.dtype.fields.items()}
    assert (Position.dtype.itemsize, offsets["teams"], offsets["pathfinding"], offsets["players"]) == (352, 49, 61, 62)


def test_every_square_in_reach_is_legal_and_shows_its_chance():
    scene = home_turn(L=(14, 8)).play(Action.START_MOVE, "L")
    assert scene.squares(Action.MOVE) == {(x, y) for x in range(6, 23) for y in range(1, 16)} - {(14, 8)}
    assert [shown(scene, CHANCE, x, 8) for x in (8, 7, 6, 5)] == pytest.approx([1, 5 / 6, 25 / 36, 0])


def test_a_path_goes_round_tackle_zones_and_the_action_goes_on():
    scene = home_turn(L=(14, 8), l=(12, 8)).play(Action.START_MOVE, "L").play(Action.MOVE, (10, 8))
    assert (len(steps(scene)), scene.where("L"), scene.asks) == (6, (10, 8), (HOME, Prompt.ACTION))


def test_a_catcher_has_one_dodge_reroll_on_a_path():
    wall = {"l": (15, 1), "l2": (14, 2), "l3": (12, 2), "l4": (13, 2), "l5": (15, 2)}
    scene = home_turn(C=(14, 1), **wall).play(Action.START_MOVE, "C")
    first, second = 1 / 6, 2 / 6  # with three tackle zones on (13, 1), and two on (12, 1)
    assert shown(scene, CHANCE, 12, 1) == pytest.approx(first * second * (1 + (1 - first) + (1 - second)))


@pytest.mark.parametrize(("answer", "dice"), [(Action.USE_REROLL, [2, 2]), (Action.DONT_USE_REROLL, HOLDS)])
def test_a_failed_roll_interrupts_a_path(answer, dice):
    scene = home_turn(L=(14, 8), rerolls=1).play(Action.START_MOVE, "L").play(Action.MOVE, (6, 8), dice=[1])
    assert (scene.where("L"), scene.asks) == ((8, 8), (HOME, Prompt.REROLL))
    scene.play(answer, dice=dice)
    expected = ((6, 8), (HOME, Prompt.TURN)) if answer == Action.USE_REROLL else ((7, 8), (AWAY, Prompt.TURN))
    assert (scene.where("L"), scene.asks) == expected


def test_a_blitz_walks_to_the_square_with_the_best_dice():
    scene = home_turn(B=(14, 8), L=(9, 9), l=(10, 8), l2=(12, 6)).play(Action.START_BLITZ, "B")
    assert shown(scene, BLOCK_DICE, 10, 8) == pytest.approx((2 + 3) / 6)
    scene.play(Action.BLOCK, "l", dice=[PUSH, PUSH])
    assert scene.asks == (HOME, Prompt.BLOCK_DIE)


@pytest.mark.parametrize("raw_mask", [False, True])
def test_a_prone_player_stands_up_to_walk_and_fouls_from_the_ground_only_by_the_cheat(raw_mask):
    scene = home_turn(L=(14, 8), l=(13, 8), l2=(14, 11), prone=("L", "l", "l2"), raw_mask=raw_mask)
    scene.play(Action.START_FOUL, "L")
    assert (scene.allows(Action.FOUL, "l"), scene.allows(Action.FOUL, "l2")) == (raw_mask, True)
    scene.play(Action.MOVE, (15, 8))
    assert (scene.condition("L"), scene.player("L")["moves"]) == ("standing", 4)


def test_the_longest_list_of_actions_fits():
    scene = home_turn(C=(14, 8), ball="C").play(Action.START_PASS, "C")
    assert np.count_nonzero(observe(scene.games).mask) == scene.g["legal_count"] > 650
