"""What the planner chooses among, and the facts about each choice.

In a player's action, a choice is where he goes and what he does there, by the safest path, as with botbowl's
pathfinding. At the start of one, it is a declaration that he has a way to carry out. Elsewhere it is a legal action.
"""

from typing import NamedTuple

from scrimmage.bloodbowl.actions import Action, decode, index_of, x_of, y_of
from scrimmage.bloodbowl.analysis.blocks import Blocks, find_blocks, surfs, who_falls
from scrimmage.bloodbowl.analysis.deliveries import best_delivery
from scrimmage.bloodbowl.analysis.paths import Paths, best_run, explore, explore_action, is_fetching
from scrimmage.bloodbowl.analysis.threats import Threats, expose
from scrimmage.bloodbowl.rules.legal import is_legal
from scrimmage.bloodbowl.rules.pitch import (
    DIRECTIONS,
    carrier,
    distance,
    exert_zones,
    has_ball,
    holds,
    markers,
    other,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import NOBODY, NOWHERE, Declared, Game, Place, Prompt
from scrimmage.compiled.jit import Array, kernel, rule

from .features import Fact, Option, describe_option, describe_player, describe_square, describe_step, nearest_player
from .offers import MAX_CHOICES, NO_DEED, NO_PATH, Describer, anyone_is_free, offer
from .outlook import Outlook, describe_outlook, in_time, turns_left, wide

LEAST_CHANCE, LEAST_CHANCE_FOR_BALL = 0.4, 0.1  # of the paths that are offered


class Choice(Option):
    attacking_formation: Fact
    own_falls: Fact  # by this face of the die, or the chance of it in this block
    opposing_falls: Fact
    sacks: Fact
    surfs: Fact
    risky: Fact
    spare_steps: Fact
    scores: Fact
    fetches: Fact
    marks_ball: Fact
    completes: Fact  # a pass, hand-off or foul
    receiver_unused: Fact
    ground: Fact
    ball_ground: Fact
    closes: Fact
    corner: Fact
    two_from_ball: Fact
    level_with_ball: Fact
    far_ahead: Fact
    wide_of_ball: Fact
    wide: Fact
    lane: Fact
    assists: Fact
    next_turn: Fact
    in_time: Fact
    worst_threat: Fact
    total_threat: Fact


CHOICE_FACTS = Choice.dtype.itemsize // 4


class Workspace(NamedTuple):
    """One decision's `Offers`, and the searches that they draw on."""

    choices: Array
    facts: Array  # the same bytes, as float32 [MAX_CHOICES, CHOICE_FACTS]
    aims: Array
    offered: Array
    least: float
    paths: Paths
    threats: Threats
    blocks: Blocks
    nearest_unused: int


@rule
def least_chance(g: Game, p: int) -> float:
    """Of the paths that a player is offered."""
    near_ball = distance(g.players[p].square, g.ball) <= 10 and (carrier(g) == NOBODY or has_ball(g, p))
    return LEAST_CHANCE_FOR_BALL if near_ball or g.declared == Declared.BLITZ else LEAST_CHANCE


@rule
def _offer(work: Workspace, action: int, path: int) -> Choice:
    choice: Choice = work.choices[offer(work, action, path, NO_DEED)]
    return choice


@rule
def _describe_spot(g: Game, c: Choice, p: int, square: int, work: Workspace) -> None:
    """Of a player's standing on a square."""
    c.wide, c.lane = wide(g, square), min(work.threats.lanes[square], 4) / 2
    c.next_turn = in_time(g, p, square, min(1, turns_left(g, g.side)))
    if g.ball != NOWHERE:
        along, across = abs(x_of(square) - x_of(g.ball)), abs(y_of(square) - y_of(g.ball))
        c.corner, c.two_from_ball, c.level_with_ball = along == 1 and across == 1, max(along, across) == 2, along == 0
        c.far_ahead = max(-12, min(12, to_end_zone(g, g.side, g.ball) - to_end_zone(g, g.side, square))) / 6
        c.wide_of_ball = across / 4
    zones = g.zones[other(g.side), square]
    if zones:
        for direction in DIRECTIONS:
            if holds(g, square + direction, other(g.side), True):
                c.assists += zones == 1 and g.zones[g.side, square + direction] > (square == g.players[p].square)


@rule
def _offer_walk(g: Game, kind: int, aim: int, path: int, odds: float, work: Workspace) -> Choice:
    p, square, origin = g.active, work.paths.square[path], work.paths.square[0]
    c = _offer(work, index_of(g, kind, aim), path)
    c.kind[kind], c.risk, c.risky, c.spare_steps = 1, 3 * (1 - odds), odds < 1, work.paths.steps_left[path] / 4
    describe_square(g, c, square)
    _describe_spot(g, c, p, square, work)
    describe_step(g, c, p, square)
    c.ground = (to_end_zone(g, g.side, origin) - to_end_zone(g, g.side, square)) / 4
    if has_ball(g, p):
        c.ball_ground, c.scores, c.in_time = c.ground, c.end_zone, in_time(g, p, square, turns_left(g, g.side))
        c.worst_threat, c.total_threat = work.threats.worst[square], min(work.threats.total[square], 6) / 3
        c.on_ball = c.beside_ball = c.to_ball = c.ahead_of_ball = c.far_ahead = c.lane = 0  # it goes with him
        c.corner = c.two_from_ball = c.level_with_ball = c.wide_of_ball = 0
    else:
        c.closes = (distance(origin, g.ball) - distance(square, g.ball)) / 4
    if kind != Action.MOVE:
        describe_player(g, c, g.at[aim], work.nearest_unused)
    return c


@rule
def _offer_moves(g: Game, work: Workspace) -> None:
    """The safest path to each square. To the ball also the shorter ones, which leave steps to carry it."""
    paths = work.paths
    exert_zones(g, g.active, -1)  # he will not be there to guard his own destination
    for path in range(paths.count):
        square, fetching = paths.square[path], is_fetching(g, paths, path)
        if paths.safest[square] == path or (fetching and not paths.routed):
            c = _offer_walk(g, Action.MOVE, square, path, paths.chance[path], work)
            c.fetches, c.scores = fetching, c.scores + fetching * c.end_zone
    exert_zones(g, g.active, 1)


@rule
def _offer_blocks(g: Game, work: Workspace) -> None:
    find_blocks(g, g.active, work.paths, g.declared == Declared.BLITZ, work.blocks)
    for i in range(work.blocks.count):
        block = work.blocks.found[i]
        if block.arrival > LEAST_CHANCE or block.target == g.ball or has_ball(g, g.active):
            c = _offer_walk(g, Action.BLOCK, block.target, block.path, block.arrival, work)
            c.block_dice, c.own_falls = block.dice / 2, 4 * block.falls
            c.opposing_falls, c.surfs = 2 * block.arrival * block.floors, block.surfs
            c.sacks = c.opposing_falls * c.carries


@rule
def _offer_delivery(g: Game, kind: int, target: int, work: Workspace) -> None:
    """A pass, hand-off or foul, from wherever it is most likely to come off."""
    p, origin, (odds, path) = g.active, work.paths.square[0], best_delivery(g, kind, target, work.paths)
    if path >= 0:
        c, receiver = _offer_walk(g, kind, target, path, work.paths.chance[path], work), g.at[target]
        c.completes = 2 * odds
        if kind != Action.FOUL:
            c.risk, c.risky, c.receiver_unused = 3 * (1 - odds), 1, not g.players[receiver].used
            c.ball_ground = (to_end_zone(g, g.side, origin) - to_end_zone(g, g.side, target)) / 4
            c.scores, c.opposing_zones = to_end_zone(g, g.side, target) == 0, markers(g, p, target) / 2
            c.in_time = in_time(g, receiver, target, turns_left(g, g.side) + 1 - g.players[receiver].used)
            c.worst_threat, c.total_threat = work.threats.worst[target], min(work.threats.total[target], 6) / 3


@rule
def _offer_action(g: Game, work: Workspace) -> None:
    p = g.active
    if has_ball(g, p):
        expose(g, p, work.paths, work.threats)
    explore_action(g, work.paths, work.least)
    if g.declared == Declared.BLOCK or (g.declared == Declared.BLITZ and not g.has_blocked):
        _offer_blocks(g, work)
    delivering = has_ball(g, p) and (g.declared == Declared.PASS or g.declared == Declared.HANDOFF)
    for q in range(2 * g.roster):
        square = g.players[q].square
        if g.declared == Declared.FOUL and holds(g, square, other(g.side), False):
            _offer_delivery(g, Action.FOUL, square, work)
        elif delivering and q != p and holds(g, square, g.side, True):
            _offer_delivery(g, Action.PASS if g.declared == Declared.PASS else Action.HANDOFF, square, work)
    if g.declared == Declared.BLOCK:
        _offer(work, Action.END_PLAYER_TURN, NO_PATH).kind[Action.END_PLAYER_TURN.value] = 1
    elif not work.offered[0] or has_ball(g, p) or (g.declared == Declared.BLITZ and carrier(g) == NOBODY):
        _offer_moves(g, work)


@rule
def _offer_declaration(g: Game, kind: int, p: int, work: Workspace) -> Choice:
    square = g.players[p].square
    c = _offer(work, index_of(g, kind, square), NO_PATH)
    describe_option(g, c, index_of(g, kind, square), work.nearest_unused)
    _describe_spot(g, c, p, square, work)
    return c


@rule
def _describe_prospects(g: Game, c: Choice, p: int, work: Workspace) -> None:
    """The best odds that the player's paths give him."""
    paths, safest = work.paths, 0.0
    for path in range(1, paths.count):
        safest, squares = max(safest, paths.chance[path]), distance(paths.square[path], g.ball)
        if squares == 0 and is_fetching(g, paths, path) and 2 * paths.chance[path] > c.fetches:
            c.fetches, c.spare_steps = 2 * paths.chance[path], paths.steps_left[path] / 4
        elif squares == 1 and not has_ball(g, p):
            c.marks_ball = max(c.marks_ball, paths.chance[path])
    c.risk, c.risky = 3 * (1 - safest), safest < 1
    scoring, path = best_run(g, p, paths)
    c.ground = paths.chance[path] * (
        to_end_zone(g, g.side, paths.square[0]) - to_end_zone(g, g.side, paths.square[path])
    )
    c.ground /= 6
    c.scores, c.in_time = 2 * scoring * has_ball(g, p), scoring


@rule
def _best_block(g: Game, blocks: Blocks) -> tuple[float, float, float, bool]:
    """The likeliest knock-down and the chance of falling for it, the likeliest sack, and a push into the crowd."""
    best, sack, surfing = (0.0, 1.0), 0.0, False
    for i in range(blocks.count):
        block = blocks.found[i]
        floors = block.arrival * block.floors
        surfing |= block.surfs != 0 and (block.arrival > best[0] or block.target == g.ball)
        best = (floors, 1 - block.arrival * (1 - block.falls)) if floors > best[0] else best
        sack = max(sack, floors) if has_ball(g, g.at[block.target]) else sack
    return best[0], best[1], sack, surfing


@rule
def _foul_chance(g: Game, paths: Paths) -> float:
    best = 0.0
    for victim in team(g, other(g.side)):
        if holds(g, g.players[victim].square, other(g.side), False):
            for direction in DIRECTIONS:
                path = paths.safest[g.players[victim].square + direction]
                best = max(best, paths.chance[path]) if path >= 0 else best
    return best


@rule
def _offer_player(g: Game, p: int, work: Workspace) -> None:
    square, paths = g.players[p].square, work.paths
    explore(g, p, paths, least_chance(g, p), NOWHERE)
    moving = _offer_declaration(g, Action.START_MOVE, p, work)
    _describe_prospects(g, moving, p, work)
    for kind in (Action.START_BLOCK.value, Action.START_BLITZ.value):
        if is_legal(g, index_of(g, kind, square)):
            find_blocks(g, p, paths, kind == Action.START_BLITZ, work.blocks)
            floors, falls, sack, surfing = _best_block(g, work.blocks)
            if floors:
                c = _offer_declaration(g, kind, p, work)
                c.opposing_falls, c.own_falls, c.sacks, c.surfs = 2 * floors, 4 * falls, 2 * sack, surfing
                c.fetches, c.scores = moving.fetches, moving.scores
    if not g.spent[Declared.FOUL.value] and _foul_chance(g, paths):
        _offer_declaration(g, Action.START_FOUL, p, work).risk = 3 * (1 - _foul_chance(g, paths))
    for kind in (Action.START_PASS.value, Action.START_HANDOFF.value):
        if g.size > 1 and not g.spent[kind - Action.START_MOVE] and (has_ball(g, p) or moving.fetches):
            _describe_prospects(g, _offer_declaration(g, kind, p, work), p, work)


@rule
def _describe_face(g: Game, c: Choice, face: int) -> None:
    attacker, defender = who_falls(g, g.active, g.target, face, surfs(g, g.active, g.target))
    own, opposing = (attacker, defender) if g.side == g.current else (defender, attacker)
    c.own_falls, c.opposing_falls = 4 * own, 2 * opposing
    c.sacks = 2 * (defender and g.side == g.current and has_ball(g, g.target))


@rule
def _offer_legal(g: Game, work: Workspace) -> None:
    for index in g.legal[: g.legal_count]:
        kind, square = decode(g, index)
        if kind == Action.START_MOVE:
            _offer_player(g, g.at[square], work)
        elif kind < Action.START_MOVE and not (kind == Action.END_TURN and anyone_is_free(g)):
            c = _offer(work, index, NO_PATH)
            describe_option(g, c, index, work.nearest_unused)
            if Action.SELECT_ATTACKER_DOWN <= kind <= Action.SELECT_DEFENDER_DOWN and g.target != NOBODY:
                _describe_face(g, c, kind)
            elif g.prompt == Prompt.SETUP:
                c.attacking_formation = (kind - Action.FORMATION_1 >= g.formations // 2) * (
                    1 - 2 * (g.side == g.kicker)
                )
            elif kind == Action.PLACE_BALL:
                c.wide, c.far_ahead = wide(g, square), to_end_zone(g, g.side, square) / 6
            elif square != NOWHERE and g.subject != NOBODY and g.players[g.subject].place == Place.PITCH:
                _describe_spot(g, c, g.subject, square, work)


@kernel
def _encode(
    games: Array,
    outlooks: Array,
    counts: Array,
    choices: Array,
    facts: Array,
    aims: Array,
    paths: Array,
    threats: Array,
    blocks: Array,
) -> int:
    start = 0
    for i in range(len(games)):
        if start + MAX_CHOICES > len(choices):
            return i
        g, nearest = games[i], nearest_player(games[i], games[i].side, games[i].ball, True)
        least = least_chance(g, g.active) if g.prompt == Prompt.ACTION else 0.0
        work = Workspace(
            choices[start:], facts[start:], aims[start:], counts[i:], least, paths[0], threats[0], blocks[0], nearest
        )
        describe_outlook(g, outlooks[i], nearest, paths[0], threats[0])
        if g.prompt == Prompt.ACTION:
            _offer_action(g, work)
        else:
            _offer_legal(g, work)
        start += counts[i]
    return len(games)


class PlannerDescriber(Describer):
    encode, view, choice, scratch = staticmethod(_encode), Outlook, Choice, (Paths, Threats, Blocks)
