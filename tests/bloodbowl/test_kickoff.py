"""Weather, fans, formations, the kick and its table, halves and drives."""

import pytest
from bloodbowl.scenes import E, N, S, Scene, W, before_kick, before_setup, home_turn

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.state import AWAY, BOARDS, HOME, Place, Prompt, Weather

EMPTY = (24, 3)  # in home's half, far from everyone


def kick(*dice, scene=None):
    """Aim at EMPTY and deviate one square south; the dice start at the kick-off table."""
    return (scene or before_kick()).play(Action.PLACE_BALL, EMPTY, dice=[S, 1, *dice])


@pytest.mark.parametrize(
    ("dice", "weather"),
    [
        ((1, 1), Weather.SWELTERING_HEAT),
        ((1, 2), Weather.VERY_SUNNY),
        ((2, 2), Weather.NICE),
        ((5, 5), Weather.NICE),
        ((5, 6), Weather.POURING_RAIN),
        ((6, 6), Weather.BLIZZARD),
    ],
)
def test_weather_table(dice, weather):
    assert before_setup(weather=dice).g["weather"] == weather


@pytest.mark.parametrize(("fans", "fame"), [((3, 3, 3, 3), [0, 0]), ((3, 4, 3, 3), [1, 0]), ((1, 1, 3, 4), [0, 2])])
def test_the_larger_crowd_gives_fame(fans, fame):
    assert before_setup(fans=fans).g["teams"]["fame"].tolist() == fame


@pytest.mark.parametrize("winner", [HOME, AWAY])
def test_the_winner_of_the_toss_chooses_and_the_kicker_sets_up_first(winner):
    scene = Scene().play(Action.START_GAME, dice=[3] * 6).play(Action.TAILS, dice=[winner])
    assert scene.asks == (winner, Prompt.KICK_OR_RECEIVE)
    assert scene.play(Action.KICK).asks == (winner, Prompt.SETUP)


@pytest.mark.parametrize(("size", "formation"), [(size, n) for size, b in BOARDS.items() for n in range(b.formations)])
def test_a_formation_fields_a_full_team_in_its_half_and_is_mirrored(size, formation):
    scene = before_setup(size).play(Action.FORMATION_1 + formation).play(Action.FORMATION_1 + formation)
    away = {name: scene.where(name) for name in scene.names if name.islower() and scene.condition(name) == "standing"}
    assert len(set(away.values())) == size
    for name, (x, y) in away.items():
        assert 0 < x < scene.board.width // 2
        assert scene.where(name.upper()) == (scene.board.width - 1 - x, y)


def test_slots_take_the_players_they_like():
    scene = before_setup(3).play(Action.FORMATION_2)
    assert [scene.where(name) for name in "blt"] == [(6, 2), (6, 4), (3, 3)]
    assert scene.condition("c") == "reserves"


def test_a_kick_deviates_then_bounces_and_the_receiver_moves_first():
    scene = before_kick().play(Action.PLACE_BALL, EMPTY, dice=[W, 4, 1, 1, N])
    assert (scene.ball, scene.asks) == ((20, 2), (HOME, Prompt.TURN))


def test_a_kick_can_be_caught():
    scene = before_kick()
    x, y = scene.where("T")
    assert scene.play(Action.PLACE_BALL, (x, y - 1), dice=[S, 1, 1, 1, 4]).ball == "T"


@pytest.mark.parametrize("dice", [[E, 6, 1, 1], [E, 2, 1, 1, E]], ids=["in flight", "by its bounce"])
def test_a_kick_out_of_the_half_is_a_touchback(dice):
    scene = before_kick().play(Action.PLACE_BALL, EMPTY, dice=dice)
    assert scene.asks == (HOME, Prompt.TOUCHBACK)
    assert scene.play(Action.SELECT_PLAYER, "C").ball == "C"


def test_get_the_ref():
    assert kick(1, 1, S).seen["bribes"] == [1, 1]


def test_a_riot_changes_the_counters_only_until_each_turn_starts():
    scene = kick(1, 2, S)
    assert scene.seen["turn"] == [1, 1]
    assert scene.play(Action.END_TURN).seen["turn"] == [1, 1]


def test_a_riot_does_not_lower_a_counter_of_zero():
    scene = before_kick()
    scene.g["teams"]["turn"] = [1, 0]
    assert kick(1, 2, 4, S, scene=scene).seen["turn"] == [1, 0]


def test_perfect_defence_rearranges_the_same_players():
    scene = kick(2, 2)
    assert scene.asks == (AWAY, Prompt.SETUP)
    before, reserves = scene.where("b"), scene.seen["reserves"]
    scene.play(Action.FORMATION_2, dice=[S])
    assert scene.where("b") != before
    assert scene.seen["reserves"] == reserves


def test_high_kick_puts_an_unmarked_player_under_the_ball():
    scene = kick(2, 3)
    assert scene.asks == (HOME, Prompt.HIGH_KICK)
    assert not scene.allows(Action.SELECT_PLAYER, "B")
    scene.play(Action.SELECT_PLAYER, "T", dice=[4])
    assert (scene.ball, scene.where("T")) == ("T", (24, 4))


@pytest.mark.parametrize("table", [(3, 3), (4, 4)], ids=["cheering fans", "brilliant coaching"])
@pytest.mark.parametrize(("dice", "rerolls"), [((3, 1), [4, 3]), ((1, 2), [3, 4]), ((2, 2), [4, 4])])
def test_contests_give_a_reroll(table, dice, rerolls):
    assert kick(*table, *dice, S).seen["rerolls"] == rerolls


def test_changing_weather():
    scene = kick(3, 4, 6, 6, S)
    assert (scene.g["weather"], scene.ball) == (Weather.BLIZZARD, (24, 5))


def test_a_gust_moves_the_ball_when_it_stays_nice():
    assert kick(3, 4, 3, 4, W, S).ball == (23, 5)


def test_quick_snap_is_one_free_step_each():
    scene = kick(4, 5)
    assert not scene.squares(Action.START_BLITZ)
    scene.play(Action.START_MOVE, "B").play(Action.MOVE, (15, 6))
    assert scene.asks == (HOME, Prompt.TURN)
    assert not scene.allows(Action.START_MOVE, "B")
    assert scene.play(Action.END_TURN, dice=[S]).allows(Action.START_BLITZ, "B")


def test_blitz_is_a_turn_for_the_unmarked_kickers():
    scene = kick(5, 5)
    assert scene.asks == (AWAY, Prompt.TURN)
    assert scene.g["in_air"]
    assert scene.allows(Action.START_BLITZ, "b")
    assert not scene.allows(Action.START_MOVE, (13, 8))


def test_a_rock_injures_a_player_of_the_losing_side():
    scene = kick(5, 6, 3, 1, 1, 4, 4, S)
    assert scene.events == [("KNOCKED_DOWN", "b2"), ("KNOCKED_OUT", "b2")]


def test_a_pitch_invasion_stuns_on_a_six_with_the_other_sides_fame():
    scene = kick(6, 6, *[5] * 11, 5, *[4] * 10, S, scene=before_kick(fans=(3, 4, 3, 3)))
    assert [name for name in scene.names if scene.condition(name) == "stunned"] == ["b"]


def test_a_touchdown_ends_the_drive_and_the_scorer_kicks():
    scene = home_turn(ball="L", L=(2, 8)).play(Action.START_MOVE, "L").play(Action.MOVE, (1, 8))
    assert scene.events == [("TOUCHDOWN", "L")]
    assert (scene.seen["score"], scene.asks, scene.seen["ball"]) == ([1, 0], (HOME, Prompt.SETUP), None)


def test_heat_rolls_for_the_fielded_and_the_knocked_out_wake_on_a_four():
    scene = home_turn(ball="L", L=(2, 8), weather=Weather.SWELTERING_HEAT)
    scene.player("b")["place"] = scene.player("B")["place"] = Place.KO
    scene.play(Action.START_MOVE, "L").play(Action.MOVE, (1, 8), dice=[1, 4, 3])
    assert [scene.condition(name) for name in "LbB"] == ["reserves", "reserves", "ko"]


def test_a_game_is_two_halves_of_eight_rounds():
    scene = home_turn()
    for _ in range(16):
        scene.play(Action.END_TURN)
    assert (scene.seen["half"], scene.seen["rerolls"], scene.asks) == (2, [3, 3], (HOME, Prompt.SETUP))
    scene.play(Action.FORMATION_1).play(Action.FORMATION_4).play(Action.PLACE_BALL, (3, 3), dice=[S, 1, 1, 1, S])
    assert scene.asks == (AWAY, Prompt.TURN)
    for _ in range(16):
        scene.play(Action.END_TURN)
    assert (scene.seen["side"], scene.seen["legal"]) == (None, [])
