"""Failures that have an HTTP status of their own, and plain words for those of other libraries."""

import re

from scrimmage.errors import InputError, ScrimmageError

_GRPC = (
    "socket closed|stream removed|failed to connect|connection re|cancell|goaway|unavailable|ping timeout|end of tcp"
)
_LOST = re.compile(
    rf" (was disconnected: |cannot be reached: |(?<=\d )failed: .*({_GRPC})).*", re.DOTALL | re.IGNORECASE
)


class MissingError(InputError):
    http_status = 404


class StaleError(InputError):
    """The request was meant for an earlier state of a game."""

    http_status = 409


class BusyError(ScrimmageError):
    http_status = 429


def plainly(error: Exception) -> str:
    """Without gRPC's account of a lost connection, or the number of a system error."""
    if isinstance(error, OSError) and error.filename:
        return f"cannot read {error.filename}: {error.strerror}"
    return _LOST.sub(" has stopped, or cannot be reached", str(error))
