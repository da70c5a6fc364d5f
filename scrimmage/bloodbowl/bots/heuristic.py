"""A scripted coach: fetch the ball, run it in, screen the carrier, and block when the dice are good.

It keeps no plan. At each decision it values where each player could go or whom he could hit, in hundredths of a
touchdown, weighs that by the odds, and does the safest things first.
"""

from typing import Annotated, Any, TypeVar

import numpy as np

from scrimmage.compiled.jit import Array, Record, kernel, rule

from ..actions import Action, decode, index_of, y_of
from ..analysis.blocks import Block, Blocks, find_blocks, surfs, who_falls
from ..analysis.paths import Paths, Plan, best_run, can_end, explore, explore_action, lay, with_reroll
from ..rules.blocking import FACES
from ..rules.dice import noise
from ..rules.flow import can_reroll
from ..rules.pitch import (
    ball_lies_on,
    carrier,
    distance,
    has_ball,
    has_skill,
    is_marked,
    markers,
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

_CHOSEN = np.diff((np.arange(7) / 6) ** np.arange(4)[:, None])  # by dice: the chance that each rank is the highest

Option = TypeVar("Option", bound=tuple[Any, ...])


class _Workspace(Record):
    """Room for one decision's searches."""

    paths: Annotated[Paths, Paths.dtype]
    blocks: Annotated[Blocks, Blocks.dtype]
    plan: Annotated[Plan, Plan.dtype]
    values: Annotated[Array, (np.float64, (len(FACES),))]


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
def _fall_cost(g: Game, p: int, blocking: bool) -> float:
    if has_ball(g, p):
        unprotected = g.size == 1 or blocking or is_marked(g, p)  # so staying would not be safe either
        return 5.0 if g.round == ROUNDS else FALL_WITH_BALL / 2 if unprotected else FALL_WITH_BALL
    return FALL


@rule
def _face_worth(g: Game, attacker: int, defender: int, face: int, surfing: bool) -> float:
    """To the attacker. A push is worth a little by itself."""
    attacker_falls, falls = who_falls(g, attacker, defender, face, surfing)
    gain = (SACK if has_ball(g, defender) else KNOCK_DOWN) * falls + (face >= Action.SELECT_PUSH)
    return gain - (_fall_cost(g, attacker, True) + KNOCK_DOWN) * attacker_falls


@rule
def _block_worth(g: Game, p: int, block: Block, values: Array) -> tuple[float, float]:
    """The expected worth of the die that will be chosen, and the chance of staying up."""
    for i, face in enumerate(FACES):  # an insertion sort, worst first
        value, rank = _face_worth(g, p, g.at[block.target], face, block.surfs != 0), i
        while rank and values[rank - 1] > value:
            values[rank], rank = values[rank - 1], rank - 1
        values[rank] = value
    worth, safety = 0.0, 0.0
    for rank, value in enumerate(values):
        odds = _CHOSEN[abs(block.dice), rank if block.dice > 0 else 5 - rank]
        worth, safety = worth + odds * value, safety + odds * (value >= 0)
    return worth, safety


@rule
def _best_block(g: Game, p: int, work: _Workspace) -> tuple[float, float, int]:
    """The worth and the safety of the player's best block from where he stands, and its place among the blocks."""
    best = (-np.inf, 0.0, -1)
    find_blocks(g, p, work.paths, False, work.blocks)
    for i in range(work.blocks.count):
        worth, safety = _block_worth(g, p, work.blocks.found[i], work.values)
        best = _better(best, (worth, safety, i))
    return best


@rule
def _gain(g: Game, p: int, paths: Paths, path: int) -> float:
    """Of being at the end of a path, less a trifle for each step."""
    square = paths.square[path]
    fetches_in_range = square == g.ball and path > 0 and to_end_zone(g, g.side, square) <= paths.steps_left[path]
    steps = paths.steps_left[0] - paths.steps_left[path]
    return float(_standing(g, p, square) - 0.01 * steps + fetches_in_range * TOUCHDOWN / 2)


@rule
def _weigh(g: Game, p: int, odds: float, gain: float) -> tuple[float, float]:
    """The expected gain, and the odds with half the help of a team re-roll."""
    if odds == 1:
        return gain, odds
    odds = (odds + with_reroll(odds, can_reroll(g, g.side))) / 2
    return odds * gain - (1 - odds) * _fall_cost(g, p, False), odds


@rule
def _best_move(g: Game, p: int, paths: Paths) -> tuple[float, float, int]:
    """The gain and the safety of the player's best path, and that path."""
    best, here = (0.0, 1.0, 0), _gain(g, p, paths, 0)
    for path in range(1, paths.count):
        if can_end(paths, path, paths.square[path]):
            value, odds = _weigh(g, p, paths.chance[path], _gain(g, p, paths, path) - here)
            best = _better(best, (value, odds, path))
    return best


@rule
def _best_blitz(g: Game, p: int, work: _Workspace) -> tuple[float, float, int]:
    """The gain and the safety of the player's best blitz, and its place among the blocks, or -1."""
    paths = work.paths
    best, here = (0.0, 1.0, -1), _gain(g, p, paths, 0)
    hemmed_in = has_ball(g, p) and best_run(g, p, paths)[0] <= 0.8
    find_blocks(g, p, paths, True, work.blocks)
    for i in range(work.blocks.count):
        block = work.blocks.found[i]
        path = block.path
        if paths.chance[path] < 0.5:
            continue
        worth, safety = _block_worth(g, p, block, work.values)
        gain = worth + 0.3 * (_gain(g, p, paths, path) - here)
        if hemmed_in and to_end_zone(g, g.side, paths.square[path]) < paths.steps_left[path]:
            gain += TOUCHDOWN / 4  # he may clear his own way
        value, odds = _weigh(g, p, block.arrival, gain)
        best = _better(best, (value, odds * safety, i))
    return best


@rule
def _urgency(gain: float, safety: float) -> float:
    """Anything safe and useful comes before anything risky, unless the risk is for the ball."""
    return gain + 60.0 * safety**4 if gain > WORTH_DOING else 0.0


@rule
def _best_use(g: Game, p: int, work: _Workspace) -> tuple[float, float, int]:
    """The gain, the safety and the kind of the player's best action."""
    player = g.players[p]
    explore(g, p, work.paths, LEAST_CHANCE, NOWHERE)
    moving, safety, _ = _best_move(g, p, work.paths)
    best = (moving + (0.0 if player.up else STAND_UP), safety, Action.START_MOVE.value)
    if player.up and not g.spent[Declared.BLOCK.value]:
        worth, safety, _ = _best_block(g, p, work)
        best = _better(best, (worth, safety, Action.START_BLOCK.value))
    if not g.spent[Declared.BLITZ.value]:
        gain, safety, _ = _best_blitz(g, p, work)
        if gain > WORTH_DOING:  # the one blitz should go to the best target, so it weighs double
            best = _better(best, (2 * gain, safety, Action.START_BLITZ.value))
    return best


@rule
def _declare(g: Game, work: _Workspace) -> int:
    best = (0.0, Action.END_TURN.value)
    for i in range(g.legal_count):
        kind, square = decode(g, g.legal[i])
        if kind == Action.START_MOVE:
            gain, safety, kind = _best_use(g, g.at[square], work)
            best = _better(best, (_urgency(gain, safety), index_of(g, kind, square)))
    return best[1]


@rule
def _first(g: Game, work: _Workspace, path: int, kind: int, square: int) -> int:
    """The first action on the way."""
    work.plan.left = 0
    lay(g, work.paths, path, index_of(g, kind, square), work.plan)
    return int(work.plan.actions[work.plan.left - 1])


@rule
def _act(g: Game, work: _Workspace) -> int:
    p = g.active
    if not g.players[p].up:
        return Action.STAND_UP.value
    explore_action(g, work.paths, LEAST_CHANCE)
    if g.declared == Declared.BLOCK:
        place = _best_block(g, p, work)[2]
    else:
        place = _best_blitz(g, p, work)[2] if g.declared == Declared.BLITZ and not g.has_blocked else -1
    if place >= 0:
        return _first(g, work, work.blocks.found[place].path, Action.BLOCK, work.blocks.found[place].target)
    path = 0 if g.declared == Declared.BLOCK else _best_move(g, p, work.paths)[2]
    return _first(g, work, path, Action.MOVE, work.paths.square[path]) if path else Action.END_PLAYER_TURN.value


@rule
def _pick_die(g: Game) -> int:
    chooser, surfing = 1 if g.block_dice > 0 else -1, surfs(g, g.active, g.target)
    best = (-np.inf, 0)
    for face in g.faces[: abs(g.block_dice)]:
        best = _better(best, (chooser * _face_worth(g, g.active, g.target, face, surfing), face + 0))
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
def _choose(g: Game, work: _Workspace, bits: np.uint64) -> int:
    if g.prompt == Prompt.TURN:
        return _declare(g, work)
    if g.prompt == Prompt.ACTION:
        return _act(g, work)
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
    _choose_all(games, slots, np.uint64(seed), numbers, np.empty(1, _Workspace.dtype), actions)
    return actions
