"""Passes, interceptions and hand-offs."""

from scrimmage.compiled.jit import rule

from ..actions import x_of, y_of
from ..state import NOBODY, Event, Game, Prompt, Skill, Stage, Step, Task
from .ball import ACCURATE, LOOSE, come_down, gain_ball, random_direction, travel
from .dice import roll
from .flow import ask, passes, report, schedule, second_chance
from .incidents import Cause, Incident, log, log_team, reaches
from .odds import agility_target, is_fumble, pass_modifier
from .pitch import holds, other, team

INTERCEPTION_TARGET = 6

# The detail of a throw that waits for a re-roll.
INACCURATE, FUMBLED = range(2)


@rule
def near_line(u: int, v: int, u0: int, v0: int, u1: int, v1: int) -> bool:
    """Is (u, v) on or next to the Bresenham line between two points, whose longer axis is u?"""
    if u0 > u1:
        u0, v0, u1, v1 = u1, v1, u0, v0
    length, rise = u1 - u0, abs(v1 - v0)
    for along in range(max(u0, u - 1), min(u1, u + 1) + 1):
        across = ((along - u0) * rise + (length - 1) // 2) // length
        if abs(v - (v0 + across if v1 > v0 else v0 - across)) <= 1:
            return True
    return False


@rule
def can_intercept(g: Game, p: int, target: int) -> bool:
    square, origin = g.players[p].square, g.players[g.active].square
    x, y, x0, y0, x1, y1 = x_of(square), y_of(square), x_of(origin), y_of(origin), x_of(target), y_of(target)
    between = min(x0, x1) <= x <= max(x0, x1) and min(y0, y1) <= y <= max(y0, y1)
    if not between or square == target or not holds(g, square, other(g.current), True):
        return False
    return near_line(y, x, y0, x0, y1, x1) if abs(y1 - y0) > abs(x1 - x0) else near_line(x, y, x0, y0, x1, y1)


@rule
def start_pass(g: Game, target: int) -> None:
    g.carried, g.passing, g.target = False, True, g.at[target]
    log(g, Incident.PASS, g.active, target, g.target)
    schedule(g, Task.THROW, g.active, target)
    for p in team(g, other(g.current)):
        if can_intercept(g, p, target):
            ask(g, Prompt.INTERCEPTION, other(g.current), g.active, target)


@rule
def intercept(g: Game, step: Step) -> None:
    if passes(g, step, Incident.INTERCEPTION, INTERCEPTION_TARGET):
        schedule(g, Task.TURNOVER, detail=Cause.INTERCEPTION)
        gain_ball(g, step.player, Event.INTERCEPTION)
    else:
        second_chance(g, step, Skill.CATCH)


@rule
def scatter_pass(g: Game) -> None:
    directions = random_direction(g), random_direction(g), random_direction(g)
    log_team(g, Incident.SCATTER, NOBODY, 0, g.ball)
    for direction in directions:
        if not travel(g, direction):
            return
    come_down(g, LOOSE)


@rule
def throw(g: Game, step: Step) -> None:
    p, failure = step.player, step.detail
    if step.stage != Stage.FAILED:
        die, modifier = roll(g, 6), pass_modifier(g, p, step.square)
        if reaches(g, Incident.THROW, p, die, agility_target(modifier)):
            g.ball = step.square
            schedule(g, Task.CHECK_POSSESSION)
            come_down(g, ACCURATE)
            return
        failure = FUMBLED if is_fumble(die, modifier) else INACCURATE
        if failure == FUMBLED:
            report(g, Event.FUMBLE, p)
            log(g, Incident.FUMBLE, p)
        if second_chance(g, Step(step.task, p, step.square, failure, step.stage), Skill.PASS):
            return
    if failure == FUMBLED:
        schedule(g, Task.TURNOVER, detail=Cause.FUMBLE)
        schedule(g, Task.BOUNCE)
    else:
        g.ball = step.square
        schedule(g, Task.CHECK_POSSESSION)
        scatter_pass(g)


@rule
def hand_off(g: Game, square: int) -> None:
    g.ball, g.target = square, g.at[square]
    log(g, Incident.HAND_OFF, g.active, square, g.target)
    schedule(g, Task.CHECK_POSSESSION)
    come_down(g, ACCURATE)


@rule
def check_possession(g: Game) -> None:
    holder = g.at[g.ball]
    if holder == NOBODY or g.players[holder].side != g.current:
        schedule(g, Task.TURNOVER, detail=Cause.INCOMPLETE)
