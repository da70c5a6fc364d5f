"""Asking a service whether it answers."""

import asyncio
from collections.abc import Sequence

import click
import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.transport import dial
from scrimmage.settings.deployment import (
    LOOPBACK,
    Address,
    Deployment,
    Service,
    is_loopback,
    load_deployment,
    services_named,
)

from .. import clock

CHECK_SECONDS = 5
BUSY = "it is alive, but too busy to answer"


async def why_silent(service: Service, address: Address, deployment: Deployment, seconds: float) -> str | None:
    """None if the service answers. Cogment's own programs have no health service, and answer by saying so."""
    request = health_pb2.HealthCheckRequest(service=f"scrimmage.{service}")
    async with dial(address, deployment) as channel:
        try:
            check = health_pb2_grpc.HealthStub(channel).Check
            async with clock.timeout(seconds):
                reply = await check(request, wait_for_ready=not is_loopback(address.host))
        except TimeoutError:
            return BUSY if channel.get_state() == grpc.ChannelConnectivity.READY else f"no answer in {seconds:g} s"
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND:
                return "another service has that port"
            return None if error.code() == grpc.StatusCode.UNIMPLEMENTED else error.details() or error.code().name
    return None if reply.status == health_pb2.HealthCheckResponse.SERVING else "it is shutting down"


def check(names: Sequence[str]) -> None:
    deployment = load_deployment()
    host = LOOPBACK if deployment.scrimmage_bind.is_unspecified else str(deployment.scrimmage_bind)
    for service in services_named(names):
        address = Address(host, deployment.port(service))
        if silence := asyncio.run(why_silent(service, address, deployment, CHECK_SECONDS)):
            raise ScrimmageError(f"{service} does not answer at {address}: {silence}")
        click.echo(f"{service} answers at {address}")
