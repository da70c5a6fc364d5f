"""What an actor's and an environment's side of a trial have in common."""

import contextlib
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable
from typing import Any, NamedTuple, Protocol

import grpc
from google.protobuf.message import DecodeError, Message
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from scrimmage import plugins
from scrimmage.errors import GameError, InputError, ScrimmageError

from .pb import cogment_pb2 as pb
from .pb.trunk_pb2 import Bundle
from .serving import Host, Introspection
from .transport import Context
from .trunk import Line, Trunk

LATENCY_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)
CURRENT_TICK = -1
PLUGIN = "plug-in "

log = logging.getLogger(__name__)


class GoneError(ScrimmageError):
    """The run or campaign that a trial belongs to is no longer here."""


def trial_id(context: Context) -> str:
    return next((str(value) for key, value in context.invocation_metadata() or () if key == "trial-id"), "")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; this service has {', '.join(map(repr, known))}")


class Stream(Protocol):
    async def read(self) -> Any:
        """A message, or gRPC's EOF."""

    async def write(self, message: Any) -> None: ...


class _Parsed(NamedTuple):
    line: Line
    incoming: type[Message]

    async def read(self) -> Any:
        data = await self.line.read()
        return data if data is grpc.aio.EOF else self.incoming.FromString(data)

    def write(self, message: Message) -> Coroutine[Any, Any, None]:
        return self.line.write(message.SerializeToString())


class Participant(Introspection, ABC):
    """Counts a service's trials, and turns their failures into a status that names the cause."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self.started = Counter("scrimmage_sessions_total", "Trials joined.", registry=registry)
        self.errors = Counter("scrimmage_session_errors_total", "Trials failed here.", ["cause"], registry=registry)
        for cause in ("bad_input", "gone", "crash"):
            self.errors.labels(cause)
        self.latency = Histogram(
            "scrimmage_answer_seconds", "Time to answer a tick.", buckets=LATENCY_BUCKETS, registry=registry
        )
        Gauge("scrimmage_sessions_active", "Trials in progress.", registry=registry).set_function(lambda: self.sessions)

    @abstractmethod
    async def play(self, stream: Stream, trial: str) -> None: ...

    async def Version(self, request: pb.VersionRequest, context: Context) -> pb.VersionInfo:
        """With each plug-in that it has."""
        info = await super().Version(request, context)
        for key, offer in plugins.offers().items():
            info.versions.add(name=PLUGIN + key, version=json.dumps(offer))
        return info

    async def RunTrial(self, request_iterator: object, context: Context) -> None:
        code, details = await self._attend(context, trial_id(context))
        if code != grpc.StatusCode.OK:
            await context.abort(code, details)

    def offer_trunk(self, host: Host, method: str, incoming: type[Message]) -> None:
        async def attend(line: Line, trial: str) -> None:
            line.close(*await self._attend(_Parsed(line, incoming), trial))

        async def carry(request_iterator: object, context: Context) -> None:
            with contextlib.suppress(grpc.aio.BaseError):  # the orchestrator hung up
                await context.write(Bundle())
                await Trunk(attend).carry(context.read, context.write)

        handler = grpc.stream_stream_rpc_method_handler(carry, Bundle.FromString, Bundle.SerializeToString)
        host.server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler("scrimmage.Trunk", {method: handler})]
        )

    async def _attend(self, stream: Stream, trial: str) -> tuple[grpc.StatusCode, str]:
        self.started.inc()
        self.sessions += 1
        try:
            await self.play(stream, trial)
        except (InputError, DecodeError) as error:
            self.errors.labels("bad_input").inc()
            if isinstance(error, plugins.PluginError):  # Cogment's orchestrator passes no reason on
                log.error("trial %s: %s", trial, error)
            return grpc.StatusCode.INVALID_ARGUMENT, str(error)
        except GameError as error:
            self.errors.labels("crash").inc()
            return grpc.StatusCode.INTERNAL, str(error)
        except GoneError as error:
            self.errors.labels("gone").inc()
            return grpc.StatusCode.NOT_FOUND, str(error)
        except (grpc.aio.BaseError, grpc.aio.AioRpcError):
            pass  # the stream has ended, and the orchestrator knows why
        except Exception as error:
            self.errors.labels("crash").inc()
            log.exception("trial %s failed", trial)
            return grpc.StatusCode.INTERNAL, repr(error)
        finally:
            self.sessions -= 1
        return grpc.StatusCode.OK, ""
