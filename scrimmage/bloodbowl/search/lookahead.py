"""A best-first search of one decision, in rounds, each of which asks the network about its new positions together."""

import math

import numpy as np

from scrimmage import searching
from scrimmage.compiled.jit import Array
from scrimmage.learning.policies import Appraise

from ..analysis.paths import Paths
from ..campaign import Rewards
from ..encoders.networks import PositionEncoder
from ..positions import opening_position, unpack
from ..rewards import weights
from ..state import NOBODY, Game, Prompt
from . import tree
from .outcomes import LISTED_DICE, MAX_OUTCOMES, Node

STYLE = tree.Style(trust=0.004, root_doubt=0.03, doubt=0.008, depth=0.85)
SETTLED, LEAST_ROUNDS = 0.1, 4  # a choice that leads by so much after so many rounds is taken
SEARCHED = (Prompt.TURN, Prompt.ACTION, Prompt.BLOCK_REROLL, Prompt.BLOCK_DIE)


class LookAhead:
    """It is given positions, which hold no dice. A simulation is one position that the network values.

    Only a critic that has learned by negamax says, on the opponent's turn, what a position costs. Any other is asked
    about its own side's next turn, as if the opponent had done nothing.
    """

    def __init__(
        self, encoder: PositionEncoder, appraise: Appraise, rewards: Rewards, simulations: int, is_negamax: bool
    ) -> None:
        self._encoder, self._appraise, self._pay, self._simulations = encoder, appraise, weights(rewards), simulations
        room = simulations + MAX_OUTCOMES + 3
        self._games, self._nodes = np.zeros(room, Game.dtype), np.zeros(room, Node.dtype)
        self._edges = np.zeros(tree.ROOT_EDGES + room * tree.INNER_EDGES, tree.Edge.dtype)
        self._scratch = np.empty(1, Paths.dtype), np.empty(LISTED_DICE, np.int64)
        self._width = max(4, round(1.5 * math.sqrt(simulations)))  # nodes in a round
        self.style, self._is_negamax = STYLE, is_negamax

    def warm_up(self, size: int) -> None:
        """Load its compiled code now, before any clock runs."""
        self(opening_position(size), 0)
        tree.review(self._games, self._nodes[:1], self._edges, self.style)
        tree.grow(self._games, self._nodes, self._edges, 1, 1, np.arange(0), NOBODY, *self._scratch, self._pay)

    def _value(self, start: int, end: int, edges: int) -> tuple[int, Array]:
        """Returns the number of edges, and the logits of these nodes' options."""
        games = self._games[start:end]
        if not len(places := np.flatnonzero(games["side"] != NOBODY)):
            return edges, places
        batch, aims = self._encoder.choices_in(games if len(places) == len(games) else games[places])
        logits, values = self._appraise(batch)
        found = start + places, values, batch.counts, logits.copy(), aims
        return tree.add_edges(self._games, self._nodes, self._edges, edges, *found), logits

    def __call__(self, observation: Array, noise: int) -> Array:
        """The logits of a batch of one, raised for the options that turn out well."""
        games, nodes, count = self._games, self._nodes, 1
        games.view(f"V{games.itemsize}")[:1], nodes[:1] = unpack(observation).view(f"V{games.itemsize}"), 0
        tree.plant(games, nodes, np.uint64(noise), self._pay)
        edges, logits = self._value(0, 1, 0)
        if edges < 2 or games["prompt"][0] not in SEARCHED:
            return logits
        idle = NOBODY if self._is_negamax else 1 - int(games["side"][0])
        for round_ in range(self._simulations + 1):
            lead, urgency = tree.review(games, nodes[:count], self._edges, self.style), self._edges["urgency"][:edges]
            chosen = np.argsort(-urgency, kind="stable")[: min(self._width, np.count_nonzero(urgency))]
            is_settled = lead > SETTLED and round_ >= LEAST_ROUNDS
            if is_settled or not len(chosen) or count > self._simulations or searching.is_late():
                break
            start, limit = count, min(count + self._width, self._simulations + 1)
            count = tree.grow(games, nodes, self._edges, count, limit, chosen, idle, *self._scratch, self._pay)
            edges = self._value(start, count, edges)[0]
        own = self._edges[: nodes["edges"][0]]
        logits[own["option"]] += own["gain"] / self.style.trust
        return logits
