"""Finding the runs in the folder, and keeping what has been read of each until its files change."""

import functools
import os
import time
from pathlib import Path

from scrimmage.checkpoint import CHECKPOINTS, checkpoints_of
from scrimmage.errors import InputError
from scrimmage.replays import REPLAYS

from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.folder import EVALUATIONS, EVENTS, METRICS, POLICIES
from ..training.journal import ROW_SHARE
from . import Json
from .library import Library, stamp
from .reports import Report, read_report

MAX_RUNS, MAX_DEPTH, MAX_FOLDERS = 500, 5, 5000
QUIET_SECONDS = 5  # without a new row, after which a run is not taken to be training
_SIGNS = {CAMPAIGN_FILE, METRICS, CHECKPOINTS}  # of a run; one alone may be a stray, beside or above the runs
_OWN_FOLDERS = {CHECKPOINTS, POLICIES, REPLAYS, EVENTS, "snapshots"}


class _Search:
    """Links are not followed, but each is accounted for."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.runs, self.faults, self.cut_short = list[Path](), dict[Path, str](), False
        root, strays, links = library.root, list[Path](), list[Path]()
        for count, (folder, inner, files) in enumerate(os.walk(root, onerror=self._unreadable)):
            if count == MAX_FOLDERS:
                self.cut_short = True
                break
            path, signs = Path(folder), len(_SIGNS.intersection([*files, *inner]))
            (self.runs if signs > 1 else strays).extend([path] * bool(signs))
            own = _OWN_FOLDERS if signs > 1 else {REPLAYS} if path == root else set()
            is_deepest = len(path.relative_to(root).parts) == MAX_DEPTH
            inner[:] = [name for name in inner if not (is_deepest or name.startswith(".") or name in own)]
            links += [path / name for name in inner if os.path.islink(path / name)]  # noqa: PTH114 (pathlib may raise)
            links += [path / name for name in files if signs < 2 and _is_dead_link(path / name)]
        above = {root, *(parent for run in [*self.runs, *strays] for parent in run.parents)}
        self.runs += [path for path in strays if path not in above]
        self.faults |= {link: self._about(link) for link in links}

    def _unreadable(self, error: OSError) -> None:
        if (path := Path(error.filename)) != self._library.root:
            self.faults[path] = self._library.worded(error)
        elif not isinstance(error, FileNotFoundError):
            raise error

    def _about(self, link: Path) -> str:
        if not os.path.exists(real := Path(os.path.realpath(link))):  # noqa: PTH110
            return "It is a link that leads nowhere."
        if real.is_relative_to(self._library.root):
            return f"It is a link to {self._library.name(real)}, and runs are listed where they are."
        return "It is a link out of the folder of runs, and is not followed. Give --runs a folder that holds it."


def _is_dead_link(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114


class Catalogue:
    def __init__(self, library: Library) -> None:
        self._library, self._cached = library, functools.lru_cache(2 * MAX_RUNS)(self._read)

    def _read(self, run: Path, stamps: object) -> Report | str:
        try:
            return read_report(self._library, run)
        except (InputError, OSError) as error:
            return self._library.worded(error)

    def _report(self, run: Path) -> Report | str:
        """Or else what is wrong with it."""
        files = [run / name for name in (".", METRICS, CAMPAIGN_FILE, EVALUATIONS, CHECKPOINTS)]
        try:
            files += checkpoints_of(run)
        except OSError as error:
            return self._library.worded(error)
        return self._cached(run, tuple(map(stamp, files)))

    def report(self, name: str) -> Report:
        if isinstance(found := self._report(self._library.find(name)), str):
            raise InputError(found)
        return found

    def _entry(self, run: Path, fault: str | None = None) -> Json:
        name = self._library.name(run)
        if name != (readable := name.encode(errors="replace").decode()):
            return {"name": readable, "damage": "its name is not valid UTF-8; rename the folder"}
        if isinstance(found := fault or self._report(run), str):
            return {"name": name, "damage": found, "link": os.path.islink(run)}  # noqa: PTH114
        changed = max(stamp(run / file)[0] for file in (METRICS, CAMPAIGN_FILE, EVALUATIONS)) / 1e9
        quiet = max(QUIET_SECONDS, 3 * ROW_SHARE * found.summary["seconds"])
        return found.summary | {"changed": changed, "training": time.time() - stamp(run / METRICS)[0] / 1e9 < quiet}

    def entry(self, name: str) -> Json:
        return self._entry(self._library.find(name))

    def listing(self) -> Json:
        """The most recently changed first, and a note if any may be missing."""
        search = _Search(self._library)
        paths = sorted([*search.runs, *search.faults], key=lambda run: (stamp(run / METRICS)[0], run), reverse=True)
        note = f"Only the first {MAX_FOLDERS:,} folders were searched." if search.cut_short else ""
        if len(paths) > MAX_RUNS:
            note = f"These are the latest {MAX_RUNS} of {len(paths):,} runs. {note}"
        return {"runs": [self._entry(run, search.faults.get(run)) for run in paths[:MAX_RUNS]], "note": note.strip()}
