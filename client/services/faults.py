"""Failures that may pass, and how long to wait for them to."""

import asyncio
import contextlib
from collections.abc import Iterator

import grpc

from scrimmage.errors import InputError, ScrimmageError

from .. import clock
from ..console import note

RETRY_SECONDS = 0.5


class OutageError(ScrimmageError):
    """A service is gone or silent. It may come back."""


@contextlib.contextmanager
def calling(who: str) -> Iterator[None]:
    """Word a failed call for the user."""
    try:
        yield
    except grpc.aio.AioRpcError as error:
        code = error.code()
        if code == grpc.StatusCode.INVALID_ARGUMENT:
            raise InputError(f"{who} refused: {error.details()}") from None
        if code == grpc.StatusCode.UNIMPLEMENTED:
            raise InputError(f"{who} is not the service that this command needs there") from None
        if code == grpc.StatusCode.FAILED_PRECONDITION:
            raise ScrimmageError(f"{who}: {error.details()}") from None
        raise OutageError(f"{who} failed: {error.details() or code.name}") from None
    except TimeoutError:
        raise OutageError(f"{who} does not answer") from None


class Patience:
    """Lets callers try again until a campaign has been failing for too long."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since = self.failed_at = 0.0
        self.outage: OutageError | None = None  # the first failure since things last worked

    def recovered(self) -> None:
        self.outage = None

    async def bear(self, outage: OutageError) -> None:
        """Pause before another try, or give up. What the client lost while it was stopped is no outage."""
        if clock.has_just_returned():
            await asyncio.sleep(RETRY_SECONDS)
            return
        self.failed_at = clock.now()
        if self.outage is None:
            self.outage, self._since = outage, clock.now()
            if self._seconds:
                note(f"{outage}. Trying again for up to {self._seconds:g} s.")
        if clock.now() - self._since >= self._seconds:
            raise ScrimmageError(f"{outage} (gave up after {self._seconds:g} s)")
        await asyncio.sleep(RETRY_SECONDS)
