"""What the environment service needs from a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from scrimmage.protocol.pb.campaign_pb2 import Result


class Outcome(NamedTuple):
    """Of one tick. Observations and rewards are by actor."""

    observations: Sequence[bytes]
    rewards: Sequence[float] = ()  # none are sent for zeros
    results: Sequence[Result] = ()
    over: bool = False


class Match(ABC):
    """The games of one trial."""

    campaign: str  # who is told the results
    seats: int = 2

    @abstractmethod
    def begin(self) -> Outcome: ...

    @abstractmethod
    def step(self, actions: Sequence[bytes]) -> Outcome: ...

    def close(self) -> None:  # noqa: B027
        """Called last, however the trial ended."""
