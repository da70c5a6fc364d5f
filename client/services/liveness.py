"""Telling a slow service from a frozen one.

gRPC accepts a connection on threads of its own, however busy the program is, and a frozen process accepts none. So a
new connection is a sign of life that any service gives, under any orchestrator.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import grpc

from scrimmage.protocol.transport import dial
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address, Deployment

from .. import clock
from ..tasks import background
from .faults import OutageError, calling

QUIET_SECONDS = 1.5  # without news, after which a service is probed
FRESH_SECONDS = 1.0  # for which one probe answers everybody


class Timeouts(NamedTuple):
    silence: float  # without a sign of life
    stall: float  # for one piece of work

    @classmethod
    def of(cls, rules: Campaign) -> "Timeouts":
        return cls(rules.timeout_seconds, max(rules.stall_seconds, rules.timeout_seconds))


class Peer:
    """A service, as seen from here. Someone else's may be within the orchestrator's reach only, until `reached`."""

    def __init__(self, name: str, address: Address, deployment: Deployment, reached: bool) -> None:
        self.who = f"{name} at {address}"
        self._address, self._deployment, self._reached = address, deployment, reached
        self._probing, self._silent = asyncio.Lock(), False
        self._probed_at = -math.inf

    @property
    def is_unknown(self) -> bool:
        """Whether it can be reached from here."""
        return not self._reached and self._probed_at < 0

    async def _probe(self) -> None:
        async with dial(self._address, self._deployment) as channel:
            while (state := channel.get_state(try_to_connect=True)) != grpc.ChannelConnectivity.READY:
                if state == grpc.ChannelConnectivity.TRANSIENT_FAILURE and not self._reached:
                    return
                await channel.wait_for_state_change(state)
        self._reached = True

    async def failure(self, seconds: float) -> OutageError | None:
        """If it gives no sign of life for so long."""
        async with self._probing:
            if clock.now() - self._probed_at > FRESH_SECONDS:
                try:
                    async with clock.timeout(seconds):
                        await self._probe()
                    self._silent = False
                except TimeoutError:
                    self._silent = True
                self._probed_at = clock.now()
        return OutageError(f"{self.who} gave no sign of life for {seconds:g} s") if self._silent else None

    @contextlib.asynccontextmanager
    async def answering(self, timeouts: Timeouts) -> AsyncIterator[Callable[[], None]]:
        """A block that waits for this service, and ends in an OutageError if it falls silent or stalls.

        A block that waits for many answers calls what it is given after each.
        """
        heard_at = clock.now()

        def heard() -> None:
            nonlocal heard_at
            heard_at = clock.now()

        async def watch() -> None:
            while True:
                await asyncio.sleep(max(FRESH_SECONDS / 2, heard_at + QUIET_SECONDS - clock.now()))
                if clock.now() - (since := heard_at) >= QUIET_SECONDS:
                    if (failure := await self.failure(timeouts.silence)) and since == heard_at:
                        raise failure
                    if clock.now() - heard_at > timeouts.stall:
                        raise OutageError(f"{self.who} did not answer within {timeouts.stall:g} s (stall_seconds)")

        with calling(self.who):
            async with background([watch()]):
                yield heard
