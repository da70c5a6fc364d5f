"""One step of a move: going for it, dodging and arriving."""

from scrimmage.compiled.jit import rule

from ..state import Game, Skill, Stage, Step, Task, Turn
from .flow import check_touchdown, passes, schedule, second_chance
from .injuries import WITH_TURNOVER
from .odds import GO_FOR_IT_TARGET, STAND_UP_COST, dodge_target
from .pitch import ball_lies_on, has_skill, is_marked, move, set_standing, steps_left


@rule
def stand_up(g: Game, p: int) -> None:
    set_standing(g, p, True)
    g.players[p].moves += STAND_UP_COST


@rule
def take_step(g: Game, p: int, square: int) -> None:
    schedule(g, Task.ARRIVE, p, square)
    if is_marked(g, p) and g.turn != Turn.QUICK_SNAP:
        schedule(g, Task.DODGE, p, square)
    if steps_left(g, p) < 1:
        schedule(g, Task.GO_FOR_IT, p, square)
    g.players[p].moves += 1


@rule
def fall_over(g: Game, step: Step) -> None:
    move(g, step.player, step.square)
    schedule(g, Task.KNOCK_DOWN, step.player, detail=WITH_TURNOVER)


@rule
def go_for_it(g: Game, step: Step) -> None:
    if not passes(g, step, GO_FOR_IT_TARGET) and not second_chance(g, step, False):
        fall_over(g, step)


@rule
def dodge(g: Game, step: Step) -> None:
    if passes(g, step, dodge_target(g, step.player, step.square)):
        return
    skilled = step.stage == Stage.FIRST and has_skill(g, step.player, Skill.DODGE) and not g.has_dodge_rerolled
    if skilled:
        g.has_dodge_rerolled = True
    if not second_chance(g, step, skilled):
        fall_over(g, step)


@rule
def arrive(g: Game, step: Step) -> None:
    """Quirk: a ball left behind by a fouled carrier still counts as carried, and needs no pick-up."""
    move(g, step.player, step.square)
    if ball_lies_on(g, step.square) and not g.carried:
        schedule(g, Task.PICK_UP, step.player)
    else:
        check_touchdown(g, step.player)
