import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.a2c_agent import maths
from scrimmage.a2c_agent.batch import Batch
from scrimmage.a2c_agent.rollout import Rollout
from scrimmage.bloodbowl.messages import Tick
from scrimmage.protocol.pb.bloodbowl_pb2 import Ending


def advantages(rewards, values, successors, terminals, gamma, gae_lambda):
    floats = (np.array(rewards, np.float32), np.array(values, np.float32))
    return maths.advantages(*floats, np.array(successors), np.array(terminals, bool), gamma, gae_lambda).tolist()


def test_lambda_one_gives_the_discounted_return_less_the_value():
    # returns: 1 + 0.5 * (2 + 0.5 * 4) = 3, then 4, then 4
    assert advantages([1, 2, 4], [1, 1, 1], [1, 2, -1], [0, 0, 1], 0.5, 1.0) == [2, 3, 3]


def test_lambda_zero_gives_the_one_step_error():
    assert advantages([1, 2, 4], [1, 2, 8], [1, 2, -1], [0, 0, 1], 0.5, 0.0) == [1, 4, -4]


def test_lambda_between_discounts_later_errors():
    # errors 1, 4, -4, each weighed by a further 0.25
    assert advantages([1, 2, 4], [1, 2, 8], [1, 2, -1], [0, 0, 1], 0.5, 0.5) == [1.75, 3, -4]


def test_a_cut_bootstraps_and_an_ending_does_not():
    assert advantages([1, 0], [0, 10], [1, -1], [0, 0], 0.5, 1.0) == [6, 0]
    assert advantages([1, 0], [0, 10], [1, -1], [0, 1], 0.5, 1.0) == [1, -10]


def test_interleaved_games_do_not_mix():
    assert advantages([1, 100, 2, 200], [0, 0, 0, 0], [2, 3, -1, -1], [0, 0, 1, 1], 0.5, 1.0) == [2, 200, 2, 200]


def test_losses_by_hand():
    # Probabilities (1/4, 3/4) and (1/2, 1/2); the third decision's outcome is not known.
    logits = torch.tensor([0, math.log(3), 5, 5, 0, 9], requires_grad=True)
    values = torch.tensor([1.0, 2.0, 50.0], requires_grad=True)
    rows, chosen = torch.tensor([0, 0, 1, 1, 2, 2]), torch.tensor([1, 2, 4])
    known, advantage = torch.tensor([1.0, 1, 0]), torch.tensor([2.0, -1, 0])
    losses = maths.losses(logits, rows, chosen, values, advantage, known, normalize=False)

    assert losses.policy_loss.item() == pytest.approx(-(2 * math.log(0.75) - math.log(0.5)) / 2, abs=1e-6)
    assert losses.value_loss.item() == pytest.approx((4 + 1) / 2)
    assert losses.entropy.item() == pytest.approx((0.25 * math.log(4) + 0.75 * math.log(4 / 3) + math.log(2)) / 2)
    (losses.policy_loss + losses.value_loss).backward()
    assert logits.grad.tolist() == pytest.approx([0.25, -0.25, 0.25, -0.25, 0, 0])
    assert values.grad.tolist() == pytest.approx([-2, 1, 0])

    normalized = maths.losses(logits, rows, chosen, values, advantage, known, normalize=True)
    assert normalized.policy_loss.item() == pytest.approx(-(math.log(0.75) - math.log(0.5)) / 2, abs=1e-5)
    assert normalized.value_loss.item() == pytest.approx(2.5)


def test_ppo_gains_nothing_beyond_the_clip_and_still_loses():
    # Every choice now has 3/4 and had 1/2: a ratio of 1.5. The last is unchanged.
    logits = torch.tensor([0, math.log(3)] * 3, requires_grad=True)
    rows, chosen, advantage = torch.tensor([0, 0, 1, 1, 2, 2]), torch.tensor([1, 3, 5]), torch.tensor([1.0, -1, 2])
    acted = maths.Acted(torch.tensor([5.0, 5, 5]), torch.tensor([0.5, 0.5, 0.75]).log(), clip=0.2)
    losses = maths.losses(logits, rows, chosen, torch.full((3,), 6.0), advantage, torch.ones(3), False, acted)

    assert losses.policy_loss.item() == pytest.approx(-(1.2 - 1.5 + 2) / 3)
    assert losses.value_loss.item() == pytest.approx((0 + 4 + 1) / 3)
    losses.policy_loss.backward()
    assert logits.grad.tolist() == pytest.approx([0, 0, -0.125, 0.125, 1 / 6, -1 / 6])


ragged = st.lists(st.lists(st.floats(-1000, 1000, width=32), min_size=1, max_size=6), min_size=1, max_size=5)


@given(ragged)
def test_log_softmax_is_torchs_within_each_decision(decisions):
    rows = torch.tensor([row for row, logits in enumerate(decisions) for _ in logits])
    flat = torch.tensor([logit for logits in decisions for logit in logits])
    expected = torch.cat([torch.tensor(logits).log_softmax(0) for logits in decisions])
    torch.testing.assert_close(maths.log_softmax(flat, rows, len(decisions)), expected)


@pytest.mark.parametrize(("uniform", "choice"), [(0, 0), (0.24, 0), (0.26, 2), (0.74, 2), (0.76, 3), (1 - 2**-53, 3)])
def test_sampling_follows_the_distribution_and_skips_the_impossible(uniform, choice):
    choices, log_probs = np.empty(2, np.int64), np.empty(2)
    maths.sample(
        np.array([7.0, 0, -1e9, math.log(2), 0]), np.array([0.9, uniform]), np.array([1, 4]), choices, log_probs
    )
    assert choices.tolist() == [0, choice]
    assert np.exp(log_probs) == pytest.approx([1, 0.5 if choice == 2 else 0.25])


def test_learning_rate_halves_at_the_stated_step():
    assert [maths.learning_rate(0.6, 100, steps) for steps in (0, 100, 200)] == pytest.approx([0.6, 0.3, 0.2])
    assert maths.learning_rate(0.6, 0, 10**9) == 0.6


def pay(rollout, seat, slots, rewards, endings=()):
    rollout.pay(seat, Tick(np.array(slots, np.int64), None, np.array(rewards, np.float32), None, endings))


def add(rollout, seat, slots, rewards, endings=()):
    """A decision in slot n has n + 1 options, which are all n."""
    pay(rollout, seat, slots, rewards, endings)
    slots = np.array(slots, np.int64)
    rollout.add(seat, slots, Batch(slots, slots + 1, slots.repeat(slots + 1)), slots, 0, 0)


def links(rollout):
    return rollout.rows[["successor", "reward", "terminal"]].tolist()


def test_a_reward_goes_to_the_last_decision_of_its_own_game_and_seat():
    rollout = Rollout()
    add(rollout, 0, [0, 1], [9, 9])  # earned before any decision
    add(rollout, 1, [0], [9])
    add(rollout, 0, [1], [2])
    add(rollout, 0, [0], [9], [Ending(slot=0, reward=5)])  # the slot's next game starts in the same tick
    assert links(rollout) == [(-1, 5, True), (3, 2, False), (-1, 0, False), (-1, 0, False), (-1, 0, False)]
    assert rollout.known == 2


def test_a_decision_earns_all_that_its_plan_does():
    rollout = Rollout()
    add(rollout, 0, [0, 1], [0, 0])
    pay(rollout, 0, [0, 1], [1, 10])
    add(rollout, 0, [0], [2], [Ending(slot=1, reward=20)])
    assert links(rollout) == [(2, 3, False), (-1, 30, True), (-1, 0, False)]


def test_a_truncated_game_is_neither_terminal_nor_linked_to_the_next():
    rollout = Rollout()
    add(rollout, 0, [0], [0])
    add(rollout, 0, [0], [1], [Ending(slot=0, reward=5, truncated=True)])
    assert links(rollout) == [(-1, 0, False), (-1, 0, False)]
    assert rollout.known == 0


def test_open_decisions_outlast_an_update():
    rollout = Rollout()
    add(rollout, 0, [3, 4], [0, 0])
    add(rollout, 1, [7], [0])
    add(rollout, 0, [3], [1])
    rollout.leave(1)
    rollout.restart()
    add(rollout, 0, [4], [2], [Ending(slot=3, reward=-1)])
    assert rollout.rows["choice"].tolist() == rollout.batch.seen.tolist() == [3, 4, 4]
    assert rollout.batch.options.tolist() == [3] * 4 + [4] * 10
    assert rollout.batch.part(1, 2).options.tolist() == [4] * 5
    assert links(rollout) == [(-1, -1, True), (2, 2, False), (-1, 0, False)]
