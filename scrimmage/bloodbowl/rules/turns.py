"""Halves, drives, turns and players' actions: how each begins and ends."""

from scrimmage.compiled.jit import rule

from ..actions import Action
from ..state import AWAY, HOME, NOBODY, NOWHERE, ROUNDS, Declared, Event, Game, Place, Prompt, Task, Turn, Weather
from .blocking import start_blitz_block, start_block
from .dice import roll
from .flow import ask, report, schedule
from .incidents import Incident, log, log_team
from .injuries import foul, recover
from .movement import lay_path, stand_up, take_step
from .odds import follows_route
from .passing import hand_off, start_pass
from .pitch import other, send_to, team


@rule
def clear_pitch(g: Game) -> None:
    g.ball, g.carried, g.in_air = NOWHERE, False, False
    for p in range(2 * g.roster):
        if g.players[p].place == Place.PITCH:
            send_to(g, p, Place.RESERVES)
            g.players[p].stunned = False
            if g.weather == Weather.SWELTERING_HEAT:
                roll(g, 6)  # quirk: an exhausted player sets up all the same
                log(g, Incident.HEAT, p)


@rule
def start_drive(g: Game) -> None:
    schedule(g, Task.KICK_OFF)
    schedule(g, Task.SET_UP, detail=other(g.kicker))
    schedule(g, Task.SET_UP, detail=g.kicker)


@rule
def half_kicker(g: Game) -> int:
    return g.first_kicker if g.half == 1 else other(g.first_kicker)


@rule
def start_half(g: Game, half: int) -> None:
    g.half, g.round = half, 0
    if half == 2:
        log_team(g, Incident.HALF_TIME, NOBODY)
    g.kicker = half_kicker(g)
    recover(g, other(g.kicker))
    recover(g, g.kicker)
    clear_pitch(g)
    for side in (HOME, AWAY):
        g.teams[side].rerolls, g.teams[side].turn = g.starting_rerolls, 0
    schedule(g, Task.NEXT_TURN)
    start_drive(g)


@rule
def start_turn(g: Game, side: int, kind: int) -> None:
    g.current, g.turn, g.turn_depth = side, kind, g.depth
    log_team(g, Incident.TURN, side, kind)
    g.spent[:] = kind == Turn.QUICK_SNAP
    g.spent[Declared.MOVE.value] = False
    g.spent[Declared.BLOCK.value] = kind != Turn.REGULAR
    schedule(g, Task.CONTINUE_TURN)


@rule
def next_turn(g: Game) -> None:
    if g.turns_waiting == 0:
        if g.round == ROUNDS:
            return
        g.round, g.turns_waiting = g.round + 1, 2
    side = other(half_kicker(g)) if g.turns_waiting == 2 else half_kicker(g)
    g.turns_waiting -= 1
    g.teams[side].turn = g.round
    for p in team(g, side):
        if g.players[p].stunned:
            g.players[p].stunned, g.players[p].used = False, True
    schedule(g, Task.NEXT_TURN)
    start_turn(g, side, Turn.REGULAR)


@rule
def close_consequences(g: Game) -> None:
    g.target = NOBODY
    g.blocking = g.pushing = g.passing = g.ejecting = False


@rule
def end_turn(g: Game) -> None:
    """Drop whatever the turn left pending."""
    if g.turn != Turn.NONE:
        g.depth = g.turn_depth
        g.teams[g.current].reroll_used = False
        for p in team(g, g.current):
            g.players[p].moves, g.players[p].used = 0, False
    elif g.turns_waiting > 0:  # quirk: a touchdown as the kick lands costs the next turn
        g.turns_waiting -= 1
    g.current, g.turn, g.declared = NOBODY, Turn.NONE, Declared.NONE
    g.spent[:] = False
    close_consequences(g)


@rule
def hand_over(g: Game, incident: int, cause: int) -> None:
    """End the turn, by choice or by a turnover."""
    log_team(g, incident, g.current, cause)
    g.active = NOBODY
    end_turn(g)


@rule
def touchdown(g: Game, p: int) -> None:
    """Quirk: the active player stays active, and a Riot's turn counter can suppress the kick-off."""
    report(g, Event.TOUCHDOWN, p)
    log(g, Incident.TOUCHDOWN, p, g.players[p].square)
    g.kicker = g.players[p].side
    g.teams[g.kicker].score += 1
    waiting = HOME if g.current == AWAY else AWAY
    end_turn(g)
    if g.teams[waiting].turn < ROUNDS:
        clear_pitch(g)
        recover(g, AWAY)
        recover(g, HOME)
        start_drive(g)


@rule
def declare(g: Game, p: int, declared: int) -> None:
    g.active, g.declared = p, declared
    log(g, Incident.DECLARATION, p, outcome=declared)
    g.just_declared, g.has_blocked, g.has_dodge_rerolled = True, False, False
    if declared != Declared.MOVE and declared != Declared.BLOCK:
        g.spent[declared] = True
    schedule(g, Task.CONTINUE_TURN)
    schedule(g, Task.CONTINUE_ACTION)


@rule
def continue_action(g: Game) -> None:
    close_consequences(g)
    ask(g, Prompt.ACTION, g.current, g.active)


@rule
def end_action(g: Game) -> None:
    g.players[g.active].used, g.players[g.active].moves = True, 0
    g.active, g.declared = NOBODY, Declared.NONE
    close_consequences(g)


@rule
def act(g: Game, kind: int, square: int) -> None:
    """One decision in the active player's action. Only moving, standing up and a blitz's block let it go on."""
    g.just_declared = False
    blitzing = kind == Action.BLOCK and g.declared == Declared.BLITZ
    goes_on = blitzing or kind == Action.MOVE or kind == Action.STAND_UP
    schedule(g, Task.CONTINUE_ACTION if goes_on else Task.END_ACTION)
    if follows_route(g, kind, square):
        lay_path(g, kind, square)
    else:
        perform(g, kind, square)


@rule
def perform(g: Game, kind: int, square: int) -> None:
    if kind == Action.MOVE:
        take_step(g, g.active, square)
    elif kind == Action.STAND_UP:
        stand_up(g, g.active)
    elif kind == Action.BLOCK and g.declared == Declared.BLITZ:
        start_blitz_block(g, g.at[square])
    elif kind == Action.BLOCK:
        start_block(g, g.at[square])
    elif kind == Action.PASS:
        start_pass(g, square)
    elif kind == Action.HANDOFF:
        hand_off(g, square)
    elif kind == Action.FOUL:
        foul(g, g.at[square])
