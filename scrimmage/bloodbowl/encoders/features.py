"""What the scorer sees: facts about the position, and facts about each legal action. They fit every board."""

from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.actions import KINDS, Action, decode, y_of
from scrimmage.bloodbowl.rules.flow import can_reroll
from scrimmage.bloodbowl.rules.odds import (
    STAND_UP_COST,
    action_chance,
    block_dice,
    follows_route,
    shown_chance,
    shown_dice,
)
from scrimmage.bloodbowl.rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    carrier,
    distance,
    has_skill,
    holds,
    markers,
    on_pitch,
    other,
    steps_left,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import NOBODY, NOWHERE, ROUNDS, Declared, Game, Place, Prompt, Role, Skill, Task, Turn
from scrimmage.compiled.jit import Array, Record, kernel, rule

Fact = Annotated[float, np.float32]
FAR = 12  # distances are told apart up to here


class Situation(Record):
    prompt: Annotated[Array, (np.float32, (len(Prompt),))]
    declared: Annotated[Array, (np.float32, (len(Declared) - 1,))]
    active_role: Annotated[Array, (np.float32, (len(Role),))]
    own_turn: Fact
    kick_off_turn: Fact
    kicking: Fact
    size: Fact
    half: Fact
    round: Fact
    last_round: Fact
    lead: Fact
    rerolls: Fact
    can_reroll: Fact
    blitz_spent: Fact
    rolling_to_stay_up: Fact
    own_standing: Fact
    opposing_standing: Fact
    unused: Fact
    ball_loose: Fact
    ball_in_air: Fact
    ball_ours: Fact
    ball_theirs: Fact
    ball_progress: Fact
    ball_to_end_zone: Fact
    own_zones_on_ball: Fact
    opposing_zones_on_ball: Fact
    nearest_own: Fact
    nearest_unused: Fact
    nearest_opposing: Fact
    ball_in_reach: Fact
    carrier_unused: Fact
    end_zone_in_reach: Fact
    active_carries: Fact
    active_up: Fact
    active_steps: Fact
    active_sprints: Fact
    active_markers: Fact
    active_to_ball: Fact
    active_reaches_ball: Fact
    has_blocked: Fact
    block_dice: Fact
    target_blocks: Fact
    target_dodges: Fact
    target_carries: Fact


class Option(Record):
    kind: Annotated[Array, (np.float32, (KINDS,))]
    role: Annotated[Array, (np.float32, (len(Role),))]  # this and the next six: of the player on the square
    own: Fact
    prone: Fact
    carries: Fact
    nearest_to_ball: Fact
    reaches_ball: Fact
    reaches_end_zone: Fact
    block_dice: Fact  # of this block, or the best that the player could throw from where he stands
    risk: Fact
    own_zones: Fact
    opposing_zones: Fact
    crowd: Fact
    sideline: Fact
    end_zone: Fact
    progress: Fact
    on_ball: Fact
    beside_ball: Fact
    to_ball: Fact
    ahead_of_ball: Fact
    stays: Fact  # this and the rest: compared with the square of the player who would move
    advances: Fact
    advances_ball: Fact
    nears_ball: Fact
    nears_ball_sideways: Fact
    nears_centre: Fact
    nearest_opponent: Fact


SITUATION_FACTS, OPTION_FACTS = Situation.dtype.itemsize // 4, Option.dtype.itemsize // 4


def encode(games: Array) -> tuple[Array, Array]:
    """float32 [games, SITUATION_FACTS] and [legal actions, OPTION_FACTS]."""
    situations, options = np.zeros(len(games), Situation.dtype), np.zeros(games["legal_count"].sum(), Option.dtype)
    _encode(games, situations, options)
    return situations.view(np.float32).reshape(-1, SITUATION_FACTS), options.view(np.float32).reshape(-1, OPTION_FACTS)


@rule
def scaled(squares: int) -> float:
    return min(squares, FAR) / (FAR / 2)


@rule
def _reach(g: Game, p: int) -> int:
    return 0 if g.players[p].used else steps_left(g, p) + GO_FOR_ITS - (0 if g.players[p].up else STAND_UP_COST)


@rule
def nearest_player(g: Game, side: int, square: int, unused: bool) -> int:
    """Squares to the nearest player of a side: of those who are unused, or else of those who stand."""
    nearest = 2 * FAR
    for p in team(g, side):
        player = g.players[p]
        if player.place == Place.PITCH and (not player.used if unused else player.up != 0):
            nearest = min(nearest, distance(player.square, square))
    return nearest


@rule
def _best_dice(g: Game, p: int) -> int:
    best = 0
    for direction in DIRECTIONS:
        if holds(g, g.players[p].square + direction, other(g.side), True):
            dice = block_dice(g, p, g.at[g.players[p].square + direction])
            best = max(best, dice) if best else dice
    return best


@rule
def _describe_match(g: Game, s: Situation) -> None:
    own, opposing = g.teams[g.side], g.teams[other(g.side)]
    s.prompt[g.prompt] = 1
    s.own_turn, s.kick_off_turn, s.kicking = g.current == g.side, g.turn > Turn.REGULAR, g.kicker == g.side
    s.size, s.half, s.round, s.last_round = g.size / 11, g.half - 1, g.round / ROUNDS, g.round == ROUNDS
    s.lead = max(-2, min(2, own.score - opposing.score)) / 2
    s.rerolls, s.can_reroll, s.blitz_spent = own.rerolls / 3, can_reroll(g, g.side), g.spent[Declared.BLITZ.value]
    s.rolling_to_stay_up = g.prompt == Prompt.REROLL and (g.rolling == Task.DODGE or g.rolling == Task.GO_FOR_IT)
    for p in range(2 * g.roster):
        player = g.players[p]
        if player.place == Place.PITCH and player.side == g.side:
            s.own_standing += player.up / g.size
            s.unused += (1 - player.used) / g.size
            s.ball_in_reach = max(s.ball_in_reach, 0 < distance(player.square, g.ball) <= _reach(g, p))
        elif player.place == Place.PITCH:
            s.opposing_standing += player.up / g.size


@rule
def _describe_ball(g: Game, s: Situation, nearest_unused: int) -> None:
    holder, remaining = carrier(g), to_end_zone(g, g.side, g.ball)
    s.ball_in_air, s.ball_loose = g.in_air, holder == NOBODY and not g.in_air
    s.ball_progress, s.ball_to_end_zone = 1 - remaining / (g.width - 3), scaled(remaining)
    s.own_zones_on_ball, s.opposing_zones_on_ball = g.zones[g.side, g.ball] / 2, g.zones[other(g.side), g.ball] / 2
    s.nearest_own, s.nearest_unused = scaled(nearest_player(g, g.side, g.ball, False)), scaled(nearest_unused)
    s.nearest_opposing = scaled(nearest_player(g, other(g.side), g.ball, False))
    if holder != NOBODY and g.players[holder].side == g.side:
        s.ball_ours, s.carrier_unused = 1, not g.players[holder].used
        s.end_zone_in_reach = remaining <= _reach(g, holder)
    elif holder != NOBODY:
        s.ball_theirs = 1


@rule
def _describe_action(g: Game, s: Situation) -> None:
    p, player = g.active, g.players[g.active]
    s.declared[g.declared], s.active_role[player.role] = 1, 1
    s.active_carries, s.active_up, s.has_blocked = p == carrier(g), player.up, g.has_blocked
    s.active_steps, s.active_sprints = steps_left(g, p) / 4, steps_left(g, p) < 1
    s.active_markers = markers(g, p, player.square) / 2
    s.active_to_ball = scaled(distance(player.square, g.ball))
    s.active_reaches_ball = 0 < distance(player.square, g.ball) <= _reach(g, p)
    if g.blocking and g.target != NOBODY:
        s.block_dice, s.target_carries = g.block_dice / 2, g.target == carrier(g)
        s.target_blocks, s.target_dodges = has_skill(g, g.target, Skill.BLOCK), has_skill(g, g.target, Skill.DODGE)


@rule
def describe_square(g: Game, o: Option, square: int) -> None:
    remaining = to_end_zone(g, g.side, square)
    o.own_zones, o.opposing_zones = g.zones[g.side, square] / 2, g.zones[other(g.side), square] / 2
    o.crowd, o.sideline = not on_pitch(g, square), y_of(square) == 1 or y_of(square) == g.height - 2
    o.end_zone, o.progress = remaining == 0, 1 - remaining / (g.width - 3)
    if g.ball != NOWHERE:
        squares = distance(square, g.ball)
        o.on_ball, o.beside_ball, o.to_ball = squares == 0, squares == 1, scaled(squares)
        o.ahead_of_ball = max(-3, min(3, to_end_zone(g, g.side, g.ball) - remaining)) / 3


@rule
def describe_player(g: Game, o: Option, p: int, nearest_unused: int) -> None:
    player = g.players[p]
    o.role[player.role], o.own, o.prone, o.carries = 1, player.side == g.side, not player.up, p == carrier(g)
    if player.side == g.side:
        squares = distance(player.square, g.ball)
        o.nearest_to_ball, o.reaches_ball = squares == nearest_unused, 0 < squares <= _reach(g, p)
        o.reaches_end_zone = to_end_zone(g, g.side, player.square) <= _reach(g, p)


@rule
def describe_step(g: Game, o: Option, p: int, square: int) -> None:
    origin, middle = g.players[p].square, g.height // 2
    o.stays = square == origin
    o.advances = np.sign(to_end_zone(g, g.side, origin) - to_end_zone(g, g.side, square))
    o.nears_centre = np.sign(abs(y_of(origin) - middle) - abs(y_of(square) - middle))
    o.nearest_opponent = scaled(nearest_player(g, other(g.side), square, False))
    if p == carrier(g):
        o.advances_ball = o.advances
    else:
        o.nears_ball = np.sign(distance(origin, g.ball) - distance(square, g.ball))
        o.nears_ball_sideways = np.sign(abs(y_of(origin) - y_of(g.ball)) - abs(y_of(square) - y_of(g.ball)))


@rule
def describe_option(g: Game, o: Option, index: int, nearest_unused: int) -> None:
    kind, square = decode(g, index)
    o.kind[kind] = 1
    if square == NOWHERE:
        return
    describe_square(g, o, square)
    there = g.at[square]
    if there != NOBODY:
        describe_player(g, o, there, nearest_unused)
    if Action.PUSH <= kind <= Action.HANDOFF:
        describe_step(g, o, g.subject, square)
    walks = follows_route(g, kind, square)
    if Action.MOVE <= kind <= Action.HANDOFF:
        deed = 1.0 if walks and kind <= Action.BLOCK else action_chance(g, kind, square)
        o.risk = 2 * (1 - deed * (shown_chance(g, kind, square) if walks else 1.0))
    if kind == Action.BLOCK:
        o.block_dice = (shown_dice(g, square) if walks else block_dice(g, g.active, there)) / 2
    elif (kind == Action.START_BLOCK or kind == Action.START_BLITZ) and markers(g, there, square):
        o.block_dice = _best_dice(g, there) / 2


@rule
def describe_situation(g: Game, s: Situation, nearest_unused: int) -> None:
    _describe_match(g, s)
    if g.ball != NOWHERE:
        _describe_ball(g, s, nearest_unused)
    if g.declared != Declared.NONE and g.players[g.active].place == Place.PITCH:
        _describe_action(g, s)


@kernel
def _encode(games: Array, situations: Array, options: Array) -> None:
    count = 0
    for i in range(len(games)):
        g = games[i]
        nearest_unused = nearest_player(g, g.side, g.ball, True)
        describe_situation(g, situations[i], nearest_unused)
        for j in range(g.legal_count):
            describe_option(g, options[count + j], g.legal[j], nearest_unused)
        count += g.legal_count
