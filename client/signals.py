"""Ctrl-C, SIGTERM and SIGHUP all ask a command to stop in order."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

import uvloop

from .console import note
from .tasks import before, together

T = TypeVar("T")


@contextlib.contextmanager
def stop_requests() -> Iterator[asyncio.Event]:
    """The first Ctrl-C asks for an orderly stop. A second one ends the process, and its services follow."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    heeded = [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]

    def announce() -> None:
        if not stop.is_set():
            note("Stopping; Ctrl-C again ends at once.")
        stop.set()

    def request(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        loop.call_soon_threadsafe(announce)

    previous = {number: signal.signal(number, request) for number in heeded}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def run_stoppable(work: Callable[[asyncio.Event], Coroutine[Any, Any, T]]) -> T:
    """On a new event loop. The work is told of a stop by the event that it is given."""

    async def run() -> T:
        with stop_requests() as stop:
            return await work(stop)

    return uvloop.run(run())


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """On a new event loop. A stop cancels the work, waits for it to clean up, and raises KeyboardInterrupt."""
    if not (results := run_stoppable(lambda stop: before(stop.wait(), together([work])))):
        raise KeyboardInterrupt
    return results[0]
