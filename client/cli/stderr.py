"""Standard error that cannot fail, so that no note ends a run: not a closed pipe, a lost terminal or a full disk."""

import io
import sys
from typing import Any


class _Lossy(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data) or len(data)  # None from a full pipe that does not block
        except OSError:
            return len(data)


def drop_failed_writes() -> None:
    if sys.stderr:
        raw = _Lossy(sys.stderr.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(
            io.BufferedWriter(raw), sys.stderr.encoding, "backslashreplace", line_buffering=True
        )
