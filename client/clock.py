"""The clock of the client's deadlines. It stands still while the client is stopped, as nobody could be heard then."""

import asyncio
import contextlib
import functools
import math
import time
from collections.abc import AsyncIterator

TICK_SECONDS = 0.25
MAX_GAP_SECONDS = 0.5  # of a longer gap between ticks, only this much counts
ABSENCE_SECONDS = 10.0  # after a gap this long, the services may have dropped the client
RETURN_SECONDS = 5.0  # for finding that out, and connecting again


class _Clock:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._read_at, self._seconds = loop, time.monotonic(), 0.0
        self.returned_at = -math.inf
        self._tick()

    def _tick(self) -> None:
        self.read()
        self._loop.call_later(TICK_SECONDS, self._tick)

    def read(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        self._seconds += min(self._read_at - before, MAX_GAP_SECONDS)
        if self._read_at - before >= ABSENCE_SECONDS:
            self.returned_at = self._seconds
        return self._seconds


_clock_of = functools.lru_cache(1)(_Clock)


def now() -> float:
    """The seconds for which the event loop has been turning, since this was first called on it."""
    return _clock_of(asyncio.get_running_loop()).read()


def has_just_returned() -> bool:
    """From a long stop, which is then the likely cause of whatever fails."""
    return now() - _clock_of(asyncio.get_running_loop()).returned_at < RETURN_SECONDS


@contextlib.asynccontextmanager
async def timeout(seconds: float) -> AsyncIterator[None]:
    """`asyncio.timeout` by this clock."""
    loop, deadline = asyncio.get_running_loop(), now() + seconds

    alarm: asyncio.TimerHandle

    def ring() -> None:
        nonlocal alarm
        if (left := deadline - now()) > 0:
            alarm = loop.call_later(left, ring)
        else:
            scope.reschedule(0)

    async with asyncio.timeout(None) as scope:
        alarm = loop.call_later(seconds, ring)
        try:
            yield
        finally:
            alarm.cancel()
