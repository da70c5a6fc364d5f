"""Decisions as a network takes them."""

from typing import NamedTuple

import numpy as np

from . import Array


class OptionBatch(NamedTuple):
    """Each decision has its own number of options, so those are kept flat. A choice is a place among them."""

    seen: Array  # [decisions, ...]: what the network knows of each position
    counts: Array  # int64 [decisions]: how many options each has
    options: Array  # [options, ...]: what it knows of each option

    @property
    def starts(self) -> Array:
        """Where each decision's options begin."""
        starts: Array = self.counts.cumsum() - self.counts
        return starts

    @property
    def rows(self) -> Array:
        """The decision of each option."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def part(self, start: int, end: int) -> "OptionBatch":
        first, counts = self.counts[:start].sum(), self.counts[start:end]
        return OptionBatch(self.seen[start:end], counts, self.options[first : first + counts.sum()])

    def take(self, decisions: Array) -> "OptionBatch":
        counts = self.counts[decisions]
        shifts = self.starts[decisions] - (counts.cumsum() - counts)
        return OptionBatch(self.seen[decisions], counts, self.options[np.arange(counts.sum()) + shifts.repeat(counts)])


class FlatBatch(NamedTuple):
    """Every decision has the same `Spaces`. A choice has an entry for each dimension of the action."""

    vector: Array  # float32 [decisions, Spaces.vector]
    pixels: Array  # [decisions, Spaces.pixels]: the images, channels last, one after another
    mask: Array  # bool [decisions, sum(Spaces.choices)]

    def part(self, start: int, end: int) -> "FlatBatch":
        return FlatBatch(*(array[start:end] for array in self))

    def take(self, decisions: Array) -> "FlatBatch":
        return FlatBatch(*(array.take(decisions, 0) for array in self))


Batch = OptionBatch | FlatBatch
