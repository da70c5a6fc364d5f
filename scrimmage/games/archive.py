"""How a dataset keeps the games of one kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from scrimmage.learning.episodes import Episode
from scrimmage.protocol.pb.campaign_pb2 import Result


class Archive(ABC):
    """The games in a dataset's folder."""

    @abstractmethod
    def create(self, seed: int, author: str) -> None:
        """Begin it, for games that follow from a seed. `author` says who plays them."""

    @abstractmethod
    def add(self, result: Result) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """After `create`: write what is left."""

    @abstractmethod
    def episodes(self) -> Iterator[Episode]:
        """Game after game."""
