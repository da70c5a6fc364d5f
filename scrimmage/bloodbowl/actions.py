"""botbowl's flat action index. For the away side x is mirrored, so whoever acts attacks towards x = 1."""

from enum import IntEnum, auto

from scrimmage.compiled.jit import rule

from .state import AWAY, BOARDS, NOWHERE, ROW, Position


class Action(IntEnum):
    """The kind of an action. Up to the last formation, the kind is the index."""

    START_GAME = 0
    HEADS = auto()
    TAILS = auto()
    KICK = auto()
    RECEIVE = auto()
    END_PLAYER_TURN = auto()
    USE_REROLL = auto()
    DONT_USE_REROLL = auto()
    USE_SKILL = auto()
    DONT_USE_SKILL = auto()
    END_TURN = auto()
    STAND_UP = auto()
    SELECT_ATTACKER_DOWN = auto()
    SELECT_BOTH_DOWN = auto()
    SELECT_PUSH = auto()
    SELECT_DEFENDER_STUMBLES = auto()
    SELECT_DEFENDER_DOWN = auto()
    SELECT_NONE = auto()
    USE_BRIBE = auto()
    DONT_USE_BRIBE = auto()
    FORMATION_1 = auto()  # the first half of a size's formations defend, the second half attack
    FORMATION_2 = auto()
    FORMATION_3 = auto()
    FORMATION_4 = auto()
    PLACE_BALL = auto()  # this and the rest take a square
    PUSH = auto()
    FOLLOW_UP = auto()
    MOVE = auto()
    BLOCK = auto()
    PASS = auto()
    FOUL = auto()
    HANDOFF = auto()
    LEAP = auto()
    STAB = auto()
    SELECT_PLAYER = auto()
    START_MOVE = auto()
    START_BLOCK = auto()
    START_BLITZ = auto()
    START_PASS = auto()
    START_FOUL = auto()
    START_HANDOFF = auto()


KINDS = len(Action)
POSITIONAL_KINDS = KINDS - Action.PLACE_BALL


def simple_count(size: int) -> int:
    """How many actions take no square."""
    return Action.FORMATION_1 + BOARDS[size].formations


def action_count(size: int) -> int:
    return simple_count(size) + POSITIONAL_KINDS * BOARDS[size].width * BOARDS[size].height


@rule
def square_at(x: int, y: int) -> int:
    return (y + 1) * ROW + x


@rule
def x_of(square: int) -> int:
    return square % ROW


@rule
def y_of(square: int) -> int:
    return square // ROW - 1


@rule
def mirrored(g: Position, side: int, x: int) -> int:
    """An x as `side` sees it, and back."""
    return g.width - 1 - x if side == AWAY else x


@rule
def index_of(g: Position, kind: int, square: int) -> int:
    """The index of a positional action, for the side to act."""
    row = (kind - Action.PLACE_BALL) * g.height + y_of(square)
    return Action.FORMATION_1 + g.formations + row * g.width + mirrored(g, g.side, x_of(square))


@rule
def decode(g: Position, index: int) -> tuple[int, int]:
    """The kind and the square of an index, for the side to act."""
    cell = index - Action.FORMATION_1 - g.formations
    if cell < 0:
        return index, NOWHERE
    row, x = divmod(cell, g.width)
    layer, y = divmod(row, g.height)
    return Action.PLACE_BALL + layer, square_at(mirrored(g, g.side, x), y)
