"""Squares, who stands on them, and moving players between the pitch and the dugout."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import mirrored, x_of, y_of
from ..state import MOVEMENT, NOBODY, NOWHERE, ROW, SKILLS, Game, Place

# In the order of the D8.
DIRECTIONS = np.array([-ROW - 1, -ROW, -ROW + 1, -1, 1, ROW - 1, ROW, ROW + 1])
GO_FOR_ITS = 2


@rule
def other(side: int) -> int:
    return 1 - side


@rule
def team(g: Game, side: int) -> range:
    return range(side * g.roster, (side + 1) * g.roster)


@rule
def distance(a: int, b: int) -> int:
    return max(abs(x_of(a) - x_of(b)), abs(y_of(a) - y_of(b)))


@rule
def on_pitch(g: Game, square: int) -> bool:
    return 0 < x_of(square) < g.width - 1 and 0 < y_of(square) < g.height - 1


@rule
def to_end_zone(g: Game, side: int, square: int) -> int:
    """Squares to the end zone that `side` attacks."""
    return mirrored(g, side, x_of(square)) - 1


@rule
def in_half(g: Game, side: int, square: int) -> bool:
    return on_pitch(g, square) and mirrored(g, side, x_of(square)) >= g.width // 2


@rule
def is_free(g: Game, square: int) -> bool:
    return bool(on_pitch(g, square) and g.at[square] == NOBODY)


@rule
def holds(g: Game, square: int, side: int, up: bool) -> bool:
    """Is a standing (or prone) player of `side` on this square of the pitch?"""
    p = g.at[square]
    return bool(p != NOBODY and g.players[p].side == side and g.players[p].up == up and on_pitch(g, square))


@rule
def markers(g: Game, p: int, square: int) -> int:
    """Opposing tackle zones that the player meets on a square."""
    return int(g.zones[other(g.players[p].side), square])


@rule
def is_marked(g: Game, p: int) -> bool:
    return markers(g, p, g.players[p].square) > 0


@rule
def has_skill(g: Game, p: int, skill: int) -> bool:
    return bool(SKILLS[g.players[p].role, skill])


@rule
def steps_left(g: Game, p: int) -> int:
    """Movement allowance not yet spent; negative once the player has gone for it."""
    return int(MOVEMENT[g.players[p].role] - g.players[p].moves)


@rule
def ball_lies_on(g: Game, square: int) -> bool:
    return g.ball == square and square != NOWHERE and not g.in_air


@rule
def has_ball(g: Game, p: int) -> bool:
    return g.carried != 0 and ball_lies_on(g, g.players[p].square)


@rule
def carrier(g: Game) -> int:
    return int(g.at[g.ball]) if g.carried else NOBODY


@rule
def is_scoring(g: Game, p: int) -> bool:
    square = g.players[p].square
    return has_ball(g, p) and on_pitch(g, square) and to_end_zone(g, g.players[p].side, square) == 0


@rule
def exert_zones(g: Game, p: int, change: int) -> None:
    player = g.players[p]
    if player.up and on_pitch(g, player.square):
        for direction in DIRECTIONS:
            g.zones[player.side, player.square + direction] += change


@rule
def lift(g: Game, p: int) -> None:
    exert_zones(g, p, -1)
    g.at[g.players[p].square] = NOBODY
    g.players[p].square = NOWHERE


@rule
def put(g: Game, p: int, square: int) -> None:
    g.players[p].place = Place.PITCH
    g.players[p].square = square
    g.at[square] = p
    exert_zones(g, p, 1)


@rule
def move(g: Game, p: int, square: int) -> None:
    """Move a player, and the ball if he carries it."""
    if has_ball(g, p):
        g.ball = square
    lift(g, p)
    put(g, p, square)


@rule
def set_standing(g: Game, p: int, up: bool) -> None:
    exert_zones(g, p, -1)
    g.players[p].up = up
    exert_zones(g, p, 1)


@rule
def send_to(g: Game, p: int, place: int) -> None:
    """To the back of a queue in the dugout. Quirk: most of a player's flags go with him."""
    lift(g, p)
    player = g.players[p]
    player.place = place
    player.up = True
    player.arrived = g.arrivals
    g.arrivals += 1
    if place == Place.RESERVES:
        player.used = False


@rule
def next_in_queue(g: Game, side: int, place: int, after: int) -> int:
    """The first player to have arrived in a place later than `after`."""
    first = NOBODY
    for p in team(g, side):
        player = g.players[p]
        earliest = first == NOBODY or player.arrived < g.players[first].arrived
        if player.place == place and player.arrived > after and earliest:
            first = p
    return first


@rule
def count_in(g: Game, side: int, place: int) -> int:
    count = 0
    for p in team(g, side):
        count += g.players[p].place == place
    return count


@rule
def rebuild(g: Game) -> None:
    """Fill the look-up tables from the players' squares."""
    g.at[:] = NOBODY
    g.zones[:] = 0
    for p in range(2 * g.roster):
        if g.players[p].place == Place.PITCH:
            put(g, p, g.players[p].square)
