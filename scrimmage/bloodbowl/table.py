"""Many games side by side, each in a slot, on either engine, with their rewards."""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from scrimmage.bloodbowl.campaign import Rewards
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

from .rewards import Ledger, account, settle, weights
from .rules import engine
from .state import NOBODY, blank_game

if TYPE_CHECKING:
    from .plugged import Terms


class IllegalActionError(InputError):
    """An action that the mask does not allow."""


class Engine(Protocol):
    """Keeps `games` up to date: positions, legal actions, and the events of each game's last decision."""

    games: Array

    def start(self, slots: Array, seed: int, numbers: Array) -> None: ...

    def play(self, slots: Array, actions: Array) -> int:
        """The place of the first illegal action, in which case none is played; else -1."""


class NativeEngine:
    def __init__(self, size: int, slots: int, raw_mask: bool, pathfinding: bool = False) -> None:
        self._blank = blank_game(size, raw_mask, pathfinding)
        self.games = np.repeat(self._blank, slots)

    def start(self, slots: Array, seed: int, numbers: Array) -> None:
        rows = f"V{self._blank.itemsize}"  # NumPy copies plain bytes far faster than records
        self.games.view(rows)[slots] = self._blank.view(rows)
        engine.start(self.games, slots, np.uint64(seed), numbers)

    def play(self, slots: Array, actions: Array) -> int:
        return engine.play(self.games, slots, actions)


class Table:
    """Slots and actions are int64 arrays. Sides are HOME and AWAY."""

    def __init__(self, engine: Engine, rewards: Rewards, *, ask_forced: bool, step_limit: int = 0) -> None:
        self.numbers, self._ledgers = np.zeros(len(engine.games), np.uint64), np.zeros(len(engine.games), Ledger.dtype)
        self._engine, self._worth, self._ask_forced, self._step_limit = engine, weights(rewards), ask_forced, step_limit
        self._terms: Terms | None = None
        if rewards.model_extra:
            from . import plugged

            self._terms = plugged.Terms(rewards.model_extra, len(engine.games))
        self._take_views()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copying and pickling turn each view into an array of its own, which play would never change."""
        vars(self).update(state)
        self._take_views()

    def _take_views(self) -> None:
        self.games = self._engine.games
        self.sides = self.games["side"]  # to act, or NOBODY
        self.scores = self.games["teams"]["score"]
        self.totals = self._ledgers["total"]
        self._legal, self._legal_counts = self.games["legal"], self.games["legal_count"]
        self._asked = self._ledgers["asked"]

    def deal(self, slots: Array, seed: int, numbers: Array) -> None:
        """Start games. The seed and a game's number fix its dice."""
        self.numbers[slots] = numbers
        self._ledgers[slots] = 0
        self._engine.start(slots, seed, self.numbers[slots])
        if self._terms:
            self._terms.begin(self.games, slots)
        self._play_forced(slots)

    def play(self, slots: Array, actions: Array) -> None:
        sides = self.sides[slots]
        if (wrong := self._engine.play(slots, actions)) >= 0:
            raise IllegalActionError(f"action {actions[wrong]} is not legal in game {self.numbers[slots[wrong]]}")
        if self._step_limit:
            self._asked[slots, sides] += 1
        self._account(slots)
        self._play_forced(slots)

    def _account(self, slots: Array) -> None:
        account(self.games, self._ledgers, slots, self._worth)
        if self._terms and (earned := self._terms.earned(self.games, slots)) is not None:
            self._ledgers["unpaid"][slots] += earned
            self.totals[slots] += earned

    def _play_forced(self, slots: Array) -> None:
        while not self._ask_forced and len(slots := slots[self._legal_counts[slots] == 1]):
            self._engine.play(slots, self._legal[slots, 0].astype(np.int64))
            self._account(slots)

    def collect(self, slots: Array, sides: Array) -> Array:
        """What each side has earned since it last collected."""
        earned = np.empty(len(slots))
        settle(self._ledgers, slots, sides, earned)
        if self._terms and (gained := self._terms.gained(self.games, slots, sides)) is not None:
            self.totals[slots, sides] += gained
            earned += gained
        return earned

    def potentials(self, slots: Array, sides: Array) -> Array | None:
        """As of each side's latest `collect`, if a reward is a potential."""
        return self._terms.potentials(slots, sides) if self._terms else None

    def is_over(self, slots: Array) -> Array:
        over: Array = self.sides[slots] == NOBODY
        return over

    def is_cut_off(self, slots: Array) -> Array:
        """Has the side to act used up its decisions?"""
        if not self._step_limit:
            return np.zeros(len(slots), np.bool_)
        cut: Array = (self._asked[slots, self.sides[slots]] >= self._step_limit) & ~self.is_over(slots)
        return cut
