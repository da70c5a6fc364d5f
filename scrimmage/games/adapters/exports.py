"""What a `Flattener` and a `FlatEncoder` do, as ONNX around a network."""

import numpy as np
from gymnasium import spaces as gym

from scrimmage.errors import InputError
from scrimmage.learning.encoders import FlatEncoder
from scrimmage.learning.graphs import CHOICE, Exporter, Graph, GraphInputs
from scrimmage.learning.spaces import Spaces

from .bank import Bank
from .flatten import MASK, Flattener, Leaf, image_axes, value_counts

OBSERVATION, AGENT, ACTION = "observation", "agent", "action"
_RESERVED = {AGENT, ACTION, "probabilities", "value", "q_values"}


def _input_names(flattener: Flattener) -> list[str]:
    """The parts of a Dict go by their keys, unless one of those has another use."""
    paths = [tuple(map(str, leaf.path)) for leaf in flattener.leaves]
    by_key = isinstance(flattener.observation_space, gym.Dict) and not any(path[0] in _RESERVED for path in paths)
    return [".".join(path if by_key else (OBSERVATION, *path)) for path in paths]


def _one_hot(graph: Graph, values: str, space: gym.Discrete[np.int64] | gym.MultiDiscrete) -> str:
    counts = value_counts(space)
    meanings = np.concatenate([start + np.arange(n) for start, n in zip(np.ravel(space.start), counts, strict=True)])
    flat = graph.op("Flatten", graph.cast(values, np.int64))
    spread = graph.op("Gather", flat, np.arange(len(counts)).repeat(counts), axis=1)
    return graph.cast(graph.op("Equal", spread, meanings.astype(np.int64)), np.float32)


def _part(graph: Graph, name: str, leaf: Leaf) -> str:
    value = graph.input(name, leaf.space.dtype, leaf.space.shape)
    if isinstance(leaf.space, gym.Discrete | gym.MultiDiscrete):
        return _one_hot(graph, value, leaf.space)
    value = graph.cast(value, np.float32)
    if not (axes := image_axes(leaf.space)):
        return graph.op("Flatten", value)
    value = graph.op("Unsqueeze", value, [3]) if len(leaf.space.shape) == 2 else value
    return graph.op("Transpose", value, perm=[0, *(axis + 1 for axis in axes)])


def _vector(graph: Graph, parts: list[tuple[Leaf, str]], spaces: Spaces, agent: int | None) -> str:
    """Each part in its place, zeros where another agent has more, and then whose it is."""
    values = [value for leaf, value in parts if leaf.part != "pixels"]
    places = [
        leaf.start + spaces.measured * (leaf.part == "flags") + i
        for leaf, _ in parts
        for i in range(leaf.length * (leaf.part != "pixels"))
    ]
    if spaces.agents > 1 and agent is None:
        values.append(_one_hot(graph, graph.input(AGENT, np.int64, ()), gym.Discrete(spaces.agents)))
        places += range(spaces.vector - spaces.agents, spaces.vector)
    if places == list(range(spaces.vector)):
        return graph.joined(values)
    sources, whose = np.full(spaces.vector, -1), np.zeros(spaces.vector)
    sources[places] = np.arange(len(places))
    if spaces.agents > 1 and agent is not None:
        whose[agent - spaces.agents] = 1
    padded = graph.op("Pad", graph.joined(values or [graph.op("Flatten", parts[0][1])]), [0, 0, 0, 1])
    return graph.op("Add", graph.op("Gather", padded, sources, axis=1), whose)


def _mask(graph: Graph, flattener: Flattener, spaces: Spaces, is_given: bool) -> str | None:
    places, own = flattener.mask_places(spaces), np.zeros((1, sum(spaces.choices)), np.bool_)
    own[0, places] = True
    if not is_given:
        return None if own.all() else graph.op("Identity", own)
    dtype = flattener.observation_space[MASK].dtype if flattener.has_mask else None  # type: ignore[index]
    given = graph.cast(graph.input(MASK, np.bool_ if dtype is None else dtype, [len(places)]), np.bool_)
    return given if own.all() else graph.op("And", graph.op("Gather", given, (own.cumsum() - 1).clip(0), axis=1), own)


def _action(graph: Graph, choice: str, flattener: Flattener, spaces: Spaces) -> str:
    space = flattener.action_space
    if isinstance(space, gym.Box):
        encoder, (low, high) = FlatEncoder(spaces), spaces.limits()
        choice = graph.op("Add", graph.op("Mul", choice, encoder.reach), encoder.middle)
        choice = graph.op("Min", graph.op("Max", choice, low), high)
        choice = choice if np.issubdtype(space.dtype, np.floating) else graph.op("Round", choice)
    else:
        choice = graph.op("Add", choice, np.ravel(getattr(space, "start", 0)))
    return graph.cast(graph.op("Reshape", choice, [0, *(space.shape or ())]), space.dtype)


def graph_of(bank: Bank, network: Exporter, agent: int | None) -> Graph:
    """For one of the environment's agents, or with an input that says whose each observation is."""
    graph, spaces = Graph(), bank.spaces
    if agent is not None and not 0 <= agent < bank.agents:
        raise InputError(f"--agent cannot be {agent}: {bank.id} has the agents 0 to {bank.agents - 1}")
    if not (flattener := bank.flattener(agent)):
        raise InputError(
            f"the agents of {bank.id} differ in their spaces; name one with --agent 0 to {bank.agents - 1}"
        )
    named = zip(_input_names(flattener), flattener.leaves, strict=True)
    parts = [(leaf, _part(graph, name, leaf)) for name, leaf in named]
    pixels = [value for leaf, value in parts if leaf.part == "pixels"]
    seen = GraphInputs(
        _vector(graph, parts, spaces, agent) if spaces.vector else None,
        [graph.op("Mul", value, image.scale) for value, image in zip(pixels, spaces.images, strict=True)],
        _mask(graph, flattener, spaces, bank.gives_masks),
    )
    outputs = network(graph, seen)
    graph.output(ACTION, _action(graph, outputs.pop(CHOICE), flattener, spaces))
    for name, value in outputs.items():
        graph.output(name, value)
    return graph
