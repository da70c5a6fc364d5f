"""What a side can do about the ball in its next turn, in a position or in one that differs by a player or two."""

from typing import NamedTuple

from scrimmage.compiled.bitboards import Bitboard, count
from scrimmage.compiled.jit import rule

from ..rules.odds import agility_target, chance
from ..rules.pitch import other
from ..state import Game
from .reach import (
    Squad,
    around,
    chance_to,
    end_zone,
    free_squares,
    ground_gained,
    likely_gain,
    only,
    reach_from,
    reach_of,
    spread,
    squad_of,
    zones_of,
)

NEAR = 3  # squares from the ball

Danger = tuple[float, float, float, float]  # each from 0 to about 2


class Scene(NamedTuple):
    """A position as one side fears it."""

    free: Bitboard
    own: Bitboard  # its standing players
    opposing: Squad


@rule
def scene_of(g: Game, side: int) -> Scene:
    return Scene(free_squares(g), squad_of(g, side).standing, squad_of(g, other(side)))


@rule
def vacated(scene: Scene, square: int) -> Scene:
    return Scene(scene.free | only(square), scene.own & ~only(square), scene.opposing)


@rule
def manned(scene: Scene, square: int) -> Scene:
    return Scene(scene.free & ~only(square), scene.own | only(square), scene.opposing)


@rule
def floored(scene: Scene, square: int) -> Scene:
    """With the opponent on a square knocked down."""
    standing, prone, quick, quickest = scene.opposing
    return Scene(scene.free, scene.own, Squad(standing & ~only(square), prone | only(square), quick, quickest))


@rule
def danger_to(scene: Scene, ball: int, held: bool) -> Danger:
    """To a ball that the side holds, or that is loose.

    The chance that an opponent gets to hit the carrier or picks the ball up; that he hits where nobody assists against
    him, or gets beside the ball; how many ways there are to its side; and how much of the ground near it is open.
    """
    zones, beside = zones_of(scene.own), around(ball)
    walks, blitzes = reach_of(scene.opposing, scene.free, zones)
    tiers = blitzes if held else walks
    if held:
        guarded = spread(scene.own & ~spread(scene.opposing.standing) & ~only(ball))
        first, second = chance_to(tiers, beside), chance_to(tiers, beside & ~guarded)
    else:
        first = chance_to(tiers, only(ball)) * chance(agility_target(1 - count(beside & scene.own)))
        second = chance_to(tiers, beside)
    ways = count(tiers[0] & beside) + count(tiers[2] & beside) + count(tiers[4] & beside) + count(tiers[6] & beside)
    return first, second, ways / 16, count(walks[1] & around(ball, NEAR)) / 24


@rule
def danger_from(g: Game, scene: Scene, side: int, ball: int, steps: int) -> Danger:
    """From a carrier of `side`: his chance to score, his likely and his safe gain, and the room that he has."""
    walks = reach_from(ball, steps, scene.free, zones_of(scene.own)).walks
    likely, safe = likely_gain(g, side, ball, walks), ground_gained(g, side, ball, walks[1])
    return 2 * chance_to(walks, end_zone(g, side)), likely / 5, safe / 5, (count(walks[0]) + count(walks[3])) / 120
