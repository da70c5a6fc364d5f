"""The blocks that each side could throw from where its players stand, or would with one of them elsewhere."""

from typing import Annotated

import numpy as np

from scrimmage.compiled.jit import I16, Array, Record, inlined, rule

from ..rules.odds import dice_of
from ..rules.pitch import DIRECTIONS, holds, markers, on_pitch, other, team
from ..state import AWAY, HOME, MAX_PLAYERS, NOBODY, NOWHERE, STRENGTH, Game, Role
from .blocks import odds_with

MAX_CONTACTS = MAX_PLAYERS // 2 * len(DIRECTIONS)
MOST_DICE = 3


class Scrum(Record):
    """It has to start as zeros. A block's worth is its chance to floor the defender, less that of a fall."""

    count: I16
    contacts: Annotated[Array, (np.uint8, (MAX_CONTACTS, 2))]  # standing opponents side by side: home's, then away's
    weighed: Annotated[Array, (np.uint8, (MAX_CONTACTS, 2))]  # those after a change
    marks: Annotated[Array, (np.uint8, (MAX_PLAYERS,))]
    assists: Annotated[Array, (np.uint8, (MAX_PLAYERS,))]  # against each player
    gives: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # the worth of his best block, if he has still to act
    takes: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # of the best on him
    odds: Annotated[Array, (np.float32, (len(Role), len(Role), 2 * MOST_DICE + 1, 2))]  # as `odds_of` has found them


@inlined
def odds_of(g: Game, scrum: Scrum, attacker: int, defender: int, dice: int) -> tuple[float, float]:
    """That only the defender falls, and that the attacker does, away from the crowd."""
    cell = g.players[attacker].role, g.players[defender].role, dice + MOST_DICE
    if not scrum.odds[cell][0]:
        scrum.odds[cell][0], scrum.odds[cell][1] = odds_with(g, attacker, defender, dice, False)
    return scrum.odds[cell][0], scrum.odds[cell][1]


@rule
def _add_contacts(g: Game, p: int, square: int, ignored: int, contacts: Array, count: int) -> int:
    side = g.players[p].side
    if on_pitch(g, square) and markers(g, p, square):
        for direction in DIRECTIONS:
            if holds(g, square + direction, other(side), True) and g.at[square + direction] != ignored:
                contacts[count, side], contacts[count, other(side)] = p, g.at[square + direction]
                count += 1
    return count


@rule
def find_contacts(g: Game, scrum: Scrum) -> None:
    scrum.count = 0
    for p in team(g, HOME):
        if g.players[p].up:
            scrum.count = _add_contacts(g, p, g.players[p].square, NOBODY, scrum.contacts, scrum.count)


@inlined
def _strength(g: Game, scrum: Scrum, p: int, opponent: int) -> int:
    return int(STRENGTH[g.players[p].role] + scrum.assists[opponent] - (scrum.marks[p] == 1))


@inlined
def _note_block(g: Game, scrum: Scrum, attacker: int, defender: int) -> None:
    dice = dice_of(_strength(g, scrum, attacker, defender), _strength(g, scrum, defender, attacker))
    floors, falls = odds_of(g, scrum, attacker, defender, dice)
    scrum.gives[attacker] = max(scrum.gives[attacker], floors - falls)
    scrum.takes[defender] = max(scrum.takes[defender], floors - falls)


@inlined
def _worth(g: Game, scrum: Scrum, side: int) -> float:
    """A player blocks once, and is floored once."""
    given = taken = 0.0
    for place in range(g.roster):
        given += scrum.gives[np.uint64(side * g.roster + place)]
        taken += scrum.takes[np.uint64(other(side) * g.roster + place)]
    return min(given, taken)


@rule
def weigh(g: Game, scrum: Scrum, mover: int = NOBODY, square: int = NOWHERE, down: int = NOBODY) -> tuple[float, float]:
    """The worth of the blocks of the side to act, and of the other's, if `mover` ends on a square and `down` falls."""
    count, weighed = 0, scrum.weighed
    for i in range(scrum.count):
        home, away = scrum.contacts[i, HOME], scrum.contacts[i, AWAY]
        weighed[count, HOME], weighed[count, AWAY] = home, away
        count += home != mover and away != mover and home != down and away != down
    if mover != NOBODY:
        count = _add_contacts(g, mover, square, down, weighed, count)
    for p in range(MAX_PLAYERS):
        scrum.marks[p], scrum.assists[p], scrum.gives[p], scrum.takes[p] = 0, 0, 0, 0
    for i in range(count):
        scrum.marks[weighed[i, HOME]] += 1
        scrum.marks[weighed[i, AWAY]] += 1
    for i in range(count):
        scrum.assists[weighed[i, HOME]] += scrum.marks[weighed[i, AWAY]] == 1
        scrum.assists[weighed[i, AWAY]] += scrum.marks[weighed[i, HOME]] == 1
    for i in range(count):
        for side in (HOME, AWAY):
            if weighed[i, side] != mover and not g.players[weighed[i, side]].used:
                _note_block(g, scrum, weighed[i, side], weighed[i, other(side)])
    return _worth(g, scrum, g.side), _worth(g, scrum, other(g.side))
