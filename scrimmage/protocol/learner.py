"""The learner API: a client opens a run, reads its progress and takes its checkpoints. Nothing is kept on disk."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable, Iterator

import grpc
import safetensors.numpy
from prometheus_client import Counter, Gauge
from prometheus_client.core import GaugeMetricFamily

from scrimmage.checkpoint import Tensors, bundle
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import parse_campaign
from scrimmage.settings.campaign import Campaign

from .actor import Actor
from .pb import campaign_pb2 as pb
from .pb.campaign_pb2_grpc import LearnerServicer, add_LearnerServicer_to_server
from .runs import ReplicaLostError, Run
from .serving import Host
from .streams import GoneError
from .transport import Context, until_cancelled

CHUNK_BYTES = 1 << 20
MAX_CHECKPOINT_BYTES = 2 << 30
MAX_RUNS = 64
MAX_INSPECTED_BYTES = 256 << 10


def chunks(data: bytes) -> Iterator[pb.Chunk]:
    return (pb.Chunk(data=data[start : start + CHUNK_BYTES]) for start in range(0, len(data), CHUNK_BYTES))


def _progress(run: Run, fingerprint: str = "") -> pb.Progress:
    reached, failure = run.reached, run.failure  # read before the steps that they follow
    return pb.Progress(
        steps=run.steps,
        statistics=run.statistics,
        failure=str(failure) if isinstance(failure, ScrimmageError) else repr(failure) if failure else "",
        fingerprint=fingerprint,
        replica_lost=isinstance(failure, ReplicaLostError),
        reached=reached,
        snapshot=max(run.snapshots, default=0),
        lane_steps=run.lane_steps,
    )


Opener = Callable[[Campaign, pb.RunSettings, Tensors], Run]


class LearnerService(LearnerServicer):
    """The open runs of a service."""

    def __init__(self, host: Host, opener: Opener) -> None:
        self.runs: dict[str, Run] = {}
        self._opener = opener
        self._opening = asyncio.Lock()
        self._steps = Counter("scrimmage_learner_steps_total", "Decisions learned from.", registry=host.registry)
        Gauge("scrimmage_learner_runs", "Open runs.", registry=host.registry).set_function(lambda: len(self.runs))
        training = Gauge("scrimmage_learner_training_runs", "Open runs that are learning.", registry=host.registry)
        training.set_function(lambda: sum(not run.halted for run in [*self.runs.values()]))
        host.registry.register(self)
        add_LearnerServicer_to_server(self, host.server)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Each statistic of the latest update, averaged over the runs that are learning."""
        latest = [run.statistics for run in [*self.runs.values()] if not run.halted]
        for name in sorted({name for statistics in latest for name in statistics}):
            values = [statistics[name] for statistics in latest if name in statistics]
            yield GaugeMetricFamily(f"scrimmage_learner_{name}", "At the latest update.", sum(values) / len(values))

    def add(self, name: str, run: Run) -> None:
        self.runs[name], run.on_steps = run, self._steps.inc

    def actor(self, config: pb.PlayerConfig) -> Actor:
        if config.run not in self.runs:
            raise GoneError(f"no run {config.run!r} is open here; a Scrimmage client opens one before its trials")
        return self.runs[config.run].actor(config)

    async def _find(self, name: str, context: Context) -> Run:
        if name not in self.runs:
            await context.abort(grpc.StatusCode.NOT_FOUND, f"no run {name!r} is open here")
        return self.runs[name]

    def _open(self, settings: pb.RunSettings, data: bytearray) -> Run:
        try:
            campaign = parse_campaign(json.loads(settings.campaign), "the run's campaign")
            return self._opener(campaign, settings, safetensors.numpy.load(bytes(data)) if data else {})
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"cannot open the run: {error!r}") from error

    async def Open(self, request_iterator: AsyncIterator[pb.OpenRequest], context: Context) -> None:  # type: ignore[override]
        settings, data = pb.RunSettings(), bytearray()
        async for request in request_iterator:
            settings = request.settings if request.HasField("settings") else settings
            data += request.chunk.data
            if len(data) > MAX_CHECKPOINT_BYTES:
                await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the checkpoint is over the limit of 2 GB")
        async with self._opening:  # the frameworks' seeds are global
            if len(self.runs) >= MAX_RUNS:
                await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"the limit of {MAX_RUNS} open runs is reached")
            try:
                run = await asyncio.to_thread(self._open, settings, data)
            except InputError as error:
                await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        del data
        name = secrets.token_hex(8)
        self.add(name, run)
        try:
            await context.write(pb.Handle(run=name))
            await until_cancelled()
        finally:
            self.runs.pop(name).close()

    async def Report(self, request: pb.Handle, context: Context) -> pb.Progress:
        run = await self._find(request.run, context)
        run.snapshots_taken = request.snapshot
        return _progress(run)

    async def Save(self, request: pb.Handle, context: Context) -> AsyncIterator[pb.Chunk]:
        run = await self._find(request.run, context)
        for chunk in chunks(await asyncio.to_thread(safetensors.numpy.save, await run.call(run.save))):
            yield chunk

    async def Snapshots(self, request: pb.Handle, context: Context) -> AsyncIterator[pb.Chunk]:
        run = await self._find(request.run, context)
        wanted = bundle({steps: tensors for steps, tensors in run.snapshots.items() if steps > request.snapshot})
        for chunk in chunks(await asyncio.to_thread(safetensors.numpy.save, wanted)):
            yield chunk

    async def Halt(self, request: pb.Handle, context: Context) -> pb.Progress:
        run = await self._find(request.run, context)
        try:
            fingerprint = await run.call(run.settle)
        except ReplicaLostError as error:
            await context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
        except ScrimmageError as error:
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
        return _progress(run, fingerprint)

    async def Meet(self, request: pb.Meeting, context: Context) -> pb.Meeting:
        run = await self._find(request.run, context)
        try:
            return run.meet(request.entries)
        except ScrimmageError as error:
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))

    async def Inspect(self, request: pb.InspectRequest, context: Context) -> pb.InspectReply:
        run = await self._find(request.run, context)
        try:
            if len(request.positions) > MAX_INSPECTED_BYTES:
                raise InputError("the positions are over the limit of 256 KiB for one call")
            opinions = await run.call(run.inspect, request.positions)
        except InputError as error:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        return pb.InspectReply(opinions=[pb.Opinion(actions=a, probabilities=p, value=v) for a, p, v in opinions])
