"""Serve on the loopback address only. The SDK itself listens on every address, and has no setting for that."""

import argparse
import asyncio
import contextlib
import logging
import sys
from collections.abc import Callable

import cog_settings
import cogment
import cogment.context
import grpc


def _loopback_server(endpoint: cogment.ServedEndpoint) -> tuple[grpc.aio.Server, int]:
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    try:
        port = server.add_insecure_port(f"127.0.0.1:{endpoint.port}")
    except RuntimeError:
        raise OSError(f"cannot listen on port {endpoint.port}; choose another with --port") from None
    print(f"Serving at grpc://127.0.0.1:{port}", flush=True)
    return server, port


def serve(register: Callable[[cogment.Context], None], default_port: int) -> None:
    """Serve what `register` adds to a context, until Ctrl-C."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=default_port, help="0 takes a free one (default: %(default)s)")
    port = parser.parse_args().port
    logging.basicConfig()

    async def run() -> None:
        context = cogment.Context(user_id="example", cog_settings=cog_settings)
        register(context)
        await context.serve_all_registered(cogment.ServedEndpoint(port))

    cogment.context._make_server = _loopback_server  # private to the SDK, whose version build.sh pins
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(run())
    except OSError as error:
        sys.exit(f"Error: {error}")
