"""What an actor's and an environment's side of a trial have in common."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterable

import grpc
from google.protobuf.message import DecodeError
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from scrimmage.errors import InputError, ScrimmageError

from .serving import Introspection
from .transport import Context

LATENCY_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)
CURRENT_TICK = -1

log = logging.getLogger(__name__)


class GoneError(ScrimmageError):
    """The run or campaign that a trial belongs to is no longer here."""


def trial_id(context: Context) -> str:
    return next((str(value) for key, value in context.invocation_metadata() or () if key == "trial-id"), "")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; this service has {', '.join(map(repr, known))}")


class Participant(Introspection):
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

    @contextlib.asynccontextmanager
    async def session(self, context: Context) -> AsyncIterator[None]:
        self.started.inc()
        self.sessions += 1
        try:
            yield
        except (InputError, DecodeError) as error:
            self.errors.labels("bad_input").inc()
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        except GoneError as error:
            self.errors.labels("gone").inc()
            await context.abort(grpc.StatusCode.NOT_FOUND, str(error))
        except grpc.aio.BaseError:
            pass  # the orchestrator hung up during a write
        except Exception as error:
            self.errors.labels("crash").inc()
            log.exception("trial %s failed", trial_id(context))
            await context.abort(grpc.StatusCode.INTERNAL, repr(error))
        finally:
            self.sessions -= 1
