"""A service's page for Prometheus. Each connection has a thread and a time limit, so none can hold up another."""

import contextlib
import socket
import socketserver
import ssl
import threading
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, make_wsgi_app

from scrimmage.settings.deployment import Deployment

IDLE_SECONDS = 10


class _Handler(WSGIRequestHandler):
    timeout = IDLE_SECONDS

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the caller was idle, hung up or has no certificate
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, deployment: Deployment, port: int) -> None:
        self.address_family = socket.AF_INET6 if deployment.scrimmage_bind.version == 6 else socket.AF_INET
        super().__init__((str(deployment.scrimmage_bind), port), _Handler)


def serve_metrics(registry: CollectorRegistry, deployment: Deployment, port: int) -> int:
    """Returns the port. Raises OSError if it cannot be had."""
    server = _Server(deployment, port)
    server.set_app(make_wsgi_app(registry))
    if deployment.scrimmage_tls_cert:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=deployment.scrimmage_tls_ca)
        context.load_cert_chain(deployment.scrimmage_tls_cert, deployment.scrimmage_tls_key)
        context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_TRUSTED_FIRST  # as gRPC does
        # The handshake then comes with the first read, on the connection's thread instead of the listener's.
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
