"""Where a plug-in's code is, and the digest by which a run knows it again."""

import functools
import hashlib
import inspect
import linecache
import re
import tempfile
from pathlib import Path
from types import FrameType
from typing import NamedTuple

CELL = "notebook-cell"


class Source(NamedTuple):
    path: Path | None  # that another process can load; None for code typed at a prompt
    digest: str

    @property
    def name(self) -> str:
        return self.path.name if self.path else "a prompt"

    def is_replaced_by(self, other: "Source") -> bool:
        """A file is by its own later version, and a cell by any other."""
        return self.path == other.path or (self.name.startswith(CELL) and other.name.startswith(CELL))


def _digest(code: bytes) -> str:
    return hashlib.sha256(code.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()[:16]


def of_file(path: Path) -> Source:
    return Source(path.resolve(), _digest(path.read_bytes()))


@functools.cache
def _cell_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="scrimmage-")


def of_frame(frame: FrameType) -> Source:
    """A notebook's cell becomes a file, which starts by importing the modules that the cell takes from other cells."""
    name = frame.f_code.co_filename
    if Path(name).is_file():
        return of_file(Path(name))
    if not (cell := "".join(linecache.getlines(name))):
        return Source(None, "")
    words = set(re.findall(r"\w+", cell))
    modules = [(alias, one) for alias, one in frame.f_globals.items() if alias in words and inspect.ismodule(one)]
    code = "; ".join(sorted(f"import {one.__name__} as {alias}" for alias, one in modules)) + f"\n{cell}"
    path = Path(_cell_folder().name, f"{CELL}-{_digest(code.encode())[:8]}.py")
    path.write_text(code, "utf-8")
    return of_file(path)
