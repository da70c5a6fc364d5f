"""A receiver's whole chance of ending up with the ball, with every scatter, bounce and throw-in that may bring it."""

from typing import Annotated

import numpy as np

from scrimmage.compiled.jit import Array, Record, rule

from ..actions import Action
from ..rules.ball import throw_in_direction
from ..rules.odds import agility_target, at_least, is_fumble, pass_modifier
from ..rules.pitch import DIRECTIONS, on_pitch
from ..state import NOBODY, SQUARES, Game
from .deliveries import accuracy, catch_chance, interception_chance
from .paths import Chance

NEGLIGIBLE = 1e-12


class Flight(Record):
    """The chances that the ball is about to bounce from each square, or to be thrown in from it."""

    bouncing: Annotated[Array, (np.float64, (SQUARES,))]
    thrown_in: Annotated[Array, (np.float64, (SQUARES,))]
    received: Chance


@rule
def _land(g: Game, flight: Flight, receiver: int, square: int, odds: float, accurate: bool) -> None:
    p = g.at[square]
    caught = odds * catch_chance(g, p, accurate) if p != NOBODY and g.players[p].up else 0.0
    flight.received += caught if p == receiver else 0.0
    flight.bouncing[square] += odds - caught


@rule
def _scatter(g: Game, flight: Flight, receiver: int, odds: float) -> None:
    for dice in range(8**3):
        square = g.players[receiver].square + 0
        for die in (dice % 8, dice // 8 % 8, dice // 64):
            if not on_pitch(g, square + DIRECTIONS[die]):
                flight.thrown_in[square] += odds / 8**3
                break
            square += DIRECTIONS[die]
        else:
            _land(g, flight, receiver, square, odds / 8**3, False)


@rule
def _bounce(g: Game, flight: Flight, receiver: int, origin: int, odds: float) -> None:
    for direction in DIRECTIONS:
        if not on_pitch(g, origin + direction):
            flight.thrown_in[origin] += odds / 8
        elif g.at[origin + direction] != NOBODY:
            _land(g, flight, receiver, origin + direction, odds / 8, False)


@rule
def _flies_at_least(g: Game, squares: int) -> float:
    sides = 3 if g.size == 1 else 6
    return max(0, sides + 1 - squares) / sides if g.size <= 5 else at_least(squares)


@rule
def _throw_in(g: Game, flight: Flight, receiver: int, origin: int, odds: float) -> None:
    for d3 in range(1, 4):
        direction, square, squares = throw_in_direction(g, origin, d3), origin, 1
        while on_pitch(g, square + direction):
            square += direction
            exactly = _flies_at_least(g, squares) - _flies_at_least(g, squares + 1)
            _land(g, flight, receiver, square, odds / 3 * exactly, False)
            squares += 1
        flight.thrown_in[square] += odds / 3 * _flies_at_least(g, squares)


@rule
def _throw(g: Game, flight: Flight, receiver: int) -> None:
    target = g.players[receiver].square
    thrown, accurate = 1 - interception_chance(g, target), accuracy(g, target)
    modifier, fumbles = pass_modifier(g, g.active, target), 0
    for die in range(1, agility_target(modifier)):
        fumbles += is_fumble(die, modifier)
    fumbled = (1 - accurate) * fumbles / (agility_target(modifier) - 1)
    _land(g, flight, receiver, target, thrown * accurate, True)
    _scatter(g, flight, receiver, thrown * (1 - accurate - fumbled))
    flight.bouncing[g.players[g.active].square] += thrown * fumbled


@rule
def receipt_chance(g: Game, kind: int, receiver: int, flight: Flight) -> float:
    """For the active player's pass or hand-off from where he stands."""
    flight.bouncing[:], flight.thrown_in[:], flight.received = 0.0, 0.0, 0.0
    if kind == Action.PASS:
        _throw(g, flight, receiver)
    else:
        _land(g, flight, receiver, g.players[receiver].square, 1.0, True)
    moving = True
    while moving:
        moving = False
        for square in range(SQUARES):
            bouncing, thrown_in = flight.bouncing[square], flight.thrown_in[square]
            flight.bouncing[square] = flight.thrown_in[square] = 0.0
            if bouncing > NEGLIGIBLE:
                _bounce(g, flight, receiver, square, bouncing)
            if thrown_in > NEGLIGIBLE:
                _throw_in(g, flight, receiver, square, thrown_in)
            moving |= max(bouncing, thrown_in) > NEGLIGIBLE
    return flight.received
