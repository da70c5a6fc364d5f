"""Questions to the engine's rules: what a step needs, and what the active player can reach."""

from typing import Annotated, Any

import numpy as np

from scrimmage.bloodbowl.actions import Action, decode, index_of
from scrimmage.bloodbowl.analysis.paths import MAX_PATHS, Paths, explore
from scrimmage.bloodbowl.presentation.playback import copied
from scrimmage.bloodbowl.rules.blocking import FACES
from scrimmage.bloodbowl.rules.legal import list_legal
from scrimmage.bloodbowl.rules.odds import (
    GO_FOR_IT_TARGET,
    STAND_UP_COST,
    action_chance,
    block_dice,
    dodge_target,
    pick_up_target,
)
from scrimmage.bloodbowl.rules.pitch import ball_lies_on, has_skill, is_marked, move, set_standing, steps_left
from scrimmage.bloodbowl.state import SQUARES, Declared, Game, Skill, Turn
from scrimmage.compiled.jit import Array, Record, kernel, rule

ROUNDING = 1e-9  # a longer way must be safer by more than this


class Reach(Record):
    """By square: the likeliest way to block, foul or hand off there after a walk, or to pass there without one."""

    chance: Annotated[Array, (np.float64, (SQUARES,))]  # for a block, of flooring the defender alone
    action: Annotated[Array, (np.int32, (SQUARES,))]  # 0 if there is none
    path: Annotated[Array, (np.int16, (SQUARES,))]
    dice: Annotated[Array, (np.int8, (SQUARES,))]
    steps: Annotated[Array, (np.int32, (MAX_PATHS,))]  # by path: the action that is its last step


@kernel
def step_targets(games: Array, square: int) -> tuple[int, int, int]:
    """What the active player must roll to go for it, to dodge and to pick up the ball there; 0 for no roll."""
    g = games[0]
    sprint = GO_FOR_IT_TARGET if steps_left(g, g.active) < 1 else 0
    dodge = dodge_target(g, g.active, square) if is_marked(g, g.active) and g.turn != Turn.QUICK_SNAP else 0
    return sprint, dodge, pick_up_target(g, g.active, square) if ball_lies_on(g, square) and not g.carried else 0


@rule
def _flooring_chance(g: Game, defender: int, dice: int) -> float:
    faces = 0
    for face in FACES:
        if face == Action.SELECT_BOTH_DOWN:
            faces += has_skill(g, g.active, Skill.BLOCK) and not has_skill(g, defender, Skill.BLOCK)
        elif face == Action.SELECT_DEFENDER_STUMBLES:
            faces += not has_skill(g, defender, Skill.DODGE)
        else:
            faces += face == Action.SELECT_DEFENDER_DOWN
    once = faces / len(FACES)
    return 1 - (1 - once) ** dice if dice > 0 else once**-dice


@rule
def _note_targets(g: Game, reach: Reach, path: int, arrival: float) -> None:
    list_legal(g)
    for i in range(g.legal_count):
        kind, square = decode(g, g.legal[i])
        if kind <= Action.MOVE or (kind == Action.PASS and path > 0):
            continue
        dice = block_dice(g, g.active, g.at[square]) if kind == Action.BLOCK else 0
        odds = arrival * action_chance(g, kind, square) * (_flooring_chance(g, g.at[square], dice) if dice else 1.0)
        if odds > reach.chance[square] + ROUNDING or reach.action[square] == 0:
            reach.chance[square], reach.action[square] = odds, g.legal[i]
            reach.path[square], reach.dice[square] = path, dice


@kernel
def _survey(games: Array, all_paths: Array, reaches: Array) -> None:
    """Stand the player at the end of each path in turn, and ask the rules what he may do there."""
    g, paths, reach = games[0], all_paths[0], reaches[0]
    p, player = g.active, g.players[g.active]
    explore(g, p, paths)
    if g.declared == Declared.BLOCK:
        paths.count = 1
    origin, ball, moves = player.square, g.ball, player.moves + (0 if player.up else STAND_UP_COST)
    set_standing(g, p, True)
    for path in range(paths.count):
        reach.steps[path] = index_of(g, Action.MOVE, paths.square[path])
        move(g, p, paths.square[path])
        player.moves = moves + paths.steps_left[0] - paths.steps_left[path]
        _note_targets(g, reach, path, paths.chance[path])
        move(g, p, origin)
        g.ball = ball


def survey(games: Array) -> tuple[Any, Any]:
    """The `Paths` and the `Reach` of the active player, once he stands."""
    paths, reach = np.zeros(1, Paths.dtype), np.zeros(1, Reach.dtype)
    _survey(copied(games), paths, reach)
    return paths[0], reach[0]
