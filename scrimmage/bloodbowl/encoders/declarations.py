"""The tactician's choices at the start of an action: each block, and each other action with the best that it offers."""

import numpy as np

from scrimmage.bloodbowl.actions import Action, index_of, y_of
from scrimmage.bloodbowl.analysis.blocks import block_odds, surfs
from scrimmage.bloodbowl.analysis.dangers import Scene, vacated
from scrimmage.bloodbowl.analysis.deliveries import catch_chance
from scrimmage.bloodbowl.analysis.paths import best_run, explore, with_reroll
from scrimmage.bloodbowl.analysis.reach import (
    Reach,
    Tiers,
    around,
    chance_to,
    in_at_most,
    likely_gain,
    meet,
    nowhere,
    only,
    reach_from,
    steps_of,
    zones_of,
)
from scrimmage.bloodbowl.analysis.scrums import Scrum, odds_of, weigh
from scrimmage.bloodbowl.rules.legal import is_legal
from scrimmage.bloodbowl.rules.odds import QUICK, agility_target, assists, at_least, chance
from scrimmage.bloodbowl.rules.pitch import (
    DIRECTIONS,
    carrier,
    has_ball,
    has_skill,
    holds,
    markers,
    other,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import ARMOUR, NOBODY, NOWHERE, ROW, STRENGTH, Declared, Game, Skill
from scrimmage.compiled.bitboards import Bitboard, count, sideways, upright
from scrimmage.compiled.jit import rule

from .effects import (
    Tactic,
    Work,
    describe_doer,
    describe_effects,
    describe_spot,
    describe_target,
    may_matter,
    note_blocks,
    note_danger,
    propose,
)
from .offers import NO_DEED, NO_PATH
from .standing import danger_in, holding_side, on_sideline, pick_up_chance

LONG_SHOT = 0.02  # the least chance of a path that is about the ball
WEAK_BLOCK = 0.4  # a block that is worth less has fewer than two dice
THROWS = np.array([2, 4, 7, 9])  # by range: within so many steps, a receiver is always in it


@rule
def wanting_assists(g: Game, scrum: Scrum) -> Bitboard:
    """The squares beside opponents on whom the side has only a weak block, as the scrum was last weighed."""
    squares = nowhere()
    for i in range(scrum.count):
        own, opponent = scrum.contacts[i, g.side], scrum.contacts[i, other(g.side)]
        if not g.players[own].used and scrum.takes[opponent] < WEAK_BLOCK:
            squares |= around(g.players[opponent].square, 1)
    return squares


@rule
def _declare(g: Game, p: int, declared: int, template: int, work: Work) -> Tactic:
    """With the facts of an earlier choice of his."""
    t = propose(work, index_of(g, Action.START_MOVE + declared, g.players[p].square), NO_PATH, NO_DEED)
    for fact in range(work.facts.shape[1]):
        work.facts[work.offered[0] - 1, fact] = work.facts[template, fact]
    t.deed[Declared.MOVE.value], t.deed[declared] = 0, 1
    return t


@rule
def _describe_move(g: Game, t: Tactic, p: int, scene: Scene, reach: Reach, wanted: Bitboard, work: Work) -> None:
    square, walks, scratch = g.players[p].square, reach.walks, work.scratch
    t.deed[Declared.MOVE.value], t.declares = 1, 1
    describe_doer(g, t, p)
    describe_spot(g, t, p, square, scene, scratch.chances)
    if markers(g, p, square) and g.players[p].up:
        note_blocks(t, weigh(g, scratch.scrum, p, NOWHERE, NOBODY), work)
    safest = chance_to(walks, ~only(square))
    t.risk, t.risky, t.ground = 3 * (1 - safest), safest < 1, likely_gain(g, g.side, square, walks) / 4
    t.completes = chance_to(walks, wanted & ~zones_of(scene.opposing.standing).two & ~only(square))
    if has_ball(g, p):
        explore(g, p, scratch.paths, LONG_SHOT, NOWHERE)
        t.scores, t.ball_ground = 2 * best_run(g, p, scratch.paths)[0], t.ground
        return
    if may_matter(g, square, (1.0, 1.0, 1.0, 1.0)):
        note_danger(t, danger_in(g, scene, g.side), work)
    t.fetches, t.target_threat = 2 * pick_up_chance(g, p, reach), scratch.chances.to_score[p]
    left, right = sideways(only(g.ball))
    up, down = upright(left | right)
    t.closes = chance_to(walks, (up | down if holding_side(g) == g.side else around(g.ball, 1)) & ~only(square))


@rule
def offer_blocks(g: Game, p: int, scene: Scene, work: Work) -> None:
    square = g.players[p].square
    for direction in DIRECTIONS:
        if holds(g, square + direction, other(g.side), True):
            declaration, target = index_of(g, Action.START_BLOCK, square), g.at[square + direction]
            t = propose(work, declaration, NO_PATH, index_of(g, Action.BLOCK, square + direction))
            describe_doer(g, t, p)
            describe_spot(g, t, p, square, scene, work.scratch.chances)
            describe_block(g, t, Declared.BLOCK, target, *block_odds(g, p, target), work)
            describe_effects(g, t, p, square, target, scene, work)
            t.surfs = surfs(g, p, target)


@rule
def describe_block(
    g: Game, t: Tactic, deed: int, target: int, dice: int, floors: float, falls: float, work: Work
) -> None:
    t.deed[deed], t.dice, t.floors, t.falls = 1, dice / 2, 2 * floors, 4 * falls
    t.sacks, t.opens = t.floors * (target == carrier(g)), t.floors * work.scratch.chances.keystone[target]
    describe_target(g, t, target, work.scratch.chances)


@rule
def _offer_blitz(g: Game, p: int, scene: Scene, blitzes: Tiers, template: int, work: Work) -> None:
    """Described by the likeliest knock-down, and on the carrier if he can be reached."""
    opposing, marked = zones_of(scene.opposing.standing), zones_of(scene.own).one
    helpers, guards = scene.own & ~opposing.two, zones_of(scene.opposing.standing & ~marked)
    best, surfing = (0.0, NOBODY, 0, 0.0, 0.0, 0.0), 0.0
    for q in team(g, other(g.side)):
        target = g.players[q].square
        beside = around(target, 1)
        if not holds(g, target, other(g.side), True) or not meet(blitzes[-1], beside):
            continue
        edge = STRENGTH[g.players[p].role] + count(helpers & beside) - STRENGTH[g.players[q].role]
        edge += not meet(marked, only(target))  # he is among the guards, but does not assist himself
        for dice, most in ((2, edge - 1), (1, edge), (-2, 3)):
            arrival = chance_to(blitzes, beside & in_at_most(guards, most))
            floors, falls = odds_of(g, work.scratch.scrum, p, q, dice)
            merit = arrival * floors * (10 if q == carrier(g) else 1 + work.scratch.chances.keystone[q])
            if merit > best[0]:
                best = merit, q, dice, arrival, floors + 0.0, falls + 0.0
        if on_sideline(g, target):
            surfing = max(surfing, chance_to(blitzes, only(target + (ROW if y_of(target) == 1 else -ROW))))
    _, target, dice, arrival, floors, falls = best
    if target == NOBODY and not has_ball(g, p) and not work.tactics[template].to_ball <= 1 / 2:
        return
    t = _declare(g, p, Declared.BLITZ, template, work)
    t.risk, t.risky, t.surfs, t.completes = 3 * (1 - arrival), arrival < 1, surfing, 0
    if target != NOBODY:
        describe_block(g, t, Declared.BLITZ, target, dice, arrival * floors, falls, work)


@rule
def _offer_foul(g: Game, p: int, walks: Tiers, template: int, work: Work) -> None:
    best = (0.0, 0.0, NOBODY)
    for q in team(g, other(g.side)):
        square = g.players[q].square
        if holds(g, square, other(g.side), False):
            arrival = chance_to(walks, around(square, 1))
            odds = arrival * at_least(ARMOUR[g.players[q].role] + 1 - assists(g, p, square, 1))
            best = (odds, arrival, q) if odds > best[0] else best
    if best[2] != NOBODY:
        t = _declare(g, p, Declared.FOUL, template, work)
        t.completes, t.risk, t.risky, t.fetches = 2 * best[0], 3 * (1 - best[1]), best[1] < 1, 0
        describe_target(g, t, best[2], work.scratch.chances)


@rule
def _delivery_chance(g: Game, p: int, declared: int, receiver: int, walks: Tiers, clear: Bitboard) -> float:
    """Interceptions aside."""
    square, caught = g.players[receiver].square, catch_chance(g, receiver, True)
    if declared == Declared.HANDOFF:
        return caught * chance_to(walks, around(square, 1))
    best = 0.0
    for band, steps in enumerate(THROWS):
        accurate = with_reroll(chance(agility_target(1 + QUICK - band)), has_skill(g, p, Skill.PASS))
        best = max(best, accurate * chance_to(walks, around(square, steps) & clear))
    return caught * best


@rule
def _offer_delivery(g: Game, p: int, declared: int, scene: Scene, walks: Tiers, template: int, work: Work) -> None:
    """Described by the likeliest touchdown that it leads to, or else by the most ground."""
    t, clear = _declare(g, p, declared, template, work), ~zones_of(scene.opposing.standing).one
    best, fetching = (-1.0, 0.0, 0.0, 0.0), 1.0 if has_ball(g, p) else t.fetches / 2
    for q in team(g, g.side):
        if q != p and holds(g, g.players[q].square, g.side, True):
            odds, left = _delivery_chance(g, p, declared, q, walks, clear), to_end_zone(g, g.side, g.players[q].square)
            scores = fetching * odds * scoring_chance(g, q, work)
            ground = max(0, to_end_zone(g, g.side, g.ball) - left)
            merit = 100 * scores + odds * (1 + ground)
            if merit > best[0]:
                best = merit, odds, scores, ground / 4
    t.completes, t.scores, t.ball_ground = 2 * best[1], 2 * best[2], best[3]
    if has_ball(g, p):
        t.risk, t.risky = 3 * (1 - best[1]), 1


@rule
def scoring_chance(g: Game, receiver: int, work: Work) -> float:
    """In this turn, once he has the ball."""
    if to_end_zone(g, g.side, g.players[receiver].square) == 0:
        return 1.0
    return 0.0 if g.players[receiver].used else float(work.scratch.chances.to_score[receiver])


@rule
def offer_player(g: Game, p: int, whole: Scene, wanted: Bitboard, work: Work) -> None:
    square, template = g.players[p].square, work.offered[0]
    scene = vacated(whole, square)
    reach = reach_from(square, steps_of(g, p), scene.free, zones_of(scene.opposing.standing))
    moving = propose(work, index_of(g, Action.START_MOVE, square), NO_PATH, NO_DEED)
    _describe_move(g, moving, p, scene, reach, wanted, work)
    if markers(g, p, square) and is_legal(g, index_of(g, Action.START_BLOCK, square)):
        offer_blocks(g, p, scene, work)
    if not g.spent[Declared.BLITZ.value]:
        _offer_blitz(g, p, scene, reach.blitzes, template, work)
    if not g.spent[Declared.FOUL.value]:
        _offer_foul(g, p, reach.walks, template, work)
    for declared in (Declared.PASS.value, Declared.HANDOFF.value):
        if g.size > 1 and not g.spent[declared] and (has_ball(g, p) or moving.fetches):
            _offer_delivery(g, p, declared, scene, reach.walks, template, work)
