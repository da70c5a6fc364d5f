"""A move: going for it, dodging and arriving at each step, and following a path."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import Action
from ..state import NOWHERE, ROW, Game, Skill, Stage, Step, Task, Turn
from .flow import NO_SKILL, check_touchdown, passes, schedule, second_chance
from .incidents import Cause, Incident, log
from .odds import GO_FOR_IT_TARGET, STAND_UP_COST, dodge_target
from .pitch import ball_lies_on, has_skill, is_marked, move, set_standing, steps_left

# A route's steps are this bit, and then three bits for each: its place in STEPS.
NO_STEPS = 1
STEPS = np.array([-ROW - 1, -1, ROW - 1, -ROW, ROW, -ROW + 1, 1, ROW + 1])


@rule
def stand_up(g: Game, p: int) -> None:
    set_standing(g, p, True)
    g.players[p].moves += STAND_UP_COST
    log(g, Incident.STAND_UP, p)


@rule
def take_step(g: Game, p: int, square: int) -> None:
    schedule(g, Task.ARRIVE, p, square)
    if is_marked(g, p) and g.turn != Turn.QUICK_SNAP:
        schedule(g, Task.DODGE, p, square)
    if steps_left(g, p) < 1:
        schedule(g, Task.GO_FOR_IT, p, square)
    g.players[p].moves += 1


@rule
def lay_path(g: Game, kind: int, square: int) -> None:
    """Schedule the pieces of an action along its route. Any failure is a turnover, which drops the rest."""
    p, steps, end = g.active, g.routes[square].steps + 0, g.players[g.active].square + 0
    while steps != NO_STEPS:
        steps, end = steps >> 3, end + STEPS[steps & 7]
    if kind != Action.MOVE:
        schedule(g, Task.FOLLOW_PATH, p, square, kind)
    steps = g.routes[square].steps + 0
    while steps != NO_STEPS:
        schedule(g, Task.FOLLOW_PATH, p, end, Action.MOVE)
        steps, end = steps >> 3, end - STEPS[steps & 7]
    if not g.players[p].up:
        schedule(g, Task.FOLLOW_PATH, p, NOWHERE, Action.STAND_UP)


@rule
def fall_over(g: Game, step: Step, cause: int) -> None:
    move(g, step.player, step.square)
    schedule(g, Task.TURNOVER, detail=cause)
    schedule(g, Task.KNOCK_DOWN, step.player)


@rule
def go_for_it(g: Game, step: Step) -> None:
    if not passes(g, step, Incident.GO_FOR_IT, GO_FOR_IT_TARGET) and not second_chance(g, step, NO_SKILL):
        fall_over(g, step, Cause.FAILED_GO_FOR_IT)


@rule
def dodge(g: Game, step: Step) -> None:
    if passes(g, step, Incident.DODGE, dodge_target(g, step.player, step.square)):
        return
    skilled = step.stage == Stage.FIRST and has_skill(g, step.player, Skill.DODGE) and not g.has_dodge_rerolled
    if skilled:
        g.has_dodge_rerolled = True
    if not second_chance(g, step, Skill.DODGE.value if skilled else NO_SKILL):
        fall_over(g, step, Cause.FAILED_DODGE)


@rule
def arrive(g: Game, step: Step) -> None:
    """Quirk: a ball left behind by a fouled carrier still counts as carried, and needs no pick-up."""
    move(g, step.player, step.square)
    log(g, Incident.STEP, step.player, step.square)
    if ball_lies_on(g, step.square) and not g.carried:
        schedule(g, Task.PICK_UP, step.player)
    else:
        check_touchdown(g, step.player)
