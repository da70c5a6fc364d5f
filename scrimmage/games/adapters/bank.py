"""Environments side by side, and the arrays in which they show their agents."""

import contextlib
import functools
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space

from scrimmage import plugins
from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.plugins.registry import describe
from scrimmage.settings.validation import nearest

from .campaign import TaskSpec
from .flatten import MASK, Flattener, common_spaces, flat_mask, pick

PLAYING, TERMINATED, TRUNCATED = 0, 1, 2
ENTRY_POINTS = "gymnasium.envs"


class EpisodeError(Exception):
    """An environment has raised an exception, or broken its contract. With no `env`, any of them may have."""

    def __init__(self, env: int | None, cause: str) -> None:
        super().__init__(cause)
        self.env = env


def cause_of(error: Exception) -> str:
    """With its place in a plug-in, or else where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return describe(error, *plugins.files(), otherwise=f"{Path(frame.filename).name}, line {frame.lineno}")


@contextlib.contextmanager
def blaming(env: int | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise EpisodeError(env, cause_of(error)) from None


@functools.cache
def _load_installed() -> None:
    """Installed packages register their environments from an entry point, which names a function or a module."""
    for point in entry_points(group=ENTRY_POINTS):
        try:
            if callable(register := point.load()):
                register()
        except Exception as error:
            raise InputError(f"the entry point {point.name} of {ENTRY_POINTS} failed: {cause_of(error)}") from None


def registered(task: TaskSpec, *registries: Iterable[str]) -> str:
    """The id as a registry spells it. Without a version, it is the latest."""

    def find() -> str | None:
        wanted = task.id.lower().replace("_v", "-v")
        found = [name for registry in registries for name in registry]
        found = [name for name in found if wanted in (low := name.lower().replace("_v", "-v"), low.rpartition("-v")[0])]
        return task.id if task.id in found else max(found, key=lambda name: (len(name), name), default=None)

    plugins.load()  # even for a known id, which one may register anew
    if not find():
        _load_installed()
    if name := find():
        return name
    near = nearest(task.id, names := {name.lower(): name for registry in registries for name in registry})
    hint = f"the nearest is {names[near]!r}. Or " if near else ""
    how = f"install the package that registers it, or load its plug-in with {plugins.HOW}"
    raise InputError(f"{task.game}: no environment has that id; {hint}{how}")


@contextlib.contextmanager
def making(task: TaskSpec) -> Iterator[None]:
    """Word a failure to make an environment."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{task.game}: {str(error).removeprefix(f'{task.game}: ')}") from None
    except Exception as error:
        missing = f" ({error.__cause__})" if isinstance(error.__cause__, ImportError) else ""
        raise InputError(f"cannot make {task.game}: {describe(error, *plugins.files())}{missing}") from None


class Bank(ABC):
    """A slot is one agent of one environment: env * agents + agent. The arrays are the caller's to read and clear."""

    id: str  # as its registry spells it
    envs: Sequence[Any]
    time_limit = 0  # its own, in steps, if it is known to have one and can be cut short of it
    seeds_episodes = True  # each is reset with a seed of its own
    gives_masks = False  # as far as it has shown, when stepped one by one

    def __init__(self, count: int, agents: Sequence[tuple[Space[Any], Space[Any]]]) -> None:
        self._flatteners: list[Flattener] = []  # by agent
        for own in agents:
            alike = (one for one in self._flatteners if (one.observation_space, one.action_space) == own)
            self._flatteners.append(next(alike, None) or Flattener(*own))
        self.spaces, self.agents = common_spaces(self._flatteners), len(agents)
        self._mask_places = {one: one.mask_places(self.spaces) for one in self._flatteners}
        slots = np.arange(count * self.agents)
        self.rows = np.zeros(len(slots), self.spaces.row)
        for slot in slots.tolist():
            self.rows["mask"][slot, self._mask_places[self._flatteners[slot % self.agents]]] = True
        if self.agents > 1:
            self.rows["vector"][slots, slots % self.agents - self.agents] = 1
        self.asked = np.zeros(len(slots), np.bool_)
        self.rewards = np.zeros(len(slots))  # added up
        self.endings = np.zeros(len(slots), np.int8)  # of those that have just ended, whose rows are then the last
        self.over = np.zeros(count, np.bool_)

    def flattener(self, agent: int | None = None) -> Flattener | None:
        """That of one agent, or the one that all have. None if their spaces differ."""
        if agent is not None:
            return self._flatteners[agent]
        return self._flatteners[0] if len(set(self._flatteners)) == 1 else None

    @abstractmethod
    def reset(self, envs: Array, seeds: Array) -> None: ...

    @abstractmethod
    def step(self, slots: Array, values: Array) -> None:
        """The slots that were asked, in order, and a row of `Spaces.dimensions` for each."""

    def cut(self, envs: Array) -> None:
        """Truncate their episodes where they stand."""
        asked, endings = self.asked.reshape(-1, self.agents), self.endings.reshape(-1, self.agents)
        endings[envs] = np.where(asked[envs], TRUNCATED, endings[envs])
        asked[envs], self.over[envs] = False, True

    def close(self) -> None:
        for env in self.envs:
            env.close()


class SerialBank(Bank):
    """Steps its environments one by one."""

    has_mask_apart = False  # one has come by another way than in an observation

    def __init__(self, count: int, agents: Sequence[tuple[Space[Any], Space[Any]]]) -> None:
        super().__init__(count, agents)
        self._seen: dict[Flattener, list[tuple[int, Any, Any]]] = {one: [] for one in self._flatteners}

    @abstractmethod
    def _reset(self, env: int, seed: int) -> None: ...

    @abstractmethod
    def _step(self, env: int, actions: list[tuple[int, Any]]) -> None:
        """With the slot and the action of each agent that was asked."""

    def _see(self, slot: int, observation: Any, info: Any, mask: Any = None) -> None:
        flattener = self._flatteners[slot % self.agents]
        if flattener.choices and mask is None:
            mask = observation[MASK] if flattener.has_mask else info.get(MASK) if isinstance(info, dict) else None
        self.has_mask_apart |= mask is not None and not flattener.has_mask
        self._seen[flattener].append((slot, observation, mask))

    def _fill(self, flattener: Flattener, seen: list[tuple[int, Any, Any]]) -> None:
        slots, observations, masks = zip(*seen, strict=True)
        at, places = np.array(slots), self._mask_places[flattener]
        flattener.fill(
            self.rows, at, self.spaces, lambda path: [pick(one, path) for one in observations] if path else observations
        )
        if any(mask is not None for mask in masks):
            self.gives_masks, allowed = True, np.ones(len(places), np.bool_)
            flat = [allowed if mask is None else flat_mask(mask) for mask in masks]
            self.rows["mask"][at[:, None], places] = np.reshape(flat, (len(at), len(places)))
        elif len(places):
            self.rows["mask"][at[:, None], places] = True

    def _flush(self) -> None:
        """Rows are written for all environments at once, which costs far less than one by one."""
        for flattener, seen in self._seen.items():
            try:
                if seen:
                    self._fill(flattener, seen)
            except (ValueError, TypeError, LookupError):
                for one in seen:
                    with blaming(one[0] // self.agents):
                        self._fill(flattener, [one])
                raise
            seen.clear()

    def row_of(self, agent: int, observation: Any, mask: Any) -> Array:
        """An observation that comes from elsewhere, as a batch of one."""
        self._see(agent, observation, None, mask)
        self._fill(self._flatteners[agent], [self._seen[self._flatteners[agent]].pop()])
        return self.rows[agent : agent + 1].copy()

    def action_of(self, agent: int, values: Array) -> Any:
        """The first of a batch of actions, as the environment takes it."""
        return self._flatteners[agent].actions(values)[0]

    def reset(self, envs: Array, seeds: Array) -> None:
        self.over[envs] = False
        for env, seed in zip(envs.tolist(), seeds.tolist(), strict=True):
            with blaming(env):
                self._reset(env, seed)
        self._flush()

    def step(self, slots: Array, values: Array) -> None:
        actions = {flattener: list(flattener.actions(values)) for flattener in self._seen}
        by_env: dict[int, list[tuple[int, Any]]] = {}
        for place, slot in enumerate(slots.tolist()):
            env, agent = divmod(slot, self.agents)
            by_env.setdefault(env, []).append((slot, actions[self._flatteners[agent]][place]))
        self.asked[slots] = False
        try:
            for env, own in by_env.items():
                self._step(env, own)
        except Exception as error:
            raise EpisodeError(env, cause_of(error)) from None
        self._flush()
