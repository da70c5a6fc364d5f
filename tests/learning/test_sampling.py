import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.learning import sampling

MANY = 40_000
NUMBERS, TURNS = np.divmod(np.arange(MANY, dtype=np.uint64), np.uint64(200))


@pytest.mark.parametrize("impossible", [-1e9, -np.inf])
@pytest.mark.parametrize(("uniform", "choice"), [(0, 0), (0.24, 0), (0.26, 2), (0.74, 2), (0.76, 3), (1 - 2**-53, 3)])
def test_sampling_follows_the_distribution_and_skips_the_impossible(uniform, choice, impossible):
    logits = np.array([7.0, 0, impossible, math.log(2), 0, impossible])
    choices, log_probs = sampling.categorical(logits, np.array([1, 5]), np.array([0.9, uniform]))
    assert choices.tolist() == [0, choice]
    assert np.exp(log_probs) == pytest.approx([1, 0.5 if choice == 2 else 0.25])


@given(st.lists(st.lists(st.booleans(), min_size=1).filter(any), min_size=1), st.sampled_from([0, 1 - 2**-53]))
def test_no_rounding_leads_to_a_masked_choice(masks, uniform):
    logits = np.where(np.concatenate(masks), np.sin(np.arange(sum(map(len, masks)))), -np.inf)
    choices, _ = sampling.categorical(logits, np.array(list(map(len, masks))), np.full(len(masks), uniform))
    assert all(mask[choice] for mask, choice in zip(masks, choices, strict=True))


@given(st.integers(0, 2**64 - 1), st.integers(0, 99), st.integers(1, 3))
def test_a_draw_follows_from_the_seed_the_episode_and_the_turn_alone(seed, row, count):
    numbers, turns = np.divmod(np.arange(100, dtype=np.uint64), np.uint64(10))
    drawn = sampling.uniform(seed, numbers, turns, count)
    assert sampling.uniform(seed, numbers[[row]], turns[[row]], count).tolist() == drawn[[row]].tolist()
    assert len(np.unique([drawn, sampling.uniform(seed ^ 1, numbers, turns, count)])) == 200 * count


def test_draws_are_uniform_or_normal_and_unrelated():
    drawn, shares = sampling.uniform(0, NUMBERS, TURNS, 4), [0.02, 0.25, 0.5, 0.75, 0.98]
    assert np.quantile(drawn, shares) == pytest.approx(shares, abs=0.005)
    neighbours = np.column_stack([drawn, np.roll(drawn[:, 0], 1), np.roll(drawn[:, 0], 200)])
    assert np.corrcoef(neighbours.T) == pytest.approx(np.eye(6), abs=0.02)
    normal = sampling.normal(drawn)
    assert np.quantile(normal, shares) == pytest.approx(list(map(NormalDist().inv_cdf, shares)), abs=0.04)
    assert np.cov(normal.T) == pytest.approx(np.eye(2), abs=0.03)
    assert np.isfinite(sampling.normal(np.array([[0, 0], [1 - 2**-53, 0]]))).all()


@pytest.mark.parametrize(("epsilon", "shares"), [(0, [0, 0.5, 0, 0.5]), (0.3, [0.1, 0.45, 0, 0.45])])
def test_epsilon_greedy_splits_ties_and_explores_only_what_is_legal(epsilon, shares):
    values, drawn = np.tile([1, 2, -np.inf, 2], MANY), sampling.uniform(0, NUMBERS, TURNS, 2)
    found = np.bincount(sampling.epsilon_greedy(values, np.full(MANY, 4), epsilon, drawn)) / MANY
    assert found == pytest.approx(shares, rel=0.05)
