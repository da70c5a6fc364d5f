"""Positions as they travel: cut from games without the dice, and made into playable views of games again."""

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule
from scrimmage.errors import InputError
from scrimmage.learning.tick import NO_ENDINGS, Endings, Tick

from .actions import Action
from .pending import infer, on_board
from .rules.legal import list_legal
from .rules.pitch import distance, is_free, on_pitch, rebuild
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
    Turn,
    Weather,
    blank_game,
)

POSITION_BYTES = Position.dtype.itemsize
MOST_MOVES = 20  # a Catcher's ten, and a blitz from prone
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
def _is_in_range(g: Game) -> bool:
    """Compiled code checks no index, so this checks everything that serves as one."""
    known = False
    for shape in _SHAPES:
        known |= (g.size, g.width, g.height, g.roster, g.formations) == shape
    if not known:
        return False
    for p in range(2 * g.roster):
        player = g.players[p]
        known &= on_board(g, player.square) if player.place == Place.PITCH else player.square == NOWHERE
        known &= player.side == p // g.roster and 0 <= player.role <= Role.LINEMAN and 0 <= player.moves <= MOST_MOVES
    for p in (g.active, g.subject, g.target):
        known &= NOBODY <= p < 2 * g.roster
    for square in (g.ball, g.square):
        known &= square == NOWHERE or on_board(g, square)
    for side in (g.current, g.kicker, g.first_kicker):
        known &= NOBODY <= side <= AWAY
    return (
        known
        and HOME <= g.side <= AWAY
        and Prompt.NONE < g.prompt <= Prompt.BRIBE
        and 0 <= g.weather <= Weather.BLIZZARD
        and Declared.NONE <= g.declared <= Declared.HANDOFF
        and -3 <= g.block_dice <= 3
    )


@rule
def _square_of(g: Game, p: int) -> int:
    return NOWHERE if p == NOBODY else int(g.players[p].square)


@rule
def _fits_prompt(g: Game) -> bool:
    """Is everything there that the prompt, and the rules that follow it, rely on?"""
    active, subject, target = _square_of(g, g.active), _square_of(g, g.subject), _square_of(g, g.target)
    if g.prompt <= Prompt.KICK_OR_RECEIVE:
        return g.declared == Declared.NONE
    if g.kicker == NOBODY or g.first_kicker == NOBODY or (g.ball == NOWHERE and g.prompt > Prompt.PLACE_BALL):
        return False
    if g.prompt < Prompt.TURN:
        return g.declared == Declared.NONE and (g.prompt != Prompt.HIGH_KICK or is_free(g, g.ball))
    if not (on_pitch(g, g.ball) or g.in_air or g.prompt == Prompt.FOLLOW_UP):
        return False
    if g.prompt == Prompt.REROLL:  # perhaps of a catch at the kick-off, or after the active player was sent off
        return g.declared == Declared.NONE or g.active != NOBODY
    if g.prompt == Prompt.TURN:
        return g.side == g.current and g.turn != Turn.NONE and g.declared == Declared.NONE
    if active == NOWHERE or g.players[g.active].side != g.current or g.turn == Turn.NONE or g.declared == Declared.NONE:
        return False
    if g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        return on_pitch(g, target) and distance(active, target) == 1 and _shows_faces(g)
    if g.prompt == Prompt.INTERCEPTION:
        return on_pitch(g, g.square) and g.square != active
    if g.prompt == Prompt.PUSH:
        return on_pitch(g, subject) and distance(subject, g.square) == 1 and g.side == g.current
    return g.side == g.current and (g.prompt != Prompt.FOLLOW_UP or (subject != NOWHERE and g.square != NOWHERE))


@rule
def _shows_faces(g: Game) -> bool:
    shown = g.block_dice != 0
    for face in g.faces[: abs(g.block_dice)]:
        shown &= Action.SELECT_ATTACKER_DOWN <= face <= Action.SELECT_DEFENDER_DOWN
    return shown


@rule
def _are_apart(g: Game) -> bool:
    apart = True
    for p in range(2 * g.roster):
        apart &= g.players[p].place != Place.PITCH or g.at[g.players[p].square] == p
    return apart


@kernel
def _restore(games: Array) -> bool:
    for i in range(len(games)):
        g = games[i]
        if not _is_in_range(g):
            return False
        rebuild(g)
        if not (_are_apart(g) and _fits_prompt(g)):
            return False
        infer(g)
        list_legal(g)
        if not g.legal_count:
            return False
    return True
