"""Each side's positions and rewards, rebuilt from replays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.learning.episodes import Episode

from .campaign import BloodBowlReplay, Rewards
from .observation import observe
from .positions import POSITION_BYTES, pack, unpack
from .reruns import Rerun, alike
from .state import AWAY, HOME, NOBODY

GAMES_AT_ONCE = 64


@dataclass(frozen=True, eq=False, repr=False)
class _Side(Episode):
    _positions: Array

    def observe(self, steps: slice = slice(None)) -> tuple[dict[str, Array], Array]:
        spatial, vector, masks = observe(unpack(self._positions[steps]))
        return {"spatial": spatial, "vector": vector}, masks.astype(np.bool_, copy=False)

    def decisions(self) -> tuple[Array, Array]:
        return self._positions, self.actions


def episodes(rewards: Rewards, replays: Iterable[BloodBowlReplay]) -> Iterator[Episode]:
    for some in alike(replays, GAMES_AT_ONCE):
        rerun = Rerun(some, rewards)
        table, shape, everyone = rerun.table, rerun.actions.shape, np.arange(len(some))
        positions = np.empty((*shape, POSITION_BYTES), np.uint8)
        sides, earned = np.full(shape, NOBODY), np.zeros(shape)  # since that side's previous decision
        for step, slots in rerun.steps():
            positions[step, slots], sides[step, slots] = pack(table.games, slots), table.sides[slots]
            earned[step, slots] = table.collect(slots, table.sides[slots])
        last = [table.collect(everyone, np.full(len(some), side, table.sides.dtype)) for side in (HOME, AWAY)]
        for slot, replay in enumerate(some):
            for player in range(2):
                side = player ^ replay.number % 2
                if len(own := np.flatnonzero(sides[:, slot] == side)):
                    paid, actions = np.append(earned[own[1:], slot], last[side][slot]), rerun.actions[own, slot]
                    yield _Side(replay.number, player, actions, paid, replay.truncated, positions[own, slot])
