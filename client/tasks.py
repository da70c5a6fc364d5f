"""Running coroutines side by side."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine, Iterable
from typing import Any, TypeVar

from scrimmage.errors import ScrimmageError

T = TypeVar("T")


@contextlib.asynccontextmanager
async def background(coroutines: Iterable[Coroutine[Any, Any, T]]) -> AsyncIterator[list[asyncio.Task[T]]]:
    """Tasks that end with the block. The first to fail interrupts it, and its error comes out of it, singly.

    Of several errors, one that nobody foresaw goes before a ScrimmageError. One task enters and leaves the block.
    """
    errors: list[BaseException] = []
    inside = True

    def ended(task: asyncio.Task[T]) -> None:
        if not task.cancelled() and (error := task.exception()):
            errors.append(error)
            if inside and not scope.expired():
                scope.reschedule(0)

    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        async with asyncio.timeout(None) as scope:  # which tells its own interruption from the caller's cancellation
            for task in tasks:
                task.add_done_callback(ended)
            yield tasks
    except TimeoutError:
        if not scope.expired():
            raise
    finally:
        inside = False
        for task in tasks:
            task.cancel()
        try:
            await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            for error in errors:
                if not isinstance(error, ScrimmageError):
                    raise error
    if errors:
        raise errors[0]


async def together(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """All the results, or the first error."""
    async with background(coroutines) as tasks:
        return await asyncio.gather(*tasks)


async def first(*coroutines: Coroutine[Any, Any, Any]) -> None:
    """Until one of them returns or raises."""
    async with background(coroutines) as tasks:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()


async def before(limit: Coroutine[Any, Any, object], work: Coroutine[Any, Any, T]) -> T | None:
    """The result of `work`, or None if `limit` returns first. The work is done in the caller's own task."""

    async def interrupt() -> None:
        await limit
        raise reached

    reached, results = ScrimmageError(), list[T]()
    try:
        async with background([interrupt()]):
            results.append(await work)
    except ScrimmageError as error:
        if error is not reached:
            raise
    finally:
        limit.close()  # in case it never began
    return results[0] if results else None
