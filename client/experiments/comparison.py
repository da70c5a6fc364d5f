"""Comparing settings over their seeds, on a ground that all their runs share."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage import checkpoint
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from ..console import Gauge, note
from ..runs.results import Ground, headline, opponent_label
from ..trials.evaluation import Choices
from ..trials.tally import new_tally
from . import common_ground
from .estimates import Estimate, interquartile_mean, probability_of_improvement
from .groups import Band, Group, Run, band, find_runs, group, over_seeds, shared_grounds
from .ledger import superseded

ENOUGH_SEEDS = 5
MAX_GROUPS_ALL_PAIRED = 5  # beyond it, the leader is paired with each of the others
_NO_METRICS = ("wins", "draws", "losses", "truncated", "episodes", "reward")  # a reward is each run's own


class GroupResult(NamedTuple):
    """Of one group."""

    group: Group
    scores: list[float]  # of each run's last policy
    steps: float  # of a run, on average
    games: list[int]  # behind each score
    temperature: str
    mean: Estimate
    iqm: Estimate
    curve: Band


class Pair(NamedTuple):
    """Places among the standings. The probability is that a run of `one` beats a run of `other`, and is 0.5 or more."""

    one: int
    other: int
    probability: Estimate
    verdict: str


class Comparison(NamedTuple):
    metric: str
    opponent: str  # empty in a game with one seat
    ground: Ground
    setting: str  # the rules, in a few words
    standings: list[GroupResult]
    pairs: list[Pair]
    remarks: list[str]

    @property
    def where(self) -> str:
        return f"against {opponent_label(self.opponent)} {self.setting}" if self.opponent else self.setting


def _metric(campaign: Campaign, asked: str | None) -> str:
    metrics = [column for column in new_tally(campaign).columns if column not in _NO_METRICS]
    if asked and asked.lower() not in metrics:
        raise InputError(f"--metric cannot be {asked!r}; for {campaign.game} it can be {', '.join(metrics)}")
    return asked.lower() if asked else headline(kind_of(campaign).scoring(campaign))


def _unfit(run: Run) -> str | None:
    """Why its last policy cannot stand for its seed."""
    if run.steps:
        try:
            saved, damage = checkpoint.load(run.path)
        except InputError as error:
            return str(error)
        if damage or run.has_ended(saved.counters):
            return next(iter(damage), None)
    return f"at step {run.steps:,}, it has not reached its limit"


def _samples(runs: Sequence[Run], remarks: list[str]) -> list[Run]:
    """Those that have ended, and one for each seed of a setting."""
    beaten = superseded(run.path for run in runs)
    reasons = {run.path: "its search has found another winner" if run.path in beaten else _unfit(run) for run in runs}
    remarks += [f"{path} is left out: {reason}." for path, reason in reasons.items() if reason]
    kept: list[Run] = []
    for one in group([run for run in runs if not reasons[run.path]]):
        firsts: dict[int, Run] = {}
        for run in one.runs:
            if (first := firsts.setdefault(run.campaign.seed, run)) is not run:
                remarks.append(f"{run.path} is left out: it has the settings and the seed of {first.path}.")
        kept += firsts.values()
    if not kept:
        raise InputError(f"no run has ended, so there is nothing to compare. {remarks[0]}")
    return kept


def _is_measured(run: Run, ground: Ground, metric: str) -> bool:
    return metric in (run.final(ground) or ())


async def _on_one_ground(
    runs: list[Run], metric: str, against: str | None, chosen: Choices, games: int | None
) -> tuple[list[Run], Ground, Campaign]:
    """A run's own evaluations serve wherever they can."""
    for ground in () if against or chosen or games else shared_grounds(runs):
        if all(_is_measured(run, ground, metric) for run in runs):
            return runs, ground, runs[0].campaign
    at = common_ground.find_ground(runs, against, chosen)
    afresh = games or (at.opponent and at.opponent.foreign)  # someone else's actor may have changed
    if lacking := [run for run in runs if afresh or not _is_measured(run, at.ground, metric)]:
        note(f"Measuring {len(lacking):,} of the {len(runs):,} runs on common ground.")
        with Gauge() as gauge:
            measured = await common_ground.measure_all(at, lacking, games or common_ground.GAMES, gauge.show)
        runs = list(({run.path: run for run in runs} | {run.path: run for run in measured}).values())
    return runs, at.ground, at.rules


def _standing(one: Group, ground: Ground, metric: str) -> GroupResult:
    finals = [row for run in one.runs if (row := run.final(ground))]
    return GroupResult(
        one,
        [row[metric] for row in finals],
        sum(row["steps"] for row in finals) / len(finals),
        [int(row["games"]) for row in finals],
        one.runs[0].series[ground].temperature,
        over_seeds(finals, metric),
        over_seeds(finals, metric, interquartile_mean),
        band([run.curve(ground) for run in one.runs], metric),
    )


def _pair(standings: Sequence[GroupResult], one: int, other: int) -> Pair:
    if probability_of_improvement(standings[one].scores, standings[other].scores).value < 0.5:
        one, other = other, one
    scores, others = standings[one].scores, standings[other].scores
    probability = probability_of_improvement(scores, others)
    if min(len(scores), len(others)) < ENOUGH_SEEDS or not probability.interval:
        return Pair(one, other, probability, "too few seeds to tell")
    return Pair(one, other, probability, "higher" if probability.interval[0] > 0.5 else "no clear difference")


def _cautions(standings: Sequence[GroupResult], pairs: Sequence[Pair]) -> list[str]:
    cautions = [
        f"{one.group.label} has too few seeds to tell much: {len(one.scores)}, where {ENOUGH_SEEDS} is the least that "
        "an interval can be trusted with."
        for one in standings
        if len(one.scores) < ENOUGH_SEEDS
    ]
    labelled = " ".join(f" {one.group.label}" for one in standings)
    if unnamed := [key for key in standings[0].group.settings if f" {key}=" not in labelled]:
        cautions.append(f"The settings also differ in {', '.join(unnamed)}.")
    if len({one.temperature for one in standings}) > 1:
        temperatures = "; ".join(f"{one.temperature} for {one.group.label}" for one in standings)
        cautions.append(f"Each policy plays at its own temperature: {temperatures}.")
    if len(pairs) > 1:
        cautions.append("Each interval is 95% on its own: among many pairs, one in twenty seems to differ by chance.")
    return cautions


def compared(runs: Sequence[Run], ground: Ground, rules: Campaign, metric: str, remarks: Sequence[str]) -> Comparison:
    """Of runs that have all been measured on that ground."""
    standings = [_standing(one, ground, metric) for one in group(runs)]
    places = range(len(standings))
    leader = max(places, key=lambda place: standings[place].mean.value)
    paired = itertools.combinations(places, 2)
    pairs = [_pair(standings, *two) for two in paired if len(standings) <= MAX_GROUPS_ALL_PAIRED or leader in two]
    opponent, setting = runs[0].series[ground].opponent, kind_of(rules).setting(rules)
    return Comparison(metric, opponent, ground, setting, standings, pairs, [*remarks, *_cautions(standings, pairs)])


async def compare(
    paths: Sequence[Path],
    against: str | None = None,
    chosen: Choices | None = None,
    games: int | None = None,
    metric: str | None = None,
) -> Comparison:
    """Each path is a run or a folder of runs. Services are started only if some run has to be measured again."""
    remarks: list[str] = []
    if not paths:
        raise InputError("there are no runs to compare")
    runs = _samples([Run.read(path) for path in find_runs(paths)], remarks)
    metric = _metric(runs[0].campaign, metric)
    return compared(*await _on_one_ground(runs, metric, against, chosen or {}, games), metric, remarks)
