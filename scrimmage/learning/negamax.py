"""Self-play of a zero-sum game as one chain of decisions: what one seat expects to gain, the other expects to lose."""

import numpy as np

from . import Array
from .tick import NO_ENDINGS, Tick

SIGNS = (1, -1)  # by seat


class Accounts:
    """Of one trial, whose two seats are given each tick in order."""

    def __init__(self, slots: int) -> None:
        self._earned = np.zeros((len(SIGNS), slots))  # by each seat, as far as it has been told
        self._entered = np.zeros(slots)  # by the first, as far as either has

    def _enter(self, seat: int, slots: Array, rewards: Array) -> Array:
        self._earned[seat, slots] += rewards
        before, self._entered[slots] = self._entered[slots], SIGNS[seat] * self._earned[seat, slots]
        since: Array = (self._entered[slots] - before).astype(np.float32)
        return since

    def joined(self, seat: int, tick: Tick) -> Tick:
        """With what the first seat has earned since either was last asked. An episode ends once, for the first."""
        endings = NO_ENDINGS if seat else tick.endings
        endings = endings._replace(rewards=self._enter(seat, endings.slots, endings.rewards))
        self._earned[:, endings.slots] = self._entered[endings.slots] = 0
        return tick._replace(rewards=self._enter(seat, tick.slots, tick.rewards), endings=endings)
