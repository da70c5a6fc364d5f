"""Playing trials through any Cogment orchestrator, and noticing when one fails.

Results come from the environment itself. The orchestrator only starts and ends trials; its reason for an ending is used
when it gives one, and a trial that stops advancing is noticed here without its help. It is waited for as long as
its services show signs of life, up to `stall_seconds`.
"""

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import grpc

from scrimmage.errors import GameError, InputError, ScrimmageError
from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import FollowRequest, Result, ResultBatch
from scrimmage.protocol.pb.campaign_pb2_grpc import ResultsStub
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPStub
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address, Deployment, Service

from .. import clock
from ..console import note
from ..services.faults import RETRY_SECONDS, OutageError, Patience, calling
from ..services.fleet import ANY, Fleet, Needs, assemble
from ..services.liveness import QUIET_SECONDS, Peer, Timeouts
from ..tasks import background, together
from .params import trial_params
from .players import Seating

if TYPE_CHECKING:
    from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPAsyncStub

GRACE_SECONDS = 2.0  # for news that travels by another route to catch up
TERMINATE_SECONDS = 1.0

OnResult = Callable[[Result], bool]  # says whether the result was new


@dataclass
class _Environment:
    address: Address
    campaign: str = ""  # the name under which its results are being followed; empty while it is down
    failure: ScrimmageError | None = None
    tried: asyncio.Event = field(default_factory=asyncio.Event)


class _Orchestrator(NamedTuple):
    stub: "TrialLifecycleSPAsyncStub"
    peer: Peer


@dataclass
class _Trial:
    orchestrator: _Orchestrator
    environment: _Environment
    missing: int | None  # results still to come, if there is an end to them
    on_result: OnResult
    patience: Patience
    peers: list[Peer]  # all that it depends on
    began: float = field(default_factory=clock.now)
    heard_at: float = field(default_factory=clock.now)  # of its latest tick, or its end
    ended: bool = False
    failure: ScrimmageError | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)

    def unexplained(self, what: str) -> OutageError:
        return OutageError(f"a trial {what}, and the {self.orchestrator.peer.who} gave no reason")

    def fail(self, failure: ScrimmageError) -> None:
        if self.missing != 0:
            self.failure = self.failure or failure
        self.settled.set()


class Arena:
    def __init__(self, fleet: Fleet, timeouts: Timeouts, patience: Patience) -> None:
        self.fleet, self.timeouts, self.patience = fleet, timeouts, patience
        self._orchestrators = [
            _Orchestrator(TrialLifecycleSPStub(fleet.channel(address)), fleet.peer(address))
            for address in fleet.addresses[Service.ORCHESTRATOR]
        ]
        self._told_of_slowness = False
        self._environments = [_Environment(address) for address in fleet.addresses[Service.ENVIRONMENT]]
        self._advanced_at = 0.0
        self._game_error: GameError | None = None
        self._trials: dict[str, _Trial] = {}
        self._names = (f"scrimmage-{prefix}-{n}" for prefix in [secrets.token_hex(6)] for n in itertools.count())

    @property
    def standstill(self) -> OutageError | None:
        """The failure that is being waited out, if no trial has advanced since."""
        return self.patience.outage if self._advanced_at < self.patience.failed_at else None

    @contextlib.asynccontextmanager
    async def attended(self) -> AsyncIterator[None]:
        """Trials can be played within this block."""
        watching = map(self._watch, self._orchestrators)
        async with background([*watching, self._time_out(), *map(self._follow, self._environments)]):
            for environment in self._environments:
                await environment.tried.wait()
                if isinstance(environment.failure, InputError):
                    raise environment.failure
            yield

    async def play(
        self,
        rules: Campaign,
        games: Callable[[], Games],
        seatings: Sequence[Seating],
        lane: int,
        on_result: OnResult,
        patience: Patience | None = None,
    ) -> None:
        """Play a trial to its end. After an outage, play `games()` anew, on other instances if there are any.

        Trials with a `patience` of their own are given up however well the others are doing.
        """
        patience = patience or self.patience
        for attempt in itertools.count(lane):
            try:
                await self._play(rules, games(), seatings, attempt, on_result, patience)
                break
            except OutageError as outage:
                if self._game_error:
                    raise self._game_error from None
                await patience.bear(outage)

    async def _play(
        self,
        rules: Campaign,
        games: Games,
        seatings: Sequence[Seating],
        lane: int,
        on_result: OnResult,
        patience: Patience,
    ) -> None:
        if self._game_error:
            raise self._game_error
        seats = [await seating(lane) for seating in seatings]
        up = [environment for environment in self._environments if environment.campaign]
        if not up:
            raise self._environments[0].failure or OutageError("no environment answers")
        environment, name = up[lane % len(up)], next(self._names)
        orchestrator = stub, peer = self._orchestrators[lane % len(self._orchestrators)]
        params = trial_params(rules, games, seats, environment.address, environment.campaign)
        peers = [peer, *map(self.fleet.peer, [environment.address, *(seat.address for seat in seats)])]
        trial = self._trials[name] = _Trial(orchestrator, environment, games.total or None, on_result, patience, peers)
        try:
            with calling(peer.who):
                request = pb.TrialStartRequest(params=params, user_id="scrimmage", trial_id_requested=name)
                async with clock.timeout(self.timeouts.silence):
                    reply = await stub.StartTrial(request)
            if not reply.trial_id:
                trial.ended = True  # a trial of that name would be someone else's
                raise OutageError(f"the {peer.who} did not start a trial")
            await trial.settled.wait()
            if trial.failure:
                raise trial.failure
        finally:
            del self._trials[name]
            if not trial.ended:
                await self._terminate(orchestrator, name)

    async def _terminate(self, orchestrator: _Orchestrator, name: str) -> None:
        request = pb.TerminateTrialRequest(hard_termination=True)
        with contextlib.suppress(grpc.aio.AioRpcError):
            await orchestrator.stub.TerminateTrial(request, metadata=[("trial-id", name)], timeout=TERMINATE_SECONDS)

    async def _watch(self, orchestrator: _Orchestrator) -> None:
        while True:
            try:
                with calling(orchestrator.peer.who):
                    async for entry in orchestrator.stub.WatchTrials(pb.TrialListRequest(filter=[pb.ENDED])):
                        if trial := self._trials.get(entry.trial_id):
                            self._note_ending(trial, entry.ending)
            except ScrimmageError as failure:
                for trial in self._trials.values():
                    if trial.orchestrator is orchestrator:
                        trial.fail(failure)
            await asyncio.sleep(RETRY_SECONDS)

    def _note_ending(self, trial: _Trial, ending: pb.Ending) -> None:
        trial.ended, trial.heard_at = True, clock.now()
        if ending.cause == "rejected":
            trial.fail(InputError(ending.details))
        elif ending.cause in ("failed", "protocol") and not self._advanced_at:  # it has never worked, so it will not
            trial.fail(ScrimmageError(ending.details))
        elif trial.missing == 0 or ending.cause not in ("", "completed"):
            trial.fail(OutageError(ending.details))

    def _quiet(self, seconds: float) -> list[_Trial]:
        limit = clock.now() - seconds
        return [trial for trial in self._trials.values() if trial.heard_at < limit and not trial.ended]

    async def _probe(self, peer: Peer) -> None:
        if failure := await peer.failure(self.timeouts.silence):
            for trial in self._quiet(QUIET_SECONDS):
                if peer in trial.peers:
                    trial.fail(failure)

    async def _time_out(self) -> None:
        silence, stall = self.timeouts
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            new = {peer for trial in self._trials.values() for peer in trial.peers if peer.is_unknown}
            suspects = {peer for trial in self._quiet(QUIET_SECONDS) for peer in trial.peers}
            slow = self._quiet(silence + QUIET_SECONDS)
            await together(map(self._probe, new | suspects))
            if not self._told_of_slowness and any(not trial.settled.is_set() for trial in slow):
                self._told_of_slowness = True
                note(f"A tick takes over {silence:g} s. Its services are alive, so each may take up to {stall:g} s.")
            for trial in self._quiet(stall + GRACE_SECONDS):
                trial.fail(trial.unexplained(f"stood still for {stall:g} s"))

    async def _follow(self, environment: _Environment) -> None:
        stub = ResultsStub(self.fleet.channel(environment.address))
        while True:
            campaign = secrets.token_hex(8)
            call = stub.Follow(FollowRequest(campaign=campaign))
            try:
                async with self.fleet.peer(environment.address).answering(self.timeouts) as heard:
                    async for batch in call:
                        heard()
                        environment.campaign = campaign
                        environment.tried.set()
                        self._deliver(batch)
                        if not batch.results or batch.advancing:  # about once a second
                            self._miss_results(environment)
            except ScrimmageError as failure:
                environment.failure = failure
                for trial in self._trials.values():
                    if trial.environment is environment:
                        trial.fail(failure)
            finally:
                call.cancel()
                environment.campaign = ""
                environment.tried.set()
            await asyncio.sleep(RETRY_SECONDS)

    def _deliver(self, batch: ResultBatch) -> None:
        now = clock.now()
        for name in batch.advancing:
            if (trial := self._trials.get(name)) and not trial.ended:
                trial.heard_at = self._advanced_at = now
                if trial.missing is None and now - trial.began > self.timeouts.silence:  # a finite one may be a replay
                    trial.patience.recovered()
        for result in batch.results:
            if (trial := self._trials.get(result.trial)) and not trial.failure:
                self._advanced_at = now
                if trial.on_result(result):
                    trial.patience.recovered()
                trial.missing = trial.missing and trial.missing - 1
                if trial.ended and trial.missing == 0:
                    trial.settled.set()
        for cause in batch.failures.values():  # its trial may have been given up already, for the orchestrator's reason
            self._game_error = GameError(cause)
            for trial in self._trials.values():
                trial.fail(self._game_error)

    def _miss_results(self, environment: _Environment) -> None:
        """A busy environment sends a trial's last results late, but before anything else."""
        limit = clock.now() - GRACE_SECONDS
        for trial in self._trials.values():
            if trial.ended and trial.environment is environment and trial.heard_at < limit:
                trial.fail(trial.unexplained("ended early"))


@contextlib.asynccontextmanager
async def open_arena(
    deployment: Deployment, rules: Campaign, services: Iterable[Service | None], needs: Needs = ANY
) -> AsyncIterator[Arena]:
    """An arena on these services, an environment and an orchestrator, started if need be."""
    async with assemble(deployment, filter(None, services), kind_of(rules).name, needs) as fleet:
        arena = Arena(fleet, Timeouts.of(rules), Patience(rules.patience_seconds))
        async with arena.attended():
            yield arena
