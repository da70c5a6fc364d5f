"""The folder of runs, as the page sees it. Nothing outside it is read, whatever a name or a link says."""

import contextlib
import functools
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

import safetensors

from scrimmage import champion
from scrimmage.checkpoint import CHECKPOINTS, checkpoints_of
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.replays import REPLAYS, Contestant, Replay
from scrimmage.settings.campaign import Campaign

from ..runs import campaigns
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.curves import smooth
from ..runs.folder import EVALUATIONS, METRICS, RunFolder
from ..runs.sheets import Row, Sheet
from ..training.journal import ROW_SHARE
from ..trials.players import SCRIPTED, Player
from . import Json
from .errors import MissingError

MAX_RUNS, MAX_DEPTH, MAX_FOLDERS = 500, 3, 5000
MAX_LISTED_REPLAYS = 200
MAX_SHEET_BYTES = 32 << 20
MAX_FIGURE = 1e30  # so that sums stay finite, as JSON needs
QUIET_SECONDS = 5  # without a new row, after which a run is not taken to be training
BUILT_IN = (champion.NAME, *SCRIPTED)
RUN_PREFIX = "run:"


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size


class Library:
    """A name is a path from the folder of runs, with slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._summary = functools.lru_cache(2 * MAX_RUNS)(self._summarise)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def worded(self, error: Exception) -> str:
        """A message with names in place of this machine's paths."""
        return str(error).replace(f"{self.root}{os.sep}", "")

    def _inside(self, path: Path) -> Path:
        """A path that leads to a plain file or a folder under the root, or to nothing."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root):
            raise MissingError(f"{path} leads outside the folder of runs")
        if real.exists() and not (real.is_file() or real.is_dir()):
            raise InputError(f"{path} is not a plain file")
        return real

    def find(self, name: str) -> Path:
        try:
            if (path := self._inside(self.root / name)).exists():
                return path
        except InputError:
            raise
        except (OSError, ValueError):  # too long, or with a character that no file's name has
            pass
        raise MissingError(f"there is no {name!r} in the folder of runs")

    def _folders(self) -> Iterator[Path]:
        """Those that hold a run, or what is left of one. Links are not followed."""
        for folder, inner, files in itertools.islice(os.walk(self.root), MAX_FOLDERS):
            path = Path(folder)
            is_run = not {CAMPAIGN_FILE, METRICS}.isdisjoint(files) or CHECKPOINTS in inner
            if is_run:
                yield path
            deepest = is_run or len(path.relative_to(self.root).parts) == MAX_DEPTH
            inner[:] = [] if deepest else [name for name in inner if not name.startswith(".")]

    def _campaign(self, run: Path) -> Campaign:
        self._inside(run / CAMPAIGN_FILE)
        return campaigns.of_run(run)

    def _rows(self, sheet: Sheet) -> list[Row]:
        if _stamp(self._inside(sheet.path))[1] > MAX_SHEET_BYTES:
            raise InputError(f"{sheet.path} is over the limit of 32 MB")
        rows = sheet.rows()
        if not all(abs(row["steps"]) < MAX_FIGURE for row in rows):
            raise InputError(f"{sheet.path} is damaged (a number of steps is not finite)")
        return [{key: value for key, value in row.items() if abs(value) < MAX_FIGURE} for row in rows]

    def _check_checkpoints(self, run: Path) -> None:
        """By their headers alone, as they may be large."""
        files = checkpoints_of(run)
        for file in files:
            with contextlib.suppress(safetensors.SafetensorError), safetensors.safe_open(self._inside(file), "numpy"):
                return
        if files:
            raise InputError(f"{run} has no checkpoint that opens")

    def _summarise(self, run: Path, stamps: object) -> Json:
        name = self.name(run)
        try:
            if name != (readable := name.encode(errors="replace").decode()):
                return {"name": readable, "damage": "its name is not valid UTF-8; rename the folder"}
            campaign = self._campaign(run)
            self._check_checkpoints(run)
            folder = RunFolder(run, campaign)
            rows, evaluations = self._rows(folder.metrics), self._rows(folder.evaluations)
            evaluations = [row for row in evaluations if "win_rate" in row or "mean_return" in row]
            kind = kind_of(campaign)
            scoring = kind.scoring(campaign)
            reward = "reward" if scoring.winners else "mean_return"
            columns = {"win_rate": "win_rate", "points": scoring.points, "reward": reward}
            opponent = Path(campaign.opponent).name if campaign.opponent[0] == "/" else campaign.opponent
            return {
                "name": name,
                "game": campaign.game,
                "size": kind.size(campaign),
                "opponent": opponent if kind.seats(campaign) > 1 else None,
                "points": scoring.points,
                **{key: rows[-1].get(key, 0) if rows else 0 for key in ("steps", "games", "seconds")},
                "first_stage": kind.first_stage(campaign),
                "evaluation": evaluations[-1] if evaluations else None,
                "curves": {key: smooth(rows, column) for key, column in columns.items()},
                "settings": campaigns.to_toml(campaign),
            }
        except (InputError, OSError) as error:
            return {"name": name, "damage": self.worded(error)}

    def _run(self, run: Path) -> Json:
        stamps = tuple(_stamp(run / file) for file in (METRICS, CAMPAIGN_FILE, EVALUATIONS, CHECKPOINTS))
        summary, changed = self._summary(run, stamps), max(stamps[0][0], stamps[1][0]) / 1e9
        quiet = max(QUIET_SECONDS, 3 * ROW_SHARE * summary.get("seconds", 0))
        return summary | {"changed": changed, "training": "damage" not in summary and time.time() - changed < quiet}

    def runs(self) -> list[Json]:
        """The most recently changed first, without their curves and settings."""
        latest = sorted(self._folders(), key=lambda run: (_stamp(run / METRICS), run), reverse=True)[:MAX_RUNS]
        return [{k: v for k, v in self._run(run).items() if k not in ("curves", "settings")} for run in latest]

    def run(self, name: str) -> Json:
        return self._run(self.find(name))

    def replays(self, name: str) -> list[Json]:
        """Those of a run or, for ".", those that belong to no run. The newest first."""
        folder = self._inside((self.root if name == "." else self.find(name)) / REPLAYS)  # the root may not exist yet
        paths = sorted(folder.glob("*.json"), key=lambda path: (_stamp(path), path), reverse=True)
        return [self._listed(path) for path in paths[:MAX_LISTED_REPLAYS]]

    def _listed(self, path: Path) -> Json:
        entry = {"name": self.name(path), "kind": path.stem.partition("-")[0]}
        try:
            replay = Replay.read(self._inside(path))
        except InputError as error:
            return entry | {"damage": self.worded(error)}
        return entry | replay.model_dump(include={"game", "size", "players", "score"}) | {"time": _stamp(path)[0] / 1e9}

    def replay(self, name: str) -> Replay:
        return Replay.read(self.find(name))

    def _saved(self, path: Path) -> Player:
        for file in (path / CHECKPOINTS, *checkpoints_of(path)) if path.is_dir() else ():
            self._inside(file)
        return Player.parse(str(path))

    def player(self, text: str) -> Player:
        """Unlike on the command line, no address and no path of this machine is a player."""
        if text in BUILT_IN:
            return Player.parse(text)
        if not text.startswith(RUN_PREFIX):
            raise InputError(f"unknown player {text!r}: it is not {', '.join(BUILT_IN)} or {RUN_PREFIX}NAME")
        return self._saved(self.find(text.removeprefix(RUN_PREFIX)))

    def policy(self, replay: str, contestant: Contestant) -> Player:
        """The learned player of a replay, as it is now."""
        if contestant.policy == champion.NAME:
            return Player.parse(champion.NAME)
        home = self.find(replay).parent.parent
        return self._saved(self.find(os.path.relpath(home / (contestant.policy or "."), self.root)))
