"""Everywhere that a player or a whole team can go, in tiers of odds, on bitboards.

It is about ten times as fast as `paths`, and rounds the odds: it knows no skill, and stops at about one chance in four.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from scrimmage.compiled.bitboards import ROWS, Bitboard, columns, rows, sideways, upright
from scrimmage.compiled.jit import inlined, rule

from ..actions import mirrored, x_of, y_of
from ..rules.odds import STAND_UP_COST
from ..rules.pitch import on_pitch, steps_left, team
from ..state import HOME, MOVEMENT, Game

SLOWEST = int(MOVEMENT.min())
# By how many tiers hold a square. From one tier to the next is about one go-for-it, and to the second a plain dodge.
CHANCES = np.array([0, 1 / 4, 1 / 3, 5 / 12, 1 / 2, 5 / 9, 2 / 3, 5 / 6, 1])

Levels = tuple[Bitboard, Bitboard, Bitboard, Bitboard]  # reached by dodges that come off at 1, 2/3, 1/2 and 1/3
Tiers = tuple[Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard]  # the safest first


class Zones(NamedTuple):
    """The squares in at least so many tackle zones. A player's own square counts as in his."""

    one: Bitboard
    two: Bitboard
    three: Bitboard


class Squad(NamedTuple):
    """The players of a side who can move in its next turn."""

    standing: Bitboard
    prone: Bitboard
    quick: Bitboard  # of either: with a step more than the slowest
    quickest: Bitboard  # with two


class Reach(NamedTuple):
    walks: Tiers
    blitzes: Tiers  # with a step left for a block


@inlined
def nowhere() -> Bitboard:
    return rows(0, 0, 0)


@inlined
def around(square: int, radius: int = 1) -> Bitboard:
    """A square, and those within so many steps of it."""
    y = y_of(square)
    return rows(y - radius, y + radius, ((2 << 2 * radius) - 1) << x_of(square) >> radius)


@inlined
def only(square: int) -> Bitboard:
    return around(square, 0)


@inlined
def meet(a: Bitboard, b: Bitboard) -> bool:
    return columns(a & b) != 0


@inlined
def spread(squares: Bitboard) -> Bitboard:
    left, right = sideways(squares)
    wide = left | squares | right
    up, down = upright(wide)
    return up | wide | down


@inlined
def zones_of(standing: Bitboard) -> Zones:
    left, right = sideways(standing)
    one, two = left | standing | right, left & right | standing & (left | right)  # within a row
    three = left & standing & right
    (up1, down1), (up2, down2), (up3, down3) = upright(one), upright(two), upright(three)
    mixed = up2 & (one | down1) | two & (up1 | down1) | down2 & (up1 | one) | up1 & one & down1
    return Zones(up1 | one | down1, up2 | two | down2 | up1 & down1 | one & (up1 | down1), up3 | three | down3 | mixed)


@rule
def in_at_most(zones: Zones, most: int) -> Bitboard:
    """The squares in at most so many of the zones. Three stands for any number."""
    if most < 0:
        return nowhere()
    return ~(zones.one if most == 0 else zones.two if most == 1 else zones.three if most == 2 else nowhere())


@rule
def free_squares(g: Game) -> Bitboard:
    free = rows(1, g.height - 2, (1 << g.width - 1) - 2)
    for p in range(2 * g.roster):
        free &= ~only(g.players[p].square)
    return free


@rule
def end_zone(g: Game, side: int) -> Bitboard:
    return rows(0, ROWS, 1 << mirrored(g, side, 1))


@rule
def squad_of(g: Game, side: int) -> Squad:
    standing = prone = quick = quickest = nowhere()
    for p in team(g, side):
        player = g.players[p]
        if on_pitch(g, player.square) and (player.up or not player.stunned):
            square, spare = only(player.square), MOVEMENT[player.role] - SLOWEST
            standing, prone = (standing | square, prone) if player.up else (standing, prone | square)
            quick, quickest = quick | square if spare > 0 else quick, quickest | square if spare > 1 else quickest
    return Squad(standing, prone, quick, quickest)


@rule
def _walk(levels: Levels, free: Bitboard, zones: Zones, steps: int) -> Levels:
    safe, fair, even, poor = levels
    clear, thin, thick = ~zones.one, ~zones.two, ~zones.three
    for _ in range(steps):
        from_safe, from_fair, from_even = spread(safe), spread(fair), spread(even)
        poor |= free & (spread(poor & clear) | from_even & clear | from_fair & thin | from_safe & thick)
        even |= free & (spread(even & clear) | from_fair & clear | from_safe & thin)
        fair |= free & (spread(fair & clear) | from_safe & clear)
        safe |= free & spread(safe & clear)
    return safe, fair, even, poor


@inlined
def _joined(levels: Levels, starts: Bitboard) -> Levels:
    return levels[0] | starts, levels[1] | starts, levels[2] | starts, levels[3] | starts


@inlined
def _tiers(plain: Levels, once: Levels, twice: Levels) -> Tiers:
    """From the squares reached without going for it, and by doing so once and twice."""
    third, fifth = twice[0] | plain[1], twice[1] | plain[2]
    return plain[0], once[0], third, third | once[1], fifth, fifth | once[2], twice[2] | plain[3], twice[3]


@rule
def _finish(levels: Levels, free: Bitboard, zones: Zones, left: int) -> Reach:
    """For players with so many steps left, which is negative once they have gone for it."""
    empty = nowhere()
    none = empty, empty, empty, empty
    first = _walk(levels, free, zones, left - 1)
    second = _walk(first, free, zones, left >= 1)
    third = _walk(second, free, zones, left >= 0)
    fourth = _walk(third, free, zones, left >= -1)
    blitzes = _tiers(first if left >= 1 else none, second if left >= 0 else none, third if left >= -1 else none)
    return Reach(_tiers(second, third, fourth), blitzes)


@rule
def steps_of(g: Game, p: int) -> int:
    return steps_left(g, p) - (0 if g.players[p].up else STAND_UP_COST)


@rule
def reach_from(square: int, steps: int, free: Bitboard, zones: Zones) -> Reach:
    start = only(square)
    return _finish((start, start, start, start), free, zones, steps)


@rule
def reach_of(squad: Squad, free: Bitboard, zones: Zones) -> Reach:
    """Of whoever gets there best. Those with fewer steps set out later."""
    start = squad.standing & squad.quickest
    levels = start, start, start, start
    prone = squad.prone
    for later in (squad.standing & squad.quick, squad.standing, prone & squad.quickest, prone & squad.quick, prone):
        levels = _joined(_walk(levels, free, zones, 1), later)
    return _finish(levels, free, zones, SLOWEST - STAND_UP_COST)


@rule
def chance_to(tiers: Tiers, goal: Bitboard) -> float:
    """Of getting to the likeliest of some squares."""
    if not meet(tiers[-1], goal):
        return 0.0
    holding = 0
    for tier in tiers:
        holding += meet(tier, goal)
    return float(CHANCES[holding])


@rule
def ground_gained(g: Game, side: int, origin: int, squares: Bitboard) -> int:
    """By the furthest of some squares, which include the origin."""
    occupied = columns(squares)
    return int(x_of(origin) - trailing_zeros(occupied) if side == HOME else 63 - leading_zeros(occupied) - x_of(origin))


@rule
def likely_gain(g: Game, side: int, origin: int, tiers: Tiers) -> float:
    """The most ground that a walk gains, times its chance."""
    best = 0.0
    for place, tier in enumerate(tiers):
        best = max(best, CHANCES[len(tiers) - place] * ground_gained(g, side, origin, tier))
    return best
