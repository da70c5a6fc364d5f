"""What the user sees while waiting. All of it goes to standard error."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_SECONDS = 5

Show = Callable[[float | None, str], None]  # as `Gauge.show`

_reword = contextvars.ContextVar[Callable[[str], str | None]]("reword", default=str)


def _console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    if (worded := _reword.get()(message)) is not None:
        _console().print(worded)


@contextlib.contextmanager
def rewording(reword: Callable[[str], str | None]) -> Iterator[None]:
    """The notes of this block, and of the tasks that it starts, go through a function. None drops one."""
    token = _reword.set(reword)
    try:
        yield
    finally:
        _reword.reset(token)


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


class Gauge:
    """A live bar in a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        console = _console()
        columns = (BarColumn(12), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task("starting", total=None)
        self._next_line = time.monotonic() + LOG_SECONDS

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, done: float | None, text: str) -> None:
        """`done` is from 0 to 1, if there is an end."""
        self._bar.update(self._task, description=text, completed=done or 0, total=None if done is None else 1)
        if self._bar.disable and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LOG_SECONDS
            _console().print(text)
