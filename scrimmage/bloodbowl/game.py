"""The forward model: one game to look at, play on and clone."""

import io
import operator
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field

from scrimmage.compiled.jit import Array, kernel, record_in
from scrimmage.errors import InputError
from scrimmage.settings.validation import Settings, validate

from . import log, pending, views
from .actions import Action, action_count
from .analysis.moves import Move, moves
from .batch import GameBatch, ask
from .campaign import Size
from .cloning import fork, seeded, unplayable
from .observation import observe
from .positions import POSITION_BYTES, unpack
from .rules import engine
from .rules.legal import is_legal
from .state import NOBODY, Game, Pending, Prompt, Team, Weather, blank_game

if TYPE_CHECKING:
    from PIL.Image import Image

_RECORD = Game.dtype
_SIDE, _SCORE, _LEGAL_COUNT, _LEGAL = (Game.offsets[name] for name in ("side", "teams", "legal_count", "legal"))
_AWAY_SCORE = _SCORE + Team.dtype.itemsize
_OVER = NOBODY % 256
_NO_DICE, _LOGGING = bytes(8), Game.offsets["logging"]
_GENERATOR = slice(Game.offsets["generator"], Game.offsets["generator"] + len(_NO_DICE))


class _Options(Settings):
    size: Size
    seed: int = Field(ge=0, lt=2**63)
    pathfinding: bool
    raw_mask: bool


@kernel
def _play(state: bytearray, action: int, dice: int) -> int:
    """The dice that are left, or 0 if the action is refused."""
    g: Game = record_in(state, _RECORD)
    if g.depth < 0 or not is_legal(g, action):
        return 0
    g.generator = np.uint64(dice)
    engine.decide(g, action)
    dice, g.generator = np.int64(g.generator), np.uint64(0)  # type: ignore[assignment]
    return dice or 1


class BloodBowlGame:
    """A game of Blood Bowl that asks for every decision of both sides.

    It is a `Game` record in a bytearray, which Python copies and Numba accepts several times faster than an array.
    The dice are kept apart, so that `record` gives none away.
    """

    __slots__ = ("__weakref__", "_clones", "_dice", "_state")

    def __init__(self, games: Array, dice: int) -> None:
        if games.dtype != _RECORD or games.shape != (1,):
            raise InputError("a game is made from exactly one Game record")
        self._state, self._dice, self._clones = bytearray(games.view(np.uint8)), dice, 0
        g = self._games[0]
        g["generator"], g["logging"] = 0, True

    @classmethod
    def new(cls, **options: Any) -> Self:
        given, first = validate(_Options, options, "new_game"), np.zeros(1, np.int64)
        games = blank_game(given.size, given.raw_mask, given.pathfinding)
        engine.start(games, first, np.uint64(given.seed), first.astype(np.uint64))
        return cls(games, games["generator"].astype(np.int64).item())

    @classmethod
    def from_record(cls, games: Array, slot: int = 0, seed: int = 0) -> Self:
        """A copy of one of a `Bot`'s games, with dice of its own."""
        return cls(games[slot : slot + 1], seeded(seed))

    @classmethod
    def from_records(cls, games: Array, slots: Array, dice: Array) -> list[Self]:
        """Copies of many, with these int64 dice. It takes far less time for each than `from_record`."""
        made, memory, length = [], games.view(np.uint8).data, _RECORD.itemsize
        for start, own in zip((slots * length).tolist(), dice.tolist(), strict=True):
            game = object.__new__(cls)
            game._state = state = bytearray(memory[start : start + length])
            game._dice, game._clones, state[_GENERATOR], state[_LOGGING] = own, 0, _NO_DICE, True
            made.append(game)
        return made

    @classmethod
    def from_position(cls, position: bytes, steps: bytes = b"", seed: int = 0) -> Self:
        """A position as an actor is sent it, with its share of the observation's `pending`."""
        if len(position) != POSITION_BYTES or len(steps) % Pending.dtype.itemsize:
            raise InputError(f"a position takes {POSITION_BYTES} bytes, and each pending step {Pending.dtype.itemsize}")
        games = unpack(np.frombuffer(position, np.uint8)[None])
        if steps and not pending.complete(games, np.frombuffer(steps, Pending.dtype)):
            raise InputError("the pending steps do not belong to this position")
        return cls.from_record(games, 0, seed)

    @classmethod
    def from_observation(cls, observation: Any, seed: int = 0) -> list[Self]:
        """Any module that was generated from bloodbowl.proto may have parsed the message."""
        positions, steps = io.BytesIO(observation.positions), io.BytesIO(observation.pending)
        counts, dice, games = iter(observation.pending_counts), seeded(seed), list[Self]()
        while position := positions.read(POSITION_BYTES):
            own = steps.read(next(counts, 0) * Pending.dtype.itemsize)
            games.append(cls.from_position(position, own, fork(dice, len(games)) % 2**63))
        return games

    @property
    def _games(self) -> Array:
        return np.ndarray(1, _RECORD, self._state)

    def __copy__(self) -> Self:
        """Like a deep copy or a pickle, and unlike a clone, it will roll the same dice."""
        twin = type(self)(self._games, self._dice)
        twin._clones = self._clones
        return twin

    def __str__(self) -> str:
        from .presentation.drawing import as_text

        return as_text(self._games[0])

    def legal(self) -> list[int]:
        """The actions that `play` accepts now; none once the game is over."""
        count = self._state[_LEGAL_COUNT] | self._state[_LEGAL_COUNT + 1] << 8
        return list(struct.unpack_from(f"<{count}H", self._state, _LEGAL))

    def play(self, action: int) -> None:
        """An action that is not legal raises `IllegalActionError`, and changes nothing."""
        try:
            dice = _play(self._state, operator.index(action), self._dice) if 0 <= action < 65536 else 0
        except (TypeError, ValueError):
            raise InputError(f"an action is one integer from legal(), not {action!r}") from None
        if not dice:
            raise unplayable(self._games[0], action)
        self._dice = dice

    def clone(self, seed: int | None = None) -> Self:
        """The same position with dice of its own: those of the seed, or else new ones at each call."""
        twin = object.__new__(type(self))
        twin._state, twin._dice, twin._clones = self._state.copy(), self._fork(seed), 0
        return twin

    def _fork(self, seed: int | None) -> int:
        if seed is not None:
            return seeded(seed)
        self._clones += 1
        return fork(self._dice, self._clones)

    def clones(self, count: int, seed: int | None = None) -> GameBatch:
        """So many clones, each with dice of its own."""
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"the number of clones cannot be {count!r}")
        return GameBatch(self._games, np.zeros(count, np.int64), None, self._fork(seed))

    def branch(self, actions: Sequence[int] | Array, seed: int | None = None) -> GameBatch:
        """A clone for each action, with that action played."""
        return GameBatch(self._games, np.zeros(len(actions), np.int64), actions, self._fork(seed))

    def ask(self, player: str, seed: int = 0) -> int:
        """The action that "random" or "heuristic" would play now. The position and the seed fix it."""
        if self.over:
            raise InputError("the game is over")
        return int(ask(self._games, player, seed)[0])

    @property
    def side(self) -> int | None:
        """To act: 0 is home and 1 away. None once the game is over."""
        side = self._state[_SIDE]
        return None if side == _OVER else side

    @property
    def over(self) -> bool:
        return self._state[_SIDE] == _OVER

    @property
    def score(self) -> tuple[int, int]:
        """Home's, then away's."""
        return self._state[_SCORE], self._state[_AWAY_SCORE]

    @property
    def size(self) -> int:
        return self._state[Game.offsets["size"]]

    @property
    def half(self) -> int:
        return self._state[Game.offsets["half"]]

    @property
    def round(self) -> int:
        return self._state[Game.offsets["round"]]

    @property
    def weather(self) -> Weather:
        return Weather(self._state[Game.offsets["weather"]])

    @property
    def players(self) -> list[views.PlayerView]:
        """Home's, then away's, wherever they are."""
        g = self._games[0]
        return [views.player(g, p) for p in range(2 * g["roster"])]

    @property
    def teams(self) -> tuple[views.TeamView, ...]:
        return views.teams(self._games[0])

    @property
    def ball(self) -> views.BallView | None:
        """None before a kick."""
        return views.ball(self._games[0])

    @property
    def prompt(self) -> views.PromptView | None:
        """None once the game is over."""
        return views.prompt(self._games[0])

    @property
    def events(self) -> list[log.Entry]:
        """All that the last `play` led to, in order."""
        return log.read(self._games[0])

    @property
    def position(self) -> bytes:
        """As an actor is sent it."""
        return bytes(self._state[:POSITION_BYTES])

    @property
    def record(self) -> Array:
        """A copy, without the dice, as the array of one `Game` that a `Bot` takes."""
        return np.ndarray(1, _RECORD, self._state.copy())

    def actions(self) -> list[views.ActionView]:
        """`legal`, spelt out."""
        games = self._games
        return [views.action(games, action) for action in self.legal()]

    def action(self, kind: Action, square: views.Square | None = None) -> int:
        """The legal action of a kind, on a square if the kind takes one."""
        for each in self.actions():
            if each.kind == kind and each.square == (None if square is None else tuple(square)):
                return each.action
        raise unplayable(self._games[0], f"{getattr(kind, 'name', kind)}{'' if square is None else f' at {square}'}")

    def moves(self, declaration: int | None = None) -> list[Move]:
        """The active player's whole moves with their odds; or, given a START_ action, those that it would lead to."""
        if declaration is None:
            return moves(self._games) if self._state[Game.offsets["prompt"]] == Prompt.ACTION else []
        declared = self.__copy__()
        declared.play(declaration)
        if views.action(self._games, int(declaration)).kind < Action.START_MOVE:
            raise InputError(f"action {declaration} is not a declaration")
        return moves(declared._games, (int(declaration),))

    def observe(self) -> dict[str, Any]:
        """The Gymnasium environment's observation, for the side to act."""
        spatial, vector, _ = observe(self._games)
        return {"spatial": spatial[0], "vector": vector[0]}

    def action_mask(self) -> Array:
        """bool [actions]."""
        mask = np.zeros(action_count(self.size), np.bool_)
        mask[self.legal()] = True
        return mask

    def picture(self) -> "Image":
        from .presentation.drawing import as_image, heading

        return as_image(g := self._games[0], heading(g))
