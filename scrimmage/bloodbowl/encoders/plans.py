"""Carrying out a choice that takes several actions. A plan ends with its player's action, or at any other question."""

from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.actions import Action, decode, index_of
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.rules.legal import is_legal
from scrimmage.bloodbowl.state import Game, Prompt
from scrimmage.compiled.jit import I16, I32, Array, Record, kernel, rule

from .choices import NO_PATH, Aim, explore_options, is_fetching

UNDECIDED = -1
LONGEST = 14  # standing up, ten steps and a last action, with room to spare


class Plan(Record):
    actions: Annotated[Array, (np.int16, (LONGEST,))]  # last first
    left: I16
    due: I32  # the game's count of decisions at which the next one is to be played


@rule
def _add(plan: Plan, action: int) -> None:
    plan.actions[plan.left] = action
    plan.left += 1


@rule
def _take(g: Game, plan: Plan) -> int:
    plan.left, plan.due = plan.left - 1, g.decisions + 1
    return int(plan.actions[plan.left])


@rule
def _lay(g: Game, aim: Aim, paths: Paths, plan: Plan) -> None:
    plan.left, path = 0, aim.path + 0
    if path == NO_PATH:
        _add(plan, aim.action)
        return
    explore_options(g, g.active, paths)
    if not is_fetching(g, paths, path):  # with the ball in hand, he decides again
        _add(plan, Action.END_PLAYER_TURN.value if decode(g, aim.action)[0] == Action.MOVE else aim.action)
    while path:
        _add(plan, index_of(g, Action.MOVE, paths.square[path]))
        path = paths.previous[path] + 0
    if not g.players[g.active].up:
        _add(plan, Action.STAND_UP)


@kernel
def begin(games: Array, slots: Array, aims: Array, plans: Array, scratch: Array, actions: Array) -> None:
    """Lay a plan for each game, and give its first action."""
    for i, slot in enumerate(slots):
        _lay(games[i], aims[i], scratch[0], plans[slot])
        actions[i] = _take(games[i], plans[slot])


@kernel
def follow(games: Array, slots: Array, plans: Array, actions: Array) -> None:
    """Each game's next action, or UNDECIDED."""
    for i, slot in enumerate(slots):
        g, plan = games[i], plans[slot]
        goes_on = plan.left > 0 and plan.due == g.decisions and g.prompt == Prompt.ACTION and not g.just_declared
        actions[i] = _take(g, plan) if goes_on and is_legal(g, plan.actions[plan.left - 1]) else UNDECIDED
