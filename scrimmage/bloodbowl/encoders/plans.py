"""Carrying out a choice that takes several actions. A plan ends with its player's action, or at any other question."""

import numpy as np

from scrimmage.bloodbowl.actions import Action, decode
from scrimmage.bloodbowl.analysis.paths import Paths, add, explore_action, is_fetching, lay
from scrimmage.bloodbowl.analysis.paths import Plan as Plan
from scrimmage.bloodbowl.rules.legal import is_legal
from scrimmage.bloodbowl.sequels import END
from scrimmage.bloodbowl.state import Declared, Game, Prompt
from scrimmage.compiled.jit import Array, kernel, rule

from .offers import NO_DEED, NO_PATH, Aim

UNDECIDED = -1


@rule
def take(g: Game, plan: Plan) -> int:
    plan.left, plan.due = plan.left - 1, g.decisions + 1
    return int(plan.actions[plan.left])


@rule
def lay_choice(g: Game, aim: Aim, paths: Paths, plan: Plan) -> None:
    """A choice that has a path needs the active player's `paths`."""
    plan.left, path = 0, aim.path + 0
    if path == NO_PATH:
        if aim.deed != NO_DEED:
            add(plan, aim.deed)
        add(plan, aim.action)
        return
    if decode(g, aim.action)[0] == Action.MOVE and not is_fetching(g, paths, path):  # with the ball, he decides again
        add(plan, Action.END_PLAYER_TURN)
    lay(g, paths, path, aim.action, plan)


@kernel
def begin(games: Array, slots: Array, aims: Array, plans: Array, scratch: Array, actions: Array) -> None:
    """Lay a plan for each game, and give its first action."""
    for i, slot in enumerate(slots):
        if aims[i].path != NO_PATH:
            explore_action(games[i], scratch[0], aims[i].least)
        lay_choice(games[i], aims[i], scratch[0], plans[slot])
        actions[i] = take(games[i], plans[slot])


@rule
def next_action(g: Game, plan: Plan) -> int:
    """UNDECIDED if the plan is over."""
    goes_on = plan.left > 0 and plan.due == g.decisions and g.prompt == Prompt.ACTION
    goes_on &= not g.just_declared or g.declared == Declared.BLOCK
    return take(g, plan) if goes_on and is_legal(g, plan.actions[plan.left - 1]) else UNDECIDED


@kernel
def follow(games: Array, slots: Array, plans: Array, actions: Array) -> None:
    for i, slot in enumerate(slots):
        actions[i] = next_action(games[i], plans[slot])


def sequels(plans: Array, slots: Array) -> Array:
    """What is left of some plans. Once any of it has been played for the planner, `follow` finds the plan over."""
    left = plans["left"][slots]
    places = left[:, None] - 1 - np.arange(left.max(initial=0))
    return np.where(places >= 0, plans["actions"][slots[:, None], places], END)
