"""Recorded decisions with their labels, to clone a policy from.

Observations stay in the game's own form, and are encoded a minibatch at a time: a batch may be 50 times their size.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from . import Array, returns
from .batches import OptionBatch
from .encoders import Encoder
from .episodes import Episode


class Examples(NamedTuple):
    labelled: OptionBatch  # `seen` are the observations, and the `options` of each are the choices that count as right
    returns: Array  # float32: discounted, from each on

    @classmethod
    def of(cls, episode: Episode, encoder: Encoder, gamma: float) -> tuple[Self, int]:
        """And how many of the episode's actions they explain."""
        observations, actions = episode.decisions()
        places, counts, choices, explained = encoder.labels(observations, actions)
        rewards = np.add.reduceat(episode.rewards, places) if len(places) else np.empty(0)
        labelled = OptionBatch(observations[places], counts, choices)
        summed = returns.continued if episode.truncated else returns.discounted
        return cls(labelled, summed(rewards, gamma).astype(np.float32)), explained

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(part.labelled for part in parts), strict=True)
        return cls(OptionBatch(*map(np.concatenate, columns)), np.concatenate([part.returns for part in parts]))

    @property
    def size(self) -> int:
        return len(self.returns)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.labelled, self.returns))

    def minibatches(self, order: Array, size: int) -> Iterator[Self]:
        """Of the decisions in that order."""
        (observations, counts, choices), starts = self.labelled, self.labelled.starts
        for first in range(0, len(order), size):
            own = counts[places := order[first : first + size]]
            labels = np.arange(own.sum()) + (starts[places] - (own.cumsum() - own)).repeat(own)
            yield type(self)(OptionBatch(observations[places], own, choices[labels]), self.returns[places])


class Fit(NamedTuple):
    """Of a network to examples: an entry for each."""

    loss: Array  # minus the log-probability of the choices that count as right
    right: Array | None  # bool: its likeliest choice is one of them. None where actions are continuous.
    errors: Array | None  # there: [decisions, dimensions], from the choice to the network's mean


class Imitator(Protocol):
    """A learner's network, which is fitted to examples."""

    encoder: Encoder

    def calibrate(self, examples: Examples) -> None:
        """Before it learns: take some into its running means and deviations."""

    def learn(self, examples: Examples, rate: float) -> float:
        """One gradient step. Returns the mean loss before it."""

    def fit(self, examples: Examples) -> Fit: ...

    def tensors(self) -> dict[str, Array]:
        """Of its policy."""
