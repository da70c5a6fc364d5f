"""One participant's stream. Sending never waits, so a trial is a plain state machine and no peer can stall another."""

import asyncio
import contextlib
import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import grpc
from google.protobuf.message import DecodeError

from scrimmage.protocol.tasks import spawn
from scrimmage.protocol.transport import MAX_BACKLOG, MAX_BACKLOG_BYTES, Context
from scrimmage.settings.deployment import Address

from .channels import Channels, Metadata
from .endings import Cause, FaultError, status_fault

CLOSE_SECONDS = 2.0

log = logging.getLogger(__name__)


class Listener(Protocol):
    def receive(self, link: Any, data: bytes) -> None:
        """May raise FaultError."""

    def fault(self, link: Any, fault: FaultError) -> None: ...


class Link:
    def __init__(self, label: str) -> None:
        self.label = label
        self.ready = False  # it has sent its init_output
        self.closed = False
        self.acknowledged = False
        self.deadline = math.inf  # for the answer that it owes
        self.patience = math.inf  # the seconds that it was given for that answer
        self._listener: Listener | None = None
        self._outbox: deque[bytes] = deque()
        self._early: list[bytes] = []
        self._backlog_bytes = 0
        self._wake: asyncio.Future[None] | None = None
        self._task: asyncio.Task[Any] | None = None
        self._closing: asyncio.TimerHandle | None = None

    def listen(self, listener: Listener) -> None:
        self._listener = listener

    def send(self, data: bytes) -> None:
        if self._admit(data, self._outbox):
            self._wake_writer()

    def send_when_ready(self, data: bytes) -> None:
        """Cogment's SDK discards what it receives before its init_output."""
        if self._admit(data, self._outbox if self.ready else self._early):
            self._wake_writer()

    def set_ready(self) -> None:
        self.ready = True
        if self._early:
            self._outbox.extend(self._early)
            self._early.clear()
            self._wake_writer()

    def close(self, last: bytes | None = None, seconds: float = CLOSE_SECONDS) -> None:
        """Send what is queued and half-close. A peer that has not hung up `seconds` later is cut off."""
        if self.closed:
            return
        self.closed, self.deadline, self._listener = True, math.inf, None
        if self._task:
            if last:
                self._outbox.append(last)
            self._wake_writer()
            self._closing = asyncio.get_running_loop().call_later(seconds, self._task.cancel)

    def dial(self, channels: Channels, address: Address, method: str, metadata: Metadata) -> None:
        self._task = channels.spawn(self._call(channels, address, method, metadata))

    async def serve(self, context: Context) -> None:
        """Carry the stream of a participant that called the orchestrator, until either side ends it."""
        self._task = asyncio.current_task()
        reader = spawn(self._read(context.read))
        try:
            await self._write(context.write)
        finally:
            reader.cancel()
            self._finish()
            self._fail(FaultError(Cause.DISCONNECTED, "was disconnected"))

    async def _call(self, channels: Channels, address: Address, method: str, metadata: Metadata) -> None:
        with channels.use(address) as channel:
            call = channel.open(method, metadata)
            writer = spawn(self._write(call.write, call.done_writing))
            try:
                await self._read(call.read)
                await writer  # grpcio never frees an operation that is cancelled on its way
            except asyncio.CancelledError:
                channel.suspect = True
                raise
            finally:
                self._finish()
                call.cancel()
                writer.cancel()

    async def _read(self, read: Callable[[], Awaitable[Any]]) -> None:
        try:
            while (data := await read()) is not grpc.aio.EOF:
                if self._listener:
                    self._deliver(self._listener, data)
        except grpc.aio.AioRpcError as error:
            self._fail(status_fault(error, self.ready))
        else:
            self._fail(FaultError(Cause.DISCONNECTED, "closed its stream"))

    def _deliver(self, listener: Listener, data: bytes) -> None:
        try:
            listener.receive(self, data)
        except FaultError as fault:
            self._fail(fault)
        except DecodeError:
            self._fail(FaultError(Cause.PROTOCOL, "sent bytes that are not a message of Cogment's API"))
        except Exception as error:
            log.exception("could not handle a message from %s", self.label)
            self._fail(FaultError(Cause.FAILED, f"sent a message that the orchestrator could not handle: {error!r}"))

    async def _write(
        self, write: Callable[[bytes], Awaitable[None]], half_close: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        outbox, loop = self._outbox, asyncio.get_running_loop()
        with contextlib.suppress(grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError):  # the reader says why
            while outbox or not self.closed:
                if outbox:
                    self._backlog_bytes -= len(outbox[0])
                    await write(outbox.popleft())
                else:
                    self._wake = loop.create_future()
                    await self._wake
            if half_close:
                await half_close()

    def _admit(self, data: bytes, queue: deque[bytes] | list[bytes]) -> bool:
        if self.closed:
            return False
        if len(queue) >= MAX_BACKLOG or self._backlog_bytes > MAX_BACKLOG_BYTES:
            # Reported later, because the sender is in the middle of a change of state.
            fault = FaultError(Cause.BACKLOG, f"fell {len(queue)} messages behind")
            asyncio.get_running_loop().call_soon(self._fail, fault)
            return False
        self._backlog_bytes += len(data)
        queue.append(data)
        return True

    def _wake_writer(self) -> None:
        if self._wake and not self._wake.done():
            self._wake.set_result(None)

    def _fail(self, fault: FaultError) -> None:
        if self._listener:
            self._listener.fault(self, fault)

    def _finish(self) -> None:
        self._task = None
        if self._closing:
            self._closing.cancel()
