"""Knock-downs, armour, injuries, and fouls with their referee."""

from scrimmage.compiled.jit import rule

from ..state import ARMOUR, Event, Game, Place, Prompt, Step, Task
from .dice import roll, roll_2d6
from .flow import ask, report, schedule
from .incidents import Cause, Incident, Injury, log, reaches
from .odds import foul_assists
from .pitch import ball_lies_on, next_in_queue, on_pitch, send_to, set_standing

KNOCKED_OUT_FROM, CASUALTY_FROM = 8, 10
RECOVERY_TARGET = 4
BRIBE_TARGET = 2

# The detail of a knock-down.
PLAIN, WITH_TURNOVER, WITHOUT_ARMOUR = range(3)


@rule
def stun(g: Game, p: int) -> None:
    set_standing(g, p, False)
    g.players[p].stunned = True


@rule
def injure(g: Game, p: int) -> bool:
    """Roll for injury. True on a double."""
    total, double = roll_2d6(g)
    injury = Injury.STUNNED if on_pitch(g, g.players[p].square) else Injury.RESERVES
    injury = Injury.CASUALTY if total >= CASUALTY_FROM else Injury.KNOCKED_OUT if total >= KNOCKED_OUT_FROM else injury
    log(g, Incident.INJURY, p, outcome=injury)
    if injury == Injury.CASUALTY:
        roll(g, 6)  # which casualty it is changes nothing within one game
        roll(g, 8)
        log(g, Incident.CASUALTY, p)
        report(g, Event.CASUALTY, p)
        send_to(g, p, Place.CASUALTY)
        g.players[p].stunned = False
    elif injury == Injury.KNOCKED_OUT:
        report(g, Event.KNOCKED_OUT, p)
        send_to(g, p, Place.KO)
    elif injury == Injury.STUNNED:
        stun(g, p)
    else:
        send_to(g, p, Place.RESERVES)
    return double


@rule
def test_armour(g: Game, p: int, modifier: int) -> int:
    """Roll for armour, and for injury if it breaks. Returns the number of doubles."""
    total, double = roll_2d6(g)
    broken = reaches(g, Incident.ARMOUR, p, total, ARMOUR[g.players[p].role] + 1 - modifier)
    return (1 if double else 0) + (1 if broken and injure(g, p) else 0)


@rule
def knock_down(g: Game, step: Step) -> None:
    p, square = step.player, g.players[step.player].square
    set_standing(g, p, False)
    if p == g.active:
        g.players[p].used = True
    report(g, Event.KNOCKED_DOWN, p)
    log(g, Incident.KNOCK_DOWN, p, square)
    if step.detail == WITH_TURNOVER:
        schedule(g, Task.TURNOVER, detail=Cause.KNOCKED_DOWN)
    if ball_lies_on(g, square):
        report(g, Event.FUMBLE, p)
        if on_pitch(g, square):
            schedule(g, Task.BOUNCE)
    if step.detail == WITHOUT_ARMOUR:
        injure(g, p)
    else:
        test_armour(g, p, 0)


@rule
def recover(g: Game, side: int) -> None:
    """Knocked-out players try to wake up, in order of arrival."""
    p = next_in_queue(g, side, Place.KO, -1)
    while p >= 0:
        arrived, used = g.players[p].arrived, g.players[p].used
        if reaches(g, Incident.RECOVERY, p, roll(g, 6), RECOVERY_TARGET):
            send_to(g, p, Place.RESERVES)
            g.players[p].used = used  # quirk: he may be set up as used
        p = next_in_queue(g, side, Place.KO, arrived)


@rule
def foul(g: Game, victim: int) -> None:
    """Quirk: doubles on both rolls are two ejections, each needing its own bribe."""
    g.target = victim
    log(g, Incident.FOUL, g.active, g.players[victim].square, victim)
    for _ in range(test_armour(g, victim, foul_assists(g, g.active, victim))):
        schedule(g, Task.EJECT)


@rule
def send_off(g: Game) -> None:
    log(g, Incident.SENT_OFF, g.active)
    schedule(g, Task.TURNOVER, detail=Cause.SENT_OFF)
    if ball_lies_on(g, g.players[g.active].square):
        schedule(g, Task.BOUNCE)
    send_to(g, g.active, Place.EJECTED)


@rule
def eject(g: Game) -> None:
    g.ejecting = True
    if g.teams[g.current].bribes > 0:
        ask(g, Prompt.BRIBE, g.current, g.active)
    else:
        send_off(g)


@rule
def bribe(g: Game) -> None:
    g.teams[g.current].bribes -= 1
    if not reaches(g, Incident.BRIBE, g.active, roll(g, 6), BRIBE_TARGET):
        schedule(g, Task.EJECT)
