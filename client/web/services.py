"""The services behind the page. Each is found or started when a game first needs it, and kept until the end."""

import asyncio
import contextlib

from scrimmage.settings.deployment import Deployment, Service

from ..services.fleet import Fleet, enlist


class Services:
    def __init__(self, deployment: Deployment) -> None:
        self._fleet = Fleet(deployment, {})
        self._started = contextlib.AsyncExitStack()
        self._starting = asyncio.Lock()

    async def having(self, *services: Service | None) -> Fleet:
        """With these, an environment and an orchestrator."""
        async with self._starting:
            wanted = [*filter(None, services), Service.ENVIRONMENT]
            if not self._fleet.addresses.keys() >= set(wanted):
                await self._started.enter_async_context(enlist(self._fleet, wanted))
        return self._fleet

    async def aclose(self) -> None:
        await self._fleet.aclose()
        await self._started.aclose()
