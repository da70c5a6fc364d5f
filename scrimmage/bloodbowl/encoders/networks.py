"""The encoder for each of the three networks. An observation is a packed `Position`."""

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.learning.batches import OptionBatch
from scrimmage.learning.encoders import Choose, Encoded, Encoder, Facts, Labels, Layers, Play
from scrimmage.learning.tick import Tick

from ..actions import action_count
from ..analysis.paths import Paths
from ..observation import LAYERS, observe, vector_length
from ..positions import POSITION_BYTES, as_tick, legal_actions, opening_position, unpack
from ..state import BOARDS
from . import choices, features, labels, outlook, plans


def _legal(games: Array) -> tuple[Array, Array]:
    counts, legal = legal_actions(games, np.arange(len(games)))
    return counts.astype(np.int64), legal.astype(np.int64)


class _PositionEncoder(Encoder):
    observation = np.dtype((np.uint8, POSITION_BYTES))


class ScorerEncoder(_PositionEncoder):
    """Facts about the position and about each legal action."""

    inputs = Facts(features.SITUATION_FACTS, features.OPTION_FACTS)

    def encode(self, observations: Array) -> Encoded:
        games = unpack(observations)
        (situations, options), (counts, legal) = features.encode(games), _legal(games)
        return Encoded(OptionBatch(situations, counts, options), legal)


class PlannerEncoder(_PositionEncoder):
    """Facts about the position, each team's players and whole moves. A move stands for the action at which it ends."""

    inputs = Facts(outlook.OUTLOOK_FACTS, choices.CHOICE_FACTS, (2, outlook.ROSTER, outlook.FIGURE_FACTS))

    def __init__(self) -> None:
        self._describe = choices.Describer()

    def encode(self, observations: Array) -> Encoded:
        outlooks, counts, facts, aims = self._describe(unpack(observations))
        return Encoded(OptionBatch(outlooks, counts, facts), aims["action"])

    def labels(self, observations: Array, actions: Array) -> Labels:
        return labels.of_plans(self._describe, observations, actions)

    def start(self) -> Play:
        return _Plans(self, self._describe)

    def first_actions(self, observation: Array) -> Array:
        aims = self._describe(unpack(observation))[3]
        games, places = unpack(observation.repeat(len(aims), 0)), np.arange(len(aims))
        first = np.empty(len(aims), np.int64)
        plans.begin(games, places, aims[places], np.zeros(len(aims), plans.Plan.dtype), np.empty(1, Paths.dtype), first)
        return first


class _Plans(Play):
    """Asks for a choice only in the games that have no plan to go on with."""

    def __init__(self, encoder: Encoder, describe: choices.Describer) -> None:
        super().__init__(encoder)
        self._describe, self._plans, self._scratch = describe, np.zeros(0, plans.Plan.dtype), np.empty(1, Paths.dtype)

    def __call__(self, tick: Tick, choose: Choose) -> Array:
        slots, actions = tick.slots, np.empty(len(tick.slots), np.int64)
        if (missing := slots.max() + 1 - len(self._plans)) > 0:
            self._plans = np.concatenate([self._plans, np.zeros(missing, plans.Plan.dtype)])
        plans.follow(unpack(tick.observations), slots, self._plans, actions)
        if len(places := np.flatnonzero(actions == plans.UNDECIDED)):
            games, first = unpack(tick.observations[places]), np.empty(len(places), np.int64)
            outlooks, counts, facts, aims = self._describe(games)
            batch = OptionBatch(outlooks, counts, facts)
            chosen = aims[batch.starts + choose(batch, places)]
            plans.begin(games, slots[places], chosen, self._plans, self._scratch, first)
            actions[places] = first
        return actions

    def extend(self, tick: Tick, actions: Array) -> Array:
        return np.column_stack([actions, plans.sequels(self._plans, tick.slots)])


class LayersEncoder(_PositionEncoder):
    """botbowl's observation. Positions stay packed, as the layers are several hundred times their size."""

    def __init__(self, size: int) -> None:
        self._size, board = size, BOARDS[size]
        self.inputs = Layers((LAYERS, board.height, board.width), vector_length(size), action_count(size), self.expand)

    @staticmethod
    def expand(positions: Array) -> tuple[Array, Array]:
        layers, vector, _ = observe(unpack(positions))
        return layers, vector

    def encode(self, observations: Array) -> Encoded:
        games = unpack(observations)
        if (games["size"] != self._size).any():
            raise InputError(f"this convolutional network plays only size {self._size}")
        counts, legal = _legal(games)
        return Encoded(OptionBatch(observations, counts, legal), legal)


def ready(name: str, size: int) -> Encoder:
    """With its compiled code loaded, so that the first trial does not wait for it."""
    encoder = LayersEncoder(size) if name == "layers" else PlannerEncoder() if name == "planner" else ScorerEncoder()
    opening = opening_position(size)
    encoder.start()(as_tick(opening, np.arange(1), np.zeros(1, np.uint64)), lambda batch, places: places)
    if isinstance(encoder, LayersEncoder):
        encoder.expand(opening)
    return encoder
