"""The forward model in bulk: many clones, each step of which is one compiled call."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scrimmage.compiled.jit import Array, kernel
from scrimmage.errors import InputError

from . import opponents
from .bots import Bot
from .cloning import copy_game, fork, forked, seeded, unplayable
from .observation import observe
from .rules import engine
from .rules.legal import is_legal
from .state import NOBODY, Game, Turn

if TYPE_CHECKING:
    from .game import BloodBowlGame

Integers = Sequence[int] | Array


@kernel
def _clone(sources: Array, parents: Array, actions: Array, dice: int, games: Array) -> int:
    """Play the actions too, if there are any. Returns the place of the first that is refused, or -1."""
    for i in range(len(games)):
        if not 0 <= parents[i] < len(sources):
            return i
        source, g = sources[parents[i]], games[i]
        playing = len(actions) > 0 and source.side != NOBODY
        if playing and (source.depth < 0 or not is_legal(source, actions[i])):
            return i
        copy_game(source, g, not playing)
        g.generator = forked(dice, i)
        if playing:
            engine.decide(g, actions[i])
    return -1


def _integers(values: Integers, name: str, count: int | None = None) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or count not in (None, len(array)) or (len(array) and array.dtype.kind not in "iu"):
        raise InputError(f"{name} should be {'a list of' if count is None else count} integers, not {values!r:.80}")
    return np.ascontiguousarray(array, np.int64)


def ask(games: Array, player: str, seed: int) -> Array:
    if (name := str(player).lower()) not in opponents.SCRIPTED:
        raise InputError(f"player cannot be {player!r}: it should be {' or '.join(map(repr, opponents.SCRIPTED))}")
    slots, actions = np.flatnonzero(games["side"] != NOBODY), np.zeros(len(games), np.int64)
    actions[slots] = opponents.SCRIPTED[name](games, slots, seeded(seed) % 2**63, slots.astype(np.uint64))
    return actions


class GameBatch:
    """Clones side by side, each with dice of its own. A game that is over ignores its action."""

    def __init__(self, sources: Array, parents: Array, actions: Integers | None, dice: int) -> None:
        played = parents[:0] if actions is None else _integers(actions, "actions", len(parents))
        room = np.empty(len(parents) * Game.dtype.itemsize, np.uint8)  # NumPy makes plain bytes far faster than records
        self._games: Array = np.ndarray(len(parents), Game.dtype, room)
        self._dice, self._forks = dice, 0
        if (wrong := _clone(sources, parents, played, dice, self._games)) >= 0:
            if not 0 <= parents[wrong] < len(sources):
                raise InputError(f"indices should be from 0 to {len(sources) - 1}, not {parents[wrong]}")
            raise unplayable(sources[parents[wrong]], played[wrong])

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, index: int) -> "BloodBowlGame":
        """A clone of one of the games."""
        from .game import BloodBowlGame

        place = range(len(self))[operator.index(index)]
        return BloodBowlGame(self._games[place : place + 1], self._fork(None))

    def __iter__(self) -> Iterator["BloodBowlGame"]:
        return (self[i] for i in range(len(self)))

    def _fork(self, seed: int | None) -> int:
        if seed is not None:
            return seeded(seed)
        self._forks -= 1  # the games' own dice took the numbers from 0 up
        return fork(self._dice, self._forks)

    def clones(self, indices: Integers, seed: int | None = None) -> "GameBatch":
        """A clone of each game named. An index may come many times."""
        return GameBatch(self._games, _integers(indices, "indices"), None, self._fork(seed))

    def branch(self, indices: Integers, actions: Integers, seed: int | None = None) -> "GameBatch":
        """A clone of each game named, with its action played."""
        return GameBatch(self._games, _integers(indices, "indices"), actions, self._fork(seed))

    def play(self, actions: Integers) -> None:
        """One for each game. If any is illegal, none is played."""
        slots = np.flatnonzero(~self.over)
        self._play(slots, _integers(actions, "actions", len(self))[slots])

    def _play(self, slots: Array, actions: Array) -> None:
        if (wrong := engine.play(self._games, slots, actions)) >= 0:
            raise unplayable(self._games[slots[wrong]], f"{actions[wrong]} of game {slots[wrong]}")

    def ask(self, player: str, seed: int = 0) -> Array:
        """The action that "random" or "heuristic" would play in each game."""
        return ask(self._games, player, seed)

    def play_out(self, player: opponents.Coach = "random", turns: int | None = None) -> None:
        """Let a player take both sides until the games are over, or until so many teams' turns have ended in each."""
        if turns is not None and turns < 0:
            raise InputError(f"turns cannot be {turns}: it should be 0 or more")
        games, slots = self._games, np.arange(len(self))
        if not len(games):
            return
        bot: Bot = opponents.seat(player, int(games["size"][0]), len(games))
        seed, numbers, sides, turn = self._fork(None) % 2**63, slots.astype(np.uint64), games["side"], games["turn"]
        current, left = games["current"], np.full(len(games), -1 if turns is None else turns)
        while len(slots := slots[(sides[slots] != NOBODY) & (left[slots] != 0)]):
            kind, side, round_ = turn[slots], current[slots], games["round"][slots]
            self._play(slots, bot(games, slots, seed, numbers[slots]))
            changed = (turn[slots] != kind) | (current[slots] != side) | (games["round"][slots] != round_)
            left[slots] -= changed & (kind != Turn.NONE)

    def legal(self) -> list[list[int]]:
        legal = self._games["legal"]
        return [legal[i, :count].tolist() for i, count in enumerate(self._games["legal_count"].tolist())]

    @property
    def side(self) -> Array:
        """[games]: to act, or -1 in a game that is over."""
        return self._games["side"].astype(np.int64)

    @property
    def over(self) -> Array:
        over: Array = self._games["side"] == NOBODY
        return over

    @property
    def score(self) -> Array:
        """[games, 2]: home's, then away's."""
        return self._games["teams"]["score"].astype(np.int64)

    def observe(self) -> dict[str, Any]:
        """The vector environment's observations, and `action_mask`."""
        return dict(zip(("spatial", "vector", "action_mask"), observe(self._games), strict=True))
