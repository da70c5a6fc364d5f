"""gRPC channels and servers with the same limits, and mutual TLS when it is configured."""

import asyncio
import ssl
from typing import Any, TypeAlias

import grpc

from scrimmage.errors import InputError
from scrimmage.settings.deployment import Deployment

MAX_MESSAGE_BYTES = 64 << 20
MAX_CALLS = 16_384  # at once, on one server
MAX_RECEIVED_BYTES = MAX_MESSAGE_BYTES + (1 << 17)  # with its envelopes
MAX_BACKLOG = 10_000  # messages waiting for one participant
MAX_BACKLOG_BYTES = 4 * MAX_MESSAGE_BYTES

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_OPTIONS = [("grpc.max_receive_message_length", MAX_RECEIVED_BYTES)]
_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),  # so that a new channel dials at once, whatever an old one found
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
# Only servers ping: a stock server hangs up on a client that does.
_SERVER_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.server_max_unrequested_time_in_server", 86_400),  # or a service that is busy for 30 s drops new calls
    ("grpc.server.max_pending_requests", MAX_CALLS),
    ("grpc.server.max_pending_requests_hard_limit", MAX_CALLS),
]


def _tls_files(deployment: Deployment) -> tuple[bytes, bytes, bytes] | None:
    """The authority, the key and the certificate, once they are known to be usable."""
    ca, key, cert = deployment.scrimmage_tls_ca, deployment.scrimmage_tls_key, deployment.scrimmage_tls_cert
    if not (ca and key and cert):
        return None
    try:
        ssl.create_default_context(cafile=ca).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise InputError(
            f"{cert}, {key} and {ca} must be a PEM certificate, its key and an authority: {error}"
        ) from None
    return ca.read_bytes(), key.read_bytes(), cert.read_bytes()


def dial(address: object, deployment: Deployment) -> grpc.aio.Channel:
    target, options = f"dns:///{address}", _OPTIONS + _CHANNEL_OPTIONS
    if files := _tls_files(deployment):
        return grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(*files), options)
    return grpc.aio.insecure_channel(target, options)


def new_server() -> grpc.aio.Server:
    return grpc.aio.server(options=_OPTIONS + _SERVER_OPTIONS, maximum_concurrent_rpcs=MAX_CALLS)


def listen(server: grpc.aio.Server, address: object, deployment: Deployment) -> int:
    """Returns the port. Raises RuntimeError if it cannot be had."""
    if files := _tls_files(deployment):
        ca, key, cert = files
        credentials = grpc.ssl_server_credentials([(key, cert)], ca, require_client_auth=True)
        return server.add_secure_port(str(address), credentials)
    return server.add_insecure_port(str(address))


async def until_cancelled() -> None:
    """Hold a call open until the caller ends it, or stops answering pings."""
    await asyncio.Event().wait()
