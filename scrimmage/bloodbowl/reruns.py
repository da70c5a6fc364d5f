"""Replays played again side by side, which costs far less than one after another."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

from .campaign import BloodBowlReplay, Rewards
from .table import IllegalActionError, NativeEngine, Table

_RULES = operator.attrgetter("size", "raw_mask", "pathfinding", "ask_forced")


def alike(replays: Iterable[BloodBowlReplay], most: int) -> Iterator[list[BloodBowlReplay]]:
    """In their order, as lists that fit one table."""
    for _, same in itertools.groupby(replays, _RULES):
        while some := list(itertools.islice(same, most)):
            yield some


class Rerun:
    """Of replays that are `alike`. Each has the slot of its place."""

    def __init__(
        self, replays: Sequence[BloodBowlReplay], rewards: Rewards, engine: type[NativeEngine] = NativeEngine
    ) -> None:
        self._replays, (size, raw_mask, pathfinding, ask_forced) = replays, _RULES(replays[0])
        self.engine = engine(size, len(replays), raw_mask, pathfinding)
        self.table = Table(self.engine, rewards, ask_forced=ask_forced)
        self.lengths = np.array([len(replay.actions) for replay in replays])
        self.actions = np.zeros((self.lengths.max(), len(replays)), np.int64)
        for slot, replay in enumerate(replays):
            self.table.deal(np.array([slot]), replay.seed, np.array([replay.number], np.uint64))
            self.actions[: len(replay.actions), slot] = replay.actions

    def steps(self) -> Iterator[tuple[int, Array]]:
        """Before each row of `actions` is played: its place, and the slots that it is for."""
        table = self.table
        for step, actions in enumerate(self.actions):
            slots = np.flatnonzero(self.lengths > step)
            yield step, slots
            try:
                table.play(slots, actions[slots])
            except IllegalActionError as error:
                raise InputError(f"a replay is damaged: {error}") from None
        for replay, over, score in zip(self._replays, table.sides < 0, table.scores.tolist(), strict=True):
            if score != replay.score or not (over or replay.truncated):
                raise InputError(f"game {replay.number} is damaged: its actions do not end it at {replay.score}")
