"""The Q-networks. Each takes a batch's arrays, and gives one flat value for each option: -inf where it is masked."""

import itertools
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from scrimmage import plugins, register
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


def _option_inputs(facts: Facts) -> tuple[Any, Any, Any]:
    return keras.Input([facts.situation]), keras.Input([facts.option]), keras.Input(batch_shape=[None], dtype="int32")


@register.network("scorer", only=DQN.service)
def _scorer(facts: Facts, settings: DQN, seeds: Seeds) -> keras.Model:
    """Scores each option from its own facts and the position's, on top of a value for the position."""
    seen, options, rows = _option_inputs(facts)
    summary = _dense(2 * settings.hidden, "relu", seeds)(seen)
    context = keras.ops.take(_dense(settings.hidden, None, seeds)(summary), rows, 0)
    hidden = keras.ops.relu(context + _dense(settings.hidden, None, seeds)(options))
    for _ in range(settings.layers):
        hidden = _dense(settings.hidden, "relu", seeds)(hidden)
    values = _dense(1, None, seeds)(hidden) + keras.ops.take(_dense(1, None, seeds)(summary), rows, 0)
    return keras.Model((seen, options, rows), values[:, 0])


def _flat_inputs(spaces: Spaces) -> tuple[tuple[Any, Any, Any], list[Any]]:
    """The model's inputs, and each image as a tensor of its own."""
    vector, mask = keras.Input([spaces.vector]), keras.Input(spaces.choices, dtype="bool")
    pixels = keras.Input([spaces.pixels], dtype=spaces.pixel_type)
    images, start = [], 0
    for image in spaces.images:
        part = keras.ops.cast(pixels[:, start : (start := start + image.pixels)], "float32") * image.scale
        images.append(keras.layers.Reshape((image.height, image.width, image.channels))(part))
    return (vector, pixels, mask), images


def _masked(inputs: tuple[Any, Any, Any], values: Any) -> keras.Model:
    return keras.Model(inputs, keras.ops.reshape(keras.ops.where(inputs[2], values, -np.inf), [-1]))


@register.network("mlp", only=DQN.service)
@register.network("cnn", only=DQN.service)
def _flat(spaces: Spaces, settings: DQN, seeds: Seeds) -> keras.Model:
    inputs, images = _flat_inputs(spaces)
    parts, convolved = [inputs[0]], settings.network == "cnn"
    for image, part in zip(spaces.images, images, strict=True):
        for kernels, side, stride, padding in image.convolutions(settings.layers)[0] if convolved else ():
            first = keras.initializers.HeUniform(next(seeds) % 2**31)
            shape = (kernels, side, stride, "same" if padding else "valid")
            part = keras.layers.Conv2D(*shape, activation="relu", kernel_initializer=first)(part)
        parts.append(keras.layers.Flatten()(part))
    hidden = keras.ops.concatenate(parts, 1) if spaces.images else inputs[0]
    for _ in range(1 if convolved else settings.layers):
        hidden = _dense(settings.hidden, "relu", seeds)(hidden)
    values = _dense(spaces.choices[0], None, seeds)(hidden)
    if settings.dueling:  # Wang et al., 2016
        values = _dense(1, None, seeds)(hidden) + values - keras.ops.mean(values, 1, keepdims=True)
    return _masked(inputs, values)


def _plugged(entry: plugins.Registration, inputs: Facts | Spaces, settings: DQN, seed: int) -> keras.Model:
    """A plug-in's model takes an option's facts beside its position's, or a flat observation's vector and images."""
    keras.utils.set_random_seed(seed % 2**31)
    with entry.blamed():
        model = entry.function(inputs, settings)
        if not isinstance(model, keras.Layer):
            raise entry.fault(f"is a {type(model).__name__}, and DQN needs a Keras model")
        if isinstance(inputs, Facts):
            seen, options, rows = own = _option_inputs(inputs)
            values, width = model(keras.ops.concatenate([keras.ops.take(seen, rows, 0), options], 1)), 1
        else:
            own, images = _flat_inputs(inputs)
            parts = [*([own[0]] if inputs.vector else []), *images]
            values, width = model(parts if len(parts) > 1 else parts[0]), inputs.outputs
    if (shape := getattr(values, "shape", None)) != (None, width):
        raise entry.fault(f"gives the shape {shape}, which should be {(None, width)}")
    return keras.Model(own, values[:, 0]) if isinstance(inputs, Facts) else _masked(own, values)


def entry_of(settings: DQN) -> plugins.Registration:
    return plugins.find("network", settings.network, settings.service)


def build(inputs: Inputs, settings: DQN, seed: int) -> keras.Model:
    if (isinstance(inputs, Spaces) and len(inputs.choices) == 1) or (isinstance(inputs, Facts) and not inputs.sets):
        if (entry := entry_of(settings)).source:
            return _plugged(entry, inputs, settings, seed)
        return entry.function(inputs, settings, itertools.count(seed))
    raise InputError("DQN has no network for this game's observations and actions")


def signature(network: keras.Model) -> tuple[tf.TensorSpec, ...]:
    return tuple(tf.TensorSpec(one.shape, one.dtype) for one in network.inputs)
