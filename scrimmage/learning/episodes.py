"""Recorded games, as each of their agents went through them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import Array

OBSERVED_AT_ONCE = 64  # as an observation may be several hundred times the size of what is kept of it


class Step(NamedTuple):
    """One decision, in the spaces of the game's Python environment."""

    observation: Any
    mask: Array | None  # bool: the legal actions. None where actions are continuous.
    action: Any
    reward: float  # all that the agent earned from here until its next decision, or the end


def each_part(function: Callable[[Any], Any], nested: Any) -> Any:
    """Applied to the arrays of an observation, which may be in dicts and tuples."""
    if isinstance(nested, dict):
        return {key: each_part(function, inner) for key, inner in nested.items()}
    return tuple(each_part(function, inner) for inner in nested) if isinstance(nested, tuple) else function(nested)


@dataclass(frozen=True, eq=False)
class Episode(ABC):
    """One agent's decisions in one game. Iterating gives its `Step`s."""

    game: int  # its number
    player: int  # 0 for the one who was evaluated, or the person; 1 for the opponent
    actions: Array
    rewards: Array
    truncated: bool  # cut off, so that more reward would have followed

    @abstractmethod
    def observe(self, steps: slice = slice(None)) -> tuple[Any, Array | None]:
        """The observations and the masks of so many steps, each part as one array."""

    @abstractmethod
    def decisions(self) -> tuple[Array, Array]:
        """The observations as the rows of a tick, and the actions as an actor sends them."""

    def __len__(self) -> int:
        return len(self.actions)

    def __iter__(self) -> Iterator[Step]:
        for start in range(0, len(self), OBSERVED_AT_ONCE):
            steps = slice(start, start + OBSERVED_AT_ONCE)
            observations, masks = self.observe(steps)
            for i, (action, reward) in enumerate(zip(self.actions[steps], self.rewards[steps].tolist(), strict=True)):
                observation = each_part(lambda part, i=i: part[i], observations)  # type: ignore[misc]
                yield Step(observation, None if masks is None else masks[i], action, reward)
