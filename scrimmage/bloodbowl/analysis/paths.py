"""The safest way for a player to each square that he can reach."""

from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.actions import square_at
from scrimmage.bloodbowl.rules.odds import GO_FOR_IT_TARGET, STAND_UP_COST, chance, dodge_target, pick_up_target
from scrimmage.bloodbowl.rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    ball_lies_on,
    distance,
    has_skill,
    markers,
    on_pitch,
    steps_left,
    to_end_zone,
)
from scrimmage.bloodbowl.state import NOWHERE, SQUARES, Game, Skill, Turn
from scrimmage.compiled.jit import I16, Array, Record, rule

MAX_PATHS = 2048
CLOSED = 2.0  # a chance that no path beats


class Paths(Record):
    """Every path that is safer than all shorter ones to the same square. Path 0 stays put."""

    count: I16
    square: Annotated[Array, (np.int16, (MAX_PATHS,))]
    first: Annotated[Array, (np.int16, (MAX_PATHS,))]  # the square of its first step
    previous: Annotated[Array, (np.int16, (MAX_PATHS,))]  # the path that it extends by a step
    steps_left: Annotated[Array, (np.int8, (MAX_PATHS,))]  # at its end; negative after going for it
    chance: Annotated[Array, (np.float64, (MAX_PATHS,))]
    safest: Annotated[Array, (np.int16, (SQUARES,))]  # by square; -1 if out of reach
    to_beat: Annotated[Array, (np.float64, (SQUARES,))]  # by square: the chance that a further path must exceed


@rule
def with_skill(once: float, skilled: bool) -> float:
    return once * (2 - once) if skilled else once


@rule
def _step_chance(g: Game, p: int, square: int, dodging: bool) -> float:
    result = with_skill(chance(dodge_target(g, p, square)), has_skill(g, p, Skill.DODGE)) if dodging else 1.0
    if ball_lies_on(g, square) and not g.carried:
        result *= with_skill(chance(pick_up_target(g, p, square)), has_skill(g, p, Skill.SURE_HANDS))
    return result


@rule
def _clear(g: Game, paths: Paths, least: float) -> None:
    paths.safest[:] = -1
    paths.to_beat[:] = CLOSED
    for y in range(1, g.height - 1):
        paths.to_beat[square_at(1, y) : square_at(g.width - 1, y)] = least
    for p in range(2 * g.roster):
        paths.to_beat[g.players[p].square] = CLOSED


@rule
def explore(g: Game, p: int, paths: Paths, least: float = 0.0, goal: int = NOWHERE) -> None:
    """Breadth first, so paths come in order of length. None goes on through a loose ball.

    It leaves out paths with a chance of `least` or less, and does not go on from where `goal` is out of reach.
    A player who has been pushed into the crowd goes nowhere.
    """
    player, rolls = g.players[p], g.turn != Turn.QUICK_SNAP
    left = steps_left(g, p) - (0 if player.up else STAND_UP_COST)
    floor = -GO_FOR_ITS if rolls else left - 1 + player.moves
    floor = floor if on_pitch(g, player.square) else left
    _clear(g, paths, least)
    paths.square[0], paths.first[0], paths.steps_left[0], paths.chance[0] = player.square, NOWHERE, left, 1.0
    paths.safest[player.square] = 0
    done, count = np.uint64(0), np.uint64(1)  # Numba checks a signed index for wrapping
    while done < count and paths.steps_left[done] > floor and count < MAX_PATHS - len(DIRECTIONS):
        origin, left = paths.square[done], paths.steps_left[done]
        stops = (done and ball_lies_on(g, origin)) or (goal != NOWHERE and distance(origin, goal) > left - floor)
        at_best = 0.0 if stops else paths.chance[done] * (chance(GO_FOR_IT_TARGET) if left < 1 and rolls else 1.0)
        dodging = rolls and markers(g, p, origin) > 0
        for direction in DIRECTIONS:
            square = np.uint64(origin + direction)
            if at_best <= paths.to_beat[square]:
                continue
            odds = at_best * _step_chance(g, p, origin + direction, dodging) if dodging or square == g.ball else at_best
            if odds <= paths.to_beat[square]:
                continue
            path = np.uint64(paths.safest[square])
            if paths.safest[square] < 0 or paths.steps_left[path] != left - 1:
                path, count = count, count + np.uint64(1)
            paths.square[path], paths.steps_left[path], paths.chance[path] = square, left - 1, odds
            paths.first[path], paths.previous[path] = paths.first[done] if done else origin + direction, done
            paths.safest[square], paths.to_beat[square] = path, odds
        done += np.uint64(1)
    paths.count = int(count)


@rule
def best_run(g: Game, p: int, paths: Paths) -> tuple[float, int]:
    """Of the paths explored: the chance to reach the end zone, and the one that is likely to gain most ground."""
    side, scoring, best, most = g.players[p].side, 0.0, 0, 0.0
    start = to_end_zone(g, side, g.players[p].square)
    for path in range(paths.count):
        remaining = to_end_zone(g, side, paths.square[path])
        scoring = max(scoring, paths.chance[path]) if remaining == 0 else scoring
        if (start - remaining) * paths.chance[path] > most:
            best, most = path, (start - remaining) * paths.chance[path]
    return scoring, best
