"""What a few seeds say about a method: aggregates with 95% intervals, after Agarwal et al. (2021).

Their percentile bootstrap pools many tasks. On one task's five seeds it covers the truth about 80% of the time, so the
intervals here are made to be wider.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scrimmage.learning import Array

from ..trials.intervals import Z_95, student_interval, wilson_interval

RESAMPLES = 4000
LEAST_SPREAD = 0.25  # of a resample, as a share of the sample's: one that draws a single seed throughout has none

Statistic = Callable[[Array], Array]  # over the last axis


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # None where there is one seed to go by


def mean(scores: Array) -> Array:
    means: Array = scores.mean(-1)
    return means


def interquartile_mean(scores: Array) -> Array:
    """Without the lowest and the highest quarter, rounded down to whole seeds."""
    count = scores.shape[-1]
    return mean(np.sort(scores)[..., count // 4 : count - count // 4])


def estimate(scores: Sequence[float], statistic: Statistic = mean, games: int = 0) -> Estimate:
    """From a score for each seed. With `games`, the scores are shares of so many games in all.

    The interval is the studentised bootstrap's, which follows skew, and is never narrower than Student's. For shares it
    also holds Wilson's, since seeds that all win every game do not show that no game can be lost.
    """
    sample = np.sort(np.asarray(scores, np.float64))  # so that the order of the runs changes nothing
    value, count = float(statistic(sample)), len(sample)
    if count < 2:
        return Estimate(value, None)
    bounds = [*student_interval(value, sample.var(ddof=1), count)]
    if spread := sample.std():
        resamples = sample[np.random.default_rng(0).integers(count, size=(RESAMPLES, count))]
        errors = (statistic(resamples) - value) / np.maximum(resamples.std(-1) / spread, LEAST_SPREAD)
        bounds += (value - np.quantile(errors, [0.025, 0.975])).tolist()
    if games:
        bounds = np.clip([*bounds, *wilson_interval(value * games, games)], 0, 1).tolist()
    return Estimate(value, (min(bounds), max(bounds)))


def probability_of_improvement(scores: Sequence[float], others: Sequence[float]) -> Estimate:
    """That a run of one setting scores above a run of the other, with a tie as half: Mann and Whitney's statistic.

    Where no two runs overlap, every bootstrap resample says 1. So the interval is a score interval like Wilson's, on
    the variance of Hanley and McNeil with both sample sizes replaced by their mean.
    """
    value = float(np.sign(np.subtract.outer(scores, others)).mean() + 1) / 2
    if min(len(scores), len(others)) < 2:
        return Estimate(value, None)
    pairs, extra = len(scores) * len(others), (len(scores) + len(others)) / 2 - 1

    def limit(outer: float) -> float:
        inner = value
        for _ in range(40):
            p = (inner + outer) / 2
            variance = p * (1 - p) * (1 + extra * ((1 - p) / (2 - p) + p / (1 + p))) / pairs
            inner, outer = (p, outer) if abs(p - value) <= Z_95 * math.sqrt(variance) else (inner, p)
        return outer

    return Estimate(value, (limit(0.0), limit(1.0)))
