"""What each decision earns each side: events, the ball's progress, a potential, and the result."""

from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.campaign import Rewards
from scrimmage.compiled.jit import I8, I16, Array, Flag, Record, kernel, rule

from .rules.pitch import carrier, distance, other, team, to_end_zone
from .state import AWAY, HOME, NOBODY, NOWHERE, Event, Game, Place, Prompt

_BY_EVENT = ("touchdown", "catch", "interception", "pickup", "fumble", "knocked_down", "knocked_out", "casualty")
WIN, PROGRESS, POTENTIAL = range(len(Event), len(Event) + 3)


class Ledger(Record):
    """One game's accounts, by side."""

    unpaid: Annotated[Array, (np.float64, (2,))]
    total: Annotated[Array, (np.float64, (2,))]
    potential: Annotated[Array, (np.int16, (2,))]
    asked: Annotated[Array, (np.int32, (2,))]  # decisions put to each side
    in_play: Flag  # the ball was, after the previous decision
    holder: I8  # 1 + the side that then held it, or 0
    remaining: I16  # squares from its carrier to the end zone


def weights(rewards: Rewards) -> Array:
    return np.array([getattr(rewards, name) for name in (*_BY_EVENT, "win", "progress", "potential")])


@rule
def potential(g: Game, side: int) -> int:
    """The ground gained when holding the ball; otherwise minus the nearest player's distance to it."""
    holder = carrier(g)
    if holder != NOBODY and g.players[holder].side == side:
        return g.width - 3 - to_end_zone(g, side, g.ball)
    nearest = g.width + 0
    for p in team(g, side):
        if g.players[p].place == Place.PITCH:
            nearest = min(nearest, distance(g.players[p].square, g.ball))
    return -nearest


@rule
def pay(ledger: Ledger, side: int, amount: float) -> None:
    ledger.unpaid[side] += amount
    ledger.total[side] += amount


@rule
def transfer(ledger: Ledger, side: int, amount: float) -> None:
    pay(ledger, side, amount)
    pay(ledger, other(side), -amount)


@rule
def _shape(g: Game, ledger: Ledger, worth: Array) -> None:
    """Both terms are differences within a drive, so no round trip earns anything. A drive's end takes nothing back."""
    in_play = g.ball != NOWHERE and not g.in_air and g.prompt != Prompt.TOUCHBACK
    for side in (HOME, AWAY):
        now = potential(g, side) if in_play else 0
        if in_play and ledger.in_play:
            pay(ledger, side, worth[POTENTIAL] * (now - ledger.potential[side]))
        ledger.potential[side] = now
    ledger.in_play = in_play

    side = NOBODY if carrier(g) == NOBODY else g.players[carrier(g)].side
    remaining = to_end_zone(g, side, g.ball)
    if side != NOBODY and ledger.holder == 1 + side:
        pay(ledger, side, worth[PROGRESS] * (ledger.remaining - remaining))
    ledger.holder, ledger.remaining = 1 + side, remaining


@rule
def enter(g: Game, ledger: Ledger, worth: Array) -> None:
    """The decision just played."""
    for i in range(g.event_count):
        transfer(ledger, g.players[g.events[i].player].side, worth[g.events[i].event])
    _shape(g, ledger, worth)
    if g.side == NOBODY:
        transfer(ledger, HOME, worth[WIN] * np.sign(g.teams[HOME].score - g.teams[AWAY].score))


@kernel
def account(games: Array, ledgers: Array, slots: Array, worth: Array) -> None:
    for slot in slots:
        enter(games[slot], ledgers[slot], worth)


@kernel
def settle(ledgers: Array, slots: Array, sides: Array, earned: Array) -> None:
    """Pay out what one side of each game is owed."""
    for i, slot in enumerate(slots):
        unpaid = ledgers[slot].unpaid
        earned[i], unpaid[sides[i]] = unpaid[sides[i]], 0
