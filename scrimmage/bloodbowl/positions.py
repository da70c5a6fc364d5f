"""Positions as they travel: cut from games without the dice, and made into playable views of games again."""

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule
from scrimmage.errors import InputError
from scrimmage.learning.tick import NO_ENDINGS, Endings, Tick

from .pending import infer, on_board
from .rules.legal import list_legal
from .rules.pitch import distance, on_pitch, rebuild
from .state import (
    AWAY,
    BOARDS,
    HOME,
    NOBODY,
    NOWHERE,
    Declared,
    Game,
    Place,
    Position,
    Prompt,
    Role,
    Weather,
    blank_game,
)

POSITION_BYTES = Position.dtype.itemsize
_SHAPES = tuple((size, b.width, b.height, len(b.roster), b.formations) for size, b in BOARDS.items())


def _bytes_of(games: Array) -> Array:
    return games.view(np.uint8).reshape(len(games), games.itemsize)


def pack(games: Array, slots: Array) -> Array:
    """uint8 [slots, POSITION_BYTES]."""
    packed: Array = _bytes_of(games)[slots, :POSITION_BYTES]
    return packed


def as_tick(
    positions: Array, slots: Array, numbers: Array, rewards: Array | None = None, endings: Endings = NO_ENDINGS
) -> Tick:
    turns = positions.view(Position.dtype)["decisions"][:, 0]
    return Tick(slots, numbers, turns, np.zeros(len(slots)) if rewards is None else rewards, positions, endings)


def unpack(positions: Array) -> Array:
    """Games with dice of their own. At the prompts that need `pending.complete`, the engine refuses to play on."""
    games = np.empty(len(positions), Game.dtype)
    _bytes_of(games)[:, :POSITION_BYTES] = positions
    if not _restore(games):
        raise InputError("the observation holds an impossible Blood Bowl position")
    return games


def opening_position(size: int = 1) -> Array:
    game = blank_game(size)
    game["prompt"], game["side"] = Prompt.START_GAME, AWAY
    return pack(game, np.arange(1))


def legal_actions(games: Array, slots: Array) -> tuple[Array, Array]:
    """uint16: how many legal actions each game has, and all of them, game after game."""
    counts = games["legal_count"][slots].astype(np.uint16)
    legal = np.empty(counts.sum(), np.uint16)
    _gather_legal(games, slots, legal)
    return counts, legal


@kernel
def _gather_legal(games: Array, slots: Array, legal: Array) -> None:
    count = 0
    for slot in slots:
        g = games[slot]
        for i in range(g.legal_count):
            legal[count + i] = g.legal[i]
        count += g.legal_count


@rule
def _can_be_pushed(g: Game) -> bool:
    square = g.players[g.subject].square
    return on_pitch(g, square) and distance(square, g.square) == 1


@rule
def _is_possible(g: Game) -> bool:
    """Compiled code checks no index, so this checks everything that serves as one."""
    known = False
    for shape in _SHAPES:
        known |= (g.size, g.width, g.height, g.roster, g.formations) == shape
    if not known or not (HOME <= g.side <= AWAY and Prompt.NONE < g.prompt <= Prompt.BRIBE):
        return False
    for p in range(2 * g.roster):
        player = g.players[p]
        placed = on_board(g, player.square) if player.place == Place.PITCH else player.square == NOWHERE
        if not placed or player.side != p // g.roster or not 0 <= player.role <= Role.LINEMAN or player.moves < 0:
            return False
    for p in (g.active, g.subject, g.target):
        if not NOBODY <= p < 2 * g.roster:
            return False
    for square in (g.ball, g.square):
        if square != NOWHERE and not on_board(g, square):
            return False
    acting = g.active != NOBODY and g.players[g.active].place == Place.PITCH
    pushed = g.subject != NOBODY and g.players[g.subject].place == Place.PITCH and g.square != NOWHERE
    return (
        (acting or g.prompt < Prompt.ACTION or g.prompt == Prompt.REROLL)  # an ejected carrier's ball may be dropped
        and (pushed or (g.prompt != Prompt.PUSH and g.prompt != Prompt.FOLLOW_UP))
        and (g.prompt != Prompt.PUSH or _can_be_pushed(g))
        and NOBODY <= g.current <= AWAY
        and NOBODY <= g.kicker <= AWAY
        and 0 <= g.weather <= Weather.BLIZZARD
        and Declared.NONE <= g.declared <= Declared.HANDOFF
        and abs(g.block_dice) <= 3
    )


@kernel
def _restore(games: Array) -> bool:
    for i in range(len(games)):
        if not _is_possible(games[i]):
            return False
        infer(games[i])
        rebuild(games[i])
        list_legal(games[i])
    return True
