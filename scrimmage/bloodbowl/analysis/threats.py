"""Who can get where, and at what odds: the facts about a position that take a search."""

from typing import Annotated

import numpy as np

from scrimmage.compiled.jit import Array, Record, rule

from ..rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    carrier,
    distance,
    lift,
    other,
    put,
    steps_left,
    team,
    to_end_zone,
)
from ..state import MAX_PLAYERS, NOBODY, NOWHERE, SQUARES, Game, Place
from .blocks import blitz_chance
from .paths import Paths, best_run, explore

LEAST_THREAT = 0.2  # longer odds are not searched


class Threats(Record):
    """What the side to act has to fear."""

    to_ball: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # each opponent's chance to hit its carrier or fetch it
    lanes: Annotated[Array, (np.float32, (SQUARES,))]  # the chances of the threats whose paths pass by each square
    worst: Annotated[Array, (np.float32, (SQUARES,))]  # the best chance that an opponent has to block on each square
    total: Annotated[Array, (np.float32, (SQUARES,))]  # the sum over the opponents
    single: Annotated[Array, (np.float32, (SQUARES,))]  # room for one opponent's


@rule
def can_move(g: Game, p: int) -> bool:
    return g.players[p].place == Place.PITCH and not g.players[p].stunned


@rule
def _to_ball(g: Game, p: int, paths: Paths, held: bool) -> tuple[float, int]:
    best = (0.0, 0)
    for path in range(paths.count):
        if distance(paths.square[path], g.ball) == held:
            odds = blitz_chance(g, p, paths, path) if held else paths.chance[path]
            best = (odds, path) if odds > best[0] else best
    return best


@rule
def _mark_lane(threats: Threats, paths: Paths, path: int) -> None:
    """A player beside a step makes it a dodge. The last square counts for less, as nobody dodges out of it."""
    weight, odds = 0.5, paths.chance[path]
    while True:
        threats.lanes[paths.square[path]] += odds
        for direction in DIRECTIONS:
            threats.lanes[paths.square[path] + direction] += weight * odds / 2
        if not path:
            return
        weight, path = 1.0, paths.previous[path] + 0


@rule
def survey(g: Game, paths: Paths, threats: Threats) -> tuple[float, float]:
    """Fill in `to_ball` and `lanes`. Returns the carrier's chance to score in one move, and his likely gain."""
    threats.to_ball[:] = 0
    threats.lanes[:] = 0
    holder, scoring, gain = carrier(g), 0.0, 0.0
    if g.ball == NOWHERE:
        return scoring, gain
    if holder != NOBODY:
        explore(g, holder, paths, LEAST_THREAT, NOWHERE)
        scoring, path = best_run(g, holder, paths)
        side = g.players[holder].side
        gain = paths.chance[path] * (to_end_zone(g, side, g.ball) - to_end_zone(g, side, paths.square[path]))
        if side != g.side:
            _mark_lane(threats, paths, path)
            return scoring, gain
    for p in team(g, other(g.side)):
        if can_move(g, p) and distance(g.players[p].square, g.ball) <= steps_left(g, p) + GO_FOR_ITS:
            explore(g, p, paths, LEAST_THREAT, g.ball)
            threats.to_ball[p], path = _to_ball(g, p, paths, holder != NOBODY)
            if threats.to_ball[p]:
                _mark_lane(threats, paths, path)
    return scoring, gain


@rule
def expose(g: Game, mover: int, paths: Paths, threats: Threats) -> None:
    """Fill in `worst` and `total`, for a player who is about to leave his square."""
    threats.worst[:] = 0
    threats.total[:] = 0
    origin = g.players[mover].square
    lift(g, mover)
    for p in team(g, other(g.side)):
        if not can_move(g, p):
            continue
        threats.single[:] = 0
        explore(g, p, paths, LEAST_THREAT, NOWHERE)
        for path in range(paths.count):
            square, odds = paths.square[path], blitz_chance(g, p, paths, path)
            for direction in DIRECTIONS:
                threats.single[square + direction] = max(threats.single[square + direction], odds)
        for square in range(SQUARES):
            threats.worst[square] = max(threats.worst[square], threats.single[square])
            threats.total[square] += threats.single[square]
    put(g, mover, origin)
