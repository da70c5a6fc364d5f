"""Whole moves: everywhere that the active player can go and everyone he can act on, each with its way and its odds."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from scrimmage.compiled.jit import I8, I16, Array, Record, kernel, rule

from ..actions import Action, index_of
from ..rules.odds import can_throw
from ..rules.pitch import has_ball, holds, move, on_pitch, other
from ..state import SQUARES, Declared, Game
from ..views import Square, point
from .blocks import Blocks, find_blocks
from .deliveries import best_delivery, delivery_chance
from .paths import MOST_STEPS, ROUNDING, Chance, Paths, Plan, explore_action, lay
from .rebounds import Flight, receipt_chance


class Move(NamedTuple):
    """A walk, and what is done at its end."""

    kind: Action  # MOVE, BLOCK, PASS, HANDOFF or FOUL
    square: Square  # the destination, or the target's
    chance: float  # of all of it
    path: tuple[Square, ...]  # from where he stands
    actions: tuple[int, ...]  # to play, in order
    dice: int  # of a block; negative when the defender chooses


class _Found(Record):
    chance: Chance
    plan: Annotated[Plan, Plan.dtype]
    trail: Annotated[Array, (np.int16, (MOST_STEPS + 1,))]  # last first
    steps: I8
    square: I16
    kind: I8
    dice: I8


class _Search(Record):
    paths: Annotated[Paths, Paths.dtype]
    blocks: Annotated[Blocks, Blocks.dtype]
    flight: Annotated[Flight, Flight.dtype]
    count: I16
    found: Annotated[Sequence[_Found], (_Found.dtype, (2 * SQUARES,))]  # a walk and a deed for each


@rule
def _note(g: Game, search: _Search, kind: int, square: int, path: int, odds: float) -> _Found:
    found, paths = search.found[search.count], search.paths
    search.count += 1
    found.kind, found.square, found.chance, found.dice, found.steps = kind, square, odds, 0, 0
    found.plan.left = 0
    lay(g, paths, path, index_of(g, kind, square), found.plan)
    while path:
        found.trail[found.steps], found.steps, path = paths.square[path], found.steps + 1, paths.previous[path] + 0
    found.trail[found.steps] = paths.square[0]
    return found


@rule
def _note_block(g: Game, search: _Search, target: int) -> None:
    best = (-1.0, -1)
    for i in range(search.blocks.count):
        block = search.blocks.found[i]
        if block.target == target and block.arrival * block.floors > best[0] + ROUNDING:
            best = (block.arrival * block.floors, i)
    if best[1] >= 0:
        block = search.blocks.found[best[1]]
        _note(g, search, Action.BLOCK, target, block.path, best[0]).dice = block.dice


@rule
def _note_delivery(g: Game, search: _Search, kind: int, target: int) -> None:
    """A pass is from where he stands."""
    paths = search.paths
    odds, path = (delivery_chance(g, kind, target), 0) if kind == Action.PASS else best_delivery(g, kind, target, paths)
    if path < 0:
        return
    if holds(g, target, g.side, True):
        move(g, g.active, paths.square[path])
        odds = paths.chance[path] * receipt_chance(g, kind, g.at[target], search.flight)
        move(g, g.active, paths.square[0])
    _note(g, search, kind, target, path, odds)


@kernel
def _search(games: Array, searches: Array) -> None:
    g, search = games[0], searches[0]
    p, paths, blitzing = g.active, search.paths, g.declared == Declared.BLITZ
    search.count = search.blocks.count = 0
    explore_action(g, paths)
    for path in range(1, 1 if g.declared == Declared.BLOCK else paths.count):
        if paths.safest[paths.square[path]] == path:
            _note(g, search, Action.MOVE, paths.square[path], path, paths.chance[path])
    if g.declared == Declared.BLOCK or (blitzing and not g.has_blocked):
        find_blocks(g, p, paths, blitzing, search.blocks)
    for square in range(SQUARES):
        if holds(g, square, other(g.side), True):
            _note_block(g, search, square)
        if g.declared == Declared.FOUL and holds(g, square, other(g.side), False):
            _note_delivery(g, search, Action.FOUL, square)
        elif has_ball(g, p) and on_pitch(g, square) and square != paths.square[0]:
            if g.declared == Declared.HANDOFF and holds(g, square, g.side, True):
                _note_delivery(g, search, Action.HANDOFF, square)
            elif g.declared == Declared.PASS and can_throw(g, paths.square[0], square):
                _note_delivery(g, search, Action.PASS, square)


def moves(games: Array, first: tuple[int, ...] = ()) -> list[Move]:
    """For a game, as an array of one, that asks for the active player's next action. Each plan begins with `first`."""
    searches = np.empty(1, _Search.dtype)
    _search(games, searches)
    found, rows = [], searches["found"][0, : searches["count"][0]].tolist()
    for odds, (actions, left, _), trail, steps, square, kind, dice in rows:
        path, plan = tuple(map(point, trail[steps::-1].tolist())), (*first, *actions[:left][::-1].tolist())
        found.append(Move(Action(kind), point(square), odds, path, plan, dice))
    return found
