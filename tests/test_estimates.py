"""Intervals over seeds, against truths that are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.client.experiments.estimates import estimate, interquartile_mean, mean, probability_of_improvement

SEEDS, SWEEPS, GAMES = 5, 400, 400
METHODS = {  # how seeds differ; and if a score is a share, of how many games
    "normal": (lambda rng, shape: rng.normal(200, 30, shape), 0),
    "skewed": (lambda rng, shape: 500 - rng.exponential(40, shape), 0),
    "heavy tails": (lambda rng, shape: rng.standard_t(3, shape), 0),
    "half get stuck": (lambda rng, shape: rng.normal(0, 5, shape) + 60 * rng.integers(2, size=shape), 0),
    "middling win rates": (lambda rng, shape: rng.binomial(GAMES, rng.beta(8, 4, shape)) / GAMES, GAMES),
    "nearly always wins": (lambda rng, shape: rng.binomial(GAMES, rng.beta(60, 1, shape)) / GAMES, GAMES),
    "all but perfect": (lambda rng, shape: rng.binomial(GAMES, 0.9995, shape) / GAMES, GAMES),
}
scores = st.lists(st.integers(-100, 100).map(float), min_size=2, max_size=12)


def coverage(estimates, truth):
    return np.mean([low <= truth <= high for _, (low, high) in estimates])


@pytest.mark.parametrize("statistic", [mean, interquartile_mean])
@pytest.mark.parametrize("method", METHODS)
def test_five_seeds_cover_the_truth_nine_times_in_ten(method, statistic):
    (draw, games), rng = METHODS[method], np.random.default_rng(15)
    estimates = [estimate(sample, statistic, SEEDS * games) for sample in draw(rng, (SWEEPS, SEEDS))]
    assert coverage(estimates, statistic(draw(rng, 200_000))) >= 0.9


@pytest.mark.parametrize("lead", [0, 0.5, 1, 2, 3])
def test_five_seeds_cover_the_probability_of_improvement(lead):
    rng = np.random.default_rng(15)
    truth = np.mean(rng.normal(lead, 1, 200_000) > rng.normal(0, 1, 200_000))
    estimates = [probability_of_improvement(one + lead, other) for one, other in rng.normal(size=(SWEEPS, 2, SEEDS))]
    assert coverage(estimates, truth) >= 0.9


def test_an_interval_is_not_much_wider_than_students():
    samples = np.random.default_rng(15).normal(size=(SWEEPS, SEEDS))
    widths = [
        np.ptp(estimate(sample).interval) / (2 * 2.776445 * sample.std(ddof=1) / SEEDS**0.5) for sample in samples
    ]
    assert 1 <= np.mean(widths) < 1.4


def test_figures_by_hand():
    assert estimate([1, 2, 3, 4, 100], interquartile_mean).value == 3
    assert estimate([0, 1, 2, 3, 4, 5, 9, 9], interquartile_mean).value == 3.5
    assert estimate([7]) == (7, None)
    assert estimate([1] * 5, games=400).interval == pytest.approx((0.9905, 1), abs=1e-4)
    assert probability_of_improvement([1, 2, 4], [2, 3]).value == pytest.approx(2.5 / 6)


@given(scores)
def test_an_interval_holds_its_value_whatever_the_order(sample):
    value, (low, high) = found = estimate(sample)
    assert low <= value <= high
    assert estimate(sample[::-1]) == found


@given(scores, scores)
def test_the_two_directions_of_a_pair_agree(one, other):
    (value, (low, high)), back = probability_of_improvement(one, other), probability_of_improvement(other, one)
    assert 0 <= low <= value <= high <= 1
    assert (back.value, *back.interval) == pytest.approx((1 - value, 1 - high, 1 - low))
