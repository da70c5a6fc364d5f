"""Whole moves in one tick: an actor's action may bring the actions that it would take next.

They are an int16 array [games, any], padded with `END`.
"""

from collections.abc import Callable

import numpy as np

from scrimmage.compiled.jit import Array, kernel

from .rules import engine
from .rules.legal import is_legal
from .state import Prompt

END = -1
MOST = 16  # after one action


@kernel
def are_due(games: Array, slots: Array, actions: Array, sides: Array, decisions: Array, due: Array) -> None:
    """Is each action legal, for the side that sent it, and has nothing but its own actions come between?"""
    for i, slot in enumerate(slots):
        g = games[slot]
        due[i] = g.side == sides[i] and g.decisions == decisions[i] and is_legal(g, actions[i])


def foresee(games: Array, first: Array, choose: Callable[[Array], Array]) -> Array:
    """What a player who goes by the position alone does after `first`, until dice are rolled. It plays `games` on.

    `choose` gives its actions in some of the games.
    """
    side, prompt, draws, legal = (games[field] for field in ("side", "prompt", "draw_count", "legal_count"))
    own, sequels = side.copy(), np.full((len(games), MOST), END, np.int16)
    slots = np.flatnonzero((prompt == Prompt.TURN) | (prompt == Prompt.ACTION))
    actions = first[slots]
    for depth in range(MOST):
        engine.play(games, slots, actions)
        if not len(slots := slots[((draws == 0) & (side == own) & (legal > 1))[slots]]):
            return sequels[:, :depth]
        sequels[slots, depth] = actions = choose(slots)
    return sequels
