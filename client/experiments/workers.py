"""Where a sweep's runs train: a worker is one instance of each service, which it may share with other workers."""

import asyncio
import contextlib
import dataclasses
import math
import os
from collections.abc import AsyncIterator, Collection
from typing import NamedTuple

from scrimmage.settings.deployment import Service, is_loopback, load_deployment

from ..services.fleet import Fleet, enlist
from ..tasks import background

CORES_PER_SET = 2  # that one set of services keeps busy, as each service is one process
RUNS_PER_SET = 3  # so that each service has a tick to work on while the others have theirs
MAX_SETS = 8  # unless more runs at once are asked for
_LEARNERS = (Service.A2C_AGENT, Service.DQN_AGENT)


class Worker(NamedTuple):
    fleet: Fleet
    is_crowded: bool  # so that a network has no core to spare for a second thread


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _has_started_learners(fleet: Fleet) -> bool:
    """Rather than found them running."""
    learners = [(service, one) for service in _LEARNERS for one in fleet.addresses.get(service, ())]
    return all(is_loopback(one.host) and one not in fleet.deployment.addresses(service) for service, one in learners)


def _part(fleet: Fleet, number: int) -> Fleet:
    """With one instance of each service, or a run would take all the learners for its replicas."""
    addresses = {service: [found[number % len(found)]] for service, found in fleet.addresses.items()}
    return dataclasses.replace(fleet, addresses=addresses, compile_seconds=0.0)


@contextlib.asynccontextmanager
async def opened(
    services: Collection[Service], game: str | None, runs: int, jobs: int | None
) -> AsyncIterator[list[Worker]]:
    """A worker for each run that trains at once: `jobs`, or as many as fill the machine or the configured hosts."""
    fleets: list[Fleet] = []
    deployment, ready = load_deployment(), asyncio.Semaphore(0)

    async def keep() -> None:
        async with contextlib.aclosing(Fleet(deployment, {})) as fleet, enlist(fleet, services, game):
            fleets.append(fleet)
            ready.release()
            await asyncio.Event().wait()

    async with contextlib.AsyncExitStack() as stack:

        async def add_sets(count: int) -> None:
            await stack.enter_async_context(background(keep() for _ in range(count)))
            for _ in range(count):
                await ready.acquire()

        await add_sets(1)
        if is_private := _has_started_learners(fleets[0]):
            wanted = math.ceil(min(runs, jobs) / RUNS_PER_SET) if jobs else min(runs, MAX_SETS)
            await add_sets(min(cores() // CORES_PER_SET, wanted) - 1)
        sets = len(fleets) * max(len(fleets[0].addresses.get(service, ())) for service in _LEARNERS)
        count = min(runs, jobs or RUNS_PER_SET * sets)
        is_crowded = is_private and count > 1 and CORES_PER_SET * count >= cores()
        yield [Worker(_part(fleets[n % len(fleets)], n // len(fleets)), is_crowded) for n in range(count)]
