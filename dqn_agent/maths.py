"""The mathematics of DQN (Mnih et al., 2015), as pure functions."""

import keras
import tensorflow as tf


def targets(reward_t: tf.Tensor, discount_t: tf.Tensor, q_t: tf.Tensor) -> tf.Tensor:
    """One-step targets from the next state's values [batch, moves]. A game's last transition has a discount of 0."""
    return reward_t + discount_t * tf.reduce_max(q_t, axis=1)


def loss(q_tm1: tf.Tensor, move_tm1: tf.Tensor, target_t: tf.Tensor) -> tf.Tensor:
    """The mean Huber loss on the moves that were played."""
    return keras.losses.huber(target_t, tf.reduce_sum(q_tm1 * tf.one_hot(move_tm1, q_tm1.shape[1]), axis=1))


def epsilon(start: float, end: float, decay_steps: int, steps: int) -> float:
    return start + (end - start) * min(1.0, steps / decay_steps)
