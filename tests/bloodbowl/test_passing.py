"""Passes, catches, interceptions, hand-offs and throw-ins."""

import pytest
from bloodbowl.scenes import E, N, S, W, home_turn

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.state import AWAY, HOME, Prompt, Weather

TURNOVER = (AWAY, Prompt.TURN)
KEEPS_TURN = (HOME, Prompt.TURN)


def throw(dice, passer="L", catcher="B", to=(15, 8), **options):
    """By default a short pass."""
    scene = home_turn(ball=passer, **{passer: (20, 8), catcher: to}, **options)
    return scene.play(Action.START_PASS, passer).play(Action.PASS, to, dice=dice)


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        ({"to": (17, 8)}, 3),
        ({"to": (14, 8)}, 4),
        ({"to": (10, 8)}, 5),
        ({"to": (7, 8)}, 6),
        ({"weather": Weather.VERY_SUNNY}, 5),
        ({"l": (21, 8)}, 5),
    ],
)
def test_range_sun_and_markers_set_what_a_throw_needs(options, needed):
    scene = throw([needed, 3], **options)
    assert (scene.ball, scene.asks) == ("B", KEEPS_TURN)
    scene = throw([needed - 1, N, N, E, N], **options)
    assert (scene.ball, scene.asks) == ((scene.where("B")[0] + 1, 5), TURNOVER)


@pytest.mark.parametrize(("weather", "reach"), [(Weather.NICE, 13), (Weather.BLIZZARD, 6)])
def test_the_longest_pass(weather, reach):
    scene = home_turn(ball="L", L=(20, 8), weather=weather).play(Action.START_PASS, "L")
    assert min(scene.squares(Action.PASS))[0] == 20 - reach


@pytest.mark.parametrize(("die", "to"), [(1, (17, 8)), (3, (7, 8))], ids=["natural", "modified"])
def test_a_one_is_a_fumble(die, to):
    scene = throw([die, S], to=to)
    assert (scene.ball, scene.events, scene.asks) == ((20, 9), [("FUMBLE", "L")], TURNOVER)


def test_the_pass_and_catch_skills_reroll():
    assert throw([2, 4, 1, 3], "T", "C").ball == "C"


@pytest.mark.parametrize(
    ("options", "catch"),
    [({}, [2]), ({"weather": Weather.POURING_RAIN}, [3]), ({"l": (14, 8)}, [3]), ({"prone": ["B"]}, [])],
)
def test_a_dropped_pass_bounces_and_is_a_turnover(options, catch):
    scene = throw([6, *catch, S], **options)
    assert (scene.ball, scene.asks) == ((15, 9), TURNOVER)


def test_a_bounce_to_a_team_mate_saves_the_turn():
    scene = throw([6, 1, S, 4], L2=(15, 9))
    assert (scene.ball, scene.asks) == ("L2", KEEPS_TURN)


def test_only_standing_opponents_under_the_ball_may_intercept():
    scene = throw([], to=(14, 4), l=(17, 6), l2=(14, 8), l3=(13, 3), l4=(18, 7), prone=["l4"])
    assert scene.asks == (AWAY, Prompt.INTERCEPTION)
    assert scene.squares(Action.SELECT_PLAYER) == {(17, 6)}


def test_an_interception_needs_a_six():
    scene = throw([], l=(17, 8)).play(Action.SELECT_PLAYER, "l", dice=[6])
    assert (scene.ball, scene.events, scene.asks) == ("l", [("INTERCEPTION", "l")], TURNOVER)
    assert throw([], l=(17, 8)).play(Action.SELECT_PLAYER, "l", dice=[5, 4, 3]).ball == "B"
    assert throw([], l=(17, 8)).play(Action.SELECT_NONE, dice=[4, 3]).ball == "B"


def test_a_catch_in_the_end_zone_scores():
    scene = home_turn(ball="L", L=(2, 8), B=(1, 8)).play(Action.START_HANDOFF, "L").play(Action.HANDOFF, "B", dice=[3])
    assert scene.events == [("SUCCESSFUL_CATCH", "B"), ("TOUCHDOWN", "B")]


def test_a_dropped_hand_off_is_a_turnover():
    scene = home_turn(ball="L", L=(9, 8), B=(8, 8)).play(Action.START_HANDOFF, "L")
    assert scene.play(Action.HANDOFF, "B", dice=[2, S]).asks == TURNOVER


@pytest.mark.parametrize(
    ("edge", "out", "throw_in", "lands"),
    [
        ((10, 1), N, [1, 1, 2], (13, 4)),
        ((10, 15), S, [1, 1, 2], (7, 12)),
        ((1, 8), W, [2, 3, 3], (7, 8)),
        ((26, 8), E, [3, 1, 1], (24, 6)),
        ((1, 1), N, [3, 2, 2], (1, 5)),
        ((2, 1), N, [3, 2, 2, 2, 1, 2], (4, 2)),  # out again
    ],
)
def test_a_throw_in_flies_from_the_last_square_and_bounces(edge, out, throw_in, lands):
    x, y = edge
    scene = home_turn(ball=edge, L=(x + 1 if x < 26 else x - 1, y)).play(Action.START_MOVE, "L")
    assert scene.play(Action.MOVE, edge, dice=[1, out, *throw_in, S]).ball == (lands[0], lands[1] + 1)
