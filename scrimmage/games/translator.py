"""Between a game as a user's own program has it, and the rows and actions of a tick."""

from abc import ABC, abstractmethod
from typing import Any

from scrimmage.learning import Array


class Translator(ABC):
    """Its methods may take keywords of their own, for what an observation leaves out."""

    @abstractmethod
    def row(self, seen: Any) -> Array:
        """As a batch of one."""

    @abstractmethod
    def ask(self, bot: str, seen: Any, seed: int) -> Any:
        """The action of a scripted player, or of a plug-in's bot."""

    def action(self, actions: Array, **context: Any) -> Any:
        """Of a batch of one, as the game takes it."""
        return actions.item()

    def legal(self, seen: Any) -> list[int] | None:
        """In a game whose actions are too many to give each a probability."""
        return None

    def turn(self, seen: Any) -> int | None:
        """If `seen` is a whole game that is played on, and not an observation of one: its decisions so far."""
        return None
