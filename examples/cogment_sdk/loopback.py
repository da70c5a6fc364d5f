"""Serve on the loopback address only, and only the implementation that is asked for.

The SDK has a setting for neither: it listens on every address, and runs another implementation for one that it lacks.
"""

import argparse
import asyncio
import contextlib
import logging
import sys
from collections.abc import Callable
from typing import Any

import cog_settings
import cogment
import cogment.context
import grpc
from cogment.agent_service import AgentServicer


def _loopback_server(endpoint: cogment.ServedEndpoint) -> tuple[grpc.aio.Server, int]:
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    try:
        port = server.add_insecure_port(f"127.0.0.1:{endpoint.port}")
    except RuntimeError:
        raise OSError(f"cannot listen on port {endpoint.port}; choose another with --port") from None
    print(f"Serving at grpc://127.0.0.1:{port}", flush=True)
    return server, port


class _StrictServicer(AgentServicer):
    async def _get_init_data(self, context: grpc.aio.ServicerContext, trial_id: str) -> Any:
        init = await super()._get_init_data(context, trial_id)
        if init is not None and init.impl_name and init.impl_name not in self._impls:
            refusal = f"no implementation is named {init.impl_name!r}; this actor has {', '.join(self._impls)}"
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, refusal)
        return init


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
    cogment.context.AgentServicer = _StrictServicer
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(run())
    except OSError as error:
        sys.exit(f"Error: {error}")
