"""Setting up: botbowl's formations, and who fills each slot."""

import re

import numpy as np

from scrimmage.compiled.jit import Array, rule

from ..actions import mirrored, square_at
from ..state import NOBODY, NOWHERE, Game, Place
from .pitch import lift, other, put, team

# How much each kind of slot likes a blitzer, a thrower, a catcher and a lineman.
_TASTES = {
    "S": (3, 1, 0, 2),
    "x": (2, 0, 0, 1),
    "0": (1, 0, 0, 2),
    "m": (1, 0, 2, 0),
    "s": (0, 1, 0, 0),
    "p": (0, 1, 0, 0),
    "b": (1, 0, 0, 0),
}
# Slots in the order of filling, on away's squares.
_FORMATIONS = {
    1: ["x(2,2)"] * 4,
    3: ["0(6,3) S(4,2) S(4,4)", "S(6,2) S(6,4) s(3,3)"],
    5: ["0(8,4) 0(8,6) S(5,2) S(5,8) x(5,5)", "s(8,6) x(8,4) p(4,5) x(7,2) x(7,8)"],
    7: [
        "0(10,3) 0(10,5) 0(10,7) S(7,4) S(7,6) x(7,2) x(7,8)",
        "S(10,4) S(10,6) 0(10,3) 0(10,7) s(5,5) m(9,2) m(9,8)",
    ],
    11: [
        "0(13,6) 0(13,8) 0(13,10) S(10,5) S(10,11) x(9,2) x(10,3) x(10,8) x(8,8) x(10,13) x(9,14)",
        "0(13,6) 0(13,8) 0(13,10) S(11,5) S(11,11) b(11,2) b(11,14) x(9,2) x(9,5) x(9,11) x(9,14)",
        "S(13,6) S(13,8) S(13,10) x(13,5) x(13,7) x(13,9) x(13,11) s(6,8) m(12,3) m(12,13) 0(10,8)",
        "S(13,6) S(13,8) S(13,10) x(13,7) x(13,9) s(6,8) m(11,3) m(11,13) 0(10,8) x(12,4) x(12,12)",
    ],
}


def _tables() -> tuple[Array, Array]:
    """Each slot's (x, y) and its liking for each role, by [size, formation, slot]."""
    squares, likings = np.zeros((12, 4, 11, 2), np.int8), np.zeros((12, 4, 11, 4), np.int8)
    for size, formations in _FORMATIONS.items():
        for number, formation in enumerate(formations):
            for slot, (taste, x, y) in enumerate(re.findall(r"(\w)\((\d+),(\d+)\)", formation)):
                squares[size, number, slot], likings[size, number, slot] = (int(x), int(y)), _TASTES[taste]
    return squares, likings


_SQUARES, _LIKINGS = _tables()


@rule
def best_for_slot(g: Game, side: int, place: int, liking: Array) -> int:
    """The best-liked player in `place` who has no square yet; on a tie, the first in its queue."""
    best, best_rank = NOBODY, (0, 0)
    for p in team(g, side):
        player = g.players[p]
        rank = (liking[player.role] + 0, -(player.arrived if place == Place.RESERVES else p))
        if player.place == place and player.square == NOWHERE and (best == NOBODY or rank > best_rank):
            best, best_rank = p, rank
    return best


@rule
def set_up(g: Game, side: int, formation: int) -> None:
    """Field the reserves or, in a Perfect Defence, rearrange those on the pitch."""
    place = Place.RESERVES if g.ball == NOWHERE else Place.PITCH
    for p in team(g, side):
        lift(g, p)
    for slot in range(g.size):
        p = best_for_slot(g, side, place, _LIKINGS[g.size, formation, slot])
        if p != NOBODY:
            x, y = _SQUARES[g.size, formation, slot, 0], _SQUARES[g.size, formation, slot, 1]
            put(g, p, square_at(mirrored(g, other(side), x), y))
    g.current = NOBODY
