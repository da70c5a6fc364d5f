"""Running coroutines side by side."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


@contextlib.asynccontextmanager
async def background(coroutines: Iterable[Coroutine[Any, Any, T]]) -> AsyncIterator[list[asyncio.Task[T]]]:
    """Tasks that end with the block. Unlike a TaskGroup's, their errors come singly, and only when asked for."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        yield tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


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
    """The result of `work`, or None if `limit` returns first."""
    results: list[T] = []

    async def keep() -> None:
        results.append(await work)

    await first(keep(), limit)
    return results[0] if results else None
