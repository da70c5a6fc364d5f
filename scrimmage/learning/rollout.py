"""The decisions made since the last update, each linked to the same agent's next decision in its episode."""

from typing import NamedTuple

import numpy as np

from . import Array
from .batches import Batch, OptionBatch
from .returns import NO_SUCCESSOR
from .tick import MAX_SLOTS, Endings

NO_ROW = -1
_ROW = np.dtype(
    [
        ("successor", np.int64),
        ("reward", np.float32),
        ("value", np.float32),  # this and the next: as the network had them when it decided
        ("log_prob", np.float32),
        ("terminal", np.bool_),
        ("sign", np.int8),  # -1 where the decision was the rival's of whoever earns the rewards
    ],
    align=True,
)


class Decisions(NamedTuple):
    batch: Batch
    choices: Array
    log_probs: Array | float
    values: Array | float
    sign: int = 1


def is_known(rows: Array) -> Array:
    """Has the outcome of each decision arrived?"""
    known: Array = rows["terminal"] | (rows["successor"] != NO_SUCCESSOR)
    return known


class _Pile:
    """An array that is added to, and keeps its memory when it is cleared."""

    def __init__(self) -> None:
        self._room = self.filled = np.empty(0, _ROW)

    def put(self, start: int, items: Array) -> None:
        end = start + len(items)
        if end > len(self._room):
            self._room = np.empty((2 * end, *items.shape[1:]), items.dtype)
            if start:
                self._room[:start] = self.filled[:start]
        self.filled = self._room[:end]
        if len(items):
            self.filled[start:] = items


class Rollout:
    """A seat is one actor in one trial. For each of its slots, it has at most one decision whose outcome is open."""

    def __init__(self) -> None:
        self._rows, self._choices, self._parts = _Pile(), _Pile(), [_Pile() for _ in range(3)]
        self._kind: type[Batch] = OptionBatch
        self._open: dict[int, Array] = {}  # by seat, the row for each slot
        self.known = 0  # decisions whose outcome has arrived

    @property
    def rows(self) -> Array:
        return self._rows.filled

    @property
    def choices(self) -> Array:
        return self._choices.filled

    @property
    def batch(self) -> Batch:
        return self._kind(*(pile.filled for pile in self._parts))

    def _open_rows(self, seat: int, slots: Array) -> Array:
        rows = self._open.get(seat, slots[:0])
        if len(slots) and (missing := min(slots.max() + 1, MAX_SLOTS) - len(rows)) > 0:
            rows = self._open[seat] = np.concatenate([rows, np.full(missing, NO_ROW)])
        return rows

    def leave(self, seat: int) -> None:
        self._open.pop(seat, None)

    def pay(self, seat: int, slots: Array, rewards: Array) -> None:
        earners = self._open_rows(seat, slots)[slots]
        self.rows["reward"][earners[earners != NO_ROW]] += rewards[earners != NO_ROW]

    def end(self, seat: int, endings: Endings, last: Decisions | None) -> None:
        """`last` is of the truncated episodes' last observations, and returns bootstrap from their values.

        Without it, the last decision of such an episode is left with no outcome, and they bootstrap from that one's.
        """
        self.pay(seat, endings.slots, endings.rewards)
        if last:
            self.add(seat, endings.slots[endings.truncated], last)
        open_rows = self._open_rows(seat, endings.slots)
        terminal = open_rows[endings.slots[~endings.truncated]]
        terminal = terminal[terminal != NO_ROW]
        self.rows["terminal"][terminal], open_rows[endings.slots] = True, NO_ROW
        self.known += len(terminal)

    def add(self, seat: int, slots: Array, made: Decisions) -> None:
        """Decisions taken in the tick that was paid last."""
        open_rows, start, added = self._open_rows(seat, slots), len(self.rows), np.zeros(len(slots), _ROW)
        new, previous = np.arange(start, start + len(slots)), open_rows[slots]
        goes_on = previous != NO_ROW
        self.rows["successor"][previous[goes_on]], open_rows[slots] = new[goes_on], new
        self.known += int(np.count_nonzero(goes_on))
        added["log_prob"], added["value"], added["successor"] = made.log_probs, made.values, NO_SUCCESSOR
        added["sign"] = made.sign
        self._kind = type(made.batch)
        for pile, items in zip(self._piles(), (added, made.choices, *made.batch), strict=True):
            pile.put(len(pile.filled), items)

    def _piles(self) -> list[_Pile]:
        return [self._rows, self._choices, *self._parts]

    def restart(self) -> None:
        """Keep only the decisions whose outcome is still to come."""
        kept, self.known = np.empty(0, np.int64), 0
        for open_rows in self._open.values():
            own = open_rows[open_rows != NO_ROW]
            open_rows[open_rows != NO_ROW] = np.arange(len(kept), len(kept) + len(own))
            kept = np.concatenate([kept, own])
        for pile, items in zip(
            self._piles(), (self.rows[kept], self.choices[kept], *self.batch.take(kept)), strict=True
        ):
            pile.put(0, items)
