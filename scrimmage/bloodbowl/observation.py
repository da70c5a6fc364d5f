"""botbowl's observation (44 layers, a vector and a flat mask) as the side to act sees it."""

import functools
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule

from .actions import POSITIONAL_KINDS, Action, action_count, decode, mirrored, simple_count, x_of, y_of
from .rules.odds import shown_chance, shown_dice
from .rules.pitch import DIRECTIONS, GO_FOR_ITS, count_in, on_pitch, other, steps_left
from .state import (
    AGILITY,
    ARMOUR,
    BOARDS,
    MOVEMENT,
    NOBODY,
    NOWHERE,
    ROUNDS,
    SKILLS,
    STRENGTH,
    Declared,
    Game,
    Place,
    Prompt,
    Turn,
)

# The first layers hold the legal squares of each positional kind of action.
OCCUPIED, OWN, OPPOSING, OWN_ZONES, OPPOSING_ZONES, STANDING, STUNNED, USED = range(POSITIONAL_KINDS, 25)
CHANCE, BLOCK_DICE, ACTIVE, TARGET, MA, ST, AG, AV, STEPS_LEFT, GO_FOR_ITS_LEFT = range(25, 35)
BALL, OWN_HALF, OWN_END_ZONE, OPPOSING_END_ZONE, FIRST_SKILL = range(35, 40)
LAYERS = 44

# Where each group of the vector starts.
HALF, ROUND, WEATHER, IS_CURRENT, KICKED_FIRST, KICKS = 0, 1, 2, 7, 8, 9
DUGOUTS, TEAMS, TEAM_SLOTS, TURN, DECLARED, PROCEDURES, LEGAL_KINDS = 10, 16, 11, 38, 44, 50, 74
ASSISTANT_COACHES, CHEERLEADERS = 1, 2


class Procedure(IntEnum):
    """botbowl's procedures that the vector shows as open."""

    START_GAME = 0
    COIN_TOSS = auto()
    KICK_OR_RECEIVE = auto()
    SETUP = auto()
    PLACE_BALL = auto()
    HIGH_KICK = auto()
    TOUCHBACK = auto()
    TURN = auto()
    MOVE_ACTION = auto()  # then the other five actions, in the order of _SHOWN_AS
    BLOCK = 15
    PUSH = auto()
    FOLLOW_UP = auto()
    PASS = 19
    INTERCEPTION = auto()
    REROLL = auto()
    EJECTION = auto()


# The vector lists hand-off before foul; the actions have them the other way round.
_SHOWN_AS = np.array([0, 1, 2, 3, 5, 4])


class Observation(NamedTuple):
    spatial: Array  # float32 [games, 44, height, width]
    vector: Array  # float32 [games, 113 or 115]
    mask: Array  # bool [games, actions]


def vector_length(size: int) -> int:
    return LEGAL_KINDS + simple_count(size) + POSITIONAL_KINDS


@functools.cache
def _shapes(size: int) -> tuple[tuple[int, int, int], int, int]:
    return (LAYERS, BOARDS[size].height, BOARDS[size].width), vector_length(size), action_count(size)


def observe(games: Array) -> Observation:
    """Observations of games of one size; all zero for a game that is over."""
    count, (layers, facts, actions) = len(games), _shapes(games["size"].item(0))
    spatial, vector = np.zeros((count, *layers), np.float32), np.zeros((count, facts), np.float32)
    mask = np.zeros((count, actions), np.bool_)
    _observe(games, spatial, vector, mask)
    return Observation(spatial, vector, mask)


@rule
def _mark(g: Game, layers: Array, layer: int, square: int, value: float) -> None:
    if square != NOWHERE:
        layers[layer, y_of(square), mirrored(g, g.side, x_of(square))] = value


@rule
def _draw_player(g: Game, layers: Array, p: int) -> None:
    player = g.players[p]
    cell = layers[:, y_of(player.square), mirrored(g, g.side, x_of(player.square))]
    own = player.side == g.side
    cell[OCCUPIED], cell[OWN], cell[OPPOSING] = 1, own, not own
    cell[STANDING], cell[STUNNED], cell[USED] = player.up, player.stunned, player.used
    cell[ACTIVE], cell[TARGET] = p == g.active, p == g.target
    cell[MA], cell[ST] = MOVEMENT[player.role] / 10, STRENGTH[player.role] / 10
    cell[AG], cell[AV] = AGILITY / 10, ARMOUR[player.role] / 10
    if not player.used and not player.stunned:
        cell[STEPS_LEFT] = max(0, steps_left(g, p)) / 10
        cell[GO_FOR_ITS_LEFT] = min(GO_FOR_ITS, max(0, steps_left(g, p) + GO_FOR_ITS)) / 10
    for skill in range(SKILLS.shape[1]):
        cell[FIRST_SKILL + skill] = SKILLS[player.role, skill]
    if player.up:  # quirk: shown even for a player in the crowd
        for direction in DIRECTIONS:
            square = player.square + direction
            if on_pitch(g, square):
                layers[OWN_ZONES if own else OPPOSING_ZONES, y_of(square), mirrored(g, g.side, x_of(square))] += 1 / 8


@rule
def _draw_board(g: Game, layers: Array) -> None:
    for p in range(2 * g.roster):
        if g.players[p].place == Place.PITCH:
            _draw_player(g, layers, p)
    _mark(g, layers, BALL, g.ball, 1)
    for y in range(1, g.height - 1):
        layers[OWN_END_ZONE, y, g.width - 2] = layers[OPPOSING_END_ZONE, y, 1] = 1
        for x in range(g.width // 2, g.width - 1):
            layers[OWN_HALF, y, x] = 1


@rule
def _draw_actions(g: Game, layers: Array, vector: Array, mask: Array) -> None:
    """Passes are listed after moves, so their chances overwrite those of moves, as in botbowl."""
    for i in range(g.legal_count):
        mask[g.legal[i]] = True
        kind, square = decode(g, g.legal[i])
        if square == NOWHERE:
            vector[LEGAL_KINDS + kind] = 1
            continue
        layer = kind - Action.PLACE_BALL
        vector[len(vector) - POSITIONAL_KINDS + layer] = 1
        _mark(g, layers, layer, square, 1)
        _mark(g, layers, CHANCE, square, shown_chance(g, kind, square))
        if kind == Action.BLOCK:
            _mark(g, layers, BLOCK_DICE, square, (shown_dice(g, square) + 3) / 6)


@rule
def _describe_team(g: Game, vector: Array, order: int, side: int) -> None:
    for i, place in enumerate((Place.RESERVES, Place.KO, Place.CASUALTY)):
        vector[DUGOUTS + 3 * order + i] = count_in(g, side, place) / 16
    team = g.teams[side]
    babes = apothecaries = 0.0
    values = (
        team.score / 16,
        team.turn / ROUNDS,
        g.starting_rerolls / 8,
        team.rerolls / 8,
        ASSISTANT_COACHES / 8,
        CHEERLEADERS / 8,
        team.bribes / 4,
        babes,
        apothecaries,
        1.0 - team.reroll_used,
        team.fame / 2,
    )
    for i, value in enumerate(values):
        vector[TEAMS + TEAM_SLOTS * order + i] = value


@rule
def _describe_procedures(g: Game, flags: Array) -> None:
    flags[Procedure.START_GAME.value] = g.prompt == Prompt.START_GAME
    flags[Procedure.COIN_TOSS.value] = g.prompt <= Prompt.KICK_OR_RECEIVE
    flags[Procedure.KICK_OR_RECEIVE.value] = g.prompt == Prompt.KICK_OR_RECEIVE
    flags[Procedure.SETUP.value] = g.prompt == Prompt.SETUP
    flags[Procedure.PLACE_BALL.value] = g.prompt == Prompt.PLACE_BALL
    flags[Procedure.HIGH_KICK.value] = g.prompt == Prompt.HIGH_KICK
    flags[Procedure.TOUCHBACK.value] = g.prompt == Prompt.TOUCHBACK
    flags[Procedure.TURN.value] = g.turn != Turn.NONE or g.turns_waiting > 0
    if g.declared != Declared.NONE:
        flags[Procedure.MOVE_ACTION + _SHOWN_AS[g.declared]] = 1
    flags[Procedure.BLOCK.value] = g.blocking
    flags[Procedure.PUSH.value] = g.pushing
    flags[Procedure.FOLLOW_UP.value] = g.prompt == Prompt.FOLLOW_UP
    flags[Procedure.PASS.value] = g.passing
    flags[Procedure.INTERCEPTION.value] = g.prompt == Prompt.INTERCEPTION
    flags[Procedure.REROLL.value] = g.prompt == Prompt.REROLL or g.prompt == Prompt.BLOCK_REROLL
    flags[Procedure.EJECTION.value] = g.ejecting


@rule
def _describe(g: Game, vector: Array) -> None:
    vector[HALF], vector[ROUND], vector[WEATHER + g.weather] = g.half - 1, g.round / ROUNDS, 1
    vector[IS_CURRENT], vector[KICKED_FIRST] = g.current == g.side, g.first_kicker == g.side
    vector[KICKS] = g.kicker == g.side
    _describe_team(g, vector, 0, g.side)
    _describe_team(g, vector, 1, other(g.side))
    if g.turn != Turn.NONE or g.turns_waiting > 0:
        for i, declared in enumerate((Declared.BLITZ, Declared.PASS, Declared.HANDOFF, Declared.FOUL)):
            vector[TURN + i] = not g.spent[declared.value]
        vector[TURN + 4], vector[TURN + 5] = g.turn == Turn.BLITZ, g.turn == Turn.QUICK_SNAP
    if g.declared != Declared.NONE:
        vector[DECLARED + _SHOWN_AS[g.declared]] = 1
    _describe_procedures(g, vector[PROCEDURES:LEGAL_KINDS])


@kernel
def _observe(games: Array, spatial: Array, vectors: Array, masks: Array) -> None:
    for i in range(len(games)):
        g = games[i]
        if g.side != NOBODY:
            _draw_board(g, spatial[i])
            _draw_actions(g, spatial[i], vectors[i], masks[i])
            _describe(g, vectors[i])
