"""botbowl's RandomBot: a kind of action, then one of its squares."""

import numpy as np

from scrimmage.compiled.jit import Array, kernel, rule

from ..actions import Action, decode
from ..rules.dice import below, noise, scramble
from ..state import Game, Prompt


@rule
def role_formation(g: Game, bits: np.uint64) -> int:
    """One of the defensive formations when kicking, and of the attacking ones when receiving."""
    each = g.formations // 2
    return Action.FORMATION_1 + (0 if g.side == g.kicker else each) + below(bits, each)


@rule
def _kind_then_square(g: Game, bits: np.uint64) -> int:
    kinds = 0  # as a bit set
    for i in range(g.legal_count):
        kinds |= 1 << decode(g, g.legal[i])[0]
    count, rest = 0, kinds
    while rest:
        count, rest = count + 1, rest & (rest - 1)
    for _ in range(below(bits, count)):
        kinds &= kinds - 1
    chosen = kinds & -kinds
    first = squares = 0
    for i in range(g.legal_count):  # the actions of one kind are listed together
        if 1 << decode(g, g.legal[i])[0] == chosen:
            first, squares = i - squares, squares + 1
    return int(g.legal[first + below(scramble(bits), squares)])


@rule
def _choose(g: Game, bits: np.uint64) -> int:
    """A bot answers the re-roll question before it sees the dice, and a face that shows twice counts twice."""
    if g.prompt == Prompt.SETUP:
        return role_formation(g, bits)
    if g.prompt == Prompt.BLOCK_REROLL and below(scramble(bits), 2):
        return Action.USE_REROLL.value
    if g.prompt == Prompt.BLOCK_REROLL and g.block_dice < 0:
        return Action.DONT_USE_REROLL.value
    if g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        return int(g.faces[below(bits, abs(g.block_dice))])
    return _kind_then_square(g, bits)


@kernel
def _choose_all(games: Array, slots: Array, seed: np.uint64, numbers: Array, actions: Array) -> None:
    for i, slot in enumerate(slots):
        actions[i] = _choose(games[slot], noise(games[slot], seed, numbers[i]))


def choose(games: Array, slots: Array, seed: int, numbers: Array) -> Array:
    actions = np.empty(len(slots), np.int64)
    _choose_all(games, slots, np.uint64(seed), numbers, actions)
    return actions
