"""The loose ball: picking up, catching, bouncing and throwing in."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import x_of, y_of
from ..state import NOBODY, ROW, Event, Game, Skill, Step, Task
from .dice import roll, roll_2d6
from .flow import check_touchdown, passes, report, schedule, second_chance
from .incidents import Cause, Incident, log_team
from .odds import catch_target, pick_up_target
from .pitch import DIRECTIONS, in_half, on_pitch, other

# How the ball came, as the detail of a catch or a bounce.
LOOSE, ACCURATE, KICKED = range(3)

_N, _S, _W, _E = -ROW, ROW, -1, 1
# Directions for a D3 of 1, 2, 3, by the edge that the ball left: [top, neither, bottom][left, neither, right].
_THROW_INS = np.array(
    [
        [[_E, _S + _E, _S], [_S + _E, _S, _S + _W], [_S, _S + _W, _W]],
        [[_N + _E, _E, _S + _E], [0, 0, 0], [_S + _W, _W, _N + _W]],
        [[_N, _N + _E, _E], [_N + _W, _N, _N + _E], [_W, _N + _W, _N]],
    ]
)


@rule
def random_direction(g: Game) -> int:
    return int(DIRECTIONS[roll(g, 8) - 1])


@rule
def gain_ball(g: Game, p: int, event: int) -> None:
    report(g, event, p)
    g.ball = g.players[p].square
    g.carried = True
    check_touchdown(g, p)


@rule
def come_down(g: Game, how: int) -> None:
    """The ball arrives from the air: whoever is under it tries a catch, or it bounces."""
    if g.at[g.ball] == NOBODY:
        schedule(g, Task.BOUNCE, detail=how)
    else:
        schedule(g, Task.CATCH, g.at[g.ball], detail=how)


@rule
def travel(g: Game, direction: int) -> bool:
    """Move the ball one square. False if it left the pitch, and will be thrown in."""
    origin = g.ball
    g.ball += direction
    if on_pitch(g, g.ball):
        return True
    log_team(g, Incident.BALL_OUT, NOBODY, 0, g.ball)
    schedule(g, Task.THROW_IN, square=origin)
    return False


@rule
def pick_up(g: Game, step: Step) -> None:
    p = step.player
    if passes(g, step, Incident.PICK_UP, pick_up_target(g, p, g.ball)):
        gain_ball(g, p, Event.SUCCESSFUL_PICKUP)
    elif not second_chance(g, step, Skill.SURE_HANDS):
        schedule(g, Task.TURNOVER, detail=Cause.FAILED_PICK_UP)
        schedule(g, Task.BOUNCE)


@rule
def catch(g: Game, step: Step) -> None:
    p = step.player
    if not g.players[p].up:
        schedule(g, Task.BOUNCE)
    elif passes(g, step, Incident.CATCH, catch_target(g, p, step.detail == ACCURATE)):
        gain_ball(g, p, Event.SUCCESSFUL_CATCH)
    elif not second_chance(g, step, Skill.CATCH):
        schedule(g, Task.BOUNCE, detail=step.detail)


@rule
def bounce(g: Game, how: int) -> None:
    g.carried = False
    direction = random_direction(g)
    log_team(g, Incident.BOUNCE, NOBODY, 0, g.ball + direction)
    if how == KICKED and not in_half(g, other(g.kicker), g.ball + direction):
        g.ball += direction
        schedule(g, Task.TOUCHBACK)
    elif travel(g, direction):
        if g.at[g.ball] == NOBODY:
            log_team(g, Incident.BALL_LOOSE, NOBODY, 0, g.ball)
        else:
            schedule(g, Task.CATCH, g.at[g.ball])


@rule
def throw_in_direction(g: Game, origin: int, d3: int) -> int:
    row = (y_of(origin) > 1) + (y_of(origin) == g.height - 2)
    column = (x_of(origin) > 1) + (x_of(origin) == g.width - 2)
    return int(_THROW_INS[row, column, d3 - 1])


@rule
def throw_in(g: Game, origin: int) -> None:
    g.ball = origin
    direction = throw_in_direction(g, origin, roll(g, 3))
    squares = roll(g, 3) if g.size == 1 else roll(g, 6) if g.size <= 5 else roll_2d6(g)[0]
    log_team(g, Incident.THROW_IN, NOBODY, 0, origin)
    for _ in range(squares):
        if not travel(g, direction):
            return
    come_down(g, LOOSE)
