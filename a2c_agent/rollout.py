"""The decisions made since the last update, each linked to the same player's next decision in its game."""

import numpy as np

from scrimmage.bloodbowl.jit import Array
from scrimmage.bloodbowl.messages import Tick
from scrimmage.bloodbowl.positions import POSITION_BYTES
from scrimmage.errors import InputError
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL

from .maths import NO_SUCCESSOR

NO_ROW = -1
_ROW = np.dtype(
    [
        ("position", np.uint8, POSITION_BYTES),
        ("choice", np.int64),
        ("successor", np.int64),
        ("reward", np.float32),
        ("terminal", np.bool_),
    ],
    align=True,
)


class Rollout:
    """A seat is one actor in one trial. For each of its slots, it has at most one decision whose outcome is open."""

    def __init__(self) -> None:
        self._rows = np.zeros(1024, _ROW)
        self._count = 0
        self._open: dict[int, Array] = {}  # by seat, the row for each slot
        self.known = 0  # decisions whose outcome has arrived

    @property
    def rows(self) -> Array:
        return self._rows[: self._count]

    def leave(self, seat: int) -> None:
        self._open.pop(seat, None)

    def add(self, seat: int, tick: Tick, choices: Array) -> None:
        """A truncated game's last decision is left without an outcome, so returns bootstrap from its value."""
        if seat not in self._open:
            self._open[seat] = np.full(MAX_GAMES_PER_TRIAL, NO_ROW)
        open_rows, start, end = self._open[seat], self._count, self._count + len(choices)
        if max([tick.slots.max(initial=0), *(ending.slot for ending in tick.endings)]) >= len(open_rows):
            raise InputError(f"a slot is beyond the limit of {len(open_rows)} games a trial")
        if end > len(self._rows):
            self._rows = np.resize(self._rows, 2 * end)
        rows = self._rows

        for ending in tick.endings:
            row, open_rows[ending.slot] = open_rows[ending.slot], NO_ROW
            if row != NO_ROW and not ending.truncated:
                rows["reward"][row], rows["terminal"][row] = ending.reward, True
                self.known += 1

        new, previous = np.arange(start, end), open_rows[tick.slots]
        goes_on = previous != NO_ROW
        previous = previous[goes_on]
        rows["reward"][previous], rows["successor"][previous] = tick.rewards[goes_on], new[goes_on]
        self.known += len(previous)

        added = rows[start:end]
        added["position"], added["choice"] = tick.positions, choices
        added["successor"], added["reward"], added["terminal"] = NO_SUCCESSOR, 0, False
        open_rows[tick.slots], self._count = new, end

    def restart(self) -> None:
        """Keep only the decisions whose outcome is still to come."""
        kept = [open_rows[open_rows != NO_ROW] for open_rows in self._open.values()]
        rows, self._count, self.known = self._rows[np.concatenate([np.empty(0, np.int64), *kept])], 0, 0
        self._rows[: len(rows)] = rows
        for open_rows, own in zip(self._open.values(), kept, strict=True):
            open_rows[open_rows != NO_ROW] = np.arange(self._count, self._count + len(own))
            self._count += len(own)
