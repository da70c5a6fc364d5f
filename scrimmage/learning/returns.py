"""Returns and advantages, as pure functions.

Rows are decisions from many episodes. `successor_t` is the row of the same agent's next decision in its episode, and
`reward_t` is all that it earned until then, the other agents' turns included.
"""

import numpy as np

from . import Array

NO_SUCCESSOR = -1


def advantages(
    reward_t: Array, value_t: Array, successor_t: Array, terminal_t: Array, gamma: float, gae_lambda: float
) -> Array:
    """Generalised advantage estimates (Schulman et al., 2016) along each agent's own decisions.

    A row that has no successor and is not terminal is the end of what is known, because the rollout or the episode was
    cut there: it gets 0, so earlier rows bootstrap from its value.
    """
    goes_on = (successor_t != NO_SUCCESSOR) & ~terminal_t
    advantage_t = (goes_on | terminal_t) * (reward_t + gamma * goes_on * value_t[successor_t] - value_t)
    weight_t, ahead_t = goes_on * (gamma * gae_lambda), successor_t
    while weight_t.any():  # each pass doubles the number of errors in every row's sum
        advantage_t += weight_t * advantage_t[ahead_t]
        weight_t, ahead_t = weight_t * weight_t[ahead_t], ahead_t[ahead_t]
    result: Array = advantage_t.astype(value_t.dtype)
    return result


def n_step(
    rows: Array, reward_t: Array, successor_t: Array, terminal_t: Array, gamma: float, steps: int
) -> tuple[Array, Array, Array]:
    """For some rows: the discounted reward of up to so many transitions, the discount of what follows, and the last.

    The discount is 0 only after a termination. Where an episode was cut, the sum is shorter and bootstraps.
    """
    total, discount = reward_t[rows].astype(np.float64), np.full(len(rows), gamma)
    for _ in range(steps - 1):
        goes_on = successor_t[rows] != NO_SUCCESSOR
        rows = np.where(goes_on, successor_t[rows], rows)
        total += goes_on * discount * reward_t[rows]
        discount[goes_on] *= gamma
    return total.astype(np.float32), (discount * ~terminal_t[rows]).astype(np.float32), rows


def discounted(reward_t: Array, gamma: float) -> Array:
    """The return from each of one episode's decisions, in order, to its end."""
    successor_t = np.arange(1, len(reward_t) + 1)
    successor_t[-1:] = NO_SUCCESSOR
    return advantages(reward_t, np.zeros(len(reward_t)), successor_t, successor_t == NO_SUCCESSOR, gamma, 1.0)


def continued(reward_t: Array, gamma: float) -> Array:
    """As `discounted`, for an episode that was cut: its mean reward over the last 1 / (1 - gamma) steps goes on."""
    if gamma == 1 or not len(reward_t):
        return discounted(reward_t, gamma)
    tail = reward_t[-round(1 / (1 - gamma)) :].mean() / (1 - gamma)
    return discounted(np.append(reward_t, tail), gamma)[:-1]
