"""What must hold in every game, checked in seeded random ones at every size."""

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, mixed, only, unfinished
from bloodbowl.scenes import ONLY, home_turn
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from scrimmage.bloodbowl import positions, rewards
from scrimmage.bloodbowl.actions import Action, action_count
from scrimmage.bloodbowl.campaign import Rewards
from scrimmage.bloodbowl.observation import observe
from scrimmage.bloodbowl.state import (
    AWAY,
    BOARDS,
    HOME,
    MAX_EVENTS,
    MAX_LEGAL,
    MAX_STEPS,
    NOBODY,
    NOWHERE,
    ROUNDS,
    ROW,
    Event,
    Place,
    Prompt,
)
from scrimmage.bloodbowl.table import IllegalActionError

GAMES = 8
every_size = pytest.mark.parametrize("size", BOARDS)
seeded = settings(max_examples=3, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
seeds, purposes = st.integers(0, 2**63 - 1), st.sampled_from([0.8, 0.4, 0.0])


def legal_lists(games, slots):
    return [array.tolist() for array in positions.legal_actions(games, slots)]


def check_invariants(games, size):
    board = BOARDS[size]
    players = games["players"][:, : 2 * len(board.roster)]
    fielded, squares = players["place"] == Place.PITCH, players["square"]
    assert ((squares != NOWHERE) == fielded).all()
    assert (fielded.reshape(len(games), 2, -1).sum(axis=2) <= size).all()
    standing_there = np.take_along_axis(games["at"], squares, axis=1)
    assert (standing_there == np.arange(players.shape[1]))[fielded].all()  # so no square holds two
    x, y = squares % ROW, squares // ROW - 1
    in_crowd = fielded & ~((x > 0) & (x < board.width - 1) & (y > 0) & (y < board.height - 1))
    assert not in_crowd[games["prompt"] != Prompt.FOLLOW_UP].any()
    assert (games["ball"][games["prompt"] >= Prompt.TURN] != NOWHERE).all()
    assert all((games["teams"][name] >= 0).all() for name in ("score", "turn", "rerolls", "bribes"))
    assert (games["round"] <= ROUNDS).all()
    assert ((games["legal_count"] > 0) & (games["legal_count"] <= MAX_LEGAL)).all()
    assert ((games["depth"] < MAX_STEPS) & (games["event_count"] < MAX_EVENTS)).all()


@every_size
@seeded
@given(seed=seeds, raw_mask=st.booleans(), purpose=purposes)
def test_games_end_and_every_position_is_sound_and_travels(size, seed, raw_mask, purpose):
    table, rng = dealt(size, GAMES, seed, raw_mask), np.random.default_rng(seed)
    for slots in unfinished(table):
        games, restored = table.games[slots], positions.unpack(positions.pack(table.games, slots))
        check_invariants(games, size)
        assert legal_lists(restored, np.arange(len(slots))) == legal_lists(table.games, slots)
        assert (restored["zones"] == games["zones"]).all()
        table.play(slots, mixed(table.games, slots, rng, purpose))
    assert (table.games["half"] == 2).all()
    assert (table.games["round"] == ROUNDS).all()


@every_size
@seeded
@given(seed=seeds, raw_mask=st.booleans(), purpose=purposes)
def test_no_masked_action_is_accepted(size, seed, raw_mask, purpose):
    table, rng = dealt(size, 1, seed, raw_mask), np.random.default_rng(seed)
    for slots in unfinished(table):
        mask, before = observe(table.games).mask[0], table.games.tobytes()
        assert np.flatnonzero(mask).tolist() == sorted(legal_of(table.games[0]))
        legal = mixed(table.games, slots, rng, purpose)
        near = [legal[0] - 1, legal[0] + 1, rng.integers(Action.FORMATION_1), rng.integers(len(mask))]
        masked = [index for index in near if 0 <= index < len(mask) and not mask[index]]
        for index in (*masked, -1, action_count(size), legal[0] + 2**16):
            with pytest.raises(IllegalActionError):
                table.play(slots, np.array([index]))
        assert table.games.tobytes() == before
        table.play(slots, legal)


@every_size
@seeded
@given(seed=seeds, purpose=purposes)
def test_a_sides_rewards_sum_to_its_event_log(size, seed, purpose):
    worth = Rewards(progress=0.0, potential=0.0)
    by_event = [getattr(worth, event.name.lower().removeprefix("successful_")) for event in Event]
    table, rng = dealt(size, GAMES, seed, rewards=worth), np.random.default_rng(seed)
    logged, paid, touchdowns = np.zeros((3, GAMES, 2))
    for slots in unfinished(table):
        paid[slots, table.sides[slots]] += table.collect(slots, table.sides[slots])
        table.play(slots, mixed(table.games, slots, rng, purpose))
        for slot in slots[table.games["event_count"][slots] > 0]:
            game = table.games[slot]
            for event, player in game["events"][: game["event_count"]].tolist():
                side = player // game["roster"]
                logged[slot, side] += by_event[event]
                logged[slot, 1 - side] -= by_event[event]
                touchdowns[slot, side] += event == Event.TOUCHDOWN
    for side in (HOME, AWAY):
        paid[:, side] += table.collect(np.arange(GAMES), np.full(GAMES, side))
    assert (touchdowns == table.scores).all()
    assert paid == pytest.approx(logged + worth.win * np.sign(touchdowns - touchdowns[:, ::-1]))
    assert paid == pytest.approx(table.totals)


@every_size
@seeded
@given(seed=seeds, purpose=purposes)
def test_the_default_mask_is_the_raw_one_less_the_two_cheats(size, seed, purpose):
    table, rng = dealt(size, GAMES, seed), np.random.default_rng(seed)
    for slots in unfinished(table):
        raw = table.games[slots]
        raw["raw_mask"] = True
        for slot, game in zip(slots, positions.unpack(positions.pack(raw, np.arange(len(raw)))), strict=True):
            if game["prompt"] == Prompt.ACTION and not game["players"][game["active"]]["up"]:
                expected = [Action.END_PLAYER_TURN, Action.STAND_UP]
            elif game["prompt"] == Prompt.BLOCK_REROLL and game["block_dice"] < 0:
                expected = [Action.USE_REROLL, Action.DONT_USE_REROLL]
            else:
                expected = legal_of(game)
            assert legal_of(table.games[slot]) == expected
        table.play(slots, mixed(table.games, slots, rng, purpose))


@every_size
def test_a_games_course_follows_from_the_seed_and_its_number_alone(size):
    together, alone = dealt(size, 3, seed=5), dealt(size, 1, seed=0)
    alone.deal(ONLY, 5, np.array([2]))
    rng = np.random.default_rng(0)
    for slots in unfinished(together):
        actions = mixed(together.games, slots, rng)
        together.play(slots, actions)
        if slots[-1] == 2:
            alone.play(ONLY, actions[-1:])
    assert alone.sides[0] == NOBODY
    assert (positions.pack(alone.games, ONLY) == positions.pack(together.games, np.array([2]))).all()


@settings(seeded, max_examples=25)
@given(ball=st.sampled_from(["C", (3, 3)]), path=st.lists(st.sampled_from([-1, 1]), min_size=1, max_size=4))
def test_shuffling_earns_nothing(ball, path):
    scene = home_turn(C=(14, 8), l=(24, 8), ball=ball)
    ledger, worth, x = np.zeros(1, rewards.Ledger.dtype), rewards.weights(only(progress=0.005, potential=0.06)), 14
    rewards.account(scene.play(Action.START_MOVE, "C").games, ledger, ONLY, worth)
    for step in [*path, *(-step for step in path)]:
        x += step
        rewards.account(scene.play(Action.MOVE, (x, 8)).games, ledger, ONLY, worth)
        assert ledger["total"][0, HOME] == pytest.approx((14 - x) * (0.065 if ball == "C" else 0.06))
    assert ledger["total"][0] == pytest.approx([0, 0])
