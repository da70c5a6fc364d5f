"""Which of the planner's choices a coach made, judging by his actions.

A choice fits if its plan is what he played, for as long as nothing broke in. A failed dodge hides where he was going,
so several may fit. If none does, as he took another path than the safest, those count that end where he got furthest.
"""

import numpy as np

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.analysis.paths import Paths, Plan, explore_action
from scrimmage.bloodbowl.positions import unpack
from scrimmage.bloodbowl.state import Declared, Position, Prompt
from scrimmage.compiled.jit import Array, kernel
from scrimmage.learning.encoders import Labels

from .offers import Describer
from .plans import lay_choice

_STEPS = np.arange(Plan.dtype["actions"].shape[0])
_NOTHING = -1


@kernel
def _lay_all(games: Array, counts: Array, aims: Array, plans: Array, scratch: Array) -> None:
    start = 0
    for i in range(len(games)):
        g = games[i]
        if g.prompt == Prompt.ACTION:
            explore_action(g, scratch[0], aims[start].least)
        for choice in range(start, start + counts[i]):
            lay_choice(g, aims[choice], scratch[0], plans[choice])
        start += counts[i]


def _stretch_ends(positions: Array) -> tuple[Array, Array]:
    """The decisions at which no plan can go on, and for every decision the next of those."""
    seen = positions.view(Position.dtype)[:, 0]
    goes_on = (seen["prompt"] == Prompt.ACTION) & ((seen["just_declared"] == 0) | (seen["declared"] == Declared.BLOCK))
    goes_on &= np.diff(seen["decisions"], prepend=-2) == 1
    starts = np.flatnonzero(~goes_on)
    return starts, np.append(starts[1:], len(seen))[np.cumsum(~goes_on) - 1]


def _accounted(plans: Array, aims: Array, played: Array) -> tuple[Array, Array]:
    """For each choice: how many of the actions it accounts for by its whole plan, and by its aim alone."""
    lengths = plans["left"][:, None].astype(np.int64)
    planned = np.take_along_axis(plans["actions"], (lengths - 1 - _STEPS).clip(0), 1)
    compared = (lengths > _STEPS) & (played != _NOTHING)
    exactly = compared.sum(1) * ((planned == played) | ~compared).all(1)
    reached = ((played == aims[:, None]) * (_STEPS + 1)).max(1)
    stops = played[np.arange(len(played)), reached.clip(max=_STEPS[-1])] == Action.END_PLAYER_TURN
    return exactly, reached + (stops & (reached > 0))


def of_plans(describe: Describer, positions: Array, actions: Array) -> Labels:
    """For one side's decisions in one game."""
    (places, ends), scratch = _stretch_ends(positions), np.empty(1, Paths.dtype)
    found, choices, explained = [], [], 0
    while len(places):
        games = unpack(positions[places])
        _, counts, _, aims = describe(games)
        plans, starts = np.zeros(len(aims), Plan.dtype), counts.cumsum() - counts
        _lay_all(games, counts, aims, plans, scratch)
        ahead, rows = places[:, None] + _STEPS, np.arange(len(places)).repeat(counts)
        played = np.where(ahead < ends[places, None], actions.take(ahead, mode="clip"), _NOTHING)
        exactly, roughly = _accounted(plans, aims["action"], played[rows])
        lengths = np.where(np.maximum.reduceat(exactly, starts)[rows] > 0, exactly, roughly)
        longest = np.maximum.reduceat(lengths, starts)
        fitting = np.flatnonzero((lengths > 0) & (lengths == longest[rows]))
        found.append(places[rows[fitting]])
        choices.append(fitting - starts[rows[fitting]])
        explained += int(longest.sum())
        following = places + longest.clip(1)
        places = following[following < ends[places]]
    places, counts = np.unique(each := np.concatenate(found), return_counts=True)
    return Labels(places, counts, np.concatenate(choices)[each.argsort(kind="stable")], explained)
