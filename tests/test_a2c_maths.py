import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.a2c_agent import maths
from scrimmage.a2c_agent.distributions import Options
from scrimmage.client.runs.campaigns import load
from scrimmage.learning.batches import OptionBatch


def evaluated(logits, choices):
    """Log-probabilities and entropies of decisions with two options each."""
    return Options().evaluate(logits, OptionBatch(None, np.full(len(choices), 2), None), np.array(choices))


def test_losses_by_hand():
    # Probabilities (1/4, 3/4) and (1/2, 1/2); the third decision's outcome is not known.
    logits = torch.tensor([0, math.log(3), 5, 5, 0, 9], requires_grad=True)
    values = torch.tensor([1.0, 2.0, 50.0], requires_grad=True)
    log_probs, entropies = evaluated(logits, [1, 0, 0])
    weights, advantage = torch.tensor([0.5, 0.5, 0]), torch.tensor([2.0, -1, 0])
    errors = values.detach() + advantage - values
    losses = maths.losses(maths.a2c_gain(log_probs, advantage), errors, entropies, weights)

    assert losses.policy_loss.item() == pytest.approx(-(2 * math.log(0.75) - math.log(0.5)) / 2, abs=1e-6)
    assert losses.value_loss.item() == pytest.approx((4 + 1) / 2)
    assert losses.entropy.item() == pytest.approx((0.25 * math.log(4) + 0.75 * math.log(4 / 3) + math.log(2)) / 2)
    (losses.policy_loss + losses.value_loss).backward()
    assert logits.grad.tolist() == pytest.approx([0.25, -0.25, 0.25, -0.25, 0, 0])
    assert values.grad.tolist() == pytest.approx([-2, 1, 0])

    normalized = maths.losses(
        maths.a2c_gain(log_probs, maths.standardised(advantage, weights)), errors, entropies, weights
    )
    assert normalized.policy_loss.item() == pytest.approx(-(math.log(0.75) - math.log(0.5)) / 2, abs=1e-5)
    assert normalized.value_loss.item() == pytest.approx(2.5)


def test_ppo_gains_nothing_beyond_the_clip_and_still_loses():
    # Every choice now has 3/4 and had 1/2: a ratio of 1.5. The last is unchanged.
    logits = torch.tensor([0, math.log(3)] * 3, requires_grad=True)
    (log_probs, entropies), advantage = evaluated(logits, [1, 1, 1]), torch.tensor([1.0, -1, 2])
    gains = maths.ppo_gain(log_probs, torch.tensor([0.5, 0.5, 0.75]).log(), advantage, clip=0.2)
    losses = maths.losses(gains, advantage - 1, entropies, torch.full((3,), 1 / 3))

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


def test_learning_rate_halves_at_the_stated_step():
    slowed, steady = (
        load("botbowl-1", ["learner.learning_rate=0.6", f"learner.half_rate_steps={n}"]) for n in (100, 0)
    )
    assert [slowed.rate_at(steps) for steps in (0, 100, 200)] == pytest.approx([0.6, 0.3, 0.2])
    assert steady.rate_at(10**9) == 0.6
