"""Bradley-Terry ratings on the Elo scale, where a lead of 400 means odds of 10 to 1."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..trials.intervals import Z_95

ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_DRAWS = 1  # for each player, shared among its opponents; they keep a perfect score's rating finite
TOLERANCE = 1e-9
MAX_ITERATIONS = 1000

Floats = NDArray[np.float64]


class Rating(NamedTuple):
    """With its 95% interval, relative to the mean of the field."""

    elo: float
    low: float
    high: float


def _slopes(scores: Floats, strengths: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood's gradient and its Fisher information."""
    expected = np.exp(-np.logaddexp(0, strengths[None, :] - strengths[:, None]))
    surprises = scores * expected.T
    weights = (scores + scores.T) * expected * expected.T
    return surprises.sum(1) - surprises.sum(0), np.diag(weights.sum(1)) - weights


def rate(scores: ArrayLike) -> list[Rating]:
    """`scores[i][j]` is player i's wins against player j, plus half their draws. The ratings have a mean of 0."""
    played = np.asarray(scores, np.float64)
    count = len(played)
    padded = (played + PRIOR_DRAWS / 2 / (count - 1)) * (1 - np.eye(count))
    mean = np.full((count, count), 1 / count)  # games say nothing about the mean; adding this holds it at 0
    strengths = np.zeros(count)
    for _ in range(MAX_ITERATIONS):
        gradient, information = _slopes(padded, strengths)
        step = np.linalg.solve(information + mean, gradient)
        if (reach := float(np.ptp(step))) < TOLERANCE:
            break
        strengths += step * math.log1p(reach) / reach  # Newton's step, damped so that it cannot overshoot
    margins = Z_95 * np.sqrt(np.diag(np.linalg.inv(information + mean) - mean))
    return [
        Rating(*row) for row in (ELO_PER_LOGIT * np.c_[strengths, strengths - margins, strengths + margins]).tolist()
    ]
