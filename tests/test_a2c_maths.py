import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.a2c_agent import maths
from scrimmage.a2c_agent.distributions import Categorical, Gaussian, Options
from scrimmage.a2c_agent.scaling import ObservationScale, ReturnScale
from scrimmage.client.runs.campaigns import load
from scrimmage.learning import sampling
from scrimmage.learning.batches import FlatBatch, OptionBatch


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


SEEDS = st.integers(0, 2**32 - 1)


def draws(seed, decisions):
    numbers = np.arange(decisions, dtype=np.uint64)
    return lambda count: sampling.uniform(seed, numbers, numbers, count)


@given(SEEDS, st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_a_masked_categorical_is_torchs_in_each_dimension(seed, counts):
    torch.manual_seed(seed)
    logits, noise = 3 * torch.randn(8, sum(counts)), torch.rand(8, sum(counts))
    mask = torch.cat([part >= part.amax(1, True) / 2 for part in noise.split(counts, 1)], 1)
    ours, batch = Categorical(counts), FlatBatch(None, None, mask.numpy())
    choices, acted = ours.sample(logits, batch, draws(seed, 8), 1.0)
    theirs = [torch.distributions.Categorical(logits=part) for part in logits.where(mask, -np.inf).split(counts, 1)]
    log_probs = sum(one.log_prob(torch.tensor(own)) for one, own in zip(theirs, choices.T, strict=True))
    expected = log_probs, sum(one.entropy() for one in theirs)
    torch.testing.assert_close(ours.evaluate(logits, batch, choices), expected)
    assert acted == pytest.approx(log_probs.numpy(), abs=1e-5)


@torch.no_grad()
def test_a_gaussian_is_torchs_and_a_frozen_one_takes_its_mean():
    means, ours = torch.tensor([[1.0, -2.0]]).repeat(10_000, 1), Gaussian(2, 0.5)
    choices, acted = ours.sample(means, None, draws(0, 10_000), 1.0)
    assert [*choices.mean(0), *choices.std(0)] == pytest.approx([1, -2, 0.5, 0.5], abs=0.02)
    theirs = torch.distributions.Normal(means, 0.5)
    expected = theirs.log_prob(torch.tensor(choices)).sum(1), theirs.entropy().sum(1)
    torch.testing.assert_close(ours.evaluate(means, None, choices), expected)
    assert acted == pytest.approx(expected[0].numpy(), abs=1e-4)
    assert ours.sample(means[:1], None, draws(0, 1), 0.5)[0].tolist() == [[1, -2]]


@given(SEEDS, st.integers(1, 5))
def test_observations_are_scaled_by_the_moments_of_all_batches_and_flags_are_not(seed, count):
    torch.manual_seed(seed)
    batches, scale = 3 * torch.randn(count, 16, 3) + 5 * torch.randn(count, 1, 3), ObservationScale(3, 2)
    batches[..., 2] = batches[..., 2] > 0
    for batch in batches:
        scale.observe(batch)
        scale.update()
    seen = batches.flatten(0, 1)
    expected = torch.cat([((seen - seen.mean(0)) / seen.std(0, correction=0))[:, :2], seen[:, 2:]], 1)
    torch.testing.assert_close(scale(seen), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("centre", "spread"), [(0, 0), (1000, 0), (-500, 80), (0, 1e-3)])
def test_rescaling_the_returns_changes_no_value(centre, spread):
    torch.manual_seed(0)
    scale, critic, summary = ReturnScale(), torch.nn.Linear(4, 1), torch.randn(8, 4)
    before, returns = critic(summary).detach(), centre + spread * torch.randn(64)
    for _ in range(3):
        scale.observe(returns)
        scale.update(critic)
        torch.testing.assert_close(scale(critic(summary)), before, atol=1e-3, rtol=1e-3)
    assert scale.mean.item() == pytest.approx(returns.mean().item(), abs=1e-3)
    assert not spread or scale.deviation.item() == pytest.approx(returns.std(correction=0).item(), rel=1e-3)
