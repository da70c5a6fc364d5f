"""Whole moves on offer: how one is noted, and the buffers in which they are described."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Protocol

import numpy as np

from scrimmage.bloodbowl.actions import Action, decode
from scrimmage.bloodbowl.rules.pitch import markers
from scrimmage.bloodbowl.state import Game
from scrimmage.compiled.jit import I16, Array, Record, inlined, rule

MAX_CHOICES = 512  # in one decision
NO_PATH = NO_DEED = -1


class Aim(Record):
    """How a choice is played: along a path, if any, to its action."""

    least: Annotated[float, np.float64]  # the chance above which the paths were explored
    action: I16
    path: I16
    deed: I16  # that follows a declaration at once


class Offers(Protocol):
    """One decision's choices so far."""

    @property
    def facts(self) -> Array: ...  # float32 [MAX_CHOICES, any]
    @property
    def aims(self) -> Array: ...
    @property
    def offered(self) -> Array: ...  # how many, as an array of one
    @property
    def least(self) -> float: ...


@inlined
def offer(work: Offers, action: int, path: int = NO_PATH, deed: int = NO_DEED) -> int:
    """Returns its place, whose facts are zeros. Past the limit, the last choice gives way."""
    place = min(work.offered[0], MAX_CHOICES - 1)
    work.offered[0], aim = place + 1, work.aims[place]
    aim.least, aim.action, aim.path, aim.deed = work.least, action, path, deed
    work.facts[place] = 0
    return int(place)


@rule
def anyone_is_free(g: Game) -> bool:
    """Then the turn may not end. He may be told to stay, but a learner that can skip him never learns his use."""
    for index in g.legal[: g.legal_count]:
        kind, square = decode(g, index)
        if kind == Action.START_MOVE and not markers(g, g.at[square], square):
            return True
    return False


class Describer:
    """Keeps its buffers, so what it returns holds until its next call.

    `encode` is a kernel that returns how many games there was room for. It is given one of each `scratch` record.
    """

    encode: ClassVar[Any]  # of the class, since a pickled kernel would lose its cache
    view: ClassVar[type[Record]]
    choice: ClassVar[type[Record]]
    scratch: ClassVar[Sequence[type[Record]]]

    def __init__(self) -> None:
        self._scratch = [np.zeros(1, record.dtype) for record in self.scratch]
        self._make_room(0)

    def _make_room(self, choices: int) -> None:
        self._facts = np.empty((choices, self.choice.dtype.itemsize // 4), np.float32)
        self._aims = np.empty(choices, Aim.dtype)

    def __call__(self, games: Array) -> tuple[Array, Array, Array, Array]:
        """float32 facts by game, the number of choices in each, and float32 facts and aims by choice."""
        while True:
            views, counts = (
                np.zeros((len(games), self.view.dtype.itemsize // 4), np.float32),
                np.zeros(len(games), np.int64),
            )
            records = views.reshape(-1).view(self.view.dtype), counts, self._facts.reshape(-1).view(self.choice.dtype)
            if self.encode(games, *records, self._facts, self._aims, *self._scratch) == len(games):
                return views, counts, self._facts[: counts.sum()], self._aims[: counts.sum()]
            self._make_room(2 * len(self._aims) + 8 * MAX_CHOICES)
