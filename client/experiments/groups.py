"""Runs, grouped by the settings in which they differ, and each group's curve over its seeds."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scrimmage.checkpoint import Counters, checkpoints_of
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from ..runs import campaigns
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.folder import RunFolder
from ..runs.labels import labels
from ..runs.results import Curve, Ground, Series, series
from ..runs.sheets import Row
from .estimates import Estimate, Statistic, estimate, mean

SHARES = ("win_rate", "score")  # of the metrics
MAX_LABEL_KEYS = 3
_NO_SETTINGS = (  # of a campaign: they do not change what a run learns
    "seed",
    "evaluation",
    "spaces",
    "checkpoint_seconds",
    "timeout_seconds",
    "stall_seconds",
    "patience_seconds",
    "learner.device",
    "learner.threads",
)


class Run(NamedTuple):
    path: Path
    campaign: Campaign
    steps: int  # of its newest checkpoint
    series: dict[Ground, Series]

    @classmethod
    def read(cls, path: Path) -> "Run":
        campaign = campaigns.of_run(path)
        steps = next((int(file.stem) for file in checkpoints_of(path)), 0)
        return cls(path, campaign, steps, series(RunFolder(path, campaign).evaluations))

    def has_ended(self, counters: Counters) -> bool:
        """Given its newest checkpoint's. Only the closing evaluation shows a target reached, if there is one."""
        campaign = self.campaign
        limits = (
            (campaign.steps, counters.steps),
            (campaign.games, counters.games),
            (60 * campaign.minutes, counters.seconds),
        )
        if any(0 < limit <= reached for limit, reached in limits):
            return True
        if campaign.minutes or campaign.target_games:
            return any(map(self.final, self.series)) or bool(campaign.target_games and not campaign.evaluation.games)
        return not (campaign.steps or campaign.games)

    def curve(self, ground: Ground) -> Curve:
        return self.series[ground].curve if ground in self.series else []

    def final(self, ground: Ground) -> Row | None:
        """The evaluation of its newest policy."""
        rows = (row for row in reversed(self.curve(ground)) if row.get("learned_steps", row["steps"]) == self.steps)
        return next(rows, None)


class Group(NamedTuple):
    label: str
    settings: dict[str, Any]  # by dotted key: all in which any two groups differ; None for a key that it lacks
    runs: list[Run]  # by seed


class Band(NamedTuple):
    """A mean over seeds at each step, with its 95% interval. With one seed, `low` and `high` are empty."""

    steps: list[int]
    mean: list[float]
    low: list[float]
    high: list[float]


def find_runs(paths: Iterable[Path]) -> list[Path]:
    """Each is a run, or a folder of runs such as a sweep. A run that is named twice counts once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder; name runs, or folders of runs such as sweeps")
        inner = [path / CAMPAIGN_FILE] if (path / CAMPAIGN_FILE).is_file() else sorted(path.glob(f"*/{CAMPAIGN_FILE}"))
        if not inner:
            raise InputError(f"{path} is not a run folder, and has none in it")
        for file in inner:
            found.setdefault(file.parent.resolve(), file.parent)
    return list(found.values())


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if (key := prefix + name) not in _NO_SETTINGS:
            flat |= _flat(value, f"{key}.") if isinstance(value, dict) else {key: value}
    return flat


def settings_of(campaign: Campaign) -> dict[str, Any]:
    """By dotted key: all that decides what a run learns, but for its seed."""
    return _flat(campaign.model_dump())


def worded(value: object) -> str:
    """As `--set` would take it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value, ensure_ascii=False)


def _telling_keys(tables: Sequence[Mapping[str, Any]]) -> list[str]:
    """All the keys if they are few. Otherwise just enough of them, as one choice such as an algorithm changes many."""

    def kinds(keys: Sequence[str]) -> int:
        return len({tuple(repr(table[key]) for key in keys) for table in tables})

    keys, chosen = list(tables[0]), list[str]()
    while len(keys) > MAX_LABEL_KEYS and kinds(chosen) < len(tables):
        leading = [key for key in ("game", "learner.algorithm") if key in keys and key not in chosen]
        chosen.append(leading[0] if leading else max(keys, key=lambda key: kinds([*chosen, key])))
    return chosen or keys


def _labels(tables: Sequence[Mapping[str, Any]]) -> list[str]:
    columns = []
    for key in _telling_keys(tables):
        values = list(dict.fromkeys(worded(table[key]) for table in tables))
        short = dict(zip(values, labels(values), strict=True))
        columns.append([f"{key}={short[worded(table[key])]}" for table in tables])
    return [", ".join(parts) for parts in zip(*columns, strict=True)]


def _order(table: Mapping[str, Any]) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, int | float) else (0, worded(value)) for value in table.values()]


def group(runs: Sequence[Run]) -> list[Group]:
    """In the order of their settings. Runs that differ only in their seeds, or in how they are evaluated, are one."""
    tables = [settings_of(run.campaign) for run in runs]
    keys = dict.fromkeys(key for table in tables for key in table)
    differing = [key for key in keys if any(table.get(key) != tables[0].get(key) for table in tables)]
    found: list[Group] = []
    for run, table in sorted(zip(runs, tables, strict=True), key=lambda pair: pair[0].campaign.seed):
        own = {key: table.get(key) for key in differing}
        if not (same := next((one for one in found if one.settings == own), None)):
            found.append(same := Group("", own, []))
        same.runs.append(run)
    if len(found) == 1:
        campaign = runs[0].campaign
        return [found[0]._replace(label=f"{campaign.learner.algorithm.upper()} {kind_of(campaign).setting(campaign)}")]
    found.sort(key=lambda one: _order(one.settings))
    names = _labels([one.settings for one in found]) if found else []
    return [one._replace(label=name) for one, name in zip(found, names, strict=True)]


def shared_grounds(runs: Sequence[Run]) -> list[Ground]:
    """Those on which all the runs are known to have been measured. That against the first's own opponent leads."""
    first = runs[0]
    shared = [ground for ground in first.series if ground.rules and all(ground in run.series for run in runs)]
    return sorted(shared, key=lambda ground: first.series[ground].opponent != first.campaign.opponent)


def over_seeds(rows: Sequence[Row], metric: str, statistic: Statistic = mean) -> Estimate:
    """Of an evaluation from each seed."""
    games = sum(row["games"] - row.get("copies", 0) for row in rows) if metric in SHARES else 0
    return estimate([row[metric] for row in rows], statistic, int(games))


def band(curves: Sequence[Curve], metric: str) -> Band:
    """At the steps that every curve has, so that each point stands on the same seeds."""
    points = [{int(row["steps"]): row for row in curve if metric in row} for curve in curves]
    steps = [at for at in (points[0] if points else ()) if all(at in own for own in points)]
    estimates = [over_seeds([own[at] for own in points], metric) for at in steps]
    bounds = [one.interval for one in estimates if one.interval]
    return Band(steps, [one.value for one in estimates], [low for low, _ in bounds], [high for _, high in bounds])
