"""What plug-ins' terms pay, against the same games played on the forward model."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage import register
from scrimmage.a2c_agent.policy import Sampler
from scrimmage.a2c_agent.runs import LearningRun
from scrimmage.bloodbowl.campaign import Rewards
from scrimmage.bloodbowl.opponents import SCRIPTED
from scrimmage.bloodbowl.table import NativeEngine, Table
from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of, parse_campaign
from scrimmage.learning.rollout import is_known
from scrimmage.plugins import PluginError
from scrimmage.protocol.pb.campaign_pb2 import RunSettings
from scrimmage.protocol.runs import Question

NOTHING = dict.fromkeys(Rewards.model_fields, 0.0)


def play(rewards, seed, slots=3):
    """Each side's earnings, and the table."""
    table = Table(NativeEngine(3, slots, False), Rewards(**NOTHING | rewards), ask_forced=False)
    every, earned = np.arange(slots), np.zeros((slots, 2))
    table.deal(every, seed, every.astype(np.uint64))
    while len(going := every[~table.is_over(every)]):
        earned[going, table.sides[going]] += table.collect(going, table.sides[going])
        table.play(going, SCRIPTED["heuristic"](table.games, going, seed, going.astype(np.uint64)))
    for side in (0, 1):
        earned[:, side] += table.collect(every, np.full(slots, side))
    assert earned == pytest.approx(table.totals)
    return earned, table


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32))
def test_plain_batched_and_logged_terms_count_the_same_touchdowns(seed):
    register.reward("plain")(lambda before, after, side: after.score[side] - before.score[side])
    register.reward("logged")(
        lambda before, after, side: sum(one.incident.name == "TOUCHDOWN" and one.side == side for one in after.events)
    )

    @register.reward("batched", batched=True)
    def batched(before, after, sides):
        return (after["teams"]["score"] - before["teams"]["score"])[np.arange(len(sides)), sides]

    earned, table = play({"plain": 1, "logged": 10, "batched": 100}, seed)
    assert table.scores.any()
    assert earned == pytest.approx(111 * table.scores.astype(int))


def test_a_term_cannot_play_on_the_game_that_others_see():
    register.reward("clones")(lambda before, after, side: before.clone().play(before.legal()[0]) or 0)
    register.reward("plays")(lambda before, after, side: before.play(before.legal()[0]))
    assert not play({"clones": 1}, 0, 1)[0].any()
    with pytest.raises(PluginError, match="play on its clone"):
        play({"plays": 1}, 0)


@pytest.mark.parametrize("network", ["scorer", "planner"])
def test_a_potential_adds_the_same_to_every_policy_s_discounted_return(network):
    """From any decision on, the learner's discounted rewards sum to minus the potential there."""
    register.reward("height", potential=True)(lambda game, side: 3 + side + (game.ball.square[0] if game.ball else 0))
    learner = {"network": network, "gamma": 0.9, "steps_per_update": 4096}
    values = {"game": "bloodbowl", "size": 3, "trials": 1, "games_per_trial": 1, "learner": learner}
    campaign = parse_campaign(values | {"rewards": NOTHING | {"height": 0.5}}, "the test")
    kind, run, potentials = kind_of(campaign), LearningRun(campaign, RunSettings(), {}), []
    match = kind.match(kind.config(campaign, Games(1, 0, 1), "").SerializeToString())
    sampler, codec, outcome = Sampler(run._learner.network, run._learner.encoder), kind.codec(), match.begin()
    other = Sampler(run._learner.network, run._learner.encoder)
    while True:
        tick = codec.read(outcome.observations[0], 0, False)
        actions, made = sampler.decide(tick, 0)
        run.note(Question(SimpleNamespace(seat=0), tick, None, False, None), made)
        potentials += [tick.potentials.item() for _ in made]
        if outcome.over:
            break
        reply = other.act(codec.read(outcome.observations[1], 0, False), 0)
        outcome = match.step([codec.write(actions), codec.write(reply)])
    rows = run._rollout.rows
    run.close()
    assert is_known(rows).all()
    assert len(set(potentials)) > 2
    for start in range(len(rows)):
        later = rows["reward"][start:]
        assert later @ 0.9 ** np.arange(len(later)) == pytest.approx(-potentials[start], abs=1e-3)
