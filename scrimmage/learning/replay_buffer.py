"""The ring of transitions that an off-policy learner samples, and one actor's way of filling it."""

from typing import NamedTuple

import numpy as np

from . import Array
from .returns import NO_SUCCESSOR, n_step
from .tick import Tick

PREFIX = "replay/"  # of its tensors in a checkpoint


class Transitions(NamedTuple):
    observation: Array
    choice: Array
    reward: Array
    next_observation: Array
    terminal: Array


class Sample(NamedTuple):
    observation_tm1: Array
    choice_tm1: Array
    reward_t: Array  # over n steps, discounted
    discount_t: Array  # of the value of
    observation_t: Array


class ReplayBuffer:
    """Keeps the latest `capacity` transitions. Each is numbered, and linked to the same agent's next one."""

    def __init__(self, capacity: int, observation: np.dtype[np.generic]) -> None:
        types = Transitions(observation, np.int32, np.float32, observation, np.bool_)  # type: ignore[arg-type]
        self._columns = Transitions(*(np.zeros(capacity, kind) for kind in types))
        self._successor, self._capacity = np.full(capacity, NO_SUCCESSOR), capacity
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, self._capacity)

    def add(self, transitions: Transitions, previous: Array) -> Array:
        """Returns their numbers. `previous` are those of the transitions that they follow, or negative."""
        numbers = np.arange(self.added, self.added + len(previous))
        self.added += len(previous)
        places = numbers % self._capacity
        for column, values in zip(self._columns, transitions, strict=True):
            column[places] = values
        self._successor[places] = NO_SUCCESSOR
        linked = previous >= self.added - len(self)
        self._successor[previous[linked] % self._capacity] = places[linked]
        return numbers

    def sample(self, generator: np.random.Generator, count: int, gamma: float, steps: int) -> Sample:
        columns, first = self._columns, generator.integers(len(self), size=count)
        reward, discount, last = n_step(first, columns.reward, self._successor, columns.terminal, gamma, steps)
        return Sample(
            columns.observation[first], columns.choice[first], reward, discount, columns.next_observation[last]
        )

    def _named(self) -> dict[str, Array]:
        columns = self._columns._asdict() | {"successor": self._successor}
        return {PREFIX + name: column[: len(self)] for name, column in columns.items()}

    def tensors(self) -> dict[str, Array]:
        return {name: column.copy() for name, column in self._named().items()} | {"steps": np.array(self.added)}

    def restore(self, tensors: dict[str, Array]) -> None:
        self.added = int(tensors["steps"])
        for name, column in self._named().items():
            column[:] = tensors[name]


class Trail:
    """One actor's decisions in one trial whose outcomes are still to come."""

    def __init__(self, observation: np.dtype[np.generic]) -> None:
        fields = [("observation", observation), ("choice", "i4"), ("previous", "i8"), ("open", "?")]
        self._slots = np.zeros(0, fields)

    def _close(self, buffer: ReplayBuffer, slots: Array, rewards: Array, after: Array | None, terminal: Array) -> None:
        if len(slots) and (missing := slots.max() + 1 - len(self._slots)) > 0:
            self._slots = np.concatenate([self._slots, np.zeros(missing, self._slots.dtype)])
        known = self._slots["open"][slots] & (terminal | (after is not None))
        before = self._slots[slots[known]]
        following = before["observation"] if after is None else after[known]
        made = Transitions(before["observation"], before["choice"], rewards[known], following, terminal[known])
        self._slots["previous"][slots] = NO_SUCCESSOR
        self._slots["previous"][slots[known]] = buffer.add(made, before["previous"])
        self._slots["open"][slots] = False

    def follow(self, buffer: ReplayBuffer, tick: Tick, choices: Array) -> None:
        """Add the transitions that a tick completes. A cut without a last observation completes none."""
        if len((endings := tick.endings).slots):
            self._close(buffer, endings.slots, endings.rewards, endings.observations, ~endings.truncated)
        if len(slots := tick.slots):
            self._close(buffer, slots, tick.rewards, tick.observations, np.zeros(len(slots), np.bool_))
            self._slots["observation"][slots], self._slots["choice"][slots] = tick.observations, choices
            self._slots["open"][slots] = True
