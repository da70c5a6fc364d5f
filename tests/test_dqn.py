import numpy as np
import pytest
import tensorflow as tf

from scrimmage.dqn_agent import maths
from scrimmage.dqn_agent.learner import DQNLearner
from scrimmage.errors import ScrimmageError
from scrimmage.learning.replay_buffer import Transitions
from scrimmage.protocol.pb.rps_pb2 import PAPER, ROCK, Observation, PlayerState
from scrimmage.rps.encoder import RpsCodec, RpsEncoder
from scrimmage.rps.kind import RpsCampaign
from scrimmage.settings.learners import DQN


def floats(*values):
    return np.array(values, np.float32)


def test_a_final_transition_does_not_bootstrap():
    targets = maths.targets(floats(1, 1), floats(0.5, 0), floats(6, -np.inf))
    assert targets.numpy().tolist() == [4, 1]


def test_double_dqn_values_the_networks_choice_by_the_target_network():
    chooser, q, rows = floats(5, 1, -np.inf, -2, -1), floats(2, 6, -np.inf, -3, -4), np.array([0, 0, 0, 1, 1])
    assert maths.greedy_values(q, tf.constant(q), rows, 2).numpy().tolist() == [6, -3]
    assert maths.greedy_values(chooser, tf.constant(q), rows, 2).numpy().tolist() == [2, -4]


def test_loss_is_huber_on_the_moves_played():
    # errors 0.5 and 3: 0.5 ** 2 / 2 and 3 - 0.5
    loss = maths.loss(floats(9, 1, 9, 9, 9, 0), np.array([1, 5]), floats(1.5, 3), 1.0)
    assert float(loss) == pytest.approx((0.125 + 2.5) / 2)


def test_epsilon_falls_in_a_line_and_stays_down():
    assert [maths.epsilon(1, 0.2, 100, steps) for steps in (0, 50, 100, 999)] == pytest.approx([1, 0.6, 0.2, 0.2])


def test_the_score_is_observed_even_when_the_environment_does_not_send_it():
    won = Observation(me=PlayerState(won_last=True, last_move=PAPER), them=PlayerState(last_move=ROCK))
    codec = RpsCodec()
    *_, tick = (codec.read(seen.SerializeToString(), 0, False) for seen in (Observation(), won, won))
    assert RpsEncoder(4).encode(tick.observations).batch.vector.tolist() == [[0, 1, 0, 0, 1, 0, 0, 0, 0.5, 0]]


def learn(learner, *rewards):
    for reward in rewards:
        learner.buffer.add(Transitions(0, 0, reward, 0, True), np.array([-1]))
    learner.catch_up()


def test_the_target_network_starts_equal_and_follows_at_its_interval():
    learner = DQNLearner(
        RpsCampaign(learner=DQN(batch_size=1, replay_size=1, steps_per_update=1, target_sync_steps=3)), {}
    )
    in_step = []
    for _ in range(7):
        pairs = zip(learner.target.get_weights(), learner.policy.network.get_weights(), strict=True)
        in_step.append(all(np.array_equal(*pair) for pair in pairs))
        learn(learner, 1.0)
    assert in_step == [True, False, False, True, False, False, True]

    with pytest.raises(ScrimmageError, match="not finite"):
        learn(learner, np.nan)
