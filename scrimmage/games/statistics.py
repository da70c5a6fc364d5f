"""What a game counts in the replays of an evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

AGAINST = "_against"  # ends the name of a count that is the opponent's

Row = dict[str, int | float | str]


class TextTable(NamedTuple):
    """To be printed."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Statistics(ABC):
    """As the trial's first actor saw the games."""

    columns: Sequence[str]  # of its rows
    splits: Sequence[str] = ()  # those columns by whose values the results are also told

    @abstractmethod
    def add(self, replays: Sequence[Any]) -> list[Row]:
        """A row for each."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """For JSON."""

    @abstractmethod
    def tables(self, names: Sequence[str]) -> list[TextTable]:
        """`names` are the players'."""

    @abstractmethod
    def pictures(self, names: Sequence[str], title: str) -> dict[str, bytes]:
        """By the names of their files."""
