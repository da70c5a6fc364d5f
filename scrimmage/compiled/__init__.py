"""Where compiled code is kept. Importing this does not import Numba."""

import functools
import hashlib
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import platformdirs

LIBRARY = Path(__file__).parent.parent / "bloodbowl"
_CALLED_INTO = ("state.py", "actions.py", "rules/*.py")


def digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:16]


@functools.cache
def cache_folder() -> Path:
    """A folder named after the engine's source.

    Numba notices an edit to the file that defines a cached function, but not to the files that it calls into.
    """
    shared = [path for pattern in _CALLED_INTO for path in LIBRARY.glob(pattern)]
    tools = f"{sys.implementation.cache_tag}-numba-{version('numba')}"
    return platformdirs.user_cache_path("scrimmage") / tools / digest(shared)
