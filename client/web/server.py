"""The life of `scrimmage web`: bind, serve until Ctrl-C, and end its games and services."""

import contextlib
import ipaddress
import signal
import socket
from pathlib import Path

import click
import uvicorn

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.deployment import LOOPBACK, Deployment, load_deployment

from ..services.compiling import compile_once
from ..signals import run_until_stopped
from ..tasks import background
from .app import create_app
from .catalogue import Catalogue
from .comparison import Comparison
from .games import POLL_SECONDS
from .library import Library
from .lobby import Lobby
from .services import Services

MAX_CONNECTIONS = 256


def _listen(bind: str, port: int, deployment: Deployment) -> socket.socket:
    try:
        address = ipaddress.IPv4Address(bind)
    except ValueError:
        raise InputError(f"--bind {bind} is not an IPv4 address") from None
    if not (address.is_loopback or deployment.scrimmage_trusted_network):
        raise InputError(
            f"--bind {bind} would let anyone on the network read the runs and start games, as the page has neither "
            "accounts nor TLS. Use an SSH tunnel, or set SCRIMMAGE_TRUSTED_NETWORK=true"
        )
    try:
        return socket.create_server((bind, port))
    except OSError:
        raise ScrimmageError(
            f"cannot listen on {bind}:{port}: the port is taken, or the address is not this machine's. "
            "Stop what uses it, or give another --port"
        ) from None


async def _serve(listener: socket.socket, library: Library, deployment: Deployment, abandon_seconds: float) -> None:
    await compile_once()
    bound, port = listener.getsockname()
    host = LOOPBACK if ipaddress.ip_address(bound).is_unspecified else bound
    services = Services(deployment)
    lobby = Lobby(library, services, abandon_seconds)
    catalogue = Catalogue(library)
    comparison = Comparison(library, catalogue, services)
    config = uvicorn.Config(
        create_app(library, services, lobby, catalogue, comparison, [host, LOOPBACK, "localhost"]),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_level="critical",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=POLL_SECONDS + 1,
    )
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)  # uvicorn raises the signal again once it has stopped
    async with (
        background([services.keep(), lobby.sweep()]),
        contextlib.aclosing(lobby),
        contextlib.aclosing(comparison),
    ):
        click.echo(f"Open http://{host}:{port} in a browser. Ctrl-C stops.")
        await server.serve([listener])


def serve(bind: str, port: int, runs: Path, abandon_seconds: float) -> None:
    deployment = load_deployment()
    with _listen(bind, port, deployment) as listener:
        run_until_stopped(_serve(listener, Library(runs), deployment, abandon_seconds))
