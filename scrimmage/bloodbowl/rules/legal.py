"""The legal actions at each prompt.

Unless `raw_mask` is set, two things that botbowl allows are left out as cheats: acting while prone, and choosing the
die of a block against a stronger player.
"""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import Action, index_of, square_at, x_of, y_of
from ..state import AWAY, NOBODY, ROW, Declared, Game, Place, Prompt, Turn
from .blocking import squares_behind
from .flow import offer, offer_at
from .kickoff import can_take_high_kick
from .odds import blitz_cost, can_throw, is_routed
from .passing import can_intercept
from .pathfinder import offer_paths
from .pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    has_ball,
    holds,
    in_half,
    is_free,
    is_marked,
    on_pitch,
    other,
    steps_left,
    team,
)

_NEIGHBOURS = tuple((dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy)  # as DIRECTIONS


@rule
def offer_neighbours(g: Game, kind: int, side: int, up: bool) -> None:
    for direction in DIRECTIONS:
        square = g.players[g.active].square + direction
        if holds(g, square, side, up):
            offer_at(g, kind, square)


@rule
def offer_declarations(g: Game) -> None:
    """Whoever may move may declare anything else that is left, except that a block needs somebody to hit."""
    offer(g, Action.END_TURN)
    for p in team(g, g.side):
        player = g.players[p]
        if player.place == Place.PITCH and not player.used and not (g.turn == Turn.BLITZ and is_marked(g, p)):
            offer_at(g, Action.START_MOVE, player.square)
    movers = np.uint64(g.legal_count - 1)  # Numba checks a signed index for wrapping
    if not g.spent[Declared.BLOCK.value]:
        for p in team(g, g.side):
            if g.players[p].place == Place.PITCH and is_marked(g, p) and g.players[p].up and not g.players[p].used:
                offer_at(g, Action.START_BLOCK, g.players[p].square)
    count, cells = np.uint64(g.legal_count), g.width * g.height
    for declared in range(Declared.BLITZ.value, len(g.spent)):
        if not g.spent[declared]:
            for i in range(movers):
                g.legal[count + i] = g.legal[np.uint64(1) + i] + declared * cells
            count += movers
    g.legal_count = int(count)


@rule
def offer_passes(g: Game) -> None:
    origin = g.players[g.active].square
    for y in range(1, g.height - 1):
        for x in range(1, g.width - 1):
            square = square_at(x, y)
            if can_throw(g, origin, square):
                offer_at(g, Action.PASS, square)


@rule
def offer_steps(g: Game) -> None:
    """What the active player can do to the squares next to him."""
    p, player = g.active, g.players[g.active]
    reach = steps_left(g, p) + GO_FOR_ITS
    if player.moves == 0 if g.turn == Turn.QUICK_SNAP else reach > 0:
        here, forward, count = index_of(g, Action.MOVE, player.square), -1 if g.side == AWAY else 1, g.legal_count + 0
        x, y = x_of(player.square), y_of(player.square)
        for dx, dy in _NEIGHBOURS:  # without branches, which a processor cannot predict here
            g.legal[np.uint64(count)] = here + dy * g.width + dx * forward
            inside = (x + dx > 0) & (x + dx < g.width - 1) & (y + dy > 0) & (y + dy < g.height - 1)
            count += inside & (g.at[player.square + dy * ROW + dx] == NOBODY)
        g.legal_count = count
    if g.declared == Declared.BLITZ and not g.has_blocked and reach >= blitz_cost(g, p):
        offer_neighbours(g, Action.BLOCK, other(g.side), True)
    elif g.declared == Declared.FOUL:
        offer_neighbours(g, Action.FOUL, other(g.side), False)
    elif g.declared == Declared.HANDOFF and has_ball(g, p):
        offer_neighbours(g, Action.HANDOFF, g.side, True)


@rule
def offer_player_actions(g: Game) -> None:
    offer(g, Action.END_PLAYER_TURN)
    if g.declared == Declared.BLOCK:
        offer_neighbours(g, Action.BLOCK, other(g.side), True)
        return
    if not g.players[g.active].up:
        offer(g, Action.STAND_UP)
    able = g.players[g.active].up or g.raw_mask
    if is_routed(g, Action.MOVE):
        offer_paths(g)
    elif able:
        offer_steps(g)
    if able and g.declared == Declared.PASS and has_ball(g, g.active):
        offer_passes(g)


@rule
def offer_block_choices(g: Game) -> None:
    if g.prompt == Prompt.BLOCK_REROLL:
        offer(g, Action.USE_REROLL)
        if g.block_dice < 0:
            offer(g, Action.DONT_USE_REROLL)
            if not g.raw_mask:
                return
    for face in range(Action.SELECT_ATTACKER_DOWN.value, Action.SELECT_DEFENDER_DOWN + 1):
        if g.faces[0] == face or g.faces[1] == face or g.faces[2] == face:
            offer(g, face)


@rule
def offer_pushes(g: Game) -> None:
    """Empty squares; failing those the crowd; failing that, a chain."""
    behind = squares_behind(g.square, g.players[g.subject].square)
    for square in behind:
        if is_free(g, square):
            offer_at(g, Action.PUSH, square)
    if g.legal_count == 0:
        for square in behind:
            if not on_pitch(g, square):
                offer_at(g, Action.PUSH, square)
    if g.legal_count == 0:
        for square in behind:
            offer_at(g, Action.PUSH, square)


@rule
def offer_players(g: Game) -> None:
    if g.prompt != Prompt.TOUCHBACK:
        offer(g, Action.SELECT_NONE)
    for p in team(g, g.side):
        if g.prompt == Prompt.HIGH_KICK:
            eligible = can_take_high_kick(g, p)
        elif g.prompt == Prompt.INTERCEPTION:
            eligible = can_intercept(g, p, g.square)
        else:
            eligible = g.players[p].place == Place.PITCH and g.players[p].up != 0
        if eligible:
            offer_at(g, Action.SELECT_PLAYER, g.players[p].square)


@rule
def offer_kicks(g: Game) -> None:
    for y in range(g.height):
        for x in range(g.width):
            if in_half(g, other(g.side), square_at(x, y)):
                offer_at(g, Action.PLACE_BALL, square_at(x, y))


@rule
def offer_run(g: Game, first: int, count: int) -> None:
    for index in range(first, first + count):
        offer(g, index)


@rule
def list_legal(g: Game) -> None:
    g.legal_count = 0
    if g.prompt == Prompt.ACTION:
        offer_player_actions(g)
    elif g.prompt == Prompt.TURN:
        offer_declarations(g)
    elif g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        offer_block_choices(g)
    elif g.prompt == Prompt.PUSH:
        offer_pushes(g)
    elif g.prompt == Prompt.FOLLOW_UP:
        offer_at(g, Action.FOLLOW_UP, g.players[g.active].square)
        offer_at(g, Action.FOLLOW_UP, g.square)
    elif g.prompt == Prompt.REROLL:
        offer_run(g, Action.USE_REROLL, 2)
    elif g.prompt == Prompt.BRIBE:
        offer_run(g, Action.USE_BRIBE, 2)
    elif g.prompt == Prompt.SETUP:
        offer_run(g, Action.FORMATION_1, g.formations)
    elif g.prompt == Prompt.PLACE_BALL:
        offer_kicks(g)
    elif g.prompt == Prompt.START_GAME:
        offer(g, Action.START_GAME)
    elif g.prompt == Prompt.COIN_TOSS:
        offer_run(g, Action.HEADS, 2)
    elif g.prompt == Prompt.KICK_OR_RECEIVE:
        offer_run(g, Action.KICK, 2)
    elif g.side != NOBODY:
        offer_players(g)


@rule
def is_legal(g: Game, index: int) -> bool:
    found = False
    for i in range(np.uint64(g.legal_count)):  # with no early exit, this compares many at once
        found |= g.legal[i] == np.uint16(index)
    return found and 0 <= index < 1 << 16
