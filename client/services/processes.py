"""Services as child processes, restarted when they die and never outliving this one."""

import asyncio
import collections
import contextlib
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence

from scrimmage import plugins
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.serving import SHORT_SPIN
from scrimmage.settings.deployment import LOOPBACK, Service

from .. import clock
from ..console import note
from ..tasks import background, together
from .forks import MAX_LINE_BYTES, Forked, Order, launched

START_SECONDS = 300
STOP_SECONDS = 3
FILES_PER_SERVICE = 32  # its pipes and connections, with room to spare
FIRST_BACK_OFF_SECONDS, LAST_BACK_OFF_SECONDS = 0.25, 10.0
STEADY_SECONDS = 30  # a service that lived this long starts its back-off afresh

# glibc would hand each batch's arrays back to the kernel, and fault them in again for the next.
_KEEP_HEAP = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_ARENA_MAX": "1",
}
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # NumPy does no algebra here, and each thread costs memory


def command(service: Service, *options: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"scrimmage.{service}", *options]  # -P: a checkout must not shadow the package


def _variables() -> dict[str, str]:
    return _KEEP_HEAP | _ONE_THREAD | SHORT_SPIN | dict(os.environ) | plugins.variables()


class Child:
    """One service. A private one takes free ports on loopback and keeps its log to itself."""

    def __init__(self, service: Service, private: bool, game: str | None, cores: int) -> None:
        self.service, self.port, self.announcement = service, 0, ""
        self._private, self._options, self._cores = private, ["--game", game] if game else [], cores
        self._process: asyncio.subprocess.Process | Forked | None = None
        self._last_words: collections.deque[str] = collections.deque(maxlen=1)
        self._listener: asyncio.Task[None] | None = None

    @property
    def order(self) -> Order:
        name, cores = self.service.upper(), self._cores
        private = {f"{name}_PORT": str(self.port), f"{name}_METRICS_PORT": "0", "SCRIMMAGE_BIND": LOOPBACK}
        variables = (private if self._private else {}) | ({"SCRIMMAGE_CORES": str(cores)} if cores else {})
        return Order(service=self.service, options=["--supervised", *self._options], variables=variables)

    async def _listen(self, stream: asyncio.StreamReader) -> None:
        while not stream.at_eof():
            with contextlib.suppress(ValueError):  # a line over the limit, which is dropped
                if line := (await stream.readline()).decode(errors="replace").rstrip():
                    self._last_words.append(line)
                    if self.announcement and not self._private:
                        note(line)

    async def start(self) -> None:
        order = self.order
        await self.adopt(
            await asyncio.create_subprocess_exec(
                *command(self.service, *order.options),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_variables() | order.variables,
                start_new_session=True,  # Ctrl-C is for the client, which still needs its services to save the run
                limit=MAX_LINE_BYTES,
            )
        )

    async def adopt(self, process: asyncio.subprocess.Process | Forked) -> None:
        """Until it serves."""
        self._process, self.announcement = process, ""
        assert process.stdout
        assert process.stderr
        self._listener = asyncio.create_task(self._listen(process.stderr))
        try:
            async with clock.timeout(START_SECONDS):
                while line := (await process.stdout.readline()).decode(errors="replace"):
                    if found := re.search(r"serves on port (\d+)", line):
                        self.port, self.announcement = int(found[1]), line.strip()
                        return
                await self._listener
                status = await process.wait()
        except TimeoutError:
            await self.stop()
            raise ScrimmageError(f"{self.service} did not start within {START_SECONDS} s") from None
        said = "".join(self._last_words)
        kind = InputError if status == InputError.exit_status else ScrimmageError
        stated = said.startswith("Error: ")
        raise kind(
            said.removeprefix("Error: ") if stated else f"{self.service} did not start (status {status}): {said}"
        )

    async def keep_alive(self) -> None:
        pause = FIRST_BACK_OFF_SECONDS
        while self._process:
            began = time.monotonic()
            status = await self._process.wait()
            pause = FIRST_BACK_OFF_SECONDS if time.monotonic() - began > STEADY_SECONDS else pause
            note(f"{self.service} ended with status {status}; restarting it in {pause:g} s")
            await asyncio.sleep(pause)
            pause = min(2 * pause, LAST_BACK_OFF_SECONDS)
            try:
                await self.start()
            except (ScrimmageError, OSError) as error:
                note(str(error))

    async def stop(self) -> None:
        """A service keeps nothing worth saving, so a private one is simply killed."""
        if process := self._process:
            try:
                if not self._private:
                    with contextlib.suppress(ProcessLookupError, TimeoutError):
                        process.terminate()
                        await asyncio.wait_for(process.wait(), STOP_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
            await process.wait()


def _allow_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))


async def _fork(children: Sequence[Child], processes: AsyncIterator[Forked]) -> None:
    try:
        async with clock.timeout(START_SECONDS):
            forked = [process async for process in processes]
    except TimeoutError:
        raise ScrimmageError(f"the services did not load within {START_SECONDS} s") from None
    await together(map(Child.adopt, children, forked))


@contextlib.asynccontextmanager
async def running(
    services: Sequence[Service], private: bool, game: str | None = None, workers: int = 1, cores: int = 0
) -> AsyncIterator[list[Child]]:
    """Start so many instances of each service, and keep them up until the block ends. `cores` are each worker's."""
    children = [Child(service, private, game, cores) for _ in range(workers) for service in services]
    _allow_files(FILES_PER_SERVICE * len(children))
    async with contextlib.AsyncExitStack() as stack:
        try:
            if private and children and sys.platform == "linux":  # macOS's own libraries may not survive a fork
                launch = launched([child.order for child in children], game, _variables())
                await _fork(children, await stack.enter_async_context(launch))
            else:
                await together(child.start() for child in children)
            async with background(child.keep_alive() for child in children):
                yield children
        finally:
            await asyncio.gather(*(child.stop() for child in children))
