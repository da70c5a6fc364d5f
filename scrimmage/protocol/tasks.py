"""A service's tasks that nobody awaits."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

log = logging.getLogger(__name__)


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("a background task failed", exc_info=error)


def spawn(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Its error is logged at once. asyncio would say nothing of a task that is cancelled after it has failed."""
    task = asyncio.create_task(work)
    task.add_done_callback(_log_failure)
    return task
