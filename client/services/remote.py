"""The client's end of the learner API."""

import asyncio
import math
from collections.abc import AsyncIterable, Iterator, Sequence
from typing import Any

import grpc
import safetensors.numpy

from scrimmage.checkpoint import Tensors, unbundle
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.learner import chunks
from scrimmage.protocol.pb import campaign_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2_grpc import LearnerStub
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address

from ..tasks import together
from .faults import OutageError
from .fleet import Fleet
from .liveness import Timeouts

MEETING_POLL_SECONDS = 0.02


class RemoteRun:
    """A run on a learning actor. It lives as long as its `Open` call, so it cannot outlive this process."""

    def __init__(self, fleet: Fleet, address: Address, campaign: Campaign, timeouts: Timeouts) -> None:
        self.address, self.name = address, ""
        self._campaign, self._timeouts, self._peer = campaign, timeouts, fleet.peer(address)
        self._stub = LearnerStub(fleet.channel(address))
        self._lease: grpc.aio.StreamStreamCall[Any, Any] | None = None

    @property
    def is_open(self) -> bool:
        return self._lease is not None and not self._lease.done()

    async def open(self, tensors: Tensors, **more: Any) -> None:
        """`more` are fields of `RunSettings`."""
        settings = pb.RunSettings(campaign=self._campaign.model_dump_json(), host=self.address.host, **more)

        def requests() -> Iterator[pb.OpenRequest]:
            yield pb.OpenRequest(settings=settings)
            for chunk in chunks(safetensors.numpy.save(tensors) if tensors else b""):
                yield pb.OpenRequest(chunk=chunk)

        self.close()
        self._lease = lease = self._stub.Open(requests())
        try:
            async with self._peer.answering(self._timeouts):
                handle = await lease.read()
            if not isinstance(handle, pb.Handle):
                raise OutageError(f"{self._peer.who} opened no run")
        except BaseException:
            self.close()
            raise
        self.name = handle.run

    def close(self) -> None:
        if self._lease is not None:
            self._lease.cancel()

    async def report(self, snapshot: int = 0) -> pb.Progress:
        """`snapshot` is the step of the latest that the client has."""
        async with self._peer.answering(self._timeouts):
            return self._sound(await self._stub.Report(pb.Handle(run=self.name, snapshot=snapshot)))

    async def halt(self) -> pb.Progress:
        async with self._peer.answering(self._timeouts):
            return self._sound(await self._stub.Halt(pb.Handle(run=self.name)))

    def _sound(self, progress: pb.Progress) -> pb.Progress:
        if progress.replica_lost:
            raise OutageError(f"{self._peer.who}: {progress.failure}")
        if progress.failure:
            raise ScrimmageError(f"{self._peer.who} stopped learning: {progress.failure}")
        return progress

    async def _download(self, call: AsyncIterable[pb.Chunk]) -> Tensors:
        async with self._peer.answering(self._timeouts):
            return safetensors.numpy.load(b"".join([chunk.data async for chunk in call]))

    async def save(self) -> Tensors:
        return await self._download(self._stub.Save(pb.Handle(run=self.name)))

    async def snapshots(self, after: int) -> dict[int, Tensors]:
        return unbundle(await self._download(self._stub.Snapshots(pb.Handle(run=self.name, snapshot=after))))[1]

    async def inspect(self, positions: bytes) -> Sequence[pb.Opinion]:
        async with self._peer.answering(self._timeouts):
            request = pb.InspectRequest(run=self.name, positions=positions)
            return (await self._stub.Inspect(request)).opinions

    async def meet(self, entries: dict[str, bytes]) -> pb.Meeting:
        async with self._peer.answering(self._timeouts):
            return await self._stub.Meet(pb.Meeting(run=self.name, entries=entries))


async def introduce(replicas: Sequence[RemoteRun], seconds: float) -> None:
    """Carry the replicas' entries to each other until all are connected. Only the pauses count as `seconds`."""
    entries: dict[str, bytes] = {}
    for _ in range(math.ceil(seconds / MEETING_POLL_SECONDS)):
        if all(meeting.met for meeting in await _meet(replicas, entries)):
            return
        await asyncio.sleep(MEETING_POLL_SECONDS)
    raise ScrimmageError("the learner's replicas cannot reach each other; they need all TCP ports open between them")


async def _meet(replicas: Sequence[RemoteRun], entries: dict[str, bytes]) -> list[pb.Meeting]:
    meetings = await together(replica.meet(entries) for replica in replicas)
    for meeting in meetings:
        entries.update(meeting.entries)
    return meetings
