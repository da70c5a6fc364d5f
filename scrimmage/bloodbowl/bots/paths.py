"""The safest way for a player to each square that he can reach."""

from typing import Annotated

import numpy as np

from ..jit import I16, Array, Record, rule
from ..rules.odds import GO_FOR_IT_TARGET, STAND_UP_COST, chance, dodge_target, pick_up_target
from ..rules.pitch import DIRECTIONS, GO_FOR_ITS, ball_lies_on, has_skill, is_free, markers, steps_left
from ..state import NOWHERE, SQUARES, Game, Skill, Turn

MAX_PATHS = 2048


class Paths(Record):
    """Every path that is safer than all shorter ones to the same square. Path 0 stays put."""

    count: I16
    square: Annotated[Array, (np.int16, (MAX_PATHS,))]
    first: Annotated[Array, (np.int16, (MAX_PATHS,))]  # the square of its first step
    steps_left: Annotated[Array, (np.int8, (MAX_PATHS,))]  # at its end; negative after going for it
    chance: Annotated[Array, (np.float64, (MAX_PATHS,))]
    safest: Annotated[Array, (np.int16, (SQUARES,))]  # by square; -1 if out of reach


@rule
def with_skill(once: float, skilled: bool) -> float:
    return once * (2 - once) if skilled else once


@rule
def _step_chance(g: Game, p: int, origin: int, square: int, left: int) -> float:
    if g.turn == Turn.QUICK_SNAP:
        return 1.0
    result = chance(GO_FOR_IT_TARGET) if left < 1 else 1.0
    if markers(g, p, origin):
        result *= with_skill(chance(dodge_target(g, p, square)), has_skill(g, p, Skill.DODGE))
    if ball_lies_on(g, square) and not g.carried:
        result *= with_skill(chance(pick_up_target(g, p, square)), has_skill(g, p, Skill.SURE_HANDS))
    return result


@rule
def explore(g: Game, p: int, paths: Paths) -> None:
    """Breadth first, so paths come in order of length. None goes on through a loose ball."""
    player = g.players[p]
    left = steps_left(g, p) - (0 if player.up else STAND_UP_COST)
    floor = left - 1 + player.moves if g.turn == Turn.QUICK_SNAP else -GO_FOR_ITS
    paths.safest[:] = -1
    paths.square[0], paths.first[0], paths.steps_left[0], paths.chance[0] = player.square, NOWHERE, left, 1.0
    paths.safest[player.square], paths.count = 0, 1
    done = 0
    while done < paths.count and paths.steps_left[done] > floor:
        origin, left = paths.square[done], paths.steps_left[done]
        for direction in DIRECTIONS[: 0 if done and ball_lies_on(g, origin) else len(DIRECTIONS)]:
            square = origin + direction
            path = paths.safest[square]
            if (path >= 0 and paths.chance[path] >= paths.chance[done]) or not is_free(g, square):
                continue
            odds = paths.chance[done] * _step_chance(g, p, origin, square, left)
            if (path >= 0 and odds <= paths.chance[path]) or paths.count == MAX_PATHS:
                continue
            if path < 0 or paths.steps_left[path] != left - 1:
                path, paths.count = paths.count, paths.count + 1
            paths.square[path], paths.steps_left[path], paths.chance[path] = square, left - 1, odds
            paths.first[path], paths.safest[square] = paths.first[done] if done else square, path
        done += 1
