"""Blocks, pushes and follow-ups."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import Action, x_of, y_of
from ..state import NOBODY, ROW, Draw, Game, Prompt, Skill, Stage, Step, Task
from .dice import draw
from .flow import ask, can_reroll, check_touchdown, resume, schedule, spend_reroll
from .incidents import Incident, log, log_team
from .injuries import WITH_TURNOVER, WITHOUT_ARMOUR
from .movement import stand_up
from .odds import blitz_cost, block_dice
from .pitch import ball_lies_on, has_ball, has_skill, move, on_pitch, other, steps_left

FACES = np.array(
    [
        Action.SELECT_ATTACKER_DOWN,
        Action.SELECT_BOTH_DOWN,
        Action.SELECT_PUSH,
        Action.SELECT_DEFENDER_STUMBLES,
        Action.SELECT_DEFENDER_DOWN,
        Action.SELECT_PUSH,
    ]
)

# The detail of a push.
SHOVED, FLOORED, CHAINED = range(3)


@rule
def start_block(g: Game, defender: int) -> None:
    g.target, g.blocking, g.has_blocked = defender, True, True
    schedule(g, Task.BLOCK)


@rule
def start_blitz_block(g: Game, defender: int) -> None:
    """Quirk: standing up for it is charged twice."""
    p = g.active
    start_block(g, defender)
    if steps_left(g, p) < blitz_cost(g, p) or g.players[p].stunned:
        schedule(g, Task.GO_FOR_IT, p, g.players[p].square)
    g.players[p].moves += blitz_cost(g, p)
    if not g.players[p].up:
        stand_up(g, p)


@rule
def ask_for_die(g: Game) -> None:
    ask(g, Prompt.BLOCK_DIE, g.current if g.block_dice > 0 else other(g.current), g.target)


@rule
def roll_block(g: Game, step: Step) -> None:
    g.block_dice = block_dice(g, g.active, g.target)
    g.faces[:] = 0
    for die in range(abs(g.block_dice)):
        g.faces[die] = FACES[draw(g, Draw.BLOCK, 6, 1) - 1]
    log(g, Incident.BLOCK, g.active, g.players[g.target].square, g.target)
    if step.stage == Stage.FIRST and can_reroll(g, g.current):
        ask(g, Prompt.BLOCK_REROLL, g.current, g.target)
    else:
        ask_for_die(g)


@rule
def face_effect(g: Game, attacker: int, defender: int, face: int) -> tuple[bool, bool, bool]:
    """Whether the attacker falls, the defender falls, and the defender is pushed back."""
    if face == Action.SELECT_ATTACKER_DOWN:
        return True, False, False
    if face == Action.SELECT_BOTH_DOWN:
        return not has_skill(g, attacker, Skill.BLOCK), not has_skill(g, defender, Skill.BLOCK), False
    stumbles = face == Action.SELECT_DEFENDER_STUMBLES and not has_skill(g, defender, Skill.DODGE)
    return False, stumbles or face == Action.SELECT_DEFENDER_DOWN, True


@rule
def answer_block(g: Game, action: int) -> None:
    attacker, defender = g.active, g.target
    if action == Action.USE_REROLL:
        spend_reroll(g)
        resume(g, Step(Task.BLOCK + 0, NOBODY, 0, 0, 0), Stage.REROLLED)
    elif action == Action.DONT_USE_REROLL:
        ask_for_die(g)
    else:
        log_team(g, Incident.BLOCK_RESULT, g.side, action)
        attacker_falls, falls, pushed = face_effect(g, attacker, defender, action)
        if attacker_falls:
            schedule(g, Task.KNOCK_DOWN, attacker, detail=WITH_TURNOVER)
        if pushed:
            g.pushing = True
            schedule(g, Task.CHOOSE_PUSH, defender, g.players[attacker].square, FLOORED if falls else SHOVED)
        elif falls:
            schedule(g, Task.KNOCK_DOWN, defender)


@rule
def squares_behind(origin: int, square: int) -> tuple[int, int, int]:
    """Where a player on `square` can go when pushed from `origin`."""
    dx, dy = x_of(square) - x_of(origin), y_of(square) - y_of(origin)
    straight = square + dy * ROW + dx
    if dx == 0:
        return straight - 1, straight, straight + 1
    if dy == 0:
        return straight - ROW, straight, straight + ROW
    return square + dx, straight, square + dy * ROW


@rule
def choose_push(g: Game, step: Step) -> None:
    """The step waits on the stack for its destination, which `answer_push` writes into it."""
    schedule(g, Task.PUSH_BACK, step.player, detail=step.detail)
    ask(g, Prompt.PUSH, g.current, step.player, step.square)


@rule
def is_in_chain(g: Game, p: int) -> bool:
    for depth in range(g.depth):
        if g.stack[depth].task == Task.PUSH_BACK and g.stack[depth].player == p:
            return True
    return p == g.active


@rule
def answer_push(g: Game, square: int) -> None:
    g.stack[g.depth - 1].square = square
    blocker = g.at[square]
    if blocker != NOBODY and on_pitch(g, square) and not is_in_chain(g, blocker):
        schedule(g, Task.CHOOSE_PUSH, blocker, g.players[g.subject].square, CHAINED)


@rule
def push_back(g: Game, step: Step) -> None:
    """Quirks: a carrier pushed over the line scores even if he then falls, and a loose ball may bounce twice."""
    p, origin = step.player, g.players[step.player].square
    if g.at[step.square] == NOBODY:  # only a chain that has curled back on itself leaves it taken
        move(g, p, step.square)
        log(g, Incident.PUSH, p, step.square)
    square = g.players[p].square
    if has_ball(g, p) and not on_pitch(g, square):
        log_team(g, Incident.BALL_OUT, NOBODY, 0, square)
        schedule(g, Task.THROW_IN, square=origin)
    elif has_ball(g, p):
        check_touchdown(g, p)
    elif ball_lies_on(g, square):
        schedule(g, Task.BOUNCE)
    if not on_pitch(g, square):
        schedule(g, Task.KNOCK_DOWN, p, detail=WITHOUT_ARMOUR)
    elif step.detail == FLOORED:
        schedule(g, Task.KNOCK_DOWN, p)
    if step.detail != CHAINED and square != origin:
        ask(g, Prompt.FOLLOW_UP, g.current, g.active, origin)


@rule
def follow_up(g: Game, square: int) -> None:
    if square == g.square:
        move(g, g.active, square)
        log(g, Incident.FOLLOW_UP, g.active, square)
        check_touchdown(g, g.active)
