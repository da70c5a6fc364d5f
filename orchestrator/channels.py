"""One channel for each address, shared by all trials."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

import grpc

from scrimmage.protocol import tasks
from scrimmage.protocol.pb.trunk_pb2_grpc import TrunkStub
from scrimmage.protocol.transport import dial
from scrimmage.protocol.trunk import Line, Trunk
from scrimmage.settings.deployment import Address, Deployment

MAX_IDLE_CHANNELS = 64
TRUNKS = {"/cogmentAPI.ServiceActorSP/RunTrial": "Actors", "/cogmentAPI.EnvironmentSP/RunTrial": "Environments"}

Metadata = tuple[tuple[str, str], ...]


class Channel:
    def __init__(self, channel: grpc.aio.Channel, spawn: Callable[[Coroutine[Any, Any, None]], object]) -> None:
        self.grpc, self._spawn = channel, spawn
        self.users = 0
        self.suspect = False  # its connection may be dead, so new trials get another
        self._method: Callable[[str], grpc.aio.StreamStreamMultiCallable[bytes, bytes]]
        self._method = functools.cache(channel.stream_stream)
        self._trunks: dict[str, Trunk | None] = {}  # None until the service agrees to one, which it may never do

    def open(self, method: str, metadata: Metadata) -> "Line | grpc.aio.StreamStreamCall[bytes, bytes]":
        """A trial's stream: on the service's trunk if that is up, else as a call of its own."""
        if trunk := self._trunks.get(method):
            return trunk.open(dict(metadata)["trial-id"])
        if method in TRUNKS and method not in self._trunks:
            self._trunks[method] = None
            self._spawn(self._keep_trunk(method))
        return self._method(method)(metadata=metadata)

    async def _keep_trunk(self, method: str) -> None:
        call = getattr(TrunkStub(self.grpc), TRUNKS[method])()
        try:
            if await call.read() is not grpc.aio.EOF:
                self._trunks[method] = trunk = Trunk()
                await trunk.carry(call.read, call.write)
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                return
        finally:
            self._trunks[method] = None
            call.cancel()
        del self._trunks[method]  # the next trial asks again


class Channels:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._pool: dict[Address, Channel] = {}  # the least recently used first
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """The event loop alone would not keep a task alive."""
        task = tasks.spawn(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    @contextlib.contextmanager
    def use(self, address: Address) -> Iterator[Channel]:
        channel = self._pool.get(address)
        # A channel that failed to connect fails every call until its back-off ends, though the service may be back.
        if channel and (channel.suspect or channel.grpc.get_state() == grpc.ChannelConnectivity.TRANSIENT_FAILURE):
            self._retire(address)
        channel = self._pool.pop(address, None) or Channel(dial(address, self._deployment), self.spawn)
        self._pool[address] = channel
        channel.users += 1
        try:
            yield channel
        finally:
            channel.users -= 1
            if self._pool.get(address) is not channel:
                self._close_if_idle(channel)
            elif len(self._pool) > MAX_IDLE_CHANNELS:
                for idle in [key for key, pooled in self._pool.items() if not pooled.users][:-MAX_IDLE_CHANNELS]:
                    self._retire(idle)

    def _retire(self, address: Address) -> None:
        self._close_if_idle(self._pool.pop(address))

    def _close_if_idle(self, channel: Channel) -> None:
        if not channel.users:
            self.spawn(channel.grpc.close(None))
