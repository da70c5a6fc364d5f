"""The rules that a position has still to run. Most follow from the position; the rest travel beside it."""

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule
from scrimmage.errors import InputError

from .actions import x_of, y_of
from .rules.dice import combine
from .rules.flow import resume, schedule
from .rules.pitch import on_pitch, other
from .state import MAX_STEPS, NOBODY, NOWHERE, Declared, Game, Pending, Place, Prompt, Step, Task, Turn

UNKNOWN = -1  # a depth at which the engine refuses to play


@rule
def on_board(g: Game, square: int) -> bool:
    return x_of(square) < g.width and 0 <= y_of(square) < g.height


@rule
def is_unclear(g: Game) -> bool:
    """A position does not say where a failed roll was going, which face was chosen, or how often the referee looked."""
    pushing = g.prompt == Prompt.PUSH or g.prompt == Prompt.FOLLOW_UP
    return pushing or g.prompt == Prompt.REROLL or g.prompt == Prompt.BRIBE


@rule
def _schedule_known(g: Game) -> None:
    g.depth = 0
    if g.prompt <= Prompt.KICK_OR_RECEIVE:
        return
    if g.half == 1:
        schedule(g, Task.START_HALF, detail=2)
    schedule(g, Task.NEXT_TURN)
    if g.in_air and g.prompt != Prompt.TOUCHBACK:
        schedule(g, Task.LAND_KICK)
    elif g.prompt == Prompt.SETUP:
        schedule(g, Task.KICK_OFF)
        if g.side == g.kicker:
            schedule(g, Task.SET_UP, detail=other(g.kicker))
    g.turn_depth = g.depth
    if g.declared != Declared.NONE:
        schedule(g, Task.CONTINUE_TURN)
    if g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        schedule(g, Task.CONTINUE_ACTION if g.declared == Declared.BLITZ else Task.END_ACTION)
    elif g.prompt == Prompt.INTERCEPTION:
        schedule(g, Task.END_ACTION)
        schedule(g, Task.THROW, g.active, g.square)


@rule
def infer(g: Game) -> None:
    """Fill in what only the engine knows, as far as the position tells it. The dice are not the game's."""
    g.generator = combine(np.uint64(g.ball), np.uint64(g.decisions))
    g.arrivals = g.turn_depth = g.scripted = g.draw_count = g.event_count = g.log_count = 0
    g.logging = False
    for p in range(2 * g.roster):
        if g.players[p].place != Place.NONE:
            g.arrivals = max(g.arrivals, g.players[p].arrived + 1)
    _schedule_known(g)
    if is_unclear(g):
        g.depth = UNKNOWN


@kernel
def infer_all(games: Array) -> None:
    for i in range(len(games)):
        infer(games[i])


@kernel
def _gather(games: Array, slots: Array, counts: Array, steps: Array) -> int:
    total = 0
    for i, slot in enumerate(slots):
        g = games[slot]
        known = g.turn_depth + 1 if g.turn != Turn.NONE else 1 + (g.half == 1)
        counts[i] = max(0, g.depth - known) if is_unclear(g) else 0
        for depth in range(known, known + counts[i]):
            steps[total] = g.stack[depth]
            total += 1
    return total


def gather(games: Array, slots: Array) -> tuple[Array, Array]:
    """uint8: how many `Pending` records each game needs beside its position; and all of them, game after game."""
    counts, steps = np.empty(len(slots), np.uint8), np.empty(len(slots) * MAX_STEPS, Pending.dtype)
    return counts, steps[: _gather(games, slots, counts, steps)]


@kernel
def complete(games: Array, steps: Array) -> bool:
    """Make an unpacked game playable with what `gather` gave for it. False if they cannot be its own."""
    g = games[0]
    _schedule_known(g)
    if not is_unclear(g) or g.ball == NOWHERE or g.depth + len(steps) > MAX_STEPS:
        return False
    for step in steps:
        placed = on_pitch(g, step.square) if step.task == Task.THROW_IN else on_board(g, step.square) or not step.square
        in_a_turn = step.task >= Task.TOUCHBACK
        if not (placed and in_a_turn and NOBODY <= step.player < 2 * g.roster):
            return False
        resume(g, Step(step.task + 0, step.player + 0, step.square + 0, step.detail + 0, 0), step.stage)
    return True


def complete_all(games: Array, counts: bytes, steps: bytes) -> None:
    """With what `gather` gave for all of them."""
    if len(counts) > len(games) or sum(counts) * Pending.dtype.itemsize != len(steps):
        raise InputError("the pending steps of a Blood Bowl observation differ from their counts")
    records, lengths = np.frombuffer(steps, Pending.dtype), np.frombuffer(counts, np.uint8).astype(np.int64)
    ends = lengths.cumsum()
    for i in lengths.nonzero()[0].tolist():
        if not complete(games[i : i + 1], records[ends[i] - lengths[i] : ends[i]]):
            raise InputError("the pending steps do not belong to this position")
