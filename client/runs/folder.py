"""A run's files. Each is replaced whole or appended to, so a crash at any moment leaves a run that resumes."""

import contextlib
import csv
import io
import itertools
import math
import operator
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import filelock

from scrimmage import checkpoint
from scrimmage.checkpoint import CHECKPOINTS, Checkpoint, checkpoints_of
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.replays import REPLAYS
from scrimmage.settings.campaign import BloodBowlCampaign, Campaign, RpsCampaign

from ..console import note
from .campaigns import CAMPAIGN_FILE, to_toml
from .tensorboard import EventLog

RUNS = Path("runs")
METRICS, EVALUATIONS, BEST, CURVES, EVENTS = (
    "metrics.csv",
    "evaluations.csv",
    "best.safetensors",
    "curves.png",
    "tensorboard",
)
LOCK, DAMAGED = ".lock", ".damaged"
KEPT_CHECKPOINTS = 3

Row = Mapping[str, float]


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScrimmageError(f"cannot write {path}: {error.strerror or error}") from None


def _store(path: Path, mode: str, data: bytes) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace(path: Path, data: bytes) -> None:
    draft = path.with_name(".draft-" + path.suffix[1:])
    with writing(path):
        try:
            _store(draft, "wb", data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def store_output(out: Path | None, default: Path, data: bytes) -> Path:
    """Only a file that the user named is replaced. The default name is numbered if it is taken."""
    for number in itertools.count(1):
        path = out or (default if number == 1 else default.with_stem(f"{default.stem}-{number}"))
        with writing(path), contextlib.suppress(FileExistsError):
            with path.open("wb" if out else "xb") as file:
                file.write(data)
            break
    return path


def least_missed(steps: Sequence[int]) -> int:
    """Of points in a run, in order: the place of the inner one whose going leaves the smallest gap."""
    return min(range(1, len(steps) - 1), key=lambda i: steps[i + 1] - steps[i - 1])


class Sheet:
    """A CSV file of numbers, with a row for each point in the run."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path, self._columns = path, columns

    def rows(self) -> list[Row]:
        """Without a last line that a crash cut short."""
        text = self.path.read_text("utf-8-sig", errors="replace") if self.path.exists() else ""
        lines = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
        try:
            rows = [{name: float(line[name]) for name in self._columns if line[name]} for line in lines]
        except (ValueError, KeyError, csv.Error) as error:
            cause = f"line {lines.line_num}, is damaged ({error!r:.100})"
            raise InputError(f"{self.path}, {cause}; mend or remove it") from None
        return [row for row in rows if "steps" in row]

    def _lines(self, rows: Sequence[Row]) -> bytes:
        cells = ([f"{row[name]:.15g}" if name in row else "" for name in self._columns] for row in rows)
        return "".join(",".join(line) + "\n" for line in cells).encode()

    def append(self, row: Row) -> None:
        with writing(self.path):
            _store(self.path, "ab", self._lines([row]))

    def rewind(self, steps: float) -> list[Row]:
        rows = [row for row in self.rows() if row["steps"] <= steps]
        replace(self.path, (",".join(self._columns) + "\n").encode() + self._lines(rows))
        return rows


def _columns(campaign: Campaign) -> tuple[list[str], list[str]]:
    """Those about games, and those about learning."""
    points = "touchdowns" if campaign.game == "bloodbowl" else "rounds"
    results = ["wins", "draws", "losses", "truncated", "win_rate", "score", points, f"{points}_against", "reward"]
    learning = ["policy_loss", "value_loss", "entropy"] if campaign.game == "bloodbowl" else ["loss", "epsilon"]
    return results, learning


def _check_fits(campaign: Campaign, saved: Checkpoint, file: Path) -> None:
    """The keys that give a checkpoint's tensors their names and shapes cannot change."""
    was, fixed = saved.campaign, ["game", "learner.hidden"]
    if isinstance(was, BloodBowlCampaign):
        fixed += ["learner.network", "learner.optimizer", *(["size"] if was.learner.network == "cnn" else [])]
    elif isinstance(campaign, RpsCampaign):  # noqa: SIM102
        if saved.counters.steps > min(was.learner.replay_size, campaign.learner.replay_size):
            fixed.append("learner.replay_size")
    for key in fixed:
        before, now = map(operator.attrgetter(key), (was, campaign))
        if now != before:
            raise InputError(f"{file}: {key} cannot change to {now!r}; the run was trained with {before!r}")


class RunFolder:
    def __init__(self, path: Path, campaign: Campaign) -> None:
        self.path, self._campaign = path, campaign
        results, learning = _columns(campaign)
        self.metrics = Sheet(path / METRICS, ["steps", "seconds", "games", "steps_per_second", *results, *learning])
        self.evaluations = Sheet(path / EVALUATIONS, ["steps", "games", *results])
        self._events = EventLog(path / EVENTS)

    def store_campaign(self) -> None:
        replace(self.path / CAMPAIGN_FILE, to_toml(self._campaign).encode())

    def resume(self) -> Checkpoint | None:
        """Go back to the newest sound checkpoint, or to the start if there has been none. A refusal changes nothing."""
        saved = None
        if candidates := checkpoints_of(self.path):
            saved, damages = checkpoint.load(self.path)
            _check_fits(self._campaign, saved, self.path / CAMPAIGN_FILE)
            for damage, path in zip(damages, candidates, strict=False):
                note(f"{damage}; going back to the checkpoint at step {saved.counters.steps:,}")
                path.rename(path.with_suffix(DAMAGED))
        elif remains := [*self.path.glob(BEST), *(self.path / CHECKPOINTS).glob(f"*{DAMAGED}")]:
            raise InputError(
                f"{self.path} has no checkpoint to resume from, though {remains[0].name} shows that it had one; "
                f"restore its {CHECKPOINTS} folder, or train a new run"
            )
        else:
            note(f"{self.path} has saved nothing yet; starting from step 0")
        self.rewind(saved)
        if not (saved and 0 < self._campaign.steps <= saved.counters.steps):  # a limit already passed replaces none
            self.store_campaign()
        return saved

    def rewind(self, saved: Checkpoint | None) -> None:
        """Drop the metrics after a checkpoint. Evaluations all stay, as the best policy may be from any of them."""
        self.evaluations.rewind(math.inf)
        rows = self.metrics.rewind(saved.counters.steps if saved else -1)
        with writing(self.path / EVENTS):
            self._events.restart(rows)

    def record(self, row: Row) -> None:
        self.metrics.append(row)
        with writing(self.path / EVENTS):
            self._events.append(row)

    def save(self, saved: Checkpoint) -> None:
        with writing(self.path / CHECKPOINTS):
            (self.path / CHECKPOINTS).mkdir(exist_ok=True)
        replace(self.path / CHECKPOINTS / f"{saved.counters.steps:015}.safetensors", saved.encode())
        for old in checkpoints_of(self.path)[KEPT_CHECKPOINTS:]:
            old.unlink()

    def record_evaluation(self, saved: Checkpoint, row: Row) -> None:
        """Keep the policy if none has scored better, or as well by a wider margin."""

        def merit(row: Row) -> tuple[float, float]:
            points = "touchdowns" if "touchdowns" in row else "rounds"
            return row["score"], row[points] - row[f"{points}_against"]

        earlier = self.evaluations.rows()
        if all(merit(row) >= merit(other) for other in earlier):
            replace(self.path / BEST, saved.policy_only().encode())
        if row not in earlier:
            self.evaluations.append(row)


def _fresh_path(name: str) -> Path:
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        path = RUNS / (stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return path


@contextlib.contextmanager
def claim(path: Path | None, name: str, campaign: Campaign, resume: bool) -> Iterator[RunFolder]:
    """Hold a run folder against other commands. A new run that fails before it has learned anything is removed."""
    existed = path is not None and path.exists()
    try:
        path = path or _fresh_path(name)
        if existed and not resume and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} exists; choose another --out, or continue that run with --resume")
        path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path / LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(f"another command is training in {path}") from None
    except OSError as error:
        raise ScrimmageError(f"cannot write {path or RUNS}: {error.strerror}") from None
    with lock:
        if not resume and (path / CAMPAIGN_FILE).exists():
            raise InputError(f"another command has just trained in {path}")
        try:
            folder = RunFolder(path, campaign)
            if not resume:
                folder.store_campaign()
                folder.rewind(None)
            yield folder
        finally:
            if not resume and not checkpoints_of(path):
                for made in (CAMPAIGN_FILE, METRICS, EVALUATIONS, LOCK):
                    (path / made).unlink(missing_ok=True)
                for made in (EVENTS, CHECKPOINTS, REPLAYS):
                    shutil.rmtree(path / made, ignore_errors=True)
                if not existed:
                    with contextlib.suppress(OSError):
                        path.rmdir()
