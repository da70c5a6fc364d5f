"""Who can get where, and at what odds: the facts about a position that take a search."""

from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.analysis.paths import Paths, best_run, explore
from scrimmage.bloodbowl.rules.odds import GO_FOR_IT_TARGET, block_dice, chance
from scrimmage.bloodbowl.rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    carrier,
    distance,
    has_skill,
    lift,
    other,
    put,
    steps_left,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import MAX_PLAYERS, NOBODY, NOWHERE, SQUARES, Game, Place, Skill
from scrimmage.compiled.jit import Array, Record, rule

LEAST_THREAT = 0.2  # longer odds are not searched


class Threats(Record):
    """What the side to act has to fear."""

    to_ball: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # each opponent's chance to hit its carrier or fetch it
    lanes: Annotated[Array, (np.float32, (SQUARES,))]  # the chances of the threats whose paths pass by each square
    worst: Annotated[Array, (np.float32, (SQUARES,))]  # the best chance that an opponent has to block on each square
    total: Annotated[Array, (np.float32, (SQUARES,))]  # the sum over the opponents
    single: Annotated[Array, (np.float32, (SQUARES,))]  # room for one opponent's


@rule
def block_odds(g: Game, attacker: int, defender: int) -> tuple[int, float, float]:
    """The dice, and the chances that only the defender falls and that the attacker does, if each picks his best."""
    dice, blocks = block_dice(g, attacker, defender), has_skill(g, attacker, Skill.BLOCK)
    good = (2 - has_skill(g, defender, Skill.DODGE) + (blocks and not has_skill(g, defender, Skill.BLOCK))) / 6
    bad = (2 - blocks) / 6
    if dice > 0:
        return dice, 1 - (1 - good) ** dice, bad**dice
    return dice, good**-dice, 1 - (1 - bad) ** -dice


@rule
def blitz_chance(paths: Paths, path: int) -> float:
    """Of walking a path and then having the step that a block costs."""
    left = paths.steps_left[path]
    return float(0.0 if left <= -GO_FOR_ITS else paths.chance[path] * (chance(GO_FOR_IT_TARGET) if left < 1 else 1.0))


@rule
def can_move(g: Game, p: int) -> bool:
    return g.players[p].place == Place.PITCH and not g.players[p].stunned


@rule
def _to_ball(g: Game, paths: Paths, held: bool) -> tuple[float, int]:
    best = (0.0, 0)
    for path in range(paths.count):
        if distance(paths.square[path], g.ball) == held:
            odds = blitz_chance(paths, path) if held else paths.chance[path]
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
            threats.to_ball[p], path = _to_ball(g, paths, holder != NOBODY)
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
            square, odds = paths.square[path], blitz_chance(paths, path)
            for direction in DIRECTIONS:
                threats.single[square + direction] = max(threats.single[square + direction], odds)
        for square in range(SQUARES):
            threats.worst[square] = max(threats.worst[square], threats.single[square])
            threats.total[square] += threats.single[square]
    put(g, mover, origin)
