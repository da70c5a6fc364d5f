"""A scripted coach: fetch the ball, run it in, screen the carrier, and block when the dice are good.

It keeps no plan. At each decision it values where each player could go or whom he could hit, in hundredths of a
touchdown, weighs that by the odds, and does the safest things first.
"""

from typing import Any, TypeVar

import numpy as np

from scrimmage.bloodbowl.analysis.paths import Paths, best_run, explore, with_skill
from scrimmage.compiled.jit import Array, kernel, rule

from ..actions import Action, decode, index_of, y_of
from ..rules.blocking import FACES
from ..rules.dice import noise
from ..rules.flow import can_reroll
from ..rules.odds import GO_FOR_IT_TARGET, block_dice, chance
from ..rules.pitch import (
    DIRECTIONS,
    GO_FOR_ITS,
    ball_lies_on,
    carrier,
    distance,
    has_ball,
    has_skill,
    holds,
    is_marked,
    markers,
    move,
    on_pitch,
    other,
    to_end_zone,
)
from ..state import NOBODY, NOWHERE, ROUNDS, Declared, Game, Prompt, Skill
from .random import role_formation

TOUCHDOWN, PICK_UP, SACK, KNOCK_DOWN, STAND_UP = 100.0, 45.0, 45.0, 9.0, 4.0
FALL, FALL_WITH_BALL = 16.0, 55.0
WORTH_DOING = 0.3
LEAST_CHANCE = 0.15  # of the paths that it considers

_WORST_FIRST = np.sort(FACES)
_WITH_BLOCK = _WORST_FIRST[[0, 2, 3, 1, 4, 5]]  # when "both down" floors only the defender, it beats a push
_CHOSEN = np.diff((np.arange(7) / 6) ** np.arange(4)[:, None])  # by dice: the chance that each rank is the highest

Option = TypeVar("Option", bound=tuple[Any, ...])


@rule
def _better(best: Option, rival: Option) -> Option:
    """Options are tuples that start with their worth."""
    return rival if rival[0] > best[0] else best


@rule
def _standing(g: Game, p: int, square: int) -> float:
    """What it is worth to have the player on a square."""
    side, holder, zones = g.players[p].side, carrier(g), markers(g, p, square)
    ahead = to_end_zone(g, side, square)
    sideline = 1.0 if y_of(square) == 1 or y_of(square) == g.height - 2 else 0.0
    if p == holder:
        return TOUCHDOWN if ahead == 0 else 30.0 - 2.0 * ahead - 9.0 * zones - 3.0 * sideline
    to_ball = distance(square, g.ball)
    if holder == NOBODY and ball_lies_on(g, square):
        return PICK_UP + (TOUCHDOWN if ahead == 0 else 0.0) + 3.0 * has_skill(g, p, Skill.SURE_HANDS)
    ball_ahead = to_end_zone(g, side, g.ball)
    if holder != NOBODY and g.players[holder].side == side:  # the corners of a cage, the front ones first
        corner = to_ball == 1 and ahead != ball_ahead and y_of(square) != y_of(g.ball)
        return 3.0 * corner + 0.5 * (ahead < ball_ahead) - 0.5 * to_ball - sideline
    goal_side = 1.5 if ahead > ball_ahead else 0.0
    return 4.0 * (to_ball == 1) + goal_side - 0.7 * to_ball - 0.4 * zones - sideline


@rule
def _fall_cost(g: Game, p: int) -> float:
    if has_ball(g, p):
        unprotected = g.size == 1 or is_marked(g, p)  # so staying would not be safe either
        return 5.0 if g.round == ROUNDS else FALL_WITH_BALL / 2 if unprotected else FALL_WITH_BALL
    return FALL


@rule
def _face_worth(g: Game, attacker: int, defender: int, face: int) -> float:
    """To the attacker."""
    floored = SACK if has_ball(g, defender) else KNOCK_DOWN
    if face == Action.SELECT_ATTACKER_DOWN:
        return -_fall_cost(g, attacker) - KNOCK_DOWN
    if face == Action.SELECT_BOTH_DOWN:
        gain = 0.0 if has_skill(g, defender, Skill.BLOCK) else floored
        return gain - (0.0 if has_skill(g, attacker, Skill.BLOCK) else _fall_cost(g, attacker) + KNOCK_DOWN)
    if face == Action.SELECT_PUSH or (face == Action.SELECT_DEFENDER_STUMBLES and has_skill(g, defender, Skill.DODGE)):
        return 1.0
    return floored + 1.0


@rule
def _block_worth(g: Game, attacker: int, defender: int) -> tuple[float, float]:
    """The expected worth of the die that will be chosen, and the chance of staying up."""
    dice = block_dice(g, attacker, defender)
    worth, safety = 0.0, 0.0
    both_down = _face_worth(g, attacker, defender, Action.SELECT_BOTH_DOWN)
    for rank, face in enumerate(_WITH_BLOCK if both_down > 1 else _WORST_FIRST):
        value, odds = _face_worth(g, attacker, defender, face), _CHOSEN[abs(dice), rank if dice > 0 else 5 - rank]
        worth += odds * value
        safety += odds * (value >= 0)
    return worth, safety


@rule
def _best_block(g: Game, p: int, square: int) -> tuple[float, float, int]:
    """The worth, the safety and the target's square, were the player to block from `square`."""
    best = (-np.inf, 0.0, NOWHERE)
    if markers(g, p, square):
        origin = g.players[p].square
        move(g, p, square)
        for direction in DIRECTIONS:
            if holds(g, square + direction, other(g.players[p].side), True):
                worth, safety = _block_worth(g, p, g.at[square + direction])
                best = _better(best, (worth, safety, square + direction))
        move(g, p, origin)
    return best


@rule
def _plan(g: Game, p: int, blitzing: bool, paths: Paths) -> tuple[float, float, int]:
    """The gain and the safety of the player's best path in `paths`, and the square of its first step or its block."""
    here = _standing(g, p, g.players[p].square)
    best, scoring_freely = (0.0, 1.0, NOWHERE), blitzing and has_ball(g, p) and best_run(g, p, paths)[0] > 0.8
    for path in range(paths.count):
        square, odds, first = paths.square[path] + 0, paths.chance[path], paths.first[path] + 0
        if blitzing and not markers(g, p, square):
            continue
        gain, safety = _standing(g, p, square) - here - 0.01 * (paths.steps_left[0] - paths.steps_left[path]), 1.0
        if square == g.ball and path and to_end_zone(g, g.side, square) <= paths.steps_left[path]:
            gain += TOUCHDOWN / 2
        if blitzing:
            if paths.steps_left[path] <= -GO_FOR_ITS or odds < 0.5 or (path and ball_lies_on(g, square)):
                continue
            worth, safety, target = _best_block(g, p, square)
            if target == NOWHERE:
                continue
            odds *= chance(GO_FOR_IT_TARGET) if paths.steps_left[path] < 1 else 1.0
            gain, first = worth + 0.3 * gain, first if path else target
            if has_ball(g, p) and to_end_zone(g, g.side, square) < paths.steps_left[path] and not scoring_freely:
                gain += TOUCHDOWN / 4  # he may clear his own way
        if odds < 1:
            odds = (odds + with_skill(odds, can_reroll(g, g.side))) / 2
        value = odds * gain - (1 - odds) * _fall_cost(g, p)
        if value > best[0]:
            best = (value, odds * safety, first)
    return best


@rule
def _urgency(gain: float, safety: float) -> float:
    """Anything safe and useful comes before anything risky, unless the risk is for the ball."""
    return gain + 60.0 * safety**4 if gain > WORTH_DOING else 0.0


@rule
def _best_use(g: Game, p: int, paths: Paths) -> tuple[float, float, int]:
    """The gain, the safety and the kind of the player's best action."""
    player = g.players[p]
    explore(g, p, paths, LEAST_CHANCE, NOWHERE)
    moving, safety, _ = _plan(g, p, False, paths)
    best = (moving + (0.0 if player.up else STAND_UP), safety, Action.START_MOVE.value)
    if player.up and not g.spent[Declared.BLOCK.value]:
        worth, safety, _ = _best_block(g, p, player.square)
        best = _better(best, (worth, safety, Action.START_BLOCK.value))
    if not g.spent[Declared.BLITZ.value]:
        gain, safety, _ = _plan(g, p, True, paths)
        if gain > WORTH_DOING:  # the one blitz should go to the best target, so it weighs double
            best = _better(best, (2 * gain, safety, Action.START_BLITZ.value))
    return best


@rule
def _declare(g: Game, paths: Paths) -> int:
    best = (0.0, Action.END_TURN.value)
    for i in range(g.legal_count):
        kind, square = decode(g, g.legal[i])
        if kind == Action.START_MOVE:
            gain, safety, kind = _best_use(g, g.at[square], paths)
            best = _better(best, (_urgency(gain, safety), index_of(g, kind, square)))
    return best[1]


@rule
def _act(g: Game, paths: Paths) -> int:
    p = g.active
    if not g.players[p].up:
        return Action.STAND_UP.value
    if g.declared == Declared.BLOCK:
        square = _best_block(g, p, g.players[p].square)[2]
    else:
        explore(g, p, paths, LEAST_CHANCE, NOWHERE)
        square = _plan(g, p, True, paths)[2] if g.declared == Declared.BLITZ and not g.has_blocked else NOWHERE
        square = square or _plan(g, p, False, paths)[2]
    if square == NOWHERE:
        return Action.END_PLAYER_TURN.value
    return index_of(g, Action.MOVE if g.at[square] == NOBODY else Action.BLOCK, square)


@rule
def _pick_die(g: Game) -> int:
    chooser = 1 if g.block_dice > 0 else -1
    best = (-np.inf, 0)
    for face in g.faces[: abs(g.block_dice)]:
        best = _better(best, (chooser * _face_worth(g, g.active, g.target, face), face + 0))
    if g.prompt == Prompt.BLOCK_REROLL:
        if chooser * best[0] < (2.0 if has_ball(g, g.target) else 0.0):
            return Action.USE_REROLL.value
        if chooser < 0:
            return Action.DONT_USE_REROLL.value
    return best[1]


@rule
def _liking(g: Game, kind: int, square: int) -> float:
    """For the prompts that need no search."""
    if kind == Action.PUSH:  # into the crowd, or else away from the ball and from the end zone that he wants
        if not on_pitch(g, square):
            return 100.0
        return float(to_end_zone(g, other(g.side), square) if g.subject == carrier(g) else distance(square, g.ball))
    if kind == Action.FOLLOW_UP:
        return _standing(g, g.active, square)
    if kind == Action.PLACE_BALL:  # the middle of the half, from where few kicks go out
        return -float(abs(y_of(square) - g.height // 2) + abs(to_end_zone(g, g.side, square) - g.width // 4))
    if kind == Action.SELECT_PLAYER:
        return 50.0 - to_end_zone(g, g.side, square) - 10 * markers(g, g.at[square], square)
    return 1.0 if kind == Action.USE_REROLL or kind == Action.USE_BRIBE or kind == Action.RECEIVE else 0.0


@rule
def _choose(g: Game, paths: Paths, bits: np.uint64) -> int:
    if g.prompt == Prompt.TURN:
        return _declare(g, paths)
    if g.prompt == Prompt.ACTION:
        return _act(g, paths)
    if g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        return _pick_die(g)
    if g.prompt == Prompt.SETUP:
        return role_formation(g, bits)
    best = (-np.inf, 0)
    for i in range(g.legal_count):
        kind, square = decode(g, g.legal[i])
        best = _better(best, (_liking(g, kind, square), g.legal[i] + 0))
    return best[1]


@kernel
def _choose_all(games: Array, slots: Array, seed: np.uint64, numbers: Array, scratch: Array, actions: Array) -> None:
    for i, slot in enumerate(slots):
        actions[i] = _choose(games[slot], scratch[0], noise(games[slot], seed, numbers[i]))


def choose(games: Array, slots: Array, seed: int, numbers: Array) -> Array:
    actions = np.empty(len(slots), np.int64)
    _choose_all(games, slots, np.uint64(seed), numbers, np.empty(1, Paths.dtype), actions)
    return actions
