"""A run's files. Each is replaced whole or appended to, so a crash at any moment leaves a run that resumes."""

import contextlib
import dataclasses
import math
import operator
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import filelock

from scrimmage import checkpoint
from scrimmage.checkpoint import CHECKPOINTS, NAMED_BY_STEP, Checkpoint, DamagedError, Measurement, checkpoints_of
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.replays import REPLAYS
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN

from ..console import note
from ..trials.evaluation import Conditions
from ..trials.tally import new_tally
from .campaigns import CAMPAIGN_FILE, to_toml
from .files import fresh_folder, replace, writing
from .references import LOCATION
from .sheets import Cells, Row, Sheet
from .tensorboard import EventLog

RUNS = Path("runs")
EPOCHS_FILE = "imitation.csv"  # only a clone has it
METRICS, EVALUATIONS, BEST, CURVES, EVENTS = (
    "metrics.csv",
    "evaluations.csv",
    "best.safetensors",
    "curves.png",
    "tensorboard",
)
LOCK, DAMAGED = ".lock", ".damaged"
POLICIES = "policies"  # the folder within a run
KEPT_CHECKPOINTS, KEPT_POLICIES = 3, 32


def least_missed(steps: Sequence[int]) -> int:
    """Of points in a run, in order: the place of the inner one whose going leaves the smallest gap."""
    return min(range(1, len(steps) - 1), key=lambda i: steps[i + 1] - steps[i - 1])


def _check_fits(campaign: Campaign, saved: Checkpoint, file: Path) -> None:
    """The keys that give a checkpoint's tensors their names and shapes cannot change."""
    was, learner = saved.campaign, saved.campaign.learner
    fixed = ["game", *(["learner.algorithm"] if type(learner) is not type(campaign.learner) else [])]
    fixed += [f"learner.{key}" for key in learner.shaping_keys]
    if not isinstance(learner, DQN):
        fixed.append("learner.optimizer")
    elif saved.counters.steps > min(learner.replay_size, getattr(campaign.learner, "replay_size", 0)):
        fixed.append("learner.replay_size")
    for key in fixed:
        before, now = map(operator.attrgetter(key), (was, campaign))
        if now != before:
            raise InputError(f"{file}: {key} cannot change to {now!r}; the run was trained with {before!r}")
    if misfit := kind_of(campaign).misfit(was, campaign):
        raise InputError(f"{file}: the run's policy {misfit}")


class RunFolder:
    def __init__(self, path: Path, campaign: Campaign) -> None:
        self.path, self._campaign = path, campaign
        results, learning = new_tally(campaign).columns, campaign.learner.statistics
        self.metrics = Sheet(
            path / METRICS,
            ["steps", "seconds", "games", "steps_per_second", *results, *learning],
            ["size", "opponent", "temperature", "version"],
        )
        self.evaluations = Sheet(
            path / EVALUATIONS,
            ["steps", "games", *results, "copies", "interval_low", "interval_high", "learned_steps"],
            ["size", *Conditions._fields],
        )
        self.has_learned = False  # in this command, saved or not
        self._events = EventLog(path / EVENTS)

    def store_campaign(self) -> None:
        replace(self.path / CAMPAIGN_FILE, to_toml(self._campaign).encode())
        replace(self.path / LOCATION, os.fsencode(self.path.resolve()))

    def resume(self) -> Checkpoint | None:
        """Go back to the newest sound checkpoint, or to the start if there has been none. A refusal changes nothing."""
        saved = None
        for sheet in (self.metrics, self.evaluations):
            sheet.rows()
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
        """Drop the metrics and policies after a checkpoint. Evaluations stay, as the best policy may be from any."""
        for steps, path in self.policies().items():
            if steps >= (saved.counters.steps if saved else 0):
                path.unlink()
        self.evaluations.rewind(math.inf)
        self.metrics.rewind(saved.counters.steps if saved else -1)
        rows = self.metrics.rows()
        with writing(self.path / EVENTS):
            self._events.restart(rows)

    def record(self, row: Row, conditions: Mapping[str, str] | None = None) -> None:
        self.has_learned = True
        self.metrics.append({**row, **(conditions or {})})
        with writing(self.path / EVENTS):
            self._events.append(row)

    def save(self, saved: Checkpoint) -> None:
        with writing(self.path / CHECKPOINTS):
            (self.path / CHECKPOINTS).mkdir(exist_ok=True)
        replace(self.path / CHECKPOINTS / f"{saved.counters.steps:015}.safetensors", saved.encode())
        for old in checkpoints_of(self.path)[KEPT_CHECKPOINTS:]:
            old.unlink()

    def policies(self) -> dict[int, Path]:
        """Those that were kept for the curve, in order, by the steps at which they played."""
        return {int(path.stem): path for path in sorted((self.path / POLICIES).glob(NAMED_BY_STEP))}

    def keep_policy(self, steps: int, saved: Checkpoint) -> None:
        with writing(self.path / POLICIES):
            (self.path / POLICIES).mkdir(exist_ok=True)
        replace(self.path / POLICIES / f"{steps:015}.safetensors", saved.policy_only().encode())

    def thin_policies(self, evaluated: int) -> None:
        """Of those up to this step, leave some that are spread over the run."""
        policies = self.policies()
        kept = [0, *(steps for steps in policies if steps <= evaluated)]
        while len(kept) > 1 + KEPT_POLICIES:
            policies[kept.pop(least_missed(kept))].unlink()

    def best(self) -> Checkpoint | None:
        path = self.path / BEST
        try:
            return Checkpoint.read(path) if path.exists() else None
        except DamagedError as damage:
            note(f"{damage}; keeping it as {path.with_suffix(DAMAGED).name}")
            with writing(path):
                path.replace(path.with_suffix(DAMAGED))
            return None

    def record_point(self, steps: int, saved: Checkpoint, measured: Measurement) -> None:
        """An evaluation that has no part in choosing the best policy."""
        size = kind_of(self._campaign).size(self._campaign)
        row: Cells = {"steps": steps, "learned_steps": saved.counters.steps, "size": str(size or "")}
        self.evaluations.append_new({**row, **measured.figures, **measured.conditions})

    def record_evaluation(self, saved: Checkpoint, measured: Measurement, steps: int | None = None) -> None:
        """The best policy carries its own evaluation, and gives way only to one as good under the same conditions."""
        best = self.best()
        if not best or best.digest() == saved.digest() or measured.matches(best.evaluation):
            replace(self.path / BEST, dataclasses.replace(saved.policy_only(), evaluation=measured).encode())
        self.record_point(steps or saved.counters.steps, saved, measured)


@contextlib.contextmanager
def claim(path: Path | None, name: str, campaign: Campaign, resume: bool) -> Iterator[RunFolder]:
    """Hold a run folder against other commands. A new run that fails before it has learned anything is removed."""
    existed = path is not None and path.exists()
    try:
        path = path or fresh_folder(RUNS / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")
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
        folder = RunFolder(path, campaign)
        try:
            if not resume:
                folder.store_campaign()
                folder.rewind(None)
            yield folder
        finally:
            if folder.has_learned and not checkpoints_of(path):
                note(f"No checkpoint could be saved. What the run recorded is kept in {path}.")
            elif not resume and not checkpoints_of(path):
                for made in (CAMPAIGN_FILE, METRICS, EVALUATIONS, LOCATION, LOCK):
                    (path / made).unlink(missing_ok=True)
                for made in (EVENTS, CHECKPOINTS, POLICIES, REPLAYS):
                    shutil.rmtree(path / made, ignore_errors=True)
                if not existed:
                    with contextlib.suppress(OSError):
                        path.rmdir()
