"""The folders that an evaluation fills. None is ever written over."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from scrimmage.errors import InputError

from ..runs.files import fresh_folder, writing


@contextlib.contextmanager
def new_folder(name: str | os.PathLike[str], option: str | None) -> Iterator[Path]:
    """One that an option names must be empty or new; a default is numbered if it is taken. An unused one goes."""
    with writing(path := Path(os.path.expanduser(name))):  # noqa: PTH111 (pathlib raises for an unknown user)
        existed = bool(option) and path.exists()
        if existed and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} exists; choose another {option}")
        if option:
            path.mkdir(parents=True, exist_ok=True)
        else:
            path = fresh_folder(path)
    try:
        yield path
    finally:
        if not existed:
            with contextlib.suppress(OSError):
                path.rmdir()
