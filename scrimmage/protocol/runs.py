"""A policy that is open on a learning actor: its thread, the order of its ticks, and the weights that it sets aside."""

import asyncio
import bisect
import contextlib
import functools
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from scrimmage.checkpoint import Tensors, bundle
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.learning import Array
from scrimmage.learning.goals import Goals, Limit
from scrimmage.learning.tick import Tick
from scrimmage.learning.turnstile import Ticket, Turnstile
from scrimmage.settings.campaign import MAX_TRIALS, Campaign

from .pb import campaign_pb2 as pb
from .streams import GoneError

if TYPE_CHECKING:
    from .actor import Actor

MAX_HELD_POLICIES = 128  # of one run, between two saves
MAX_HELD_SNAPSHOTS = 32

T = TypeVar("T")

log = logging.getLogger(__name__)


class ReplicaLostError(ScrimmageError):
    """Another replica of this learner no longer answers."""


class Question(NamedTuple):
    """An actor's tick, on its way to the run's thread."""

    actor: Any
    tick: Tick
    lane: pb.Lane | None  # None if it teaches nothing, or comes in no fixed order
    last: bool
    answer: "asyncio.Future[Array]"


def _settle(questions: Sequence[Question], served: "asyncio.Future[list[Array]]") -> None:
    error = served.exception()
    for place, question in enumerate(questions):
        if not question.answer.done():
            question.answer.set_exception(error) if error else question.answer.set_result(served.result()[place])


class Run(ABC):
    """A policy, learning or frozen. Its work is done in order on one thread, off the event loop."""

    def __init__(self, campaign: Campaign, settings: pb.RunSettings, whole_rounds: bool = False) -> None:
        if settings.lanes > MAX_TRIALS:
            raise InputError(f"a run has at most {MAX_TRIALS} lanes, not {settings.lanes}")
        self.steps = 0
        self.statistics: dict[str, float] = {}
        self.failure: Exception | None = None
        self.halted = False
        self.reached: Limit = ""
        self.on_steps: Callable[[int], None] = lambda steps: None
        self.lane_steps = [0] * settings.lanes  # as each lane's latest trial ended
        self.snapshots: Mapping[int, Tensors] = {}  # by their steps
        self.snapshots_taken = 0  # the client has those up to this step
        self.goals = Goals(settings.games, campaign.target_games, campaign.target_return)
        self._turnstile = Turnstile(settings.lanes, self.dispatch, whole_rounds)
        self._worker = ThreadPoolExecutor(1)
        self._closed = False
        self._curve_steps = () if settings.rank else campaign.curve_steps  # only the first replica is saved
        self._snapshot_steps = campaign.league.snapshot_steps
        self._held, self._held_until = dict[int, Tensors](), 0

    @abstractmethod
    def actor(self, config: pb.PlayerConfig) -> "Actor": ...

    @abstractmethod
    def serve(self, questions: Sequence[Question]) -> list[Array]:
        """On the run's thread: the actions for each."""

    @abstractmethod
    def tensors(self) -> Tensors:
        """A copy of everything that resuming needs. The policy's own tensors are named `policy/...`."""

    def lane_of(self, config: pb.PlayerConfig) -> pb.Lane | None:
        if not config.HasField("lane"):
            return None
        if config.lane.number >= len(self.lane_steps) or not config.lane.seat < config.lane.seats:
            raise InputError(f"the run has no seat {config.lane.seat} in a lane {config.lane.number}")
        return config.lane

    async def ask(self, actor: object, tick: Tick, lane: pb.Lane | None, last: bool) -> Array:
        if self._closed:
            raise GoneError("the run was closed")
        question = Question(actor, tick, lane, last, asyncio.get_running_loop().create_future())
        if lane is None:
            self.queue(question)
        else:
            self._turnstile.offer(Ticket(lane.number, lane.trial, lane.seat, lane.seats, lane.final), question, last)
        return await question.answer

    def queue(self, question: Question) -> None:
        """For one that waits for no turn."""
        self.dispatch([question])

    def dispatch(self, questions: Sequence[Question]) -> "asyncio.Future[list[Array]]":
        questions = [question for question in questions if not question.answer.done()]  # their trials have ended
        served = asyncio.get_running_loop().run_in_executor(self._worker, self.serve, questions)
        served.add_done_callback(functools.partial(_settle, questions))
        return served

    def count(self, question: Question) -> None:
        """Call for each tick, in order."""
        if lane := question.lane:
            if len(question.tick.returns) and not lane.seat:
                self.goals.note(question.tick.returns, not lane.unrated)
            if question.last:
                self.lane_steps[lane.number] = self.steps

    def hold(self, end: int, weights: Callable[[], Tensors]) -> None:
        """Call before learning from the decisions up to `end`, with the weights that made them.

        The next save hands those over, as the policy at each of the campaign's `curve_steps` that the run passes.
        """
        start = self._held_until or self.steps
        self._held_until = max(start, end)
        first, last = (bisect.bisect_left(self._curve_steps, steps) for steps in (start, end))
        if points := self._curve_steps[first:last][: MAX_HELD_POLICIES - len(self._held)]:
            self._held |= dict.fromkeys(points, weights() | {"steps": np.array(self.steps)})

    def advance(self, steps: int, weights: Callable[[], Tensors]) -> None:
        """Call after learning. The weights become a league's snapshot, if one is due."""
        if (every := self._snapshot_steps) and steps // every > self.steps // every:
            untaken = [item for item in self.snapshots.items() if item[0] > self.snapshots_taken]
            self.snapshots = dict([*untaken, (steps, weights())][-MAX_HELD_SNAPSHOTS:])
        self.steps = steps

    def save(self) -> Tensors:
        held, self._held = self._held, {}
        return self.tensors() | bundle(held)

    def settle(self) -> str:
        """Halt, behind all the learning that is due. Returns a digest of the weights, if replicas share them."""
        self.halted = True
        return ""

    def meet(self, entries: Mapping[str, bytes]) -> pb.Meeting:
        """Take in other replicas' entries and return this one's."""
        return pb.Meeting(met=True)

    def inspect(self, positions: bytes) -> list[tuple[list[int], list[float], float]]:
        """For each observation: the actions that the policy weighs, their probabilities, and its value."""
        raise InputError("only a frozen actor-critic that scores options can be inspected")

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        if self._closed:
            raise GoneError("the run was closed")
        return await asyncio.get_running_loop().run_in_executor(self._worker, function, *arguments)

    def attempt(self, function: Callable[..., object], *arguments: Any) -> None:
        """Do some learning. If it fails, the run halts and says why, and its trials go on."""
        try:
            function(*arguments)
        except Exception as error:
            if not isinstance(error, ScrimmageError):
                log.exception("a run failed")
            self.failure, self.halted = error, True

    def defer(self, function: Callable[..., object], *arguments: Any) -> None:
        """Queue an attempt without waiting for it."""
        with contextlib.suppress(RuntimeError):  # the run has been closed
            self._worker.submit(self.attempt, function, *arguments)

    def abandon(self, questions: Sequence[Question]) -> None:
        for question in questions:
            if not question.answer.done():
                question.answer.set_exception(GoneError("the run was closed"))

    def close(self) -> None:
        self._closed = self.halted = True
        self.abandon(self._turnstile.clear())
        self._worker.shutdown(wait=False)
