"""Taking a learner's ticks in a fixed order, so that what it learns owes nothing to timing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

MANY_LANES = 8
REST_ROUNDS = 2  # that one of many lanes sits out between two trials, or the others would always be waiting for a start


class Ticket(NamedTuple):
    """An actor's place. A lane plays one trial after another."""

    lane: int
    trial: int  # rises within a lane
    seat: int = 0
    seats: int = 1  # that the learner has in this trial
    final: bool = False  # no trial follows this one


@dataclass
class _Lane(Generic[T]):
    ticket: Ticket
    waiting: dict[int, T] = field(default_factory=dict)  # by seat
    ending: bool = False  # the waiting tick is its trial's last
    rest: int = 0
    retired: bool = False

    def take(self) -> list[T]:
        waiting, self.waiting = self.waiting, {}
        return [waiting[seat] for seat in sorted(waiting)]


class Turnstile(Generic[T]):
    """Passes one tick of each lane in turn to `admit`: lane by lane, or with `whole_rounds` a round at a time."""

    def __init__(self, lanes: int, admit: Callable[[list[T]], object], whole_rounds: bool = False) -> None:
        self._lanes = [_Lane[T](Ticket(lane, -1)) for lane in range(lanes)]
        self._admit, self._whole_rounds = admit, whole_rounds
        self._turn, self._passed = 0, list[T]()

    def offer(self, ticket: Ticket, tick: T, last: bool) -> None:
        lane = self._lanes[ticket.lane]
        if ticket.trial != lane.ticket.trial:  # one of the two has been given up, and waits for no turn
            if given_up := [tick] if ticket.trial < lane.ticket.trial else lane.take():
                self._admit(given_up)
            if ticket.trial < lane.ticket.trial:
                return
        lane.ticket, lane.waiting[ticket.seat], lane.ending, lane.retired = ticket, tick, last, False
        while self._pass_one():
            pass

    def _pass_one(self) -> bool:
        lane = self._lanes[self._turn]
        if lane.rest:
            lane.rest -= 1
        elif len(lane.waiting) == lane.ticket.seats:
            self._passed += lane.take()
            lane.retired = lane.ending and lane.ticket.final
            lane.rest = REST_ROUNDS if lane.ending and len(self._lanes) > MANY_LANES else 0
        elif not lane.retired or not (self._passed or any(other.waiting for other in self._lanes)):
            return False
        self._turn = (self._turn + 1) % len(self._lanes)
        if self._passed and not (self._whole_rounds and self._turn):
            passed, self._passed = self._passed, []
            self._admit(passed)
        return True

    def clear(self) -> list[T]:
        """Takes out whatever is waiting."""
        passed, self._passed = self._passed, []
        return passed + [tick for lane in self._lanes for tick in lane.take()]
