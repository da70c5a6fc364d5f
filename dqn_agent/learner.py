"""A Q-network with its target network, its optimizer and its replay buffer."""

import math

import keras
import numpy as np
import tensorflow as tf

from scrimmage.checkpoint import Tensors
from scrimmage.errors import ScrimmageError
from scrimmage.learning.replay_buffer import ReplayBuffer
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN

from . import maths, networks
from .policy import FrozenPolicy, named

COMPILED_BATCH = 128  # a smaller step gains too little from XLA to repay the compiling


class DQNLearner:
    """Its whole course follows from the seed and the transitions it is given."""

    def __init__(self, campaign: Campaign, tensors: Tensors) -> None:
        settings = campaign.learner
        assert isinstance(settings, DQN)
        self._campaign, self._settings = campaign, settings
        self.policy = FrozenPolicy(campaign, tensors)
        encoder, network = self.policy.encoder, self.policy.network
        self.buffer = ReplayBuffer(settings.replay_size, encoder.observation)
        self.target = networks.build(encoder.inputs, settings, campaign.seed)
        self.target.set_weights(network.get_weights())
        self._optimizer = keras.optimizers.Adam(settings.learning_rate, clipnorm=settings.max_grad_norm)
        self._optimizer.build(network.trainable_variables)
        self._variables = (
            self.policy.variables
            | named("target/", self.target.weights)
            | named("optimizer/", self._optimizer.variables)
        )
        if "steps" in tensors:  # another run's policy comes without the rest
            self.buffer.restore(tensors)
            for name, variable in self._variables.items():
                variable.assign(tensors[name])
        inputs, floats, places = networks.signature(network), tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32)
        fixed = isinstance(encoder.inputs, Spaces) and not encoder.inputs.images  # XLA's convolutions are slow on a CPU
        step = tf.function(
            self._gradient_step, autograph=False, jit_compile=fixed and settings.batch_size >= COMPILED_BATCH
        )
        self._descend = step.get_concrete_function(tf.TensorSpec([]), places, floats, floats, places, *inputs, *inputs)
        self.loss, self.steps = 0.0, self.buffer.added

    @property
    def epsilon(self) -> float:
        settings = self._settings
        return maths.epsilon(settings.epsilon_start, settings.epsilon_end, settings.epsilon_steps, self.steps)

    def _gradient_step(
        self,
        rate: tf.Tensor,
        chosen_tm1: tf.Tensor,
        reward_t: tf.Tensor,
        discount_t: tf.Tensor,
        rows_t: tf.Tensor,
        *arrays: tf.Tensor,
    ) -> tf.Tensor:
        network, seen_tm1, seen_t = self.policy.network, arrays[:3], arrays[3:]
        q_t = self.target(seen_t)
        chooser_t = network(seen_t) if self._settings.double else q_t
        target_t = maths.targets(
            reward_t, discount_t, maths.greedy_values(chooser_t, q_t, rows_t, self._settings.batch_size)
        )
        with tf.GradientTape() as tape:
            loss = maths.loss(network(seen_tm1), chosen_tm1, target_t, self._settings.huber_delta)
        self._optimizer.learning_rate = rate
        self._optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
        return loss

    def _update(self, steps: int) -> None:
        settings, encode = self._settings, self.policy.encoder.encode
        generator = np.random.default_rng([self._campaign.seed, steps])
        sample = self.buffer.sample(generator, settings.batch_size, settings.gamma, settings.n_steps)
        before, after = encode(sample.observation_tm1).batch, encode(sample.observation_t).batch
        counts = networks.option_counts(before)
        chosen = (counts.cumsum() - counts + sample.choice_tm1).astype(np.int32)
        rows = np.arange(settings.batch_size, dtype=np.int32).repeat(networks.option_counts(after))
        own = np.float32(self._campaign.rate_at(steps)), chosen, sample.reward_t, sample.discount_t, rows
        self.loss = float(self._descend(*map(tf.constant, (*own, *networks.arrays(before), *networks.arrays(after)))))
        if not math.isfinite(self.loss):
            raise ScrimmageError(f"the loss is not finite after {steps:,} steps; try a lower learning rate")

    def catch_up(self) -> None:
        """Take the gradient steps and make the copies that the transitions added since the last call are due."""
        settings, before, self.steps = self._settings, self.steps, self.buffer.added
        for steps in range(before + 1, self.steps + 1):
            if steps % settings.steps_per_update == 0 and steps >= settings.batch_size:
                self._update(steps)
            if steps % settings.target_sync_steps == 0:
                self.target.set_weights(self.policy.network.get_weights())

    def tensors(self) -> Tensors:
        return {name: np.array(variable.numpy()) for name, variable in self._variables.items()} | self.buffer.tensors()
