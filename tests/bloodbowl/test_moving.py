"""Steps, going for it, dodges, pick-ups, re-rolls and standing up."""

import pytest
from bloodbowl.scenes import HOLDS, S, home_turn

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.state import AWAY, HOME, Prompt, Weather

TURNOVER = (AWAY, Prompt.TURN)
GOES_ON = (HOME, Prompt.ACTION)


def run_six(**options):
    scene = home_turn(L=(20, 8), **options).play(Action.START_MOVE, "L")
    for x in range(19, 13, -1):
        scene.play(Action.MOVE, (x, 8))
    return scene


def test_a_step_goes_to_a_free_neighbour_on_the_pitch():
    scene = home_turn(L=(5, 1), B=(6, 1)).play(Action.START_MOVE, "L")
    assert scene.squares(Action.MOVE) == {(4, 1), (4, 2), (5, 2), (6, 2)}


@pytest.mark.parametrize("weather", [Weather.NICE, Weather.BLIZZARD])
def test_going_for_it_twice_ends_the_action(weather):
    scene = run_six(weather=weather).play(Action.MOVE, (13, 8), dice=[2]).play(Action.MOVE, (12, 8), dice=[2])
    assert (scene.where("L"), scene.asks) == ((12, 8), (HOME, Prompt.TURN))
    assert not scene.allows(Action.START_MOVE, "L")


def test_a_failed_go_for_it_is_a_fall_and_a_turnover():
    scene = run_six().play(Action.MOVE, (13, 8), dice=[1, *HOLDS])
    assert (scene.where("L"), scene.condition("L"), scene.asks) == ((13, 8), "prone", TURNOVER)


@pytest.mark.parametrize(("markers", "needed"), [(0, 3), (1, 4), (2, 5), (3, 6), (4, 6)])
def test_a_dodge_is_harder_for_each_tackle_zone_entered(markers, needed):
    others = dict(list({"l2": (8, 7), "l3": (8, 8), "l4": (8, 9), "l5": (9, 7)}.items())[:markers])
    for dice, result in (([needed], GOES_ON), ([needed - 1, *HOLDS], TURNOVER)):
        scene = home_turn(L=(10, 8), l=(11, 8), **others).play(Action.START_MOVE, "L")
        assert scene.play(Action.MOVE, (9, 8), dice=dice).asks == result


def test_a_prone_opponent_has_no_tackle_zone():
    scene = home_turn(L=(10, 8), l=(11, 8), prone=["l"]).play(Action.START_MOVE, "L")
    assert scene.play(Action.MOVE, (9, 8)).asks == GOES_ON


def test_the_dodge_skill_rerolls_once_a_turn():
    scene = home_turn(C=(10, 8), l=(11, 8)).play(Action.START_MOVE, "C").play(Action.MOVE, (10, 7), dice=[1, 4])
    assert scene.play(Action.MOVE, (9, 7), dice=[1, *HOLDS]).asks == TURNOVER


def test_a_team_has_one_reroll_a_turn():
    scene = run_six(rerolls=2).play(Action.MOVE, (13, 8), dice=[1])
    assert scene.asks == (HOME, Prompt.REROLL)
    assert scene.play(Action.USE_REROLL, dice=[2]).seen["rerolls"] == [1, 2]
    assert scene.play(Action.MOVE, (12, 8), dice=[1, *HOLDS]).asks == TURNOVER


def test_a_declined_reroll_lets_the_failure_stand():
    scene = run_six(rerolls=2).play(Action.MOVE, (13, 8), dice=[1]).play(Action.DONT_USE_REROLL, dice=HOLDS)
    assert (scene.seen["rerolls"], scene.asks) == ([2, 2], TURNOVER)


def test_sure_hands_rerolls_and_no_roll_is_repeated_twice():
    scene = home_turn(T=(10, 8), ball=(9, 8), rerolls=2).play(Action.START_MOVE, "T")
    scene.play(Action.MOVE, (9, 8), dice=[1, 1, S])
    assert (scene.ball, scene.asks) == ((9, 9), TURNOVER)


@pytest.mark.parametrize(("weather", "needed"), [(Weather.NICE, 3), (Weather.POURING_RAIN, 4)])
def test_picking_up(weather, needed):
    for dice, ball in (([needed], "L"), ([needed - 1, S], (9, 9))):
        scene = home_turn(L=(10, 8), ball=(9, 8), weather=weather).play(Action.START_MOVE, "L")
        assert scene.play(Action.MOVE, (9, 8), dice=dice).ball == ball


def test_a_falling_carrier_drops_the_ball():
    scene = run_six(ball="L").play(Action.MOVE, (13, 8), dice=[1, *HOLDS, S])
    assert (scene.ball, scene.events) == ((13, 9), [("KNOCKED_DOWN", "L"), ("FUMBLE", "L")])


def test_standing_up_costs_three_squares():
    scene = home_turn(L=(10, 8), prone=["L"]).play(Action.START_MOVE, "L").play(Action.STAND_UP)
    assert (scene.condition("L"), scene.player("L")["moves"]) == ("standing", 3)


@pytest.mark.parametrize("raw_mask", [False, True])
def test_only_the_raw_mask_lets_a_prone_player_move(raw_mask):
    scene = home_turn(L=(10, 8), prone=["L"], raw_mask=raw_mask).play(Action.START_MOVE, "L")
    assert scene.allows(Action.MOVE, (9, 8)) == raw_mask


@pytest.mark.parametrize("kind", [Action.START_BLITZ, Action.START_PASS, Action.START_FOUL, Action.START_HANDOFF])
def test_some_actions_are_spent_by_declaring_them(kind):
    scene = home_turn(L=(10, 8), B=(20, 8)).play(kind, "L").play(Action.END_PLAYER_TURN)
    assert not scene.allows(kind, "B")
    assert scene.play(Action.END_TURN).play(Action.END_TURN).allows(kind, "B")
