"""What the planner sees of a position: the scorer's facts, the threats, and every player."""

import warnings
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.actions import y_of
from scrimmage.bloodbowl.analysis.blocks import block_odds
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.analysis.threats import Threats, survey
from scrimmage.bloodbowl.rules.pitch import DIRECTIONS, carrier, distance, holds, markers, on_pitch, other, to_end_zone
from scrimmage.bloodbowl.state import MAX_PLAYERS, MOVEMENT, NOBODY, NOWHERE, ROUNDS, Game, Place, Role, Weather
from scrimmage.compiled.jit import Array, Record, rule

from .features import Fact, Situation, describe_situation, scaled

ROSTER = MAX_PLAYERS // 2

# The scorer's rules also fill in longer records. Numba compiles them for each, and remarks on the likeness.
warnings.filterwarnings("ignore", r"Record\(.* has been considered a subtype")


class Figure(Record):
    """A player on the pitch. The others are all zeros."""

    role: Annotated[Array, (np.float32, (len(Role),))]
    own: Fact
    prone: Fact
    stunned: Fact
    used: Fact
    active: Fact
    carries: Fact
    markers: Fact
    to_ball: Fact
    beside_ball: Fact
    ahead_of_ball: Fact
    wide_of_ball: Fact
    to_end_zone: Fact
    sideline: Fact
    threat: Fact
    floors: Fact  # his best chance of it in a block from where he stands


class Clock(Situation):
    own_turns_left: Fact
    opposing_turns_left: Fact
    final_turns: Fact
    level: Fact
    late_lead: Fact
    opposing_rerolls: Fact
    raining: Fact


class Outlook(Clock):
    outnumbers: Fact
    worst_threat: Fact
    total_threat: Fact
    own_scoring: Fact
    own_gain: Fact
    own_in_time: Fact
    opposing_scoring: Fact
    opposing_gain: Fact
    opposing_in_time: Fact
    ball_to_own_end_zone: Fact
    ball_wide: Fact
    block_floors: Fact
    block_falls: Fact
    figures: Annotated[Sequence[Figure], (Figure.dtype, (MAX_PLAYERS,))]  # own, then opposing


FIGURE_FACTS = Figure.dtype.itemsize // 4
OUTLOOK_FACTS = Outlook.dtype.itemsize // 4 - MAX_PLAYERS * FIGURE_FACTS  # that come before the figures


@rule
def turns_left(g: Game, side: int) -> int:
    """In this half, after the one under way."""
    return ROUNDS - g.round + (g.turns_waiting > 0 and side != g.current)


@rule
def in_time(g: Game, p: int, square: int, turns: int) -> float:
    """From -1 to 1: the ground that the player has to spare, to reach the end zone in so many turns."""
    spare = turns * (MOVEMENT[g.players[p].role] + 1) - to_end_zone(g, g.players[p].side, square)
    return float(max(-2, min(6, spare)) / 4 - 0.5)


@rule
def wide(g: Game, square: int) -> float:
    return abs(y_of(square) - g.height // 2) / (g.height // 2 - 1)


@rule
def _describe_figure(g: Game, f: Figure, p: int, threats: Threats) -> None:
    player, square = g.players[p], g.players[p].square
    f.role[player.role], f.own, f.prone, f.stunned = 1, player.side == g.side, not player.up, player.stunned
    f.used, f.active, f.carries, f.markers = player.used, p == g.active, p == carrier(g), markers(g, p, square) / 2
    f.to_end_zone, f.threat = to_end_zone(g, player.side, square) / 12, threats.to_ball[p]
    f.sideline = y_of(square) == 1 or y_of(square) == g.height - 2
    for direction in DIRECTIONS[: len(DIRECTIONS) if player.up and f.markers else 0]:
        if holds(g, square + direction, other(player.side), True) and on_pitch(g, square):
            f.floors = max(f.floors, 2 * block_odds(g, p, g.at[square + direction])[1])
    if g.ball != NOWHERE:
        f.to_ball, f.beside_ball = scaled(distance(square, g.ball)), distance(square, g.ball) == 1
        f.ahead_of_ball = max(-8, min(8, to_end_zone(g, g.side, g.ball) - to_end_zone(g, g.side, square))) / 4
        f.wide_of_ball = scaled(abs(y_of(square) - y_of(g.ball)))


@rule
def describe_clock(g: Game, s: Clock) -> None:
    own, opposing = g.teams[g.side], g.teams[other(g.side)]
    s.own_turns_left, s.opposing_turns_left = turns_left(g, g.side) / 4, turns_left(g, other(g.side)) / 4
    s.final_turns, s.level = max(0, 3 - turns_left(g, other(g.side))) / 2, own.score == opposing.score
    s.late_lead = np.sign(own.score - opposing.score) * ((g.half - 1) * ROUNDS + g.round) / ROUNDS
    s.opposing_rerolls, s.raining = opposing.rerolls / 3, g.weather == Weather.POURING_RAIN


@rule
def describe_outlook(g: Game, s: Outlook, nearest_unused: int, paths: Paths, threats: Threats) -> None:
    describe_situation(g, s, nearest_unused)
    describe_clock(g, s)
    scoring, gain = survey(g, paths, threats)
    for p in range(2 * g.roster):
        player = g.players[p]
        s.outnumbers += (player.place <= Place.RESERVES) * (1 if player.side == g.side else -1) / np.sqrt(g.size)
        if player.place == Place.PITCH:
            _describe_figure(g, s.figures[(player.side != g.side) * ROSTER + p % g.roster], p, threats)
            s.worst_threat = max(s.worst_threat, threats.to_ball[p])
            s.total_threat += threats.to_ball[p] / 3
    if g.ball != NOWHERE:
        s.ball_to_own_end_zone, s.ball_wide = scaled(to_end_zone(g, other(g.side), g.ball)), wide(g, g.ball)
    holder = carrier(g)
    if holder != NOBODY and g.players[holder].side == g.side:
        s.own_scoring, s.own_gain = scoring, gain / 6
        s.own_in_time = in_time(
            g, holder, g.ball, turns_left(g, g.side) + (g.current == g.side) - g.players[holder].used
        )
    elif holder != NOBODY:
        s.opposing_scoring, s.opposing_gain = scoring, gain / 6
        s.opposing_in_time = in_time(g, holder, g.ball, turns_left(g, other(g.side)))
    if g.blocking and not g.pushing and g.target != NOBODY and g.active != NOBODY:
        _, s.block_floors, s.block_falls = block_odds(g, g.active, g.target)
