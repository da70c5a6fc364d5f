"""The mathematics of A2C and PPO, as pure functions.

A batch holds decisions from many games, in the order in which they were made. Their legal actions differ in number,
so logits are flat, and `rows` gives the decision that each belongs to.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrimmage.compiled.jit import Array, kernel

NO_SUCCESSOR = -1


def advantages(
    reward_t: Array, value_t: Array, successor_t: Array, terminal_t: Array, gamma: float, gae_lambda: float
) -> Array:
    """Generalised advantage estimates (Schulman et al., 2016) along each game's own decisions.

    `successor_t` is the later row with the same player's next decision in that game, and `reward_t` is all that he
    earned until then, the opponent's turn included. A row that has no successor and is not terminal is the end of what
    is known, because the batch or the game was cut there: it gets 0, so earlier rows bootstrap from its value.
    """
    advantage_t = np.zeros_like(value_t)
    _accumulate(reward_t, value_t, successor_t, terminal_t, gamma, gae_lambda, advantage_t)
    return advantage_t


@kernel
def _accumulate(
    reward: Array, value: Array, successor: Array, terminal: Array, gamma: float, gae_lambda: float, advantage: Array
) -> None:
    for t in range(len(value) - 1, -1, -1):
        tp1 = successor[t]
        if terminal[t]:
            advantage[t] = reward[t] - value[t]
        elif tp1 != NO_SUCCESSOR:
            advantage[t] = reward[t] + gamma * (value[tp1] + gae_lambda * advantage[tp1]) - value[t]


def log_softmax(logits: Tensor, rows: Tensor, decisions: int) -> Tensor:
    """Log-probabilities within each decision."""
    zeros = logits.new_zeros(decisions)
    shifted = logits - zeros.scatter_reduce(0, rows, logits.detach(), "amax", include_self=False).index_select(0, rows)
    return shifted - zeros.index_add(0, rows, shifted.exp()).log().index_select(0, rows)


class Losses(NamedTuple):
    policy_loss: Tensor
    value_loss: Tensor
    entropy: Tensor


class Acted(NamedTuple):
    """What the network made of each decision when it was taken, and how far the policy may gain by leaving that."""

    value_t: Tensor
    log_prob_t: Tensor
    clip: float


def losses(
    logits: Tensor,
    rows: Tensor,
    chosen_t: Tensor,
    value_t: Tensor,
    advantage_t: Tensor,
    known_t: Tensor,
    normalize: bool,
    acted: Acted | None = None,
) -> Losses:
    """Means over the decisions whose outcome is known (Mnih et al., 2016). `chosen_t` indexes the logits.

    With `acted`, the policy's objective is PPO's (Schulman et al., 2017).
    """
    weight_t = known_t / known_t.sum()
    log_probs = log_softmax(logits, rows, len(value_t))
    return_t = (acted.value_t if acted else value_t.detach()) + advantage_t
    if normalize:
        advantage_t = advantage_t - weight_t @ advantage_t
        advantage_t = advantage_t / (torch.sqrt(weight_t @ advantage_t.square()) + 1e-6)
    log_prob_t = log_probs.index_select(0, chosen_t)
    if acted:
        ratio_t = (log_prob_t - acted.log_prob_t).exp()
        gain_t = torch.minimum(advantage_t * ratio_t, advantage_t * ratio_t.clamp(1 - acted.clip, 1 + acted.clip))
    else:
        gain_t = advantage_t * log_prob_t
    return Losses(
        policy_loss=-weight_t @ gain_t,
        value_loss=weight_t @ (return_t - value_t).square(),
        entropy=-weight_t.index_select(0, rows) @ (log_probs.exp() * log_probs),
    )


@kernel
def sample(logits: Array, uniform: Array, counts: Array, choices: Array, log_probs: Array) -> None:
    """Draw from each decision's softmax by its inverse distribution. `choices` counts within the decision."""
    start = 0
    for decision, count in enumerate(counts):
        own = logits[start : start + count]
        top, total = -np.inf, 0.0
        for logit in own:
            top = max(top, logit)
        for logit in own:
            total += np.exp(logit - top)
        choice, remaining = 0, uniform[decision] * total - np.exp(own[0] - top)
        while remaining >= 0 and choice < count - 1:
            choice += 1
            remaining -= np.exp(own[choice] - top)
        choices[decision], log_probs[decision] = choice, own[choice] - top - np.log(total)
        start += count


def learning_rate(initial: float, half_rate_steps: int, steps: int) -> float:
    return initial / (1 + steps / half_rate_steps) if half_rate_steps else initial
