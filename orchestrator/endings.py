"""Why a trial ends."""

from enum import StrEnum

import grpc


class Cause(StrEnum):
    COMPLETED = "completed"
    TERMINATED = "terminated"
    MAX_STEPS = "max_steps"
    REJECTED = "rejected"
    UNREACHABLE = "unreachable"
    DISCONNECTED = "disconnected"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INACTIVE = "inactive"
    UNACKNOWLEDGED = "unacknowledged"
    PROTOCOL = "protocol"
    TOO_LARGE = "too_large"
    BACKLOG = "backlog"


ORDINARY = frozenset({Cause.COMPLETED, Cause.TERMINATED, Cause.MAX_STEPS})
MAX_QUOTE = 2000  # characters of a participant's own words


class FaultError(Exception):
    """What a participant did wrong, worded to follow its name."""

    def __init__(self, cause: Cause, deed: str) -> None:
        super().__init__(deed)
        self.cause = cause


def status_fault(error: grpc.aio.AioRpcError, joined: bool) -> FaultError:
    code, text = error.code(), (error.details() or "")[:MAX_QUOTE]
    if code == grpc.StatusCode.INVALID_ARGUMENT:
        cause, deed = Cause.REJECTED, "refused"
    elif code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in text:
        cause, deed = Cause.TOO_LARGE, "sent or was sent a message over the size limit"
    elif code == grpc.StatusCode.RESOURCE_EXHAUSTED and "messages behind" in text:
        cause, deed = Cause.BACKLOG, "cannot keep up"
    elif code not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        cause, deed = Cause.FAILED, "failed"
    elif joined:
        cause, deed = Cause.DISCONNECTED, "was disconnected"
    else:
        cause, deed = Cause.UNREACHABLE, "cannot be reached"
    return FaultError(cause, f"{deed}: {text} ({code.name})")
