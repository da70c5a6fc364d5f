"""Finding the services that a command needs: at their addresses if they answer, or else started privately."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import grpc

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import find
from scrimmage.protocol.transport import dial
from scrimmage.settings.deployment import LOOPBACK, Address, Deployment, Service, is_loopback, resolve

from ..console import note
from . import sizing
from .compiling import compile_once
from .health import BUSY, why_silent
from .liveness import Peer
from .offers import check_versions
from .processes import running

ANSWER_SECONDS = 15  # for a service that is still loading, or on a host that is still starting


class Needs(NamedTuple):
    """Of the services that a command starts."""

    workers: int = 1  # the most that are of use
    encoders: Sequence[str] = ("",)  # of its networks, where "" is any


ANY = Needs()


@dataclass
class Fleet:
    deployment: Deployment
    addresses: dict[Service, list[Address]]
    compile_seconds: float = 0.0
    workers: int = 1  # that were started for it, each with one instance of every service
    _channels: dict[Address, grpc.aio.Channel] = field(default_factory=dict)
    _peers: dict[Address, Peer] = field(default_factory=dict)

    def channel(self, address: Address) -> grpc.aio.Channel:
        if address not in self._channels:
            self._channels[address] = dial(address, self.deployment)
        return self._channels[address]

    def peer(self, address: Address) -> Peer:
        """One of the fleet, or else someone's actor."""
        if address not in self._peers:
            service = next((service for service, found in self.addresses.items() if address in found), None)
            self._peers[address] = Peer(service or "the actor", address, self.deployment, reached=bool(service))
        return self._peers[address]

    async def aclose(self) -> None:
        await asyncio.gather(*(channel.close() for channel in self._channels.values()))


async def _instances(address: Address, deployment: Deployment) -> list[Address]:
    """A name that stands for several hosts, as a scaled Compose service does, is all of them.

    Under TLS it is left alone, as certificates are checked against the name.
    """
    if is_loopback(address.host) or deployment.scrimmage_tls_cert:
        return [address]
    found = await asyncio.to_thread(resolve, address.host)
    hosts = sorted({ip for ip in found if ":" not in ip and not is_loopback(ip)})  # 127.0.1.1 is no second host
    return [Address(host, address.port) for host in hosts] if len(hosts) > 1 else [address]


async def _find(service: Service, deployment: Deployment) -> list[Address]:
    """Empty if the service is meant to be on this machine and is not."""
    addresses = [one for listed in deployment.addresses(service) for one in await _instances(listed, deployment)]
    silences = await asyncio.gather(*(why_silent(service, one, deployment, ANSWER_SECONDS) for one in addresses))
    silences = [None if silence == BUSY else silence for silence in silences]
    if all(silences) and all(is_loopback(address.host) for address in addresses):
        return []
    for address, silence in zip(addresses, silences, strict=True):
        if silence:
            raise ScrimmageError(f"{service} does not answer at {address} ({service.upper()}_HOST): {silence}")
    return addresses


def _check_reach(addresses: dict[Service, list[Address]]) -> None:
    for orchestrator, (service, found) in itertools.product(addresses[Service.ORCHESTRATOR], addresses.items()):
        if not found and not is_loopback(orchestrator.host):
            raise InputError(f"the orchestrator at {orchestrator} needs {service}; set {service.upper()}_HOST")


@contextlib.asynccontextmanager
async def enlist(
    fleet: Fleet, services: Iterable[Service], game: str | None = None, needs: Needs = ANY
) -> AsyncIterator[None]:
    """Add those that the fleet lacks of these services, an environment and an orchestrator.

    Any that are started for one kind of game load only that. If none is running, it starts several workers.
    """
    wanted = dict.fromkeys([*services, Service.ENVIRONMENT, Service.ORCHESTRATOR])
    needed = [service for service in wanted if service not in fleet.addresses]
    found = dict(zip(needed, await asyncio.gather(*(_find(one, fleet.deployment) for one in needed)), strict=True))
    _check_reach(fleet.addresses | found)
    if used := [f"{service} ({', '.join(map(str, at))})" for service, at in found.items() if at]:
        note(f"Using the running {', '.join(used)}")
    await check_versions(fleet.deployment, found)
    missing = [service for service in needed if not found[service]]
    fleet.compile_seconds += await compile_once(missing, needs.encoders) if not game or find(game).compiled else 0.0
    cores = fleet.deployment.cores
    fleet.workers = count = 1 if used else min(needs.workers, cores, sizing.MAX_WORKERS)
    async with running(missing, private=True, game=game, workers=count, cores=cores // count) as children:
        for child in children:
            found[child.service].append(Address(LOOPBACK, child.port))
        fleet.addresses |= found
        yield


@contextlib.asynccontextmanager
async def assemble(
    deployment: Deployment, services: Iterable[Service], game: str, needs: Needs
) -> AsyncIterator[Fleet]:
    fleet = Fleet(deployment, {})
    async with enlist(fleet, services, game, needs), contextlib.aclosing(fleet):
        yield fleet
