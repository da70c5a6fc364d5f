"""The encoder for each of the networks. An observation is a packed `Position`."""

from collections.abc import Callable

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.learning.batches import OptionBatch
from scrimmage.learning.encoders import Choose, Encoded, Encoder, Facts, Labels, Layers, Play
from scrimmage.learning.tick import Tick

from ..actions import action_count
from ..analysis.paths import Paths
from ..observation import LAYERS, observe, vector_length
from ..positions import POSITION_BYTES, as_tick, legal_actions, opening_position, pack, unpack
from ..state import BOARDS
from . import choices, effects, features, labels, outlook, plans, standing, tactics
from .offers import NO_DEED, NO_PATH, Aim, Describer


def _legal(games: Array) -> tuple[Array, Array]:
    counts, legal = legal_actions(games, np.arange(len(games)))
    return counts.astype(np.int64), legal.astype(np.int64)


class PositionEncoder(Encoder):
    observation = np.dtype((np.uint8, POSITION_BYTES))

    def choices_in(self, games: Array) -> tuple[OptionBatch, Array]:
        """With the `Aim` of each option."""
        batch, actions = self.encode(pack(games, np.arange(len(games))))
        assert isinstance(batch, OptionBatch)
        aims = np.zeros(len(batch.options), Aim.dtype)
        aims["action"], aims["path"], aims["deed"] = actions, NO_PATH, NO_DEED
        return batch, aims


class ScorerEncoder(PositionEncoder):
    """Facts about the position and about each legal action."""

    inputs = Facts(features.SITUATION_FACTS, features.OPTION_FACTS)

    def encode(self, observations: Array) -> Encoded:
        games = unpack(observations)
        (situations, options), (counts, legal) = features.encode(games), _legal(games)
        return Encoded(OptionBatch(situations, counts, options), legal)


class PlanEncoder(PositionEncoder):
    """Facts about the position, each team's players and whole moves. A move stands for the action at which it ends."""

    def __init__(self, describe: Describer) -> None:
        self._describe = describe

    def choices_in(self, games: Array) -> tuple[OptionBatch, Array]:
        seen, counts, facts, aims = self._describe(games)
        return OptionBatch(seen, counts, facts), aims

    def encode(self, observations: Array) -> Encoded:
        batch, aims = self.choices_in(unpack(observations))
        return Encoded(batch, aims["action"])

    def labels(self, observations: Array, actions: Array) -> Labels:
        return labels.of_plans(self._describe, observations, actions)

    def start(self) -> Play:
        return _Plans(self)

    def first_actions(self, observation: Array) -> Array:
        aims = self._describe(unpack(observation))[3]
        games, places = unpack(observation.repeat(len(aims), 0)), np.arange(len(aims))
        first = np.empty(len(aims), np.int64)
        plans.begin(games, places, aims[places], np.zeros(len(aims), plans.Plan.dtype), np.empty(1, Paths.dtype), first)
        return first


class PlannerEncoder(PlanEncoder):
    inputs = Facts(outlook.OUTLOOK_FACTS, choices.CHOICE_FACTS, (2, outlook.ROSTER, outlook.FIGURE_FACTS))

    def __init__(self) -> None:
        super().__init__(choices.PlannerDescriber())


class TacticianEncoder(PlanEncoder):
    inputs = Facts(standing.STANDING_FACTS, effects.TACTIC_FACTS, (2, standing.FIELDED, standing.PIECE_FACTS))

    def __init__(self) -> None:
        super().__init__(tactics.TacticianDescriber())


class _Plans(Play):
    """Asks for a choice only in the games that have no plan to go on with."""

    def __init__(self, encoder: PlanEncoder) -> None:
        super().__init__(encoder)
        self._choices_in = encoder.choices_in
        self._plans, self._scratch = np.zeros(0, plans.Plan.dtype), np.empty(1, Paths.dtype)

    def __call__(self, tick: Tick, choose: Choose) -> Array:
        slots, actions = tick.slots, np.empty(len(tick.slots), np.int64)
        if (missing := slots.max() + 1 - len(self._plans)) > 0:
            self._plans = np.concatenate([self._plans, np.zeros(missing, plans.Plan.dtype)])
        plans.follow(unpack(tick.observations), slots, self._plans, actions)
        if len(places := np.flatnonzero(actions == plans.UNDECIDED)):
            games, first = unpack(tick.observations[places]), np.empty(len(places), np.int64)
            batch, aims = self._choices_in(games)
            chosen = aims[batch.starts + choose(batch, places)]
            plans.begin(games, slots[places], chosen, self._plans, self._scratch, first)
            actions[places] = first
        return actions

    def extend(self, tick: Tick, actions: Array) -> Array:
        return np.column_stack([actions, plans.sequels(self._plans, tick.slots)])


class LayersEncoder(PositionEncoder):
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


_OF_ANY_SIZE: dict[str, Callable[[], PositionEncoder]] = {
    "scorer": ScorerEncoder,
    "planner": PlannerEncoder,
    "tactician": TacticianEncoder,
}


def ready(name: str, size: int) -> PositionEncoder:
    """With its compiled code loaded, so that the first trial does not wait for it."""
    encoder = LayersEncoder(size) if name == "layers" else _OF_ANY_SIZE[name]()
    opening = opening_position(size)
    encoder.start()(as_tick(opening, np.arange(1), np.zeros(1, np.uint64)), lambda batch, places: places)
    if isinstance(encoder, LayersEncoder):
        encoder.expand(opening)
    return encoder
