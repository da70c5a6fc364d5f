"""Choosing actions with a Q-network."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from scrimmage.checkpoint import POLICY, Tensors
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, sampling
from scrimmage.learning.batches import Batch, FlatBatch
from scrimmage.learning.tick import Tick
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN

from . import networks


def named(prefix: str, variables: Sequence[keras.Variable]) -> dict[str, keras.Variable]:
    return {f"{prefix}{number}": variable for number, variable in enumerate(variables)}


class FrozenPolicy:
    """A `Policy`. It remembers nothing of a game, so it is its own session."""

    def __init__(self, campaign: Campaign, tensors: Tensors) -> None:
        assert isinstance(campaign.learner, DQN)
        self.encoder = kind_of(campaign).encoder(campaign)
        self.network = networks.build(self.encoder.inputs, campaign.learner, campaign.seed)
        self.variables = named(POLICY, self.network.weights)
        self._entry = networks.entry_of(campaign.learner)
        if tensors:
            shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items() if name.startswith(POLICY)}
            if shapes != {name: tuple(variable.shape) for name, variable in self.variables.items()}:
                raise self._entry.fault("does not fit the checkpoint's weights")
            for name, variable in self.variables.items():
                variable.assign(tensors[name])
        values = tf.function(lambda *arrays: self.network(arrays), autograph=False)
        self._values = values.get_concrete_function(*networks.signature(self.network))

    def _evaluate(self, batch: Batch) -> Array:
        try:
            values: Array = self._values(*map(tf.constant, networks.arrays(batch))).numpy()
        except tf.errors.OpError as error:
            if self._entry.source:
                raise self._entry.fault(f"failed: {error.message.strip().splitlines()[-1].strip()}") from error
            raise
        if self._entry.source and values.shape != (options := int(networks.option_counts(batch).sum()),):
            raise self._entry.fault(f"gave {values.size} values for {options} actions")
        if self._entry.source and np.isnan(values).any():
            raise self._entry.fault("gave NaN")
        return values

    def values(self, observations: Array) -> Array:
        """Of every option of every observation, flat."""
        return self._evaluate(self.encoder.encode(observations).batch)

    def choose(self, observations: Array, epsilon: Array | float, uniform_pairs: Array) -> tuple[Array, Array]:
        """For each: a place among its options, and the action that it stands for."""
        encoded = self.encoder.encode(observations)
        values = self._evaluate(encoded.batch)
        choices = sampling.epsilon_greedy(values, networks.option_counts(encoded.batch), epsilon, uniform_pairs)
        return choices, self.encoder.actions(
            encoded, choices[:, np.newaxis] if isinstance(encoded.batch, FlatBatch) else choices
        )

    def weigh(self, batch: Batch) -> tuple[Array, float]:
        values = self._evaluate(batch)
        return (np.arange(len(values)) == values.argmax()).astype(float), float(values.max())

    def session(self) -> "FrozenPolicy":
        return self

    def act(self, tick: Tick, seed: int) -> Array:
        return self.choose(tick.observations, 0.0, sampling.uniform(seed, tick.numbers, tick.turns, 2))[1]
