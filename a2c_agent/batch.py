"""Decisions as a network takes them. Each has its own number of options, so those are kept flat."""

from typing import NamedTuple

import numpy as np

from scrimmage.compiled.jit import Array


class Batch(NamedTuple):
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

    def part(self, start: int, end: int) -> "Batch":
        first, counts = self.counts[:start].sum(), self.counts[start:end]
        return Batch(self.seen[start:end], counts, self.options[first : first + counts.sum()])

    def take(self, decisions: Array) -> "Batch":
        counts = self.counts[decisions]
        shifts = self.starts[decisions] - (counts.cumsum() - counts)
        return Batch(self.seen[decisions], counts, self.options[np.arange(counts.sum()) + shifts.repeat(counts)])
