"""The client's end of the `launcher`: a forked service, which looks like a subprocess."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from scrimmage.errors import ScrimmageError
from scrimmage.settings.deployment import Service

MAX_LINE_BYTES = 1 << 24


class Pipes(NamedTuple):
    output: int
    errors: int
    fate: int  # a line with the process's id, and then one with its exit status


class Order(BaseModel):
    """How a service is to be started."""

    service: Service
    options: list[str]
    variables: dict[str, str]


class Fork(Order):
    pipes: Pipes


class Launch(BaseModel):
    game: str | None
    forks: list[Fork]


class Forked:
    def __init__(self, launcher: asyncio.subprocess.Process, pid: int, readers: Sequence[asyncio.StreamReader]) -> None:
        self._launcher, self._pid, (self.stdout, self.stderr, fate) = launcher, pid, readers
        self._fate = asyncio.create_task(fate.readline())

    async def wait(self) -> int:
        if not (status := await asyncio.shield(self._fate)):  # the launcher was killed, and can tell no more
            self.kill()
        return int(status or -signal.SIGKILL)

    def kill(self) -> None:
        pid, self._pid = self._pid, 0
        if pid and not (self._fate.done() and self._fate.result()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                if self._launcher.returncode is None:  # were it stopped, it would never tell of the end
                    os.kill(self._launcher.pid, signal.SIGCONT)

    terminate = kill


async def _pipe(ours: contextlib.ExitStack, theirs: contextlib.ExitStack) -> tuple[asyncio.StreamReader, int]:
    reader, (source, sink) = asyncio.StreamReader(MAX_LINE_BYTES), os.pipe()
    theirs.callback(os.close, sink)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(source, "rb", 0)
    )
    ours.callback(transport.close)
    return reader, sink


@contextlib.asynccontextmanager
async def launched(
    orders: Sequence[Order], game: str | None, variables: Mapping[str, str]
) -> AsyncIterator[AsyncIterator[Forked]]:
    """Gives a process for each order, once all has been loaded. None outlives the block."""
    with contextlib.ExitStack() as ours:
        with contextlib.ExitStack() as theirs:
            pipes = [[await _pipe(ours, theirs) for _ in Pipes._fields] for _ in orders]
            sinks = [Pipes(*(sink for _, sink in own)) for own in pipes]
            forks = [Fork(**dict(order), pipes=own) for order, own in zip(orders, sinks, strict=True)]
            launcher = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.launcher"),
                Launch(game=game, forks=forks).model_dump_json(),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[sink for own in sinks for sink in own],
                env=variables,
                start_new_session=True,  # Ctrl-C is for the client, which still needs its services to save the run
            )

        async def processes() -> AsyncIterator[Forked]:
            for readers in ([reader for reader, _ in own] for own in pipes):
                if not (pid := await readers[-1].readline()):
                    raise ScrimmageError(f"loading the services ended with status {await launcher.wait()}")
                yield Forked(launcher, int(pid), readers)

        try:
            yield processes()
        finally:
            if launcher.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(launcher.pid, signal.SIGKILL)
            await launcher.wait()
