"""Keeping bounded samples of games as replay files. A replay that cannot be written never fails a command."""

import contextlib
import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from scrimmage import champion
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.replays import PLAYED, REPLAYS, Contestant, Replay
from scrimmage.replays import replay_of as replay_of
from scrimmage.replays import replay_under as replay_under
from scrimmage.settings.campaign import Campaign

from ..console import note
from ..trials.players import Player
from .campaigns import CAMPAIGN_FILE
from .files import writing
from .folder import RUNS, least_missed
from .labels import labels

KEPT = 20  # of each kind, in each folder
KEPT_PLAYED = 10_000  # of people's games, which cannot be played again and are a dataset
_TIME = "-".join("[0-9]" * digits for digits in (8, 6, 6))  # exactly, so that a renamed replay is never dropped
MIN_SECONDS, MIN_GROWTH = 1.0, 1.02  # between a run's training replays, in time and in steps


def contestant(player: Player, home: Path) -> Contestant:
    """As a replay in `home`/replays names a player."""
    if not Path(plain := player.plain_name).is_absolute():
        return Contestant(name=player.name, policy=plain if plain == champion.NAME else None)
    steps = player.saved.counters.steps if player.saved else None
    relative = os.path.relpath(plain, home.resolve())
    return Contestant(name=labels([player.name])[0], policy=f"./{relative}".removesuffix("/."), steps=steps)


def _name(path: Path) -> str:
    return labels([str(path)])[0]


def _write(path: Path, replay: Replay) -> None:
    draft = path.with_name(f".draft-{os.getpid()}")  # several commands may share a folder
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(replay.encode())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def keep_latest(home: Path, kind: str, replay: Replay) -> Path:
    """Write a replay in `home`/replays, and drop the oldest of its kind."""
    path = home / REPLAYS / f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"
    _write(path, replay)
    with writing(path.parent):
        for old in sorted(path.parent.glob(f"{kind}-{_TIME}.json"))[: -(KEPT_PLAYED if kind == PLAYED else KEPT)]:
            old.unlink(missing_ok=True)
    return path


def keep_evaluation(results: Sequence[Result], rules: Campaign, players: Sequence[Player]) -> None:
    """With the first player if that is a run that can be written to, and otherwise in runs/."""
    run = Path(players[0].plain_name)
    homes = [run, RUNS] if run.is_absolute() and (run / CAMPAIGN_FILE).is_file() else [RUNS]
    for home in homes if results else ():
        try:
            for result in sorted(results, key=lambda result: result.game):
                keep_latest(home, "eval", replay_of(result, rules, [contestant(player, home) for player in players]))
            return
        except ScrimmageError as error:
            if home is RUNS:
                note(f"No replays were kept: {error}")


class TrainingSample:
    """A run's first recorded game, its latest, and others as evenly between them as their steps allow."""

    def __init__(self, run: Path) -> None:
        self._run = run
        names = (path.stem.removeprefix("train-") for path in (run / REPLAYS).glob("train-*.json"))
        self._steps = sorted(int(name) for name in names if name.isdecimal())
        self._next_time = 0.0

    def _path(self, steps: int) -> Path:
        return self._run / REPLAYS / f"train-{steps:015}.json"

    def _drop(self, place: int) -> None:
        with contextlib.suppress(OSError):
            self._path(self._steps.pop(place)).unlink()

    def _players(self, steps: int, opponent: Player | None) -> list[Contestant]:
        learner = Contestant(name=_name(self._run.resolve()), policy=".", steps=steps)
        return [learner, *([contestant(opponent, self._run)] if opponent else [])]

    def offer_evaluation(self, results: Sequence[Result], rules: Campaign, steps: int, opponent: Player | None) -> None:
        """The run's own evaluations stand in where training has recorded nothing."""
        try:
            for result in () if self._steps else sorted(results, key=lambda result: result.game):
                keep_latest(self._run, "eval", replay_of(result, rules, self._players(steps, opponent)))
        except ScrimmageError as error:
            note(f"No replays were kept: {error}")

    def offer(self, result: Result, rules: Campaign, steps: int, opponent: Player | None) -> None:
        if not result.HasField("recording") or time.monotonic() < self._next_time:
            return
        kept = self._steps
        while kept and kept[-1] > steps:  # the run has gone back to a checkpoint
            self._drop(-1)
        if kept and steps <= kept[-1] * MIN_GROWTH:
            return
        try:
            _write(self._path(steps), replay_of(result, rules, self._players(steps, opponent)))
        except ScrimmageError as error:
            note(f"No more replays are kept: {error}")
            self._next_time = float("inf")
            return
        self._next_time = time.monotonic() + MIN_SECONDS
        kept.append(steps)
        while len(kept) > KEPT:
            self._drop(least_missed(kept))
