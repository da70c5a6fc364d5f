"""A `Game` record in plain values. A square is (x, y) and never mirrored: home attacks towards x = 1."""

from typing import Any, NamedTuple

from scrimmage.compiled.jit import Array, kernel

from .actions import Action, decode
from .state import NOBODY, NOWHERE, ROW, Declared, Place, Prompt, Role, Task

Square = tuple[int, int]


class PlayerView(NamedTuple):
    number: int  # his place in `players`
    side: int
    role: Role
    place: Place
    square: Square | None
    up: bool
    stunned: bool
    used: bool  # he has acted in this turn
    moves: int  # squares of movement spent in his action
    has_ball: bool


class TeamView(NamedTuple):
    score: int
    turn: int
    rerolls: int
    bribes: int
    end_zone: int  # the x at which it scores


class BallView(NamedTuple):
    square: Square
    carrier: PlayerView | None
    in_air: bool


class PromptView(NamedTuple):
    """The question put to the side to act. What does not apply is None, or empty."""

    kind: Prompt
    player: PlayerView | None  # whom it is about
    square: Square | None  # where he is pushed from, a follow-up leads or a pass is aimed
    active: PlayerView | None  # whose action is under way
    declared: Declared | None
    roll: Task | None  # that failed, and may be repeated
    faces: tuple[Action, ...]  # on the block dice


class ActionView(NamedTuple):
    action: int
    kind: Action
    square: Square | None
    player: PlayerView | None  # on that square

    def __str__(self) -> str:
        role = self.player and self.player.role.name.lower()
        return " ".join(str(part) for part in (self.kind.name.lower(), role, self.square) if part)


def point(square: int) -> Square:
    return square % ROW, square // ROW - 1


def player(g: Any, p: int) -> PlayerView:
    square, _, side, role, place, moves, up, stunned, used = g["players"][p].item()
    holds = bool(g["carried"] and g["ball"] == square)
    at = None if square == NOWHERE else point(square)
    return PlayerView(p, side, Role(role), Place(place), at, bool(up), bool(stunned), bool(used), moves, holds)


def _player_or_none(g: Any, p: int) -> PlayerView | None:
    return None if p == NOBODY else player(g, int(p))


def teams(g: Any) -> tuple[TeamView, ...]:
    end_zones = (1, int(g["width"]) - 2)
    return tuple(TeamView._make((*team[:4], x)) for team, x in zip(g["teams"].tolist(), end_zones, strict=True))


def ball(g: Any) -> BallView | None:
    if (square := int(g["ball"])) == NOWHERE:
        return None
    return BallView(point(square), _player_or_none(g, g["at"][square]) if g["carried"] else None, bool(g["in_air"]))


def prompt(g: Any) -> PromptView | None:
    if g["side"] == NOBODY:
        return None
    kind, acting = Prompt(g["prompt"]), g["declared"] != Declared.NONE
    dice = abs(g["block_dice"]) if kind in (Prompt.BLOCK_REROLL, Prompt.BLOCK_DIE) else 0
    return PromptView(
        kind,
        _player_or_none(g, g["subject"]),
        None if g["square"] == NOWHERE else point(int(g["square"])),
        _player_or_none(g, g["active"]) if acting else None,
        Declared(g["declared"]) if acting else None,
        Task(g["rolling"]) if kind == Prompt.REROLL else None,
        tuple(map(Action, g["faces"][:dice].tolist())),
    )


@kernel
def decoded(games: Array, action: int) -> tuple[int, int]:
    """The kind and the square."""
    return decode(games[0], action)


def action(games: Array, index: int) -> ActionView:
    """For a game as an array of one."""
    kind, square = decoded(games, index)
    if square == NOWHERE:
        return ActionView(index, Action(kind), None, None)
    return ActionView(index, Action(kind), point(square), _player_or_none(games[0], games[0]["at"][square]))
