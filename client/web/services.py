"""The services behind the page. Each is found or started when a game first needs it, and kept until the end."""

import asyncio
import contextlib

from scrimmage.errors import ScrimmageError
from scrimmage.settings.deployment import Deployment, Service

from .. import clock
from ..services.fleet import Fleet, enlist

RECONNECT_SECONDS = 2  # longer than a channel's pause between two tries


class Services:
    def __init__(self, deployment: Deployment) -> None:
        self._fleet = Fleet(deployment, {})
        self._requests: asyncio.Queue[tuple[list[Service], asyncio.Future[None]]] = asyncio.Queue(1)

    async def having(self, *services: Service | None) -> Fleet:
        """With these, an environment and an orchestrator."""
        wanted = [*filter(None, services), Service.ENVIRONMENT]
        if not self._fleet.addresses.keys() >= set(wanted):
            started = asyncio.get_running_loop().create_future()
            await self._requests.put((wanted, started))
            await asyncio.shield(started)
        await self._reconnect([*wanted, Service.ORCHESTRATOR])
        return self._fleet

    async def _reconnect(self, services: list[Service]) -> None:
        """A channel refuses calls until its next try, even if its service is back. One still down fails its caller."""
        channels = [self._fleet.channel(address) for service in services for address in self._fleet.addresses[service]]
        with contextlib.suppress(TimeoutError):
            async with clock.timeout(RECONNECT_SECONDS):
                for channel in channels:
                    await channel.channel_ready()

    async def keep(self) -> None:
        """Start what is asked for, and keep it up until cancelled. The services outlive the game that asked."""
        async with contextlib.AsyncExitStack() as stack, contextlib.aclosing(self._fleet):
            while True:
                wanted, started = await self._requests.get()
                try:
                    await stack.enter_async_context(enlist(self._fleet, wanted))
                    started.set_result(None)
                except (ScrimmageError, OSError) as error:
                    started.set_exception(error)
