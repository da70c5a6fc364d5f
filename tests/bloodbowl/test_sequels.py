"""Whole moves in one tick change no game."""

import asyncio

import numpy as np
import pytest

from scrimmage import champion
from scrimmage.bloodbowl.match import BloodBowlMatch
from scrimmage.bloodbowl.messages import BloodBowlCodec, bot_actors
from scrimmage.errors import InputError
from scrimmage.learning import policies
from scrimmage.protocol.pb import bloodbowl_pb2 as pb


def play(size, **options):
    """The champion against the heuristic: the results with all their actions, and how many ticks they took."""
    match = BloodBowlMatch(
        pb.EnvironmentConfig(size=size, slots=4, games=6, seed=5, recorded_slots=4, **options).SerializeToString()
    )
    planner, codec = policies.load(champion.path("bloodbowl", size))[1].session(), BloodBowlCodec()
    heuristic, outcome, results, ticks = bot_actors("heuristic")(3), match.begin(), [], 0
    with asyncio.Runner() as runner:
        while not outcome.over:
            tick = codec.read(outcome.observations[0], 0, False)
            planned = codec.write(planner.extend(tick, planner.act(tick, 1)))
            outcome = match.step([planned, runner.run(heuristic.act(outcome.observations[1], 0))])
            results, ticks = [*results, *outcome.results], ticks + 1
    return sorted(results, key=lambda result: result.game), ticks


@pytest.mark.parametrize(
    ("size", "options"),
    [(1, {"ask_forced": True}), (3, {"pathfinding": True}), (5, {"step_limit": 150}), (11, {})],
)
def test_the_games_are_those_of_one_action_a_tick(size, options):
    (whole, ticks), (stepwise, more_ticks) = play(size, **options), play(size, tell_actions=True, **options)
    assert whole == stepwise
    assert ticks < (0.5 if size == 11 else 1) * more_ticks


@pytest.mark.parametrize("sequels", [b"\0", bytes(2 * 17)])
def test_sequels_that_do_not_fit_are_refused(sequels):
    match = BloodBowlMatch(pb.EnvironmentConfig(size=1).SerializeToString())
    legal = [np.frombuffer(pb.Observation.FromString(seen).legal, "<u2")[:1] for seen in match.begin().observations]
    with pytest.raises(InputError, match="sequels"):
        match.step([pb.Action(actions=own.tolist(), sequels=sequels).SerializeToString() for own in legal])
