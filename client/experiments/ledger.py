"""A sweep's record of its runs. It is replaced whole, so a kill at any moment leaves a sweep that resumes."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import filelock
import pydantic

from scrimmage.errors import InputError

from ..runs.files import replace, writing
from ..runs.folder import LOCK

LEDGER = "sweep.json"
SEARCH = "search"  # the folder of a search's candidates, which a comparison of the sweep therefore leaves out


class RunEntry(pydantic.BaseModel):
    """A run that is `begun` has not ended, or was stopped."""

    state: Literal["begun", "finished", "pruned", "failed"] = "begun"
    seed: int
    setting: dict[str, str]
    error: str | None = None
    evaluation: dict[str, Any] | None = None  # as `train --json` gives it
    merit: float | None = None  # of a candidate
    curve: dict[int, float] = {}  # a candidate's merit, by steps
    superseded: bool = False  # it is of a search's winner, and the search has since found another


class Begun(pydantic.BaseModel):
    """A setting of the grid."""

    setting: dict[str, str]  # as it was first spelt, which names its runs
    described: dict[str, str]  # by dotted key: its campaign, and what is searched


class Contents(pydantic.BaseModel):
    format: Literal[1] = 1
    runs: dict[str, RunEntry] = {}  # by their paths from the sweep's folder
    grid: list[Begun] = []


class SweepLedger:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / LEDGER
        try:
            self._contents = (
                Contents.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
                if path.exists()
                else Contents()
            )
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise InputError(f"{path} is damaged, or from a newer Scrimmage ({cause})") from None
        self.runs, self.grid = self._contents.runs, self._contents.grid

    def store(self) -> None:
        replace(self.folder / LEDGER, self._contents.model_dump_json(indent=1).encode())


def superseded(runs: Iterable[Path]) -> set[Path]:
    """Those of these runs that their sweeps say are."""
    ledgers = functools.cache(SweepLedger)
    return {run for run in runs if (entry := ledgers(run.parent).runs.get(run.name)) and entry.superseded}


def leftovers(folder: Path) -> list[Path]:
    """What a kill leaves in a folder that had only just been made."""
    return [*folder.glob(LOCK), *folder.glob(".draft-*")]


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[SweepLedger]:
    """Hold a sweep's folder against other commands."""
    is_new = not (folder / LEDGER).is_file()
    if folder.exists() and is_new and (not folder.is_dir() or set(folder.iterdir()) - set(leftovers(folder))):
        raise InputError(f"{folder} exists and is not a sweep; choose another --out")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(folder / LOCK, blocking=False).acquire()
        except filelock.Timeout:
            raise InputError(f"another command is sweeping in {folder}") from None
    with lock:
        ledger = SweepLedger(folder)
        ledger.store()
        yield ledger
