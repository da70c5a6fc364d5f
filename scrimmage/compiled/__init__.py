"""Where compiled code is kept. Importing this does not import Numba."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """One for each set of tools. Code with bounds checks has its own."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen, "scrimmage") if chosen else platformdirs.user_cache_path("scrimmage")
    checks = "-checked" if os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0" else ""
    return root / f"{sys.implementation.cache_tag}-numba-{version('numba')}-numpy-{version('numpy')}{checks}"
