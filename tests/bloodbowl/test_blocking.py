"""Block dice, assists, pushes, the crowd, injuries, fouls and bribes."""

import pytest
from bloodbowl.scenes import BOTH_DOWN, HOLDS, POW, PUSH, SKULL, STUMBLES, S, home_turn

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.state import AWAY, HOME, Prompt

TURNOVER = (AWAY, Prompt.TURN)
HERE, THERE, BEHIND = (11, 8), (10, 8), (9, 8)


def block(dice, attacker="L", defender="l", **options):
    scene = home_turn(**{attacker: HERE, defender: THERE} | options)
    return scene.play(Action.START_BLOCK, attacker).play(Action.BLOCK, defender, dice=dice)


def foul(dice, **options):
    scene = home_turn(L=HERE, l=THERE, prone=["l"], **options)
    return scene.play(Action.START_FOUL, "L").play(Action.FOUL, "l", dice=dice)


@pytest.mark.parametrize(
    ("players", "dice"),
    [
        ({}, 1),
        ({"defender": "c"}, 2),
        ({"attacker": "C"}, -2),
        ({"L2": (9, 7)}, 2),
        ({"L2": (9, 7), "l2": (8, 6)}, 1),  # a marked player gives no assist
        ({"L2": (9, 7), "prone": ["L2"]}, 1),
        ({"l2": (12, 7)}, -2),
        ({"defender": "c", "L2": (9, 7)}, 2),  # double is not yet over double
        ({"defender": "c", "L2": (9, 7), "L3": (9, 9)}, 3),
    ],
)
def test_strength_and_assists_give_the_dice_and_who_chooses(players, dice):
    assert block([PUSH] * abs(dice), **players).asks == (HOME if dice > 0 else AWAY, Prompt.BLOCK_DIE)


def test_a_skull_floors_the_attacker():
    scene = block([SKULL]).play(Action.SELECT_ATTACKER_DOWN, dice=HOLDS)
    assert (scene.events, scene.asks) == ([("KNOCKED_DOWN", "L")], TURNOVER)


@pytest.mark.parametrize(("pair", "fallen"), [("Ll", "lL"), ("Bl", "l"), ("Lb", "L"), ("Bb", "")])
def test_the_block_skill_cancels_both_down(pair, fallen):
    scene = block([BOTH_DOWN], *pair).play(Action.SELECT_BOTH_DOWN, dice=HOLDS * len(fallen))
    assert scene.events == [("KNOCKED_DOWN", name) for name in fallen]
    assert (scene.asks == TURNOVER) == ("L" in fallen)


@pytest.mark.parametrize(("defender", "dice", "armour"), [("l", [STUMBLES], HOLDS), ("c", [STUMBLES] * 2, [])])
def test_the_dodge_skill_cancels_a_stumble(defender, dice, armour):
    scene = block(dice, "L", defender).play(Action.SELECT_DEFENDER_STUMBLES).play(Action.PUSH, BEHIND)
    assert scene.play(Action.FOLLOW_UP, HERE, dice=armour).condition(defender) == ("prone" if armour else "standing")


def test_a_block_can_be_rerolled_once():
    scene = block([SKULL], rerolls=2)
    assert scene.seen["legal"] == [Action.USE_REROLL, Action.SELECT_ATTACKER_DOWN]
    assert scene.play(Action.USE_REROLL, dice=[POW]).seen["legal"] == [Action.SELECT_DEFENDER_DOWN]


@pytest.mark.parametrize("raw_mask", [False, True])
def test_only_the_raw_mask_lets_the_weaker_blocker_choose(raw_mask):
    scene = block([SKULL, POW], "C", rerolls=1, raw_mask=raw_mask)
    assert scene.allows(Action.SELECT_DEFENDER_DOWN) == raw_mask
    assert scene.play(Action.DONT_USE_REROLL).asks == (AWAY, Prompt.BLOCK_DIE)


def test_a_blitz_blocks_once_for_a_step_and_moves_on():
    scene = home_turn(B=HERE, b=THERE).play(Action.START_BLITZ, "B").play(Action.BLOCK, "b", dice=[BOTH_DOWN])
    scene.play(Action.SELECT_BOTH_DOWN)
    assert scene.player("B")["moves"] == 1
    assert scene.squares(Action.MOVE)
    assert not scene.squares(Action.BLOCK)


@pytest.mark.parametrize(
    ("players", "squares"),
    [
        ({}, {(9, 7), (9, 8), (9, 9)}),
        ({"L": (11, 9)}, {(9, 8), (9, 7), (10, 7)}),
        ({"l2": (9, 7), "l3": (9, 8)}, {(9, 9)}),
        ({"L": (11, 1), "l": (10, 1)}, {(9, 1), (9, 2)}),
        ({"L": (11, 1), "l": (10, 1), "l2": (9, 1), "l3": (9, 2)}, {(9, 0)}),
    ],
)
def test_a_push_prefers_empty_squares_and_then_the_crowd(players, squares):
    assert block([PUSH], **players).play(Action.SELECT_PUSH).squares(Action.PUSH) == squares


@pytest.mark.parametrize("end", [HERE, THERE])
def test_following_up_is_a_choice(end):
    scene = block([PUSH]).play(Action.SELECT_PUSH).play(Action.PUSH, BEHIND).play(Action.FOLLOW_UP, end)
    assert (scene.where("L"), scene.where("l")) == (end, BEHIND)


def test_a_chain_push_floors_only_the_defender():
    scene = block([POW], l2=(9, 7), l3=BEHIND, l4=(9, 9)).play(Action.SELECT_DEFENDER_DOWN).play(Action.PUSH, BEHIND)
    assert scene.squares(Action.PUSH) == {(8, 7), (8, 8), (8, 9)}
    scene.play(Action.PUSH, (8, 9)).play(Action.FOLLOW_UP, THERE, dice=HOLDS)
    assert [scene.where(name) for name in ("L", "l", "l3")] == [THERE, BEHIND, (8, 9)]
    assert scene.events == [("KNOCKED_DOWN", "l")]


@pytest.mark.parametrize(("injury", "condition"), [([3, 4], "reserves"), ([4, 4], "ko")])
def test_the_crowd_skips_armour_and_throws_the_ball_back(injury, condition):
    scene = block([PUSH], L=(10, 2), l=(10, 1), ball="l").play(Action.SELECT_PUSH).play(Action.PUSH, (10, 0))
    scene.play(Action.FOLLOW_UP, (10, 2), dice=[*injury, 1, 1, 2, S])
    assert (scene.condition("l"), scene.ball) == (condition, (13, 5))


def test_a_carrier_pushed_over_the_line_scores():
    scene = block([PUSH], L=(24, 8), l=(25, 8), ball="l").play(Action.SELECT_PUSH).play(Action.PUSH, (26, 8))
    assert scene.play(Action.FOLLOW_UP, (24, 8)).seen["score"] == [0, 1]


@pytest.mark.parametrize(
    ("dice", "condition"),
    [
        ([4, 4], "prone"),
        ([4, 5, 3, 4], "stunned"),
        ([4, 5, 4, 4], "ko"),
        ([4, 5, 4, 5], "ko"),
        ([4, 5, 5, 5, 1, 1], "casualty"),
    ],
)
def test_armour_and_injury(dice, condition):
    assert block([SKULL]).play(Action.SELECT_ATTACKER_DOWN, dice=dice).condition("L") == condition


def test_a_stunned_player_misses_a_turn():
    scene = foul([4, 5, 1, 2]).play(Action.END_TURN)
    assert scene.condition("l") == "prone"
    assert not scene.allows(Action.START_MOVE, "l")
    assert scene.play(Action.END_TURN).play(Action.END_TURN).allows(Action.START_MOVE, "l")


def test_assists_help_a_foul():
    assert foul([3, 5]).condition("l") == "prone"
    assert foul([3, 5, 1, 2], L2=(9, 7)).condition("l") == "stunned"


@pytest.mark.parametrize("dice", [[2, 2], [4, 5, 1, 1]], ids=["armour", "injury"])
def test_a_double_ejects_the_fouler(dice):
    scene = foul(dice)
    assert (scene.condition("L"), scene.asks) == ("ejected", TURNOVER)


@pytest.mark.parametrize(
    ("answer", "dice", "condition", "left"),
    [
        (Action.USE_BRIBE, [2], "standing", 0),
        (Action.USE_BRIBE, [1], "ejected", 0),
        (Action.DONT_USE_BRIBE, [], "ejected", 1),
    ],
)
def test_a_bribe_works_on_a_two(answer, dice, condition, left):
    scene = foul([2, 2], bribes=1).play(answer, dice=dice)
    assert (scene.condition("L"), scene.seen["bribes"][HOME]) == (condition, left)


def test_two_doubles_need_two_bribes():
    scene = foul([5, 5, 1, 1], bribes=2).play(Action.USE_BRIBE, dice=[6])
    assert scene.asks == (HOME, Prompt.BRIBE)
