"""The mathematics of A2C and PPO, as pure functions. `scrimmage.learning.returns` has the advantages."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

_HALF_LOG_TWO_PI = math.log(2 * math.pi) / 2


def log_softmax(logits: Tensor, rows: Tensor, decisions: int) -> Tensor:
    """Log-probabilities within each decision. The logits are flat, and `rows` gives the decision of each."""
    zeros = logits.new_zeros(decisions)
    shifted = logits - zeros.scatter_reduce(0, rows, logits.detach(), "amax", include_self=False).index_select(0, rows)
    return shifted - zeros.index_add(0, rows, shifted.exp()).log().index_select(0, rows)


def gaussian_log_prob(deviations: Tensor, log_deviation: Tensor) -> Tensor:
    """Of actions [decisions, dimensions] that lie so many standard deviations from their means."""
    return -0.5 * deviations.square().sum(1) - (log_deviation + _HALF_LOG_TWO_PI).sum()


def gaussian_entropy(log_deviation: Tensor) -> Tensor:
    return (log_deviation + (0.5 + _HALF_LOG_TWO_PI)).sum()


def standardised(advantage_t: Tensor, weight_t: Tensor) -> Tensor:
    advantage_t = advantage_t - weight_t @ advantage_t
    return advantage_t / (torch.sqrt(weight_t @ advantage_t.square()) + 1e-6)


def a2c_gain(log_prob_t: Tensor, advantage_t: Tensor) -> Tensor:
    """Its gradient is the policy gradient (Mnih et al., 2016)."""
    return advantage_t * log_prob_t


def ppo_gain(log_prob_t: Tensor, acted_log_prob_t: Tensor, advantage_t: Tensor, clip: float) -> Tensor:
    """The clipped objective (Schulman et al., 2017)."""
    ratio_t = (log_prob_t - acted_log_prob_t).exp()
    return torch.minimum(advantage_t * ratio_t, advantage_t * ratio_t.clamp(1 - clip, 1 + clip))


class Losses(NamedTuple):
    policy_loss: Tensor
    value_loss: Tensor
    entropy: Tensor


def losses(gain_t: Tensor, value_error_t: Tensor, entropy_t: Tensor, weight_t: Tensor) -> Losses:
    """Weighted means over the decisions."""
    return Losses(-weight_t @ gain_t, weight_t @ value_error_t.square(), weight_t @ entropy_t)


def moved_moments(mean: Tensor, variance: Tensor, about: Tensor, rate: Tensor) -> tuple[Tensor, Tensor]:
    """After mixing in a share `rate` of new data, whose first two moments about `mean` are `about` [2, ...]."""
    shift = rate * about[0]
    return mean + shift, ((1 - rate) * variance + rate * about[1] - shift.square()).clamp(min=0)
