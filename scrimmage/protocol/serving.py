"""The life of a service's process: bind, load, serve with health checks and metrics, and stop in order."""

import argparse
import asyncio
import contextlib
import ctypes
import gc
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import grpc
import prometheus_client
import uvloop
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from scrimmage import plugins
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import KINDS
from scrimmage.settings.deployment import Address, Deployment, Service, load_deployment

from .metrics_page import serve_metrics
from .pb import cogment_pb2 as pb
from .transport import Context, listen, new_server

SHUTDOWN_SECONDS = 0.2
PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
# OpenMP's threads would wait for each other by spinning for milliseconds, which ruins two runs that share the cores.
SHORT_SPIN = {"GOMP_SPINCOUNT": "1000"}


@dataclass(frozen=True)
class Host:
    """What a service is installed on."""

    server: grpc.aio.Server
    registry: prometheus_client.CollectorRegistry
    deployment: Deployment
    games: Sequence[str] = ()  # the kinds to load at once. It serves the others too, and loads them when asked to.
    encoders: str | None = ""  # of those games, that a learner loads at once: all, the one of this name, or None


class Introspection:
    """The two methods that every Cogment service has."""

    sessions = 0

    async def Version(self, request: pb.VersionRequest, context: Context) -> pb.VersionInfo:
        versions = {"scrimmage": version("scrimmage"), "grpc": grpc.__version__}
        return pb.VersionInfo(versions=[pb.VersionInfo.Version(name=k, version=v) for k, v in versions.items()])

    async def Status(self, request: pb.StatusRequest, context: Context) -> pb.StatusReply:
        load = min(254, round(100 * os.getloadavg()[0] / (os.cpu_count() or 1)))
        known = {"overall_load": str(load), "nb_sessions": str(self.sessions)}
        return pb.StatusReply(statuses={k: v for k, v in known.items() if k in request.names or "*" in request.names})


def _bind(service: Service, host: Host) -> tuple[int, int]:
    deployment = host.deployment
    bind, secure = deployment.scrimmage_bind, deployment.scrimmage_tls_cert is not None
    if not (bind.is_loopback or secure or deployment.scrimmage_trusted_network):
        raise InputError(
            f"SCRIMMAGE_BIND={bind} would let anyone on the network use {service}. Set up mutual TLS "
            "(SCRIMMAGE_TLS_CERT, SCRIMMAGE_TLS_KEY, SCRIMMAGE_TLS_CA) or set SCRIMMAGE_TRUSTED_NETWORK=true"
        )
    wanted, variable = deployment.port(service), f"{service.upper()}_PORT"
    try:
        port = listen(host.server, Address(str(bind), wanted), deployment)
        wanted, variable = deployment.metrics_port(service, wanted), f"{service.upper()}_METRICS_PORT"
        metrics_port = serve_metrics(host.registry, deployment, wanted)
    except (RuntimeError, OSError, OverflowError):
        raise ScrimmageError(
            f"{service} cannot listen on {Address(str(bind), wanted)}: the port is taken, or the address is not this "
            f"machine's. Stop what uses it, or set {variable}"
        ) from None
    return port, metrics_port


def _exit_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(0)


def follow_parent() -> None:
    """Standard input closes when the parent ends, however it ends."""
    if sys.platform == "linux":  # a stopped process must wake to see that
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGCONT))
    threading.Thread(target=_exit_with_input, daemon=True).start()


async def _serve(service: Service, install: Callable[[Host], None], options: argparse.Namespace) -> None:
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = prometheus_client.CollectorRegistry()
    if options.compile:
        install(Host(new_server(), registry, Deployment(), list(KINDS), options.encoder))
        return
    host = Host(new_server(), registry, load_deployment(), options.game or list(KINDS), None if options.game else "")
    prometheus_client.ProcessCollector(registry=registry)
    loop = asyncio.get_running_loop()
    tasks = prometheus_client.Gauge("scrimmage_asyncio_tasks", "Tasks on the event loop.", registry=registry)
    tasks.set_function(lambda: len(asyncio.all_tasks(loop)))
    port, metrics_port = _bind(service, host)
    if not options.game and service != Service.ORCHESTRATOR:  # otherwise each is loaded when its name comes up
        plugins.load()
    install(host)
    gc.freeze()
    gc.enable()

    checks = health.aio.HealthServicer()
    await checks.set(f"scrimmage.{service}", health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, host.server)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await host.server.start()
    print(f"{service} serves on port {port}, with metrics on port {metrics_port}", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads on, and an environment may print for ever
    await stop.wait()
    await checks.enter_graceful_shutdown()
    await host.server.stop(SHUTDOWN_SECONDS)


def deferred(module: str) -> Callable[[Host], None]:
    """The `install` of a module that is slow to import, so that a taken port shows before it loads."""
    return lambda host: importlib.import_module(module).install(host)


def main(service: Service, install: Callable[[Host], None]) -> None:
    """Run a service. `install` adds its handlers."""
    parser = argparse.ArgumentParser(prog=f"python -m scrimmage.{service}")
    parser.add_argument("--supervised", action="store_true", help="exit when standard input closes")
    parser.add_argument("--compile", action="store_true", help="compile and cache the service's code, then exit")
    parser.add_argument("--encoder", default="", help="compile no other encoder than this")
    parser.add_argument("--game", action="append", choices=KINDS, help="load only this kind of game at the start")
    options = parser.parse_args()
    gc.disable()  # until it has loaded: a framework makes millions of objects, none of them garbage
    os.environ.update(SHORT_SPIN | dict(os.environ))
    if sys.platform == "linux":  # a forked service has the command line of its launcher
        ctypes.CDLL(None).prctl(PR_SET_NAME, service.encode())
    logging.basicConfig(format=f"%(asctime)s {service} %(levelname)s: %(message)s")
    if hasattr(os, "SCHED_BATCH"):
        # A thread that is woken then waits for the running one to pause, and finds many messages instead of one.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    if options.supervised:
        follow_parent()
    try:
        uvloop.run(_serve(service, install, options))
    except ScrimmageError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        pass
