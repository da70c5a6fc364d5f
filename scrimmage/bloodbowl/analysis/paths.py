"""The safest way for a player to each square that he can reach."""

from typing import Annotated

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from scrimmage.compiled.jit import I16, I32, Array, Flag, Record, inlined, on_stack, rule

from ..actions import Action, decode, index_of, square_at
from ..rules.movement import NO_STEPS, STEPS
from ..rules.odds import GO_FOR_IT_TARGET, STAND_UP_COST, chance, dodge_target, follows_route, is_routed, pick_up_target
from ..rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    ball_lies_on,
    distance,
    has_ball,
    has_skill,
    markers,
    on_pitch,
    steps_left,
    to_end_zone,
)
from ..state import MOVEMENT, NOWHERE, SQUARES, Declared, Game, Skill, Turn

MAX_PATHS = 2048
CLOSED = 2.0  # a chance that no path beats
ROUNDING = 1e-9  # a longer way must be safer by more than this
MOST_STEPS = int(MOVEMENT.max()) + GO_FOR_ITS

Chance = Annotated[float, np.float64]


class Paths(Record):
    """Every path that is safer than all shorter ones to the same square, or the rules' routes. Path 0 stays put."""

    count: I16
    routed: Flag  # the rules choose the way, so only the paths in `safest` can be taken
    square: Annotated[Array, (np.int16, (MAX_PATHS,))]
    previous: Annotated[Array, (np.int16, (MAX_PATHS,))]  # the path that it extends by a step
    steps_left: Annotated[Array, (np.int8, (MAX_PATHS,))]  # at its end; negative after going for it
    chance: Annotated[Array, (np.float64, (MAX_PATHS,))]
    fresh: Annotated[Array, (np.float64, (MAX_PATHS,))]  # the chance to arrive with the Dodge skill's re-roll in hand
    safest: Annotated[Array, (np.int16, (SQUARES,))]  # by square, or -1; if routed, also to act on a square
    to_beat: Annotated[Array, (np.float64, (SQUARES,))]  # by square: the chance that a further path must exceed


class _Index(Record):
    """The paths that end on each square, as linked lists."""

    latest: Annotated[Array, (np.int16, (SQUARES,))]
    earlier: Annotated[Array, (np.int16, (MAX_PATHS,))]


_INDEX = _Index.dtype


class Plan(Record):
    """Actions to be played one after another."""

    actions: Annotated[Array, (np.int16, (MOST_STEPS + 2,))]  # last first
    left: I16
    due: I32  # the game's count of decisions at which the next one is to be played


@rule
def with_reroll(once: float, rerolled: bool) -> float:
    return once * (2 - once) if rerolled else once


@rule
def is_fetching(g: Game, paths: Paths, path: int) -> bool:
    return path > 0 and ball_lies_on(g, paths.square[path])


@rule
def can_end(paths: Paths, path: int, square: int) -> bool:
    """May this path be taken to end on a square, or to act on whoever is there?"""
    return not paths.routed or bool(paths.safest[square] == path)


@rule
def goes_on(g: Game, p: int, paths: Paths, path: int) -> bool:
    """Can a plan go on from the end of this path? It ends where the player reaches the ball, or scores with it."""
    scores = path > 0 and has_ball(g, p) and to_end_zone(g, g.players[p].side, paths.square[path]) == 0
    return not scores and not is_fetching(g, paths, path)


@rule
def _enter(g: Game, p: int, square: int, dodging: bool, odds: float, fresh: float) -> tuple[float, float]:
    """A path's `chance` and `fresh` after one more step. Dodge gives one re-roll a turn, not one a step."""
    if dodging:
        once = chance(dodge_target(g, p, square))
        odds, fresh = once * (odds + fresh * (1 - once)), once * fresh
    if ball_lies_on(g, square) and not g.carried:
        odds *= with_reroll(chance(pick_up_target(g, p, square)), has_skill(g, p, Skill.SURE_HANDS))
    return odds, fresh


@rule
def _set_out(g: Game, p: int, paths: Paths) -> None:
    player = g.players[p]
    spent = p == g.active and g.declared != Declared.NONE and g.has_dodge_rerolled != 0
    paths.count, paths.routed, paths.square[0], paths.chance[0] = 1, False, player.square, 1.0
    paths.steps_left[0] = steps_left(g, p) - (0 if player.up else STAND_UP_COST)
    paths.fresh[0] = has_skill(g, p, Skill.DODGE) and not spent
    paths.safest[:] = -1
    paths.safest[player.square] = 0


@rule
def _clear(g: Game, paths: Paths, least: float) -> None:
    paths.to_beat[:] = CLOSED
    for y in range(1, g.height - 1):
        paths.to_beat[square_at(1, y) : square_at(g.width - 1, y)] = least
    for p in range(2 * g.roster):
        paths.to_beat[g.players[p].square] = CLOSED


@inlined
def _open_ways(paths: Paths, origin: int, at_best: float) -> int:
    """The `DIRECTIONS` in which a step may lead to a safer path, as bits. A branch for each would be mispredicted."""
    ways = 0
    for bit in range(len(DIRECTIONS)):
        ways |= int(at_best > paths.to_beat[np.uint64(origin + DIRECTIONS[bit])]) << bit
    return ways


@rule
def explore(g: Game, p: int, paths: Paths, least: float = 0.0, goal: int = NOWHERE) -> None:
    """Breadth first, so paths come in order of length.

    It leaves out paths with a chance of `least` or less, and does not go on from where `goal` is out of reach.
    A player who has been pushed into the crowd goes nowhere.
    """
    player, rolls = g.players[p], g.turn != Turn.QUICK_SNAP
    _set_out(g, p, paths)
    left = paths.steps_left[0] + 0
    floor = -GO_FOR_ITS if rolls else left - 1 + player.moves
    floor = floor if on_pitch(g, player.square) else left
    _clear(g, paths, least)
    done, count = np.uint64(0), np.uint64(1)  # Numba checks a signed index for wrapping
    while done < count and paths.steps_left[done] > floor and count < MAX_PATHS - len(DIRECTIONS):
        origin, left = paths.square[done], paths.steps_left[done]
        sprint = chance(GO_FOR_IT_TARGET) if left < 1 and rolls else 1.0
        at_best = sprint * paths.chance[done]
        ways = _open_ways(paths, origin, at_best)
        if ways and (
            not goes_on(g, p, paths, int(done)) or (goal != NOWHERE and distance(origin, goal) > left - floor)
        ):
            ways = 0
        dodging = rolls and markers(g, p, origin) > 0
        while ways:
            square, ways = np.uint64(origin + DIRECTIONS[trailing_zeros(ways)]), ways & ways - 1
            odds, fresh = at_best, sprint * paths.fresh[done]
            if dodging or square == g.ball:
                odds, fresh = _enter(g, p, int(square), dodging, odds, fresh)
            if odds <= paths.to_beat[square]:
                continue
            path = np.uint64(paths.safest[square])
            if paths.safest[square] < 0 or paths.steps_left[path] != left - 1:
                path, count = count, count + np.uint64(1)
            paths.square[path], paths.steps_left[path], paths.chance[path] = square, left - 1, odds
            paths.previous[path] = done
            paths.fresh[path], paths.safest[square], paths.to_beat[square] = fresh, path, odds + ROUNDING
        done += np.uint64(1)
    paths.count = int(count)


@rule
def _extended(g: Game, paths: Paths, index: _Index, parent: int, square: int) -> int:
    """The active player's path that is one step longer than another. Routes that begin alike share their paths."""
    path = index.latest[square] + 0
    while path and paths.previous[path] != parent:
        path = index.earlier[path] + 0
    if not path:
        path, left, dodging = paths.count + 0, paths.steps_left[parent], markers(g, g.active, paths.square[parent]) > 0
        sprint = chance(GO_FOR_IT_TARGET) if left < 1 else 1.0
        odds, fresh = _enter(g, g.active, square, dodging, sprint * paths.chance[parent], sprint * paths.fresh[parent])
        paths.square[path], paths.previous[path], paths.steps_left[path] = square, parent, left - 1
        paths.chance[path], paths.fresh[path], paths.count = odds, fresh, path + 1
        index.earlier[path], index.latest[square] = index.latest[square], path
    return int(path)


@rule
def _trace(g: Game, paths: Paths, least: float) -> None:
    """The routes of the legal actions, at their true odds. A neighbour is acted on from where the player stands."""
    index: _Index = on_stack(_INDEX)
    index.latest[:] = 0
    _set_out(g, g.active, paths)
    paths.routed = True
    for action in g.legal[: g.legal_count]:
        kind, square = decode(g, action)
        if is_routed(g, kind) and paths.count + MOST_STEPS <= MAX_PATHS:
            path, count = 0, 0
            steps = g.routes[square].steps if follows_route(g, kind, square) else NO_STEPS
            while steps >> 3 * count != NO_STEPS:
                count += 1
            for place in range(count - 1, -1, -1):
                path = _extended(g, paths, index, path, paths.square[path] + STEPS[steps >> 3 * place & 7])
            paths.safest[square] = path if paths.chance[path] > least else -1


@rule
def explore_action(g: Game, paths: Paths, least: float = 0.0) -> None:
    """The paths that the active player can take now. With pathfinding, they are the ones that the rules will take."""
    if is_routed(g, Action.MOVE):
        _trace(g, paths, least)
    else:
        explore(g, g.active, paths, least, NOWHERE)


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


@rule
def add(plan: Plan, action: int) -> None:
    """To be played before the rest."""
    plan.actions[plan.left] = action
    plan.left += 1


@rule
def lay(g: Game, paths: Paths, path: int, aim: int, plan: Plan) -> None:
    """Add the actions that take the active player along a path to his aim: its last step, or a deed from there."""
    kind = decode(g, aim)[0]
    if kind != Action.MOVE:
        add(plan, aim)
    if paths.routed and path:  # one action stands him up and takes him there
        if kind == Action.MOVE or kind == Action.PASS:
            add(plan, index_of(g, Action.MOVE, paths.square[path]))
        return
    while path:
        add(plan, index_of(g, Action.MOVE, paths.square[path]))
        path = paths.previous[path] + 0
    if not g.players[g.active].up:
        add(plan, Action.STAND_UP)
