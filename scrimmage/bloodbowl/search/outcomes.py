"""Everything that a choice can lead to, with its odds.

The first dice of each action take every value in turn, and any further ones are drawn. Results that differ little are
then one outcome, for which one of them stands, drawn by its odds.
"""

from typing import Annotated

import numpy as np

from scrimmage.compiled.jit import I32, Array, Record, rule

from ..actions import Action
from ..analysis.blocks import best_face
from ..analysis.paths import Plan
from ..cloning import copy_game
from ..encoders.plans import UNDECIDED, next_action
from ..rewards import Ledger, enter
from ..rules.dice import combine
from ..rules.engine import decide
from ..rules.legal import list_legal
from ..rules.pitch import carrier
from ..state import AWAY, HOME, NOBODY, Game, Place, Prompt

LISTED_DICE = 3
MAX_OUTCOMES = 128  # of one choice. Further ones are taken for the last.
RARE = 0.25  # on a line that is less likely, all turnovers are alike

Figure = Annotated[float, np.float64]


class Node(Record):
    """Beside a game. Figures are for the side that looks ahead."""

    ledger: Annotated[Ledger, Ledger.dtype]  # since the root
    plan: Annotated[Plan, Plan.dtype]
    likeness: Annotated[np.uint64, np.uint64]
    chance: Figure  # once its edge is taken
    estimate: Figure  # the rewards so far, and the critic's value
    worth: Figure  # with what lies beyond it
    weight: Figure  # how much it matters to the root
    first_edge: I32
    edges: I32


@rule
def _likeness(before: Game, g: Game, is_rare: bool) -> np.uint64:
    """The same for results that need not be told apart. Where the ball has come loose, only its square counts."""
    key = np.uint64(g.teams[HOME].score + 64 * g.teams[AWAY].score)
    if g.side == NOBODY or g.prompt == Prompt.SETUP:
        return key
    if is_rare and g.current != before.current:
        return combine(key, key)
    for fact in (g.prompt + 0, g.side + 0, g.ball + 0, carrier(g), g.has_dodge_rerolled + 0, g.rolling + 0):
        key = combine(key, np.uint64(fact))
    if g.prompt == Prompt.BLOCK_REROLL or g.prompt == Prompt.BLOCK_DIE:
        for effect in best_face(g):
            key = combine(key, np.uint64(effect))
    if g.ball == before.ball or carrier(g) != NOBODY:
        for player in g.players[: 2 * g.roster]:
            state = player.square + 1024 * (player.up + 2 * player.stunned) if player.place == Place.PITCH else 0
            key = combine(key, np.uint64(state))
    return key


@rule
def _next_dice(g: Game, dice: Array) -> bool:
    """As an odometer turns. False once they have taken every value."""
    for place in range(min(g.draw_count, LISTED_DICE) - 1, -1, -1):
        if dice[place] < g.draws[place].sides:
            dice[place] += 1
            dice[place + 1 :] = 1
            return True
    return False


@rule
def _roll(source: Game, g: Game, action: int, dice: Array, noise: np.uint64) -> float:
    """Play an action on a copy. Returns the chance of the listed dice that it used."""
    copy_game(source, g, False)
    g.generator, g.scripted, chance = noise, LISTED_DICE, 1.0
    for place in range(LISTED_DICE):
        g.draws[place].value = dice[place]
    decide(g, action)
    for place in range(min(g.draw_count, LISTED_DICE)):
        chance /= g.draws[place].sides
    return chance


@rule
def _branch(games: Array, nodes: Array, action: int, place: int, end: int, dice: Array, pay: Array) -> int:
    """Replace a node by what an action leads to, there and from `end` on. Returns the new end.

    The last two places of the arrays are scratch.
    """
    source, trial, origin, start = games[-1], games[-2], nodes[-1], end
    copy_game(games[place], source, True)
    nodes[-1], noise, is_first = nodes[place], games[place].generator, True
    dice[:] = 1
    while is_first or _next_dice(trial, dice):
        noise = combine(noise, np.uint64(action))
        chance = origin.chance * _roll(source, trial, action, dice, noise)
        likeness, own = _likeness(source, trial, origin.chance < RARE) if trial.draw_count else np.uint64(0), place
        if not is_first and nodes[place].likeness != likeness:
            own = start
            while own < end and nodes[own].likeness != likeness:
                own += 1
            own = own if own < MAX_OUTCOMES else end - 1 if end > start else place
        total = chance + (0.0 if is_first or own == end else nodes[own].chance)
        if (combine(noise, noise) >> np.uint64(11)) * 2.0**-53 * total < chance:
            copy_game(trial, games[own], True)
            nodes[own] = origin
            games[own].generator, nodes[own].likeness = trial.generator, likeness
            enter(trial, nodes[own].ledger, pay)
        nodes[own].chance, end, is_first = total, end + (own == end), False
    return end


@rule
def unfold(games: Array, nodes: Array, action: int, idle: int, dice: Array, pay: Array) -> int:
    """Play the first node's action and plan, and any forced actions. Returns how many outcomes now head the arrays.

    The side `idle`, if there is one, ends its turn at once.
    """
    place, end = 0, _branch(games, nodes, action, 0, 1, dice, pay)
    while place < end:
        g = games[place]
        action = next_action(g, nodes[place].plan)
        if action == UNDECIDED and g.side != NOBODY and (g.legal_count == 1 or g.side == idle):
            action = Action.END_TURN.value if g.prompt == Prompt.TURN else g.legal[0] + 0
        if action != UNDECIDED:
            end = _branch(games, nodes, action, place, end, dice, pay)
            continue
        if g.pathfinding:  # the routes of every later action would cost more than all the rest
            g.pathfinding = False
            list_legal(g)
        place += 1
    return end
