"""The environment's games, and the scripted rock-paper-scissors player."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.bloodbowl.bots.random import choose
from scrimmage.bloodbowl.match import BloodBowlMatch
from scrimmage.bloodbowl.messages import BloodBowlCodec
from scrimmage.bloodbowl.positions import POSITION_BYTES, opening_position, unpack
from scrimmage.errors import InputError
from scrimmage.protocol.pb import bloodbowl_pb2, rps_pb2
from scrimmage.protocol.pb.rps_pb2 import PAPER, ROCK, SCISSORS
from scrimmage.rps.bots import win_stay_lose_shift
from scrimmage.rps.match import RpsMatch
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL


def rps_round(match, *moves):
    return match.step([rps_pb2.PlayerAction(move=move).SerializeToString() for move in moves])


def test_an_rps_game_ends_at_the_target_and_pays_only_then():
    match = RpsMatch(rps_pb2.EnvironmentConfig(target_score=2).SerializeToString())
    assert not rps_pb2.Observation.FromString(match.begin().observations[0]).me.HasField("last_move")
    outcomes = [
        rps_round(match, *moves) for moves in [(ROCK, PAPER), (ROCK, ROCK), (ROCK, SCISSORS), (PAPER, SCISSORS)]
    ]
    assert [(outcome.rewards, outcome.over) for outcome in outcomes] == [((0, 0), False)] * 3 + [((-1, 1), True)]
    winner = rps_pb2.Observation.FromString(outcomes[-1].observations[1])
    assert (winner.me.won_last, winner.me.last_move, winner.them.last_move) == (True, SCISSORS, PAPER)
    assert (outcomes[-1].results[0].points, outcomes[-1].results[0].points_against) == (1, 2)


def test_endless_draws_end_and_unknown_moves_are_refused():
    match = RpsMatch(b"")
    assert [rps_round(match, ROCK, ROCK).over for _ in range(1000)].index(True) == 999
    with pytest.raises(InputError, match="rock"):
        rps_round(RpsMatch(b""), ROCK, 7)


def test_the_heuristic_repeats_a_win_counters_a_loss_and_is_random_after_a_draw():
    def replies(mine, theirs):
        observation = rps_pb2.Observation.FromString(rps_round(RpsMatch(b""), mine, theirs).observations[0])
        return {win_stay_lose_shift(observation, random.Random(seed)) for seed in range(30)}

    assert (replies(PAPER, ROCK), replies(ROCK, PAPER), replies(ROCK, ROCK)) == ({PAPER}, {SCISSORS}, {0, 1, 2})


def blood_bowl(**config):
    return BloodBowlMatch(bloodbowl_pb2.EnvironmentConfig(**config).SerializeToString())


def play_out(match):
    """Results by game; and for the first actor, the rewards that it was sent and its sides, by game."""
    outcome, results, paid, sides, in_slot = match.begin(), {}, {}, {}, {}
    while True:
        ticks = [BloodBowlCodec().read(observation, 0, False) for observation in outcome.observations]
        for slot, reward in zip(ticks[0].endings.slots, ticks[0].endings.rewards, strict=True):
            paid[in_slot.pop(slot)] += reward
        own = ticks[0]
        for slot, game, reward, side in zip(
            own.slots, own.numbers, own.rewards, unpack(own.observations)["side"], strict=True
        ):
            in_slot[slot], paid[game] = game, paid.get(game, 0) + reward
            sides.setdefault(game, set()).add(side)
        results |= {result.game: result for result in outcome.results}
        if outcome.over:
            return results, paid, sides
        outcome = match.step(
            [
                BloodBowlCodec().write(choose(unpack(t.observations), np.arange(len(t.slots)), 1, t.numbers))
                for t in ticks
            ]
        )


@settings(max_examples=5)
@given(st.integers(0, 2**64 - 1), st.integers(2, 20))
def test_games_do_not_depend_on_slots_and_every_reward_is_delivered(seed, slots):
    results, paid, sides = play_out(blood_bowl(size=1, slots=slots, first_game=10, games=9, seed=seed))
    assert results == play_out(blood_bowl(size=1, slots=1, first_game=10, games=9, seed=seed))[0]
    assert sides == {game: {game % 2} for game in range(10, 19)}
    assert paid == pytest.approx({game: result.reward for game, result in results.items()}, abs=1e-4)


def test_a_step_limit_truncates():
    results, _, _ = play_out(blood_bowl(size=3, slots=2, games=4, step_limit=10))
    assert [result.truncated for result in results.values()] == [True] * 4


def test_the_largest_tick_fits_cogments_limit():
    most_legal = 408
    assert MAX_GAMES_PER_TRIAL * (POSITION_BYTES + 2 * most_legal + 64) < 4 << 20


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"size": 2}, "size"),
        ({"size": 1, "slots": 9999}, "2048"),
        ({"size": 1, "rewards": {"tuchdown": 1}}, "touchdown"),
    ],
)
def test_a_bad_config_is_refused(config, complaint):
    with pytest.raises(InputError, match=complaint):
        blood_bowl(**config)


@pytest.mark.parametrize(("actions", "complaint"), [([[], []], "0 actions for 1 games"), ([[], [10]], "not legal")])
def test_a_wrong_action_is_refused(actions, complaint):
    match = blood_bowl(size=1)
    match.begin()
    with pytest.raises(InputError, match=complaint):
        match.step([BloodBowlCodec().write(np.array(own, int)) for own in actions])


@given(st.dictionaries(st.integers(0, POSITION_BYTES - 1), st.integers(0, 255), min_size=1, max_size=4))
def test_a_corrupt_position_is_refused_or_harmless(changes):
    position = opening_position(11)
    position[0, list(changes)] = list(changes.values())
    try:
        legal = unpack(position)["legal_count"][0]
    except InputError:
        legal = 0
    assert 0 <= legal <= 408
