"""Playing a decision: hand the answer to its rule, then run the stack until the next question."""

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule

from ..actions import Action, decode
from ..state import AWAY, NOBODY, Game, Prompt, Step, Task
from . import ball, blocking, injuries, kickoff, movement, passing, turns
from .dice import combine
from .flow import ask, offer, schedule, take_next, use_reroll
from .formations import set_up
from .incidents import Incident, log, log_team
from .legal import is_legal, list_legal
from .pitch import move, other, rebuild


@rule
def run(g: Game, step: Step) -> None:
    task = step.task
    if task == Task.CONTINUE_ACTION:
        turns.continue_action(g)
    elif task == Task.ARRIVE:
        movement.arrive(g, step)
    elif task == Task.FOLLOW_PATH:
        turns.perform(g, step.detail, step.square)
    elif task == Task.CONTINUE_TURN:
        ask(g, Prompt.TURN, g.current)
    elif task == Task.END_ACTION:
        turns.end_action(g)
    elif task == Task.NEXT_TURN:
        turns.next_turn(g)
    elif task == Task.GO_FOR_IT:
        movement.go_for_it(g, step)
    elif task == Task.DODGE:
        movement.dodge(g, step)
    elif task == Task.BLOCK:
        blocking.roll_block(g, step)
    elif task == Task.CHOOSE_PUSH:
        blocking.choose_push(g, step)
    elif task == Task.PUSH_BACK:
        blocking.push_back(g, step)
    elif task == Task.KNOCK_DOWN:
        injuries.knock_down(g, step)
    elif task == Task.EJECT:
        injuries.eject(g)
    elif task == Task.PICK_UP:
        ball.pick_up(g, step)
    elif task == Task.CATCH:
        ball.catch(g, step)
    elif task == Task.BOUNCE:
        ball.bounce(g, step.detail)
    elif task == Task.THROW_IN:
        ball.throw_in(g, step.square)
    elif task == Task.THROW:
        passing.throw(g, step)
    elif task == Task.INTERCEPT:
        passing.intercept(g, step)
    elif task == Task.CHECK_POSSESSION:
        passing.check_possession(g)
    elif task == Task.TURNOVER:
        turns.hand_over(g, Incident.TURNOVER, step.detail)
    elif task == Task.TOUCHDOWN:
        turns.touchdown(g, step.player)
    elif task == Task.START_HALF:
        turns.start_half(g, step.detail)
    elif task == Task.SET_UP:
        kickoff.ask_for_setup(g, step.detail)
    elif task == Task.KICK_OFF:
        ask(g, Prompt.PLACE_BALL, g.kicker)
    elif task == Task.LAND_KICK:
        kickoff.land_kick(g)
    elif task == Task.TOUCHBACK:
        kickoff.touchback(g)


@rule
def answer(g: Game, prompt: int, kind: int, square: int) -> None:
    if prompt == Prompt.ACTION:
        turns.act(g, kind, square)
    elif kind >= Action.START_MOVE:
        turns.declare(g, g.at[square], kind - Action.START_MOVE)
    elif kind == Action.END_TURN:
        turns.hand_over(g, Incident.END_TURN, 0)
    elif prompt == Prompt.BLOCK_REROLL or prompt == Prompt.BLOCK_DIE:
        blocking.answer_block(g, kind)
    elif kind == Action.PUSH:
        blocking.answer_push(g, square)
    elif kind == Action.FOLLOW_UP:
        blocking.follow_up(g, square)
    elif kind == Action.USE_REROLL:
        use_reroll(g)
    elif kind == Action.USE_BRIBE:
        injuries.bribe(g)
    elif kind == Action.DONT_USE_BRIBE:
        injuries.send_off(g)
    elif prompt == Prompt.SETUP:
        set_up(g, g.side, kind - Action.FORMATION_1)
        log_team(g, Incident.SET_UP, g.side, kind)
    elif kind == Action.PLACE_BALL:
        kickoff.kick(g, square)
    elif kind == Action.SELECT_PLAYER:
        if prompt == Prompt.INTERCEPTION:
            schedule(g, Task.INTERCEPT, g.at[square])
        elif prompt == Prompt.HIGH_KICK:
            log(g, Incident.HIGH_KICK, g.at[square], g.ball)
            move(g, g.at[square], g.ball)
        else:
            g.ball, g.carried, g.in_air = square, True, False
            log(g, Incident.TOUCHBACK, g.at[square], square)
    elif prompt == Prompt.START_GAME:
        kickoff.start_game(g)
    elif prompt == Prompt.COIN_TOSS:
        log_team(g, Incident.CALL, g.side, kind)
        kickoff.toss_coin(g)
    elif prompt == Prompt.KICK_OR_RECEIVE:
        log_team(g, Incident.TOSS_CHOICE, g.side, kind)
        kickoff.choose_kicker(g, g.side if kind == Action.KICK else other(g.side))


@rule
def decide(g: Game, index: int) -> None:
    """Play a legal action. Afterwards `draws`, `events` and `log` hold what it led to."""
    kind, square = decode(g, index)
    prompt, g.prompt = g.prompt, Prompt.NONE
    g.draw_count = g.event_count = g.log_count = 0
    g.decisions += 1
    answer(g, prompt, kind, square)
    while True:
        while g.prompt == Prompt.NONE and g.depth > 0:
            run(g, take_next(g))
        if g.prompt == Prompt.NONE:
            g.side = NOBODY
            log_team(g, Incident.FULL_TIME, NOBODY)
        list_legal(g)
        if g.prompt != Prompt.ACTION or g.legal_count > 1 or g.just_declared:
            break
        g.prompt = Prompt.NONE  # nothing is left but to stop
        turns.end_action(g)
    g.scripted = 0


@kernel
def start(games: Array, slots: Array, seed: np.uint64, numbers: Array) -> None:
    """Begin the blank games in `slots`. A game's dice follow from the seed and its number alone."""
    for i, slot in enumerate(slots):
        g = games[slot]
        g.generator = combine(seed, numbers[i])
        ask(g, Prompt.START_GAME, AWAY)
        offer(g, Action.START_GAME)


@kernel
def play(games: Array, slots: Array, actions: Array) -> int:
    """One decision in each of `slots`. If an action is illegal, none is played and its place is returned; else -1."""
    for i, slot in enumerate(slots):
        if games[slot].depth < 0 or not is_legal(games[slot], actions[i]):  # below 0, the stack is not known
            return i
    for i, slot in enumerate(slots):
        decide(games[slot], actions[i])
    return -1


@kernel
def refresh(games: Array) -> None:
    """Derive the look-up tables and the legal actions of games whose positions were written from outside."""
    for slot in range(len(games)):
        rebuild(games[slot])
        list_legal(games[slot])
