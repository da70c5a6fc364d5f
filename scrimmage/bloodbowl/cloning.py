"""What one cloned game and a batch of them share: copying, new dice, and the reason why an action was refused."""

import operator
from typing import Any

import numpy as np

from scrimmage.compiled.jit import copy_bytes, kernel, rule
from scrimmage.errors import InputError

from .rules.dice import combine
from .state import NOBODY, Game, Pending, Prompt
from .table import IllegalActionError

SEEDED = 0  # what a seeded clone forks from
_STACK, _LEGAL, _ROUTES, _LOG = (Game.offsets[name] for name in ("stack", "legal", "route_dice", "log"))
_PENDING_BYTES = Pending.dtype.itemsize


@rule
def copy_game(source: Game, g: Game, listed: bool) -> None:
    """Only what play reads: a fifth of the record. The legal actions are left out unless `listed`."""
    copy_bytes(g, source, 0, _STACK + _PENDING_BYTES * max(0, source.depth))
    g.scripted = g.draw_count = g.event_count = g.log_count = 0
    g.logging, g.legal_count = False, source.legal_count
    if listed:
        copy_bytes(g, source, _LEGAL, _LEGAL + 2 * source.legal_count)
    if source.pathfinding and source.prompt == Prompt.ACTION:
        copy_bytes(g, source, _ROUTES, _LOG)


@rule
def forked(dice: int, number: int) -> np.uint64:
    """The dice of a game's `number`th clone, which have nothing in common with its own."""
    return combine(~np.uint64(dice), np.uint64(number))


@kernel
def fork(dice: int, number: int) -> int:
    return np.int64(forked(dice, number))  # type: ignore[return-value]


def seeded(seed: int) -> int:
    """The dice of a clone with this seed."""
    try:
        if 0 <= (number := operator.index(seed)) < 1 << 63:
            return fork(SEEDED, number)
    except TypeError:
        pass
    raise InputError(f"seed cannot be {seed!r}: it should be a whole number from 0 to 2**63 - 1")


def unplayable(g: Any, action: object) -> InputError:
    if g["side"] == NOBODY:
        return IllegalActionError(f"action {action} is not legal: the game is over")
    asked = Prompt(g["prompt"]).name
    if g["depth"] < 0:
        return InputError(f"at a {asked} prompt, a position can be played on only with its pending steps")
    return IllegalActionError(f"action {action} is not legal at this {asked} prompt; choose from legal()")
