"""Between Gymnasium's spaces and `Spaces`: observations become rows, and rows of numbers become actions."""

import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces as gym

from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.spaces import MAX_CHOICES, MAX_PIXELS, MAX_VECTOR, Image, Spaces

MASK = "action_mask"

Path = tuple[str | int, ...]


def pick(observation: Any, path: Path) -> Any:
    return functools.reduce(operator.getitem, path, observation)


def flat_mask(mask: Any) -> Any:
    """Gymnasium gives that of a MultiDiscrete as a tuple of its parts."""
    return np.hstack(mask) if isinstance(mask, tuple) else mask


def _leaves(space: gym.Space[Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(space, gym.Dict | gym.Tuple):
        for key, inner in space.spaces.items() if isinstance(space, gym.Dict) else enumerate(space.spaces):
            if (*path, key) != (MASK,):
                yield from _leaves(inner, (*path, key))
    elif isinstance(space, gym.Box | gym.Discrete | gym.MultiDiscrete | gym.MultiBinary):
        yield path, space
    else:
        where = f" at {'.'.join(map(str, path))}" if path else ""
        raise InputError(
            f"its observation has a {type(space).__name__} space{where}; the supported ones are Box, Discrete, "
            "MultiDiscrete, MultiBinary, and Dict or Tuple of those"
        )


def image_axes(space: gym.Space[Any]) -> tuple[int, int, int] | None:
    """Which are its height, width and channels, once a grey image has been given a last axis."""
    if not isinstance(space, gym.Box):
        return None
    if len(shape := space.shape) == 2:
        return (0, 1, 2) if space.dtype == np.uint8 and min(shape) >= 8 else None
    if len(shape) != 3:
        return None
    if shape[0] < min(shape[1:]) and (shape[1] == shape[2] or min(shape[1:]) >= 32):
        return (1, 2, 0) if shape[1] >= 3 else None
    return (0, 1, 2) if min(shape[:2]) >= 3 else None


def _is_measured(space: gym.Space[Any]) -> bool:
    if not isinstance(space, gym.Box):
        return False
    return bool(np.issubdtype(space.dtype, np.floating) or space.low.min() < 0 or space.high.max() > 1)


class Leaf(NamedTuple):
    path: Path
    space: Any
    part: str  # "measured", "flags" or "pixels"
    start: int  # within that
    length: int


class Flattener:
    """For the agents that have one observation space and one action space."""

    def __init__(self, observation: gym.Space[Any], action: gym.Space[Any]) -> None:
        self.observation_space, self.action_space = observation, action
        self.has_mask = isinstance(observation, gym.Dict) and MASK in observation.spaces
        self.lengths = {"measured": 0, "flags": 0, "pixels": 0}
        self.images: list[Image] = []
        self.bytes_suffice = True  # for its pixels
        self.leaves = [self._place(path, space) for path, space in _leaves(observation)]
        self.choices, self.bounds = self._describe(action)

    def _place(self, path: Path, space: Any) -> Leaf:
        part = "pixels" if (axes := image_axes(space)) else "measured" if _is_measured(space) else "flags"
        if axes:
            height, width, channels = ((*space.shape, 1)[axis] for axis in axes)
            reach = max(abs(float(space.low.min())), abs(float(space.high.max())))
            scale = 1 / reach if 1 < reach < 1e6 else 1.0
            self.images.append(Image(height=height, width=width, channels=channels, scale=scale))
            self.bytes_suffice &= bool(space.dtype.kind in "biu" and space.low.min() >= 0 and reach <= 255)
        leaf = Leaf(path, space, part, self.lengths[part], gym.flatdim(space))
        self.lengths[part] += leaf.length
        return leaf

    @staticmethod
    def _describe(action: gym.Space[Any]) -> tuple[list[int], list[list[float | None]]]:
        if isinstance(action, gym.Discrete):
            return [int(action.n)], []
        if isinstance(action, gym.MultiDiscrete):
            return action.nvec.ravel().tolist(), []
        if isinstance(action, gym.MultiBinary):
            return [2] * gym.flatdim(action), []
        if isinstance(action, gym.Box):
            pairs = np.stack([action.low.ravel(), action.high.ravel()], 1).astype(float).tolist()
            return [], [[bound if abs(bound) < 1e30 else None for bound in pair] for pair in pairs]
        raise InputError(
            f"its action is a {type(action).__name__} space; the supported ones are Discrete, MultiDiscrete, "
            "MultiBinary and Box"
        )

    def fill(self, rows: Array, slots: Array, spaces: Spaces, column: Callable[[Path], Any]) -> None:
        """`column` gives one part of all their observations."""
        for path, space, part, start, length in self.leaves:
            values = np.asarray(column(path))
            if values.size != len(slots) * math.prod(space.shape):
                raise ValueError(f"an observation has the shape {values.shape[1:]}, where its space is {space}")
            if part == "pixels":
                axes = (axis + 1 for axis in image_axes(space) or ())
                values = values.reshape(len(slots), *(*space.shape, 1)[:3]).transpose(0, *axes)
            elif isinstance(space, gym.Discrete | gym.MultiDiscrete):
                values = _one_hot(values.reshape(len(slots), -1), space)
            start += spaces.measured if part == "flags" else 0
            rows["pixels" if part == "pixels" else "vector"][slots, start : start + length] = values.reshape(-1, length)

    def observations(self, rows: Array, spaces: Spaces) -> Any:
        """The reverse of `fill`: nested as its space is, with an array for each part."""
        parts: dict[Path, Any] = {}
        for path, space, part, start, length in self.leaves:
            start += spaces.measured if part == "flags" else 0
            values = rows["pixels" if part == "pixels" else "vector"][:, start : start + length]
            if axes := image_axes(space):
                image = values.reshape(len(rows), *((*space.shape, 1)[axis] for axis in axes))
                values = image.transpose(0, *np.argsort(axes) + 1)
            elif isinstance(space, gym.Discrete | gym.MultiDiscrete):
                counts = value_counts(space)
                values = values.nonzero()[1].reshape(len(rows), -1) - (counts.cumsum() - counts) + np.ravel(space.start)
            parts[path] = values.reshape(len(rows), *space.shape).astype(space.dtype)

        def nested(space: Any, path: Path) -> Any:
            if path == (MASK,):
                masks = rows["mask"][:, self.mask_places(spaces)]
                if isinstance(space, gym.Tuple):
                    return tuple(np.split(masks.astype(np.int8), np.cumsum(self.choices)[:-1], 1))
                return masks.reshape(len(rows), *space.shape).astype(space.dtype)
            if isinstance(space, gym.Dict):
                return {key: nested(inner, (*path, key)) for key, inner in space.spaces.items()}
            if isinstance(space, gym.Tuple):
                return tuple(nested(inner, (*path, place)) for place, inner in enumerate(space.spaces))
            return parts[path]

        return nested(self.observation_space, ())

    def mask_places(self, spaces: Spaces) -> Array:
        """Where its own actions are in a row's mask."""
        starts = np.cumsum([0, *spaces.choices])
        return np.array([start + i for start, own in zip(starts, self.choices, strict=False) for i in range(own)], int)

    def actions(self, values: Array) -> Any:
        """A batch of actions as the environment takes them."""
        space = self.action_space
        assert space.shape is not None
        values = values.reshape(len(values), *space.shape)
        if not isinstance(space, gym.Box):
            return (values + getattr(space, "start", 0)).astype(space.dtype)
        values = values if np.issubdtype(space.dtype, np.floating) else values.round()
        return values.clip(space.low, space.high).astype(space.dtype)  # float32 may have rounded a bound outwards

    def values(self, actions: Array) -> Array:
        """The reverse of `actions`."""
        values: Array = (actions - getattr(self.action_space, "start", 0)).reshape(len(actions), -1)
        return values


def value_counts(space: gym.Discrete[Any] | gym.MultiDiscrete) -> Array:
    return np.ravel(space.n if isinstance(space, gym.Discrete) else space.nvec).astype(np.int64)


def _one_hot(values: Array, space: gym.Discrete[Any] | gym.MultiDiscrete) -> Array:
    counts = value_counts(space)
    places = values.astype(np.int64) - np.ravel(space.start)
    if ((places < 0) | (places >= counts)).any():
        raise ValueError(f"an observation is outside its space {space}")
    hot = np.zeros((len(values), counts.sum()), np.float32)
    np.put_along_axis(hot, places + counts.cumsum() - counts, 1, 1)
    return hot


def common_spaces(agents: Sequence[Flattener]) -> Spaces:
    """Room for any agent's observation and actions. With several agents, the vector ends by saying whose it is."""
    first = agents[0]
    for other in agents:
        if (other.images, other.bounds, len(other.choices)) != (first.images, first.bounds, len(first.choices)):
            raise InputError("its agents share one policy, so they need the same images and the same kind of action")
    measured, flags = (max(agent.lengths[part] for agent in agents) for part in ("measured", "flags"))
    vector = measured + flags + (len(agents) if len(agents) > 1 else 0)
    choices = [max(counts) for counts in zip(*(agent.choices for agent in agents), strict=True)]
    sizes = {"values in an observation": (vector, MAX_VECTOR), "pixels": (first.lengths["pixels"], MAX_PIXELS)}
    sizes |= {"actions": (sum(choices), MAX_CHOICES), "parts of an action": (len(choices or first.bounds), 1024)}
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"it has {size:,} {what}; the limit is {limit:,}")
    return Spaces(
        vector=vector,
        measured=measured,
        images=first.images,
        pixel_type="uint8" if all(agent.bytes_suffice for agent in agents) else "float32",
        choices=choices,
        bounds=first.bounds,
        agents=len(agents),
    )
