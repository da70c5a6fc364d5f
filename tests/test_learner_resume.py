"""Save, load in a new process, one more update: the result is that of a run that was never interrupted.

Run as a script, this file is that new process.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scrimmage.bloodbowl.campaign import BloodBowlCampaign, BloodBowlCurriculum
from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.errors import ScrimmageError
from scrimmage.learning.replay_buffer import Transitions
from scrimmage.learning.rollout import Rollout
from scrimmage.rps.kind import RpsCampaign
from scrimmage.settings.learners import DQN, ActorCritic

CAMPAIGNS = {
    "scorer": BloodBowlCampaign(size=3, learner=ActorCritic(network="scorer", half_rate_steps=100)),
    "cnn": BloodBowlCampaign(size=1, learner=ActorCritic(network="cnn", optimizer="rmsprop")),
    "planner": BloodBowlCampaign(
        size=3,
        learner=ActorCritic(algorithm="ppo", network="planner", clip=0.2, epochs=2, minibatches=2),
        curriculum=BloodBowlCurriculum(anneal_steps=500),
    ),
    "dqn": RpsCampaign(learner=DQN(batch_size=8, replay_size=20, target_sync_steps=20)),
}


def open_learner(campaign, tensors):
    if campaign.game == "rps":
        from scrimmage.dqn_agent.learner import DQNLearner as Learner
    else:
        import torch

        from scrimmage.a2c_agent.learner import ActorCriticLearner as Learner

        torch.set_num_threads(1)
    return Learner(campaign, tensors)


def minibatches(learner, size, seed):
    from scrimmage.a2c_agent.policy import Sampler
    from scrimmage.bloodbowl.campaign import Rewards
    from scrimmage.bloodbowl.positions import as_tick, pack
    from scrimmage.bloodbowl.table import NativeEngine, Table

    table, slots, rollout = Table(NativeEngine(size, 4, False), Rewards(), ask_forced=False), np.arange(4), Rollout()
    table.deal(slots, seed, slots)
    sampler = Sampler(learner.network, learner.encoder)
    for _ in range(16):
        actions, made = sampler.decide(as_tick(pack(table.games, slots), slots, table.numbers), seed)
        rollout.pay(0, slots, np.random.default_rng(seed).normal(size=4))
        for decided in made:
            rollout.add(0, slots[decided.places], learner.valued(decided))
        table.play(slots, actions)
    return list(learner.minibatches(rollout))


def update(learner, campaign, seed):
    if campaign.game == "rps":
        a, b, c = np.random.default_rng(seed).integers(3, size=(3, campaign.learner.steps_per_update))
        before, after = np.stack([a, b, 0 * a, 0 * a], 1), np.stack([c, a, 0 * a + 1, 0 * a], 1)
        learner.buffer.add(Transitions(before, c, a - c, after, a == b), np.full(len(a), -1))
        learner.catch_up()
    else:
        for minibatch in minibatches(learner, campaign.size, seed):
            learner.backward(minibatch)
            learner.step()
        learner.conclude(60)


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_a_resumed_learner_equals_an_uninterrupted_one(name, tmp_path):
    campaign, file = CAMPAIGNS[name], tmp_path / "checkpoint.safetensors"
    learner = open_learner(campaign, {})
    for seed in range(3):
        update(learner, campaign, seed)
    before = learner.tensors()
    file.write_bytes(Checkpoint(campaign, Counters(), before).encode())
    subprocess.run([sys.executable, "-P", __file__, file], check=True, capture_output=True, timeout=200)
    update(learner, campaign, 3)

    expected, resumed = learner.tensors(), Checkpoint.read(file).tensors
    assert expected.keys() == resumed.keys()
    for key in expected:
        np.testing.assert_array_equal(resumed[key], expected[key], key)
    assert any(not np.array_equal(before[key], expected[key]) for key in expected if key.startswith("policy/"))


@pytest.mark.parametrize("name", ["scorer", "cnn", "dqn"])
def test_a_resume_takes_an_edited_learning_rate(name):
    campaign = CAMPAIGNS[name]
    update(learner := open_learner(campaign, {}), campaign, 0)
    before = learner.tensors()
    edited = campaign.model_copy(update={"learner": campaign.learner.model_copy(update={"learning_rate": 1e-7})})
    update(resumed := open_learner(edited, before), edited, 1)
    moves = [np.abs(t - before[key]).max() for key, t in resumed.tensors().items() if key.startswith("policy/")]
    assert 0 < max(moves) < 1e-5


def test_a_gradient_that_is_not_finite_changes_nothing():
    learner = open_learner(CAMPAIGNS["scorer"], {})
    before, (minibatch,) = learner.tensors(), minibatches(learner, 3, 0)
    minibatch.rows["reward"][0] = np.inf
    learner.backward(minibatch)
    with pytest.raises(ScrimmageError, match="not finite"):
        learner.step()
    np.testing.assert_equal(learner.tensors(), before)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    saved = Checkpoint.read(path)
    resumed_learner = open_learner(saved.campaign, saved.tensors)
    update(resumed_learner, saved.campaign, 3)
    path.write_bytes(Checkpoint(saved.campaign, saved.counters, resumed_learner.tensors()).encode())
