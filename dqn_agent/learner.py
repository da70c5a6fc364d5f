"""The Q-network, its target network and its optimizer."""

import math
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from scrimmage.checkpoint import POLICY, Tensors
from scrimmage.errors import ScrimmageError
from scrimmage.rps import MOVES
from scrimmage.settings.campaign import RpsCampaign

from . import maths
from .replay import FEATURES, Array, Replay, State, Transition, features

_STATES = tf.TensorSpec([None, FEATURES])


def _network(hidden: int, seed: int) -> keras.Model:
    first, second = (keras.initializers.GlorotUniform((seed + layer) % 2**31) for layer in range(2))
    return keras.Sequential(
        [
            keras.Input([FEATURES]),
            keras.layers.Dense(hidden, "relu", kernel_initializer=first),
            keras.layers.Dense(len(MOVES), kernel_initializer=second),
        ]
    )


def _named(prefix: str, variables: Sequence[keras.Variable]) -> dict[str, keras.Variable]:
    return {f"{prefix}{number}": variable for number, variable in enumerate(variables)}


class Policy:
    def __init__(self, campaign: RpsCampaign, tensors: Tensors) -> None:
        self._target_score = campaign.target_score
        self.network = _network(campaign.learner.hidden, campaign.seed)
        self.variables = _named(POLICY, self.network.weights)
        if tensors:
            for name, variable in self.variables.items():
                variable.assign(tensors[name])
        self._values = tf.function(self.network, autograph=False).get_concrete_function(_STATES)

    def best_moves(self, states: Sequence[State]) -> Array:
        moves: Array = self._values(tf.constant(features(np.array(states), self._target_score))).numpy().argmax(1)
        return moves


class Learner:
    """Its whole course follows from the seed and the transitions it is given."""

    def __init__(self, campaign: RpsCampaign, tensors: Tensors) -> None:
        self._campaign, self._settings = campaign, campaign.learner
        self.policy = Policy(campaign, tensors)
        self.replay = Replay(self._settings.replay_size)
        self.target = _network(self._settings.hidden, campaign.seed)
        self.target.set_weights(self.policy.network.get_weights())
        self._optimizer = keras.optimizers.Adam(self._settings.learning_rate, clipnorm=self._settings.max_grad_norm)
        self._optimizer.build(self.policy.network.trainable_variables)
        self._variables = (
            self.policy.variables
            | _named("target/", self.target.weights)
            | _named("optimizer/", self._optimizer.variables)
        )
        if tensors:
            self.replay.restore(tensors)
            for name, variable in self._variables.items():
                variable.assign(tensors[name])
            self._optimizer.learning_rate = self._settings.learning_rate  # Keras keeps it among the state
        scalars = tf.TensorSpec([None])
        self._descend = tf.function(self._gradient_step, autograph=False).get_concrete_function(
            _STATES, tf.TensorSpec([None], tf.int32), scalars, scalars, _STATES
        )
        self.loss = 0.0

    @property
    def epsilon(self) -> float:
        settings = self._settings
        return maths.epsilon(settings.epsilon_start, settings.epsilon_end, settings.epsilon_steps, self.replay.added)

    def _gradient_step(
        self, state_tm1: tf.Tensor, move_tm1: tf.Tensor, reward_t: tf.Tensor, discount_t: tf.Tensor, state_t: tf.Tensor
    ) -> tf.Tensor:
        network = self.policy.network
        target_t = maths.targets(reward_t, discount_t, self.target(state_t))
        with tf.GradientTape() as tape:
            loss = maths.loss(network(state_tm1), move_tm1, target_t)
        self._optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
        return loss

    def _update(self) -> None:
        settings, target_score = self._settings, self._campaign.target_score
        batch = self.replay.sample(np.random.default_rng([self._campaign.seed, self.replay.added]), settings.batch_size)
        discount = np.where(batch["terminal"], 0, settings.gamma).astype(np.float32)
        before, after = features(batch["state"], target_score), features(batch["successor"], target_score)
        self.loss = float(self._descend(*map(tf.constant, (before, batch["move"], batch["reward"], discount, after))))
        if not math.isfinite(self.loss):
            raise ScrimmageError(f"the loss is not finite after {self.replay.added:,} steps; try a lower learning rate")

    def learn(self, transition: Transition) -> None:
        self.replay.add(transition)
        settings, steps = self._settings, self.replay.added
        if steps % settings.steps_per_update == 0 and steps >= settings.batch_size:
            self._update()
        if steps % settings.target_sync_steps == 0:
            self.target.set_weights(self.policy.network.get_weights())

    def tensors(self) -> Tensors:
        return {name: np.array(variable.numpy()) for name, variable in self._variables.items()} | self.replay.tensors()
