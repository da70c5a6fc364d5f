import numpy as np
import pytest

from scrimmage.dqn_agent import maths
from scrimmage.dqn_agent.learner import Learner
from scrimmage.dqn_agent.replay import Replay, State, Transition, features
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb.rps_pb2 import PAPER, ROCK, Observation, PlayerState
from scrimmage.rps.kind import RpsCampaign
from scrimmage.settings.learners import DQN


def floats(*values):
    return np.array(values, np.float32)


def test_a_final_transition_does_not_bootstrap():
    targets = maths.targets(floats(1, 1), floats(0.5, 0), floats([2, 6, 4], [2, 6, 4]))
    assert targets.numpy().tolist() == [4, 1]


def test_loss_is_huber_on_the_moves_played():
    # errors 0.5 and 3: 0.5 ** 2 / 2 and 3 - 0.5
    loss = maths.loss(floats([9, 1, 9], [9, 9, 0]), np.array([1, 2]), floats(1.5, 3))
    assert float(loss) == pytest.approx((0.125 + 2.5) / 2)


def test_epsilon_falls_in_a_line_and_stays_down():
    assert [maths.epsilon(1, 0.2, 100, steps) for steps in (0, 50, 100, 999)] == pytest.approx([1, 0.6, 0.2, 0.2])


def test_the_score_is_observed_even_when_the_environment_does_not_send_it():
    won = Observation(me=PlayerState(won_last=True, last_move=PAPER), them=PlayerState(last_move=ROCK))
    state = State().after(Observation()).after(won).after(won)
    assert features(np.array([state]), 4).tolist() == [[0, 1, 0, 0, 1, 0, 0, 0, 0.5, 0]]


def test_the_replay_keeps_the_latest_transitions_across_a_save():
    replay, restored = Replay(3), Replay(3)
    for reward in range(4):
        replay.add(Transition(State(), 0, reward, State(), False))
    restored.restore(replay.tensors())
    restored.add(Transition(State(), 0, 4, State(), False))
    assert set(restored.sample(np.random.default_rng(0), 100)["reward"]) == {2, 3, 4}


def test_the_target_network_starts_equal_and_follows_at_its_interval():
    learner = Learner(RpsCampaign(learner=DQN(batch_size=1, steps_per_update=1, target_sync_steps=3)), {})
    in_step = []
    for _ in range(7):
        pairs = zip(learner.target.get_weights(), learner.policy.network.get_weights(), strict=True)
        in_step.append(all(np.array_equal(*pair) for pair in pairs))
        learner.learn(Transition(State(), 0, 1.0, State(), True))
    assert in_step == [True, False, False, True, False, False, True]

    learner.replay = Replay(1)
    with pytest.raises(ScrimmageError, match="not finite"):
        learner.learn(Transition(State(), 0, np.nan, State(), True))
