"""What an actor is asked in one tick of a trial."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import Array

MAX_SLOTS = 1 << 16


class Endings(NamedTuple):
    """The episodes that have ended since the last tick. Their slots may already hold new ones."""

    slots: Array  # int64
    rewards: Array  # float32: earned since the slot's last decision
    truncated: Array  # bool: cut off, so that more reward would have followed
    observations: Array | None = None  # the last of each, in a game that has such a thing


NO_ENDINGS = Endings(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, np.bool_))


class Tick(NamedTuple):
    """A row for each decision that is asked for. A slot stands for one agent in one episode, until that ends."""

    slots: Array  # int64
    numbers: Array  # uint64: of the episode
    turns: Array  # unsigned: no two decisions of an episode have the same
    rewards: Array  # float32: earned since the slot's last decision
    observations: Array  # [rows, ...], in the game's own form
    endings: Endings = NO_ENDINGS
    potentials: Array | None = None  # float32: of a shaping whose undiscounted differences are in the rewards
    returns: Sequence[float] = ()  # for a trial's first actor: of the games that have just given a result

    def shaping(self, gamma: float) -> Array:
        """What a learner that decides here adds to each reward, so that it is shaped as in Ng et al. (1999)."""
        return np.zeros_like(self.rewards) if self.potentials is None else (gamma - 1) * self.potentials


class Codec(ABC):
    """One actor's reading and writing of a game's messages, in one trial."""

    @abstractmethod
    def read(self, observation: bytes, reward: float, last: bool) -> Tick:
        """`reward` is what the orchestrator has passed on since the previous observation."""

    @abstractmethod
    def write(self, actions: Array) -> bytes:
        """One action for each row of the latest tick, or what `Play.extend` has made of them."""
