"""The client's end of the learner API."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import grpc
import safetensors.numpy

from scrimmage.checkpoint import Tensors
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.learner import chunks
from scrimmage.protocol.pb import campaign_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2_grpc import LearnerStub
from scrimmage.settings.campaign import BloodBowlCampaign, Campaign
from scrimmage.settings.deployment import Address, Service

from ..tasks import together
from .faults import OutageError, calling
from .fleet import Fleet

MEETING_POLL_SECONDS = 0.05
OPENING_SECONDS = 30  # on top of the campaign's timeout: a framework is slow to build its first model


def learner_of(campaign: Campaign) -> Service:
    return Service.A2C_AGENT if isinstance(campaign, BloodBowlCampaign) else Service.DQN_AGENT


class RemoteRun:
    """A run on a learning actor. It lives as long as its `Open` call, so it cannot outlive this process."""

    def __init__(self, fleet: Fleet, address: Address, campaign: Campaign, timeout: float) -> None:
        self.address, self.name = address, ""
        self._campaign, self._timeout = campaign, timeout
        self._who = f"{learner_of(campaign)} at {address}"
        self._stub = LearnerStub(fleet.channel(address))
        self._lease: grpc.aio.StreamStreamCall[Any, Any] | None = None

    @property
    def is_open(self) -> bool:
        return self._lease is not None and not self._lease.done()

    async def open(
        self, tensors: Tensors, *, frozen: bool, rank: int = 0, replicas: int = 1, key: bytes = b"", ip: str = ""
    ) -> None:
        settings = pb.RunSettings(
            campaign=self._campaign.model_dump_json(),
            frozen=frozen,
            rank=rank,
            replicas=replicas,
            host=self.address.host,
            key=key,
            ip=ip,
        )

        def requests() -> Iterator[pb.OpenRequest]:
            yield pb.OpenRequest(settings=settings)
            for chunk in chunks(safetensors.numpy.save(tensors) if tensors else b""):
                yield pb.OpenRequest(chunk=chunk)

        self.close()
        self._lease = lease = self._stub.Open(requests())
        try:
            with calling(self._who):
                async with asyncio.timeout(self._timeout + OPENING_SECONDS):
                    handle = await lease.read()
            if not isinstance(handle, pb.Handle):
                raise OutageError(f"{self._who} opened no run")
        except BaseException:
            self.close()
            raise
        self.name = handle.run

    def close(self) -> None:
        if self._lease is not None:
            self._lease.cancel()

    async def report(self) -> pb.Progress:
        with calling(self._who):
            return self._sound(await self._stub.Report(pb.Handle(run=self.name), timeout=self._timeout))

    async def halt(self) -> pb.Progress:
        with calling(self._who):
            return self._sound(await self._stub.Halt(pb.Handle(run=self.name), timeout=self._timeout))

    def _sound(self, progress: pb.Progress) -> pb.Progress:
        if progress.failure:
            raise ScrimmageError(f"{self._who} stopped learning: {progress.failure}")
        return progress

    async def save(self) -> Tensors:
        with calling(self._who):
            call = self._stub.Save(pb.Handle(run=self.name), timeout=self._timeout + OPENING_SECONDS)
            return safetensors.numpy.load(b"".join([chunk.data async for chunk in call]))

    async def inspect(self, positions: bytes) -> Sequence[pb.Opinion]:
        with calling(self._who):
            request = pb.InspectRequest(run=self.name, positions=positions)
            return (await self._stub.Inspect(request, timeout=self._timeout)).opinions

    async def meet(self, entries: dict[str, bytes]) -> pb.Meeting:
        with calling(self._who):
            return await self._stub.Meet(pb.Meeting(run=self.name, entries=entries), timeout=self._timeout)


async def introduce(replicas: Sequence[RemoteRun], timeout: float) -> None:
    """Carry the replicas' entries to each other until all are connected."""
    entries: dict[str, bytes] = {}
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while not all(meeting.met for meeting in await _meet(replicas, entries)):  # noqa: ASYNC110
                await asyncio.sleep(MEETING_POLL_SECONDS)
            return
    raise ScrimmageError("the learner's replicas cannot reach each other; they need all TCP ports open between them")


async def _meet(replicas: Sequence[RemoteRun], entries: dict[str, bytes]) -> list[pb.Meeting]:
    meetings = await together(replica.meet(entries) for replica in replicas)
    for meeting in meetings:
        entries.update(meeting.entries)
    return meetings
