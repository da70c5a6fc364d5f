"""Where a sweep's runs train: a worker is one instance of each service, which it may share with other workers."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Collection

from scrimmage.settings.deployment import Service, load_deployment

from ..services.fleet import Fleet, Needs, enlist

RUNS_PER_LEARNER = 3  # that is not on a core of its own, so that each service has a tick to work on
_LEARNERS = (Service.A2C_AGENT, Service.DQN_AGENT)


def _part(fleet: Fleet, number: int) -> Fleet:
    """With one instance of each service, or a run would take all the learners for its replicas."""
    addresses = {service: [found[number % len(found)]] for service, found in fleet.addresses.items()}
    return dataclasses.replace(fleet, addresses=addresses, compile_seconds=0.0, workers=1)


@contextlib.asynccontextmanager
async def opened(
    services: Collection[Service], game: str | None, runs: int, jobs: int | None
) -> AsyncIterator[list[Fleet]]:
    """A worker for each run that trains at once: `jobs`, or as many as fill the machine or the configured hosts."""
    async with (
        contextlib.aclosing(Fleet(load_deployment(), {})) as fleet,
        enlist(fleet, services, game, Needs(max(1, min(runs, jobs or runs)))),
    ):
        learners = max(len(fleet.addresses.get(service, ())) for service in _LEARNERS)
        fill = fleet.workers if fleet.workers > 1 else RUNS_PER_LEARNER * learners
        yield [_part(fleet, number) for number in range(min(runs, jobs or fill))]
