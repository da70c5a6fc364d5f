"""The decisions made since the last update, each linked to the same player's next decision in its game."""

import numpy as np

from scrimmage.bloodbowl.messages import Tick
from scrimmage.compiled.jit import Array
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL

from .batch import Batch
from .maths import NO_SUCCESSOR

NO_ROW = -1
_ROW = np.dtype(
    [
        ("choice", np.int64),
        ("successor", np.int64),
        ("reward", np.float32),
        ("value", np.float32),  # this and the next: as the network had them when it decided
        ("log_prob", np.float32),
        ("terminal", np.bool_),
    ],
    align=True,
)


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
        self._rows, self._batch = _Pile(), [_Pile() for _ in Batch._fields]
        self._open: dict[int, Array] = {}  # by seat, the row for each slot
        self.known = 0  # decisions whose outcome has arrived

    @property
    def rows(self) -> Array:
        return self._rows.filled

    @property
    def batch(self) -> Batch:
        return Batch(*(pile.filled for pile in self._batch))

    def leave(self, seat: int) -> None:
        self._open.pop(seat, None)

    def pay(self, seat: int, tick: Tick) -> None:
        """A truncated game's last decision is left without an outcome, so returns bootstrap from its value."""
        if seat not in self._open:
            self._open[seat] = np.full(MAX_GAMES_PER_TRIAL, NO_ROW)
        rows, open_rows = self.rows, self._open[seat]
        for ending in tick.endings:
            row, open_rows[ending.slot] = open_rows[ending.slot], NO_ROW
            if row != NO_ROW and not ending.truncated:
                rows["reward"][row] += ending.reward
                rows["terminal"][row], self.known = True, self.known + 1
        earners = open_rows[tick.slots]
        rows["reward"][earners[earners != NO_ROW]] += tick.rewards[earners != NO_ROW]

    def add(
        self, seat: int, slots: Array, batch: Batch, choices: Array, log_probs: Array, values: Array | float
    ) -> None:
        """Decisions taken in the tick that was paid last."""
        open_rows, start, added = self._open[seat], len(self.rows), np.zeros(len(slots), _ROW)
        new, previous = np.arange(start, start + len(slots)), open_rows[slots]
        goes_on = previous != NO_ROW
        self.rows["successor"][previous[goes_on]], open_rows[slots] = new[goes_on], new
        self.known += int(goes_on.sum())
        added["choice"], added["log_prob"], added["value"], added["successor"] = (
            choices,
            log_probs,
            values,
            NO_SUCCESSOR,
        )
        self._rows.put(start, added)
        for pile, items in zip(self._batch, batch, strict=True):
            pile.put(len(pile.filled), items)

    def restart(self) -> None:
        """Keep only the decisions whose outcome is still to come."""
        kept, self.known = np.empty(0, np.int64), 0
        for open_rows in self._open.values():
            own = open_rows[open_rows != NO_ROW]
            open_rows[open_rows != NO_ROW] = np.arange(len(kept), len(kept) + len(own))
            kept = np.concatenate([kept, own])
        for pile, items in zip([self._rows, *self._batch], [self.rows[kept], *self.batch.take(kept)], strict=True):
            pile.put(0, items)
