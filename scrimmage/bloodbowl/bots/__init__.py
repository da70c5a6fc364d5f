"""Scripted coaches, served by the random and heuristic actors and built into the Gymnasium environments."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from scrimmage.compiled.jit import Array

# (games, slots, seed, the number of the game in each of `slots`) -> an action for each of `slots`.
# A choice depends on the position, the seed and the game's number alone, and so not on how games are batched.
Bot = Callable[[Array, Array, int, Array], Array]


@runtime_checkable
class TrainedPlayer(Protocol):
    """Weights, which any number of environments may share."""

    def session(self) -> Bot:
        """A bot for one set of slots. It holds whatever the policy remembers of their games."""

    def check_size(self, size: int) -> None:
        """Raise `InputError` if the policy cannot play at this size."""
