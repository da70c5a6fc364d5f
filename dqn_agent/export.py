"""A Q-network as ONNX."""

import itertools

import keras

from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.learning.graphs import CHOICE, Graph, GraphInputs
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN

from .policy import FrozenPolicy


def _as_made(network: keras.Model, kind: type) -> list[keras.Layer]:
    """A model lists its layers by their depth. Keras numbers their names as they are made: dense, dense_1, ..."""
    layers = [layer for layer in network.layers if isinstance(layer, kind)]
    return sorted(layers, key=lambda layer: (len(layer.name), layer.name))


def add_network(campaign: Campaign, tensors: Tensors, graph: Graph, seen: GraphInputs) -> dict[str, str]:
    """With its first two arguments, a `Exporter`."""
    policy, settings = FrozenPolicy(campaign, tensors), campaign.learner
    spaces, convolutions = policy.encoder.inputs, iter(_as_made(policy.network, keras.layers.Conv2D))
    if settings.network not in ("mlp", "cnn"):
        raise InputError(f"the network {settings.network!r} cannot be exported; only an mlp or a cnn can")
    assert isinstance(settings, DQN)
    assert isinstance(spaces, Spaces)
    parts = [seen.vector] if seen.vector else []
    for pixels, image in zip(seen.images, spaces.images, strict=True):
        shapes = image.convolutions(settings.layers)[0] if settings.network == "cnn" else []
        weights = (layer.get_weights() for layer in itertools.islice(convolutions, len(shapes)))
        layers = [(w.transpose(3, 2, 0, 1), b, *shape[2:]) for (w, b), shape in zip(weights, shapes, strict=True)]
        parts.append(graph.convolved(pixels, layers))
    hidden, heads = graph.joined(parts), []
    for layer in _as_made(policy.network, keras.layers.Dense):
        product = graph.op("Gemm", hidden, *layer.get_weights())
        if layer.activation is keras.activations.relu:
            hidden = graph.op("Relu", product)
        else:
            heads.append(product)
    values = heads[0]
    if settings.dueling:
        values = graph.op("Sub", graph.op("Add", heads[1], values), graph.op("ReduceMean", values, axes=[1]))
    values = graph.masked(values, seen.mask)
    return {CHOICE: graph.op("ArgMax", values, axis=1), "q_values": values}
