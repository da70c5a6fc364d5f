"""An actor and a critic as ONNX."""

import itertools

from torch import Tensor, nn

from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.graphs import CHOICE, Graph, GraphInputs
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from .networks.flat import Flat
from .policy import FrozenPolicy
from .scaling import CLIP


def _array(tensor: Tensor | None) -> Array:
    assert tensor is not None
    return tensor.detach().numpy()


def _dense(graph: Graph, values: str, stack: nn.Module, activation: str) -> str:
    """With the activation between its linear layers."""
    for place, layer in enumerate(layer for layer in stack.children() if isinstance(layer, nn.Linear)):
        values = graph.op(activation.capitalize(), values) if place else values
        values = graph.op("Gemm", values, _array(layer.weight), _array(layer.bias), transB=1)
    return values


def _summary(graph: Graph, seen: GraphInputs, network: Flat) -> str:
    parts = [seen.vector] if seen.vector else []
    if scale := network.observations:
        scaled = graph.op("Div", graph.op("Sub", seen.vector, _array(scale.mean)), _array(scale.deviation))
        parts = [graph.op("Clip", scaled, -CLIP, CLIP)]
    if not network.convolutions:
        return graph.joined(parts + [graph.op("Flatten", image) for image in seen.images])
    for image, stack in zip(seen.images, network.convolutions, strict=True):
        convolutions = (layer for layer in stack.children() if isinstance(layer, nn.Conv2d))
        layers = [(_array(one.weight), _array(one.bias), one.stride[0], int(one.padding[0])) for one in convolutions]
        parts.append(graph.op("Relu", _dense(graph, graph.convolved(image, layers), stack, "relu")))
    return graph.joined(parts)


def add_network(campaign: Campaign, tensors: Tensors, graph: Graph, seen: GraphInputs) -> dict[str, str]:
    """With its first two arguments, a `Exporter`. The probabilities are at the policy's temperature."""
    policy, settings = FrozenPolicy(campaign, tensors), campaign.learner
    network, spaces = policy.network, policy.encoder.inputs
    if not isinstance(network, Flat):
        raise InputError(f"the network {settings.network!r} cannot be exported; only an mlp or a cnn can")
    assert isinstance(settings, ActorCritic)
    assert isinstance(spaces, Spaces)
    summary = _summary(graph, seen, network)
    outputs, value = (_dense(graph, summary, stack, settings.activation) for stack in (network.actor, network.critic))
    if scale := network.returns:
        value = graph.op("Add", graph.op("Mul", value, _array(scale.deviation)), _array(scale.mean))
    value = graph.op("Squeeze", value, [1])
    if not spaces.choices:
        return {CHOICE: outputs, "value": value}
    logits = graph.masked(graph.op("Div", outputs, settings.temperature), seen.mask)
    limits = itertools.pairwise(itertools.accumulate(spaces.choices, initial=0))
    parts = [graph.op("Slice", logits, [start], [end], [1]) for start, end in limits]
    return {
        CHOICE: graph.joined([graph.op("ArgMax", part, axis=1) for part in parts]),
        "probabilities": graph.joined([graph.op("Softmax", part, axis=1) for part in parts]),
        "value": value,
    }
