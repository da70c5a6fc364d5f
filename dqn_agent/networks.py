"""The Q-networks. Each takes a batch's arrays, and gives one flat value for each option: -inf where it is masked."""

import itertools
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.encoders import Facts, Inputs
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.learners import DQN

Seeds = Iterator[int]


def arrays(batch: Batch) -> tuple[Array, Array, Array]:
    """As a network takes them."""
    return (batch.seen, batch.options, batch.rows.astype(np.int32)) if isinstance(batch, OptionBatch) else batch


def option_counts(batch: Batch) -> Array:
    return batch.counts if isinstance(batch, OptionBatch) else np.full(len(batch.mask), batch.mask.shape[1])


def _dense(width: int, activation: str | None, seeds: Seeds) -> keras.Layer:
    return keras.layers.Dense(
        width, activation, kernel_initializer=keras.initializers.GlorotUniform(next(seeds) % 2**31)
    )


def _scorer(facts: Facts, settings: DQN, seeds: Seeds) -> keras.Model:
    """Scores each option from its own facts and the position's, on top of a value for the position."""
    seen, options = keras.Input([facts.situation]), keras.Input([facts.option])
    rows = keras.Input(batch_shape=[None], dtype="int32")
    summary = _dense(2 * settings.hidden, "relu", seeds)(seen)
    context = keras.ops.take(_dense(settings.hidden, None, seeds)(summary), rows, 0)
    hidden = keras.ops.relu(context + _dense(settings.hidden, None, seeds)(options))
    for _ in range(settings.layers):
        hidden = _dense(settings.hidden, "relu", seeds)(hidden)
    values = _dense(1, None, seeds)(hidden) + keras.ops.take(_dense(1, None, seeds)(summary), rows, 0)
    return keras.Model((seen, options, rows), values[:, 0])


def _flat(spaces: Spaces, settings: DQN, seeds: Seeds) -> keras.Model:
    vector, mask = keras.Input([spaces.vector]), keras.Input(spaces.choices, dtype="bool")
    pixels = keras.Input([spaces.pixels], dtype=spaces.pixel_type)
    parts, start, convolved = [vector], 0, settings.network == "cnn"
    for image in spaces.images:
        part = keras.ops.cast(pixels[:, start : (start := start + image.pixels)], "float32") * image.scale
        part = keras.layers.Reshape((image.height, image.width, image.channels))(part)
        for kernels, side, stride, padding in image.convolutions(settings.layers)[0] if convolved else ():
            first = keras.initializers.HeUniform(next(seeds) % 2**31)
            shape = (kernels, side, stride, "same" if padding else "valid")
            part = keras.layers.Conv2D(*shape, activation="relu", kernel_initializer=first)(part)
        parts.append(keras.layers.Flatten()(part))
    hidden = keras.ops.concatenate(parts, 1) if spaces.images else vector
    for _ in range(1 if convolved else settings.layers):
        hidden = _dense(settings.hidden, "relu", seeds)(hidden)
    values = _dense(spaces.choices[0], None, seeds)(hidden)
    if settings.dueling:  # Wang et al., 2016
        values = _dense(1, None, seeds)(hidden) + values - keras.ops.mean(values, 1, keepdims=True)
    return keras.Model((vector, pixels, mask), keras.ops.reshape(keras.ops.where(mask, values, -np.inf), [-1]))


def build(inputs: Inputs, settings: DQN, seed: int) -> keras.Model:
    if isinstance(inputs, Spaces) and len(inputs.choices) == 1:
        return _flat(inputs, settings, itertools.count(seed))
    if isinstance(inputs, Facts) and not inputs.sets:
        return _scorer(inputs, settings, itertools.count(seed))
    raise InputError("DQN has no network for this game's observations and actions")


def signature(network: keras.Model) -> tuple[tf.TensorSpec, ...]:
    return tuple(tf.TensorSpec(one.shape, one.dtype) for one in network.inputs)
