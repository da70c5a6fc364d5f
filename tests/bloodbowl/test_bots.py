"""The scripted coaches."""

from collections import Counter

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, mixed, unfinished
from bloodbowl.scenes import POW, PUSH, before_setup, home_turn

from scrimmage.bloodbowl import positions
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.opponents import SCRIPTED, start
from scrimmage.bloodbowl.state import BOARDS

DRAWS = 20_000


def frequencies(scene):
    choices = SCRIPTED["random"](scene.games, np.zeros(DRAWS, np.int64), 1, np.arange(DRAWS, dtype=np.uint64))
    return pytest.approx({index: count / DRAWS for index, count in Counter(choices.tolist()).items()}, abs=0.012)


@pytest.mark.parametrize("name", SCRIPTED)
@pytest.mark.parametrize(("raw_mask", "pathfinding"), [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("size", BOARDS)
def test_a_bot_chooses_legally_whatever_the_batch_and_leaves_the_games_alone(name, raw_mask, pathfinding, size):
    bot, rng = SCRIPTED[name], np.random.default_rng(size)
    table = dealt(size, 4, size, raw_mask, pathfinding=pathfinding)
    for slots in unfinished(table):
        before = positions.pack(table.games, slots)
        choices = bot(table.games, slots, 7, table.numbers[slots])
        assert all(choice in legal_of(table.games[slot]) for slot, choice in zip(slots, choices, strict=True))
        assert (positions.pack(table.games, slots) == before).all()
        assert bot(positions.unpack(before[-1:]), np.arange(1), 7, table.numbers[slots[-1:]]) == choices[-1]
        table.play(slots, mixed(table.games, slots, rng))


def test_the_random_bot_draws_a_kind_and_then_a_square():
    scene = home_turn(L=(10, 8), B=(20, 8), l=(9, 8))
    kinds = (Action.START_MOVE, Action.START_BLITZ, Action.START_PASS, Action.START_FOUL, Action.START_HANDOFF)
    expected = {scene.index(kind, name): 1 / 14 for kind in kinds for name in "LB"}
    assert frequencies(scene) == expected | {Action.END_TURN: 1 / 7, scene.index(Action.START_BLOCK, "L"): 1 / 7}


def test_the_random_bot_answers_the_reroll_first_and_counts_a_face_twice():
    scene = home_turn(L=(11, 8), c=(10, 8), L2=(9, 7), L3=(9, 9), rerolls=1)
    scene.play(Action.START_BLOCK, "L").play(Action.BLOCK, "c", dice=[PUSH, POW, PUSH])
    expected = {Action.USE_REROLL: 1 / 2, Action.SELECT_PUSH: 1 / 3, Action.SELECT_DEFENDER_DOWN: 1 / 6}
    assert frequencies(scene) == expected


def test_the_random_bot_sets_up_for_its_role():
    scene = before_setup()
    assert frequencies(scene) == {Action.FORMATION_1: 0.5, Action.FORMATION_2: 0.5}
    assert frequencies(scene.play(Action.FORMATION_1)) == {Action.FORMATION_3: 0.5, Action.FORMATION_4: 0.5}


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize(("name", "size"), [*(("heuristic", size) for size in BOARDS), ("champion", 3)])
def test_a_good_player_beats_the_random_bot_on_both_sides(name, size, pathfinding):
    table, games, good = dealt(size, 20, seed=3, pathfinding=pathfinding), np.arange(20), start(name, size)
    for slots in unfinished(table):
        ours = table.sides[slots] == slots % 2
        for bot, theirs in ((good, slots[ours]), (SCRIPTED["random"], slots[~ours])):
            table.play(theirs, bot(table.games, theirs, 3, table.numbers[theirs]))
    assert (table.scores[games, games % 2] > table.scores[games, 1 - games % 2]).sum() >= 19
