"""Either end of `protos/trunk.proto`. A gRPC message costs more than a tick's work, so trials share them."""

import asyncio
import contextlib
import itertools
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

import grpc

from .pb.trunk_pb2 import Bundle
from .tasks import spawn
from .transport import MAX_BACKLOG, MAX_BACKLOG_BYTES, MAX_CALLS, MAX_RECEIVED_BYTES

# Past this, another bundle is begun, so that the receiver can answer the first while the sender works on the next.
BUNDLE_BYTES = 16 << 10
ENTRY_BYTES = 256  # what an entry counts for beyond its content
MAX_DETAILS = 4096
MAX_UNSENT_BYTES = 1 << 20
MAX_LINE_BYTES = MAX_RECEIVED_BYTES - 2 * BUNDLE_BYTES  # of one message
_CODES = {code.value[0]: code for code in grpc.StatusCode}


def _error(code: grpc.StatusCode, details: str) -> grpc.aio.AioRpcError:
    return grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(), details)


class Line:
    """One trial's stream, which reads and writes as a gRPC call of its own would."""

    def __init__(self, trunk: "Trunk", number: int) -> None:
        self._trunk, self.number = trunk, number
        self.task: asyncio.Task[None] | None = None  # that serves it, and is cancelled when it ends
        self._inbox: deque[bytes] = deque()
        self._inbox_bytes = 0
        self._news: asyncio.Future[None] | None = None
        self._status: tuple[grpc.StatusCode, str] | None = None

    async def read(self) -> Any:
        while not self._inbox:
            if self._status:
                if self._status[0] is grpc.StatusCode.OK:
                    return grpc.aio.EOF
                raise _error(*self._status)
            self._news = self._trunk.loop.create_future()
            await self._news
        self._inbox_bytes -= len(self._inbox[0])
        return self._inbox.popleft()

    async def write(self, data: bytes) -> None:
        if len(data) > MAX_LINE_BYTES:
            self.close(grpc.StatusCode.RESOURCE_EXHAUSTED, f"a message of {len(data)} bytes is larger than max")
        while not self._status and not self._trunk.post(self.number, data):
            await self._trunk.room.wait()

    async def done_writing(self) -> None:
        """A line has no half-close: END tells the service as much."""

    def cancel(self) -> None:
        self.close(grpc.StatusCode.CANCELLED, "")

    def close(self, code: grpc.StatusCode, details: str) -> None:
        if not self._status:
            details = details[:MAX_DETAILS]
            self._trunk.bundle(len(details)).closings.add(line=self.number, code=code.value[0], details=details)
            self.end(code, details)

    def deliver(self, data: bytes) -> None:
        if len(self._inbox) >= MAX_BACKLOG or self._inbox_bytes > MAX_BACKLOG_BYTES:
            self.close(grpc.StatusCode.RESOURCE_EXHAUSTED, f"it is {len(self._inbox)} messages behind")
        else:
            self._inbox.append(data)
            self._inbox_bytes += len(data)
            self._wake()

    def end(self, code: grpc.StatusCode, details: str) -> None:
        self._status = code, details
        del self._trunk.lines[self.number]
        self._wake()
        if self.task and self.task is not asyncio.current_task():
            self.task.cancel()

    def _wake(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)


@dataclass(slots=True)
class _Unsent:
    bundle: Bundle
    size: int = 0


class Trunk:
    """A service gives `attend`, which is run with each line that the orchestrator opens, and its trial's id."""

    def __init__(self, attend: Callable[[Line, str], Coroutine[Any, Any, None]] | None = None) -> None:
        self.loop = asyncio.get_running_loop()
        self.lines: dict[int, Line] = {}
        self.room = asyncio.Event()
        self._attend, self._numbers = attend, itertools.count()
        self._unsent: deque[_Unsent] = deque()
        self._unsent_bytes = 0
        self._news = asyncio.Event()

    def open(self, trial_id: str) -> Line:
        line = Line(self, next(self._numbers))
        self.lines[line.number] = line
        self.bundle(len(trial_id)).openings.add(line=line.number, trial_id=trial_id)
        return line

    def bundle(self, size: int) -> Bundle:
        """The one to add an entry of this size to."""
        if not self._unsent or self._unsent[-1].size >= BUNDLE_BYTES:
            self._unsent.append(_Unsent(Bundle()))
            self._news.set()
        self._unsent[-1].size += size + ENTRY_BYTES
        self._unsent_bytes += size + ENTRY_BYTES
        return self._unsent[-1].bundle

    def post(self, line: int, data: bytes) -> bool:
        """Was there room?"""
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            self.room.clear()
            return False
        bundle = self.bundle(len(data))
        bundle.lines.append(line)
        bundle.messages.append(data)
        return True

    async def carry(self, read: Callable[[], Awaitable[Any]], write: Callable[[Bundle], Awaitable[None]]) -> None:
        """Until the call ends, which ends every line with its status."""
        writer, status = spawn(self._send(write)), (grpc.StatusCode.UNAVAILABLE, "the call ended")
        try:
            while (bundle := await read()) is not grpc.aio.EOF:
                self._receive(bundle)
        except grpc.aio.AioRpcError as error:
            status = error.code(), error.details() or ""
        finally:
            writer.cancel()
            for line in [*self.lines.values()]:
                line.end(*status)
            self.room.set()

    async def _send(self, write: Callable[[Bundle], Awaitable[None]]) -> None:
        with contextlib.suppress(grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError):  # the reader says why
            while await self._news.wait():
                while self._unsent:
                    self._unsent_bytes -= self._unsent[0].size
                    self.room.set()
                    await write(self._unsent.popleft().bundle)
                self._news.clear()

    def _receive(self, bundle: Bundle) -> None:
        lines = self.lines
        for opening in bundle.openings:
            if self._attend and opening.line not in lines:
                line = lines[opening.line] = Line(self, opening.line)
                if len(lines) > MAX_CALLS:
                    line.close(grpc.StatusCode.RESOURCE_EXHAUSTED, f"the limit of {MAX_CALLS} calls is reached")
                else:
                    line.task = spawn(self._attend(line, opening.trial_id))
        for number, data in zip(bundle.lines, bundle.messages, strict=False):
            if number in lines:
                lines[number].deliver(data)
        for closing in bundle.closings:
            if closing.line in lines:
                lines[closing.line].end(_CODES.get(closing.code, grpc.StatusCode.UNKNOWN), closing.details)
