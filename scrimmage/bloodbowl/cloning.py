"""What one cloned game and a batch of them share: new dice, and the reason why an action was refused."""

import operator
from typing import Any

import numpy as np

from scrimmage.compiled.jit import kernel, rule
from scrimmage.errors import InputError

from .rules.dice import combine
from .state import NOBODY, Prompt
from .table import IllegalActionError

SEEDED = 0  # what a seeded clone forks from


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
