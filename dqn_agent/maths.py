"""The mathematics of DQN (Mnih et al., 2015), as pure functions.

Decisions differ in how many options they have, so values are flat, and `rows` gives the decision of each.
"""

import keras
import tensorflow as tf


def greedy_values(chooser_t: tf.Tensor, q_t: tf.Tensor, rows_t: tf.Tensor, decisions: tf.Tensor) -> tf.Tensor:
    """For each decision, the value in `q_t` of the option that `chooser_t` rates highest.

    With the network's own values as the chooser, this is double DQN (van Hasselt et al., 2016).
    """
    is_best = chooser_t >= tf.gather(tf.math.unsorted_segment_max(chooser_t, rows_t, decisions), rows_t)
    return tf.math.unsorted_segment_max(tf.where(is_best, q_t, q_t.dtype.min), rows_t, decisions)


def targets(reward_t: tf.Tensor, discount_t: tf.Tensor, value_t: tf.Tensor) -> tf.Tensor:
    """A transition that ends in a termination has a discount of 0."""
    return reward_t + tf.math.multiply_no_nan(value_t, discount_t)


def loss(q_tm1: tf.Tensor, chosen_tm1: tf.Tensor, target_t: tf.Tensor, delta: float) -> tf.Tensor:
    """The mean Huber loss on the options that were chosen."""
    return keras.losses.huber(target_t, tf.gather(q_tm1, chosen_tm1), delta)


def epsilon(start: float, end: float, decay_steps: int, steps: int) -> float:
    return start + (end - start) * min(1.0, steps / decay_steps)
