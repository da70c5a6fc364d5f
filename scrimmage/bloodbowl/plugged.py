"""Plug-ins' bots and reward terms. A plain function is given `BloodBowlGame`s, and a batched one records."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from scrimmage import plugins
from scrimmage.compiled.jit import Array, kernel
from scrimmage.errors import InputError
from scrimmage.plugins import Registration

from .bots import Bot
from .cloning import forked
from .game import BloodBowlGame
from .positions import pack
from .rules.dice import combine
from .rules.legal import is_legal
from .state import AWAY, HOME, NOBODY, Position, Prompt


@kernel
def _dice(games: Array, slots: Array, seed: int, numbers: Array, dice: Array) -> None:
    """For copies of these games: fixed by the seed, and nothing like the games' own."""
    for i, slot in enumerate(slots):
        dice[i] = combine(forked(seed, numbers[i]), np.uint64(games[slot].decisions))


@kernel
def _first_illegal(games: Array, slots: Array, actions: Array) -> int:
    for i, slot in enumerate(slots):
        if not (0 <= actions[i] < 65536 and is_legal(games[slot], actions[i])):
            return i
    return -1


def _choose(entry: Registration, games: Array, slots: Array, seed: int, numbers: Array) -> Array:
    if not len(slots):
        return slots
    with entry.blamed():
        if entry.batched:
            chosen = entry.function(games, slots, seed, numbers)
        else:
            _dice(games, slots, seed % 2**63, numbers, dice := np.empty(len(slots), np.int64))
            chosen = list(map(entry.function, BloodBowlGame.from_records(games, slots, dice)))
    try:
        actions = np.fromiter(map(operator.index, chosen), np.int64)
    except (TypeError, OverflowError):
        wrong = chosen if entry.batched else next((one for one in chosen if not isinstance(one, int)), chosen[0])
        raise entry.fault(f"returned {wrong!r:.80}; an action is an integer from legal()") from None
    if len(actions) != len(slots):
        raise entry.fault(f"returned {len(actions)} actions for {len(slots)} games")
    if (place := _first_illegal(games, slots, actions)) >= 0:
        prompt = Prompt(games["prompt"][slots[place]]).name
        raise entry.fault(f"chose {actions[place]}, which is not legal at a {prompt} prompt")
    return actions


def as_bot(entry: Registration) -> Bot:
    return functools.partial(_choose, entry)


class _Shown(BloodBowlGame):
    """Several calls see the same copy."""

    __slots__ = ()

    def play(self, action: int) -> NoReturn:
        raise InputError("a reward's game cannot be played on; play on its clone()")

    def __copy__(self) -> Any:
        return BloodBowlGame(self._games, self._dice)

    def clone(self, seed: int | None = None) -> Any:
        return BloodBowlGame(self._games, self._fork(seed))


def _values(entry: Registration, count: int, *arguments: Any) -> Array:
    """A number for each of so many games."""
    with entry.blamed():
        given = entry.function(*arguments) if entry.batched else list(map(entry.function, *arguments))
    try:
        values = np.asarray(given)
    except ValueError:  # of unlike shapes
        values = np.empty(0)
    if values.shape != (count,) or values.dtype.kind not in "biuf":
        wrong = given if entry.batched else next((one for one in given if not isinstance(one, int | float)), given[0])
        raise entry.fault(
            f"returned {wrong!r:.80}, and not {'a number for each game' if entry.batched else 'a number'}"
        )
    if not (np.abs(values) < 1e30).all():  # rewards travel as float32
        raise entry.fault(f"returned {values[~(np.abs(values) < 1e30)][0]}")
    return values


class Terms:
    """What plug-ins add to the rewards of a table's games."""

    def __init__(self, weights: Mapping[str, float], slots: int) -> None:
        terms = [(plugins.find("reward", name), weight) for name, weight in weights.items()]
        self._steps = [(entry, weight) for entry, weight in terms if weight and not entry.potential]
        self._shapings = [(entry, weight) for entry, weight in terms if weight and entry.potential]
        self._is_plain = any(not entry.batched for entry, _ in self._steps)
        self._is_batched = any(entry.batched for entry, _ in self._steps)
        self._games: list[Any] = [None] * slots  # this and the next: as they were before the latest decision
        self._positions = np.zeros(slots, Position.dtype)
        self._potentials = np.full((slots, 2), np.nan)  # as each side was last paid; NaN before its first decision

    @staticmethod
    def _shown(games: Array, slots: Array) -> Sequence[BloodBowlGame]:
        return _Shown.from_records(games, slots, games["decisions"][slots].astype(np.int64) + 1)

    @staticmethod
    def _packed(games: Array, slots: Array) -> Array:
        return pack(games, slots).view(Position.dtype)[:, 0]

    def _advance(self, games: Array, slots: Array) -> dict[bool, tuple[Any, Any]]:
        """The games before and after, by whether a term is batched."""
        pairs: dict[bool, tuple[Any, Any]] = {}
        if self._is_plain:
            places, after = slots.tolist(), self._shown(games, slots)
            pairs[False] = [self._games[slot] for slot in places], after
            for slot, game in zip(places, after, strict=True):
                self._games[slot] = game
        if self._is_batched:
            rows = self._positions.view(f"V{Position.dtype.itemsize}")  # NumPy copies plain bytes far faster
            pairs[True] = rows[slots].view(Position.dtype), self._packed(games, slots)
            rows[slots] = pairs[True][1].view(rows.dtype)
        return pairs

    def begin(self, games: Array, slots: Array) -> None:
        games["logging"][slots] = self._is_plain  # for `after.events`
        self._potentials[slots] = np.nan
        self._advance(games, slots)

    def earned(self, games: Array, slots: Array) -> Array | None:
        """[slots, sides], by the decision just played."""
        if not (self._steps and len(slots)):
            return None
        pairs, earned = self._advance(games, slots), np.zeros((len(slots), 2))
        for entry, weight in self._steps:
            for side in (HOME, AWAY):
                sides = np.full(len(slots), side) if entry.batched else [side] * len(slots)
                earned[:, side] += weight * _values(entry, len(slots), *pairs[entry.batched], sides)
        return earned

    def gained(self, games: Array, slots: Array, sides: Array) -> Array | None:
        """In potential, since each side's previous call. A game that is over has none."""
        if not self._shapings:
            return None
        now, going = np.zeros(len(slots)), games["side"][slots] != NOBODY
        for entry, weight in self._shapings if going.any() else ():
            shown = self._packed(games, slots[going]) if entry.batched else self._shown(games, slots[going])
            own = sides[going].astype(np.int64)
            now[going] += weight * _values(entry, len(own), shown, own if entry.batched else own.tolist())
        gained: Array = np.nan_to_num(now - self._potentials[slots, sides])
        self._potentials[slots, sides] = now
        return gained

    def potentials(self, slots: Array, sides: Array) -> Array | None:
        return self._potentials[slots, sides] if self._shapings else None
