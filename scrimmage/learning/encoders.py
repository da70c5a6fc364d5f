"""The seam between a game and a network: observations become a batch, and choices become actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import Array
from .batches import Batch, FlatBatch, OptionBatch
from .spaces import Spaces
from .tick import Tick


class Facts(NamedTuple):
    """An `OptionBatch` of float32 facts. What is seen of a position is its own facts, then those of its sets."""

    situation: int
    option: int
    sets: tuple[int, int, int] | None = None  # how many sets, members of each, and facts about each member


class Layers(NamedTuple):
    """An `OptionBatch` whose options are indices of actions, and whose positions stay packed until they are needed."""

    shape: tuple[int, int, int]  # layers, height, width
    vector: int
    actions: int
    expand: Callable[[Array], tuple[Array, Array]]  # to float32 layers and vectors


Inputs = Facts | Layers | Spaces

Choose = Callable[[Batch, Array], Array]  # the choices for a batch, given its decisions' places in the tick


class Encoded(NamedTuple):
    batch: Batch
    meanings: Array | None = None  # of an `OptionBatch`: the action that each option stands for


class Labels(NamedTuple):
    """The choices that would have led to recorded actions."""

    places: Array  # the rows at which a choice was made, and which some choice explains
    counts: Array  # int64: how many choices explain each. With more than one, any of them may have been made.
    choices: Array  # flat, place after place
    explained: int  # of the actions


class Play:
    """An encoder at work in one set of slots. One whose choices take several actions keeps its plans here."""

    def __init__(self, encoder: "Encoder") -> None:
        self._encoder = encoder

    def __call__(self, tick: Tick, choose: Choose) -> Array:
        """An action for each row."""
        encoded = self._encoder.encode(tick.observations)
        return self._encoder.actions(encoded, choose(encoded.batch, np.arange(len(tick.slots))))

    def extend(self, tick: Tick, actions: Array) -> Array:
        """The actions just taken, with any that are planned to follow, in a form that the game's codec writes."""
        return actions


class Encoder(ABC):
    """Checkpoints hold its name, whose version goes up whenever older weights would misread its batches."""

    inputs: Inputs
    observation: np.dtype[np.generic]  # of one row of a tick

    @abstractmethod
    def encode(self, observations: Array) -> Encoded:
        """What it returns holds until the next call."""

    def actions(self, encoded: Encoded, choices: Array) -> Array:
        assert isinstance(encoded.batch, OptionBatch)
        assert encoded.meanings is not None
        actions: Array = encoded.meanings[encoded.batch.starts + choices]
        return actions

    def first_actions(self, observation: Array) -> Array | None:
        """For a batch of one that has options: the action that each would begin with."""
        return self.encode(observation).meanings

    def labels(self, observations: Array, actions: Array) -> Labels:
        """For one agent's decisions in one episode, in order."""
        batch, meanings = self.encode(observations)
        if not isinstance(batch, OptionBatch):
            return Labels(np.arange(len(actions)), np.ones(len(actions), np.int64), self.choices(actions), len(actions))
        options = np.flatnonzero(meanings == actions[batch.rows])
        places, counts = np.unique(batch.rows[options], return_counts=True)
        return Labels(places, counts, options - batch.starts[places].repeat(counts), len(places))

    def choices(self, actions: Array) -> Array:
        """The reverse of `actions`, for a `FlatBatch`."""
        return actions.reshape(len(actions), -1).astype(np.int64)

    def start(self) -> Play:
        return Play(self)


class FlatEncoder(Encoder):
    """For observations that are the bytes of `Spaces.row`. A continuous choice from -1 to 1 spans its bounds."""

    NAME = "flat-v1"

    def __init__(self, spaces: Spaces) -> None:
        self.inputs, self._row, self._discrete = spaces, spaces.row, bool(spaces.choices)
        self.observation = np.dtype((np.uint8, self._row.itemsize))
        self._low, self._high = map(np.array, spaces.limits())
        bounded = np.isfinite(self._low) & np.isfinite(self._high)
        low, high = np.where(bounded, self._low, -1), np.where(bounded, self._high, 1)
        self.middle, self.reach = (low + high) / 2, (high - low) / 2

    def encode(self, observations: Array) -> Encoded:
        rows = observations.view(self._row)[:, 0]
        return Encoded(FlatBatch(rows["vector"].copy(), rows["pixels"].copy(), rows["mask"].copy()))

    def actions(self, encoded: Encoded, choices: Array) -> Array:
        return choices if self._discrete else (self.middle + self.reach * choices).clip(self._low, self._high)

    def choices(self, actions: Array) -> Array:
        if self._discrete:
            return super().choices(actions)
        choices: Array = (actions - self.middle) / np.where(self.reach > 0, self.reach, 1)
        return choices.astype(np.float32)
