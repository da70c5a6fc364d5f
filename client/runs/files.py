"""Writing files so that a crash or a full disk loses nothing."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from scrimmage.errors import ScrimmageError


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScrimmageError(f"cannot write {path}: {error.strerror or error}") from None


def store(path: Path, mode: str, data: bytes) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, data: bytes) -> None:
    draft = path.with_name(".draft-" + path.suffix[1:])
    with writing(path):
        try:
            store(draft, "wb", data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def fresh_folder(default: Path) -> Path:
    """Make a folder of that name, numbered if it is taken."""
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (path := default if number == 1 else default.with_name(f"{default.name}-{number}")).mkdir(parents=True)
            break
    return path


def store_output(out: Path | None, default: Path, data: bytes) -> Path:
    """Only a file that the user named is replaced. The default name is numbered if it is taken."""
    for number in itertools.count(1):
        path = out or (default if number == 1 else default.with_stem(f"{default.stem}-{number}"))
        with writing(path), contextlib.suppress(FileExistsError):
            with path.open("wb" if out else "xb") as file:
                file.write(data)
            break
    return path
