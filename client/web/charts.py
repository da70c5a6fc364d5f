"""The charts of some runs. Curves share a chart only if they were measured against the same thing."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrimmage.games.kind import Scoring
from scrimmage.games.registry import kind_of

from ..experiments.groups import SHARES, band, group, over_seeds, settings_of
from ..runs.results import Ground, headline
from . import Json
from .reports import Report

_REWARD_KEYS = ("rewards.", "round_reward", "curriculum.shaping", "plugins.reward ")  # how their settings begin


class Family(NamedTuple):
    """Runs that differ only in their seeds, or one run."""

    label: str
    reports: list[Report]


def families(reports: Sequence[Report]) -> list[Family]:
    """In the order given. Runs with the same seed are no evidence of spread, so they stay apart."""
    by_path, found = {report.run.path: report for report in reports}, list[Family]()
    for one in group([report.run for report in by_path.values()]) if reports else ():
        own = [by_path[run.path] for run in one.runs]
        if len({run.campaign.seed for run in one.runs}) == len(own) > 1:
            found.append(Family(one.label, own))
        else:
            found += [Family(report.summary["name"], [report]) for report in own]
    places = {path: place for place, path in enumerate(by_path)}
    return sorted(found, key=lambda family: min(places[report.run.path] for report in family.reports))


def _scoring(report: Report) -> Scoring:
    return kind_of(report.run.campaign).scoring(report.run.campaign)


def _title(column: str) -> str:
    return {"win_rate": "Games won", "mean_return": "Return", "rounds": "Rounds won a game"}.get(
        column, f"{column.capitalize()} a game"
    )


def _evaluation_lines(family: Family, ground: Ground, column: str) -> Iterator[Json]:
    """A band over seeds at the steps that they share, or else a line for each run with its interval over games."""
    measured = [report for report in family.reports if ground in report.run.series]
    if len(measured) > 1 and (mean := band([report.run.curve(ground) for report in measured], column)).steps:
        name = f"{family.label} ({len(measured)} seeds)"
        yield {"name": name, "x": mean.steps, "y": mean.mean, "low": mean.low, "high": mean.high}
        return
    for report in measured:
        rows = [row for row in report.run.curve(ground) if column in row]
        line = {"name": report.summary["name"], "x": [row["steps"] for row in rows], "y": [row[column] for row in rows]}
        if column == headline(_scoring(report)) and all(
            {"interval_low", "interval_high"} <= row.keys() for row in rows
        ):
            line |= {bound: [row[f"interval_{bound}"] for row in rows] for bound in ("low", "high")}
        yield line


def _grounds(family: Family) -> dict[Ground, Report]:
    return {ground: report for report in family.reports for ground in report.run.series}


def _apart(captions: dict[Ground, str]) -> dict[Ground, str]:
    """Where two would read the same, each says what sets it apart."""
    counts = collections.Counter(captions.values())

    def detail(ground: Ground) -> str:
        if not ground.rules:
            olds = [other for other in captions if captions[other] == captions[ground] and not other.rules]
            return "as the first format recorded it" + f"; terms {olds.index(ground) + 1}" * (len(olds) > 1)
        others = [
            other for other in captions if other != ground and captions[other] == captions[ground] and other.rules
        ]
        parts = [f"opponent {ground.opponent}"] * any(other.opponent != ground.opponent for other in others)
        parts += [rule for rule in ground.rules.split() if any(rule not in other.rules.split() for other in others)]
        return ", ".join([*parts, f"Scrimmage {ground.version}"])

    return {ground: f"{text} ({detail(ground)})" if counts[text] > 1 else text for ground, text in captions.items()}


class _Charts(dict[tuple[str, str], Json]):
    def add(self, terms: object, column: str, caption: str, line: Json) -> None:
        if line["x"]:
            blank = {"key": f"{column} {terms}", "column": column, "title": _title(column), "share": column in SHARES}
            self.setdefault((str(terms), column), blank | {"caption": caption, "lines": []})["lines"].append(line)


def _captions(found: Sequence[Family]) -> dict[Ground, str]:
    return _apart({ground: one.captions[ground] for family in found for ground, one in _grounds(family).items()})


def evaluation_charts(found: Sequence[Family]) -> list[Json]:
    """Those that compare the most come first. A line's colour is its family's place."""
    charts, captions = _Charts(), _captions(found)
    for place, family in enumerate(found):
        for ground, report in _grounds(family).items():
            for column in filter(None, (headline(_scoring(report)), _scoring(report).points)):
                for line in _evaluation_lines(family, ground, column):
                    charts.add(ground, column, captions[ground], line | {"colour": place})
    return sorted(charts.values(), key=lambda chart: -len(chart["lines"]))


def training_charts(found: Sequence[Family]) -> list[Json]:
    charts = _Charts()
    for place, family in enumerate(found):
        for report in family.reports:
            paid = {
                key: value for key, value in settings_of(report.run.campaign).items() if key.startswith(_REWARD_KEYS)
            }
            name = family.label + f" ({len(family.reports)} seeds)" * (len(family.reports) > 1)
            for stretch in report.training:
                for column, (steps, means) in stretch.curves.items():
                    terms, caption = stretch.terms, stretch.caption
                    if column == "reward":
                        terms, caption = f"{terms} {paid}", f"{caption}, by these runs' own rewards"
                    charts.add(terms, column, caption, {"name": name, "colour": place, "x": steps, "y": means})
    return list(charts.values())


def standings(found: Sequence[Family]) -> list[Json]:
    """For each ground, each family's last result there. Its interval is over seeds or, for one run, over games."""
    rows = []
    for ground, caption in _captions(found).items():
        for place, family in enumerate(found):
            if not (own := [report for report in family.reports if ground in report.run.series]):
                continue
            column, lasts = headline(_scoring(own[0])), [report.run.curve(ground)[-1] for report in own]
            value, interval = over_seeds(lasts, column)
            if len(own) == 1 and {"interval_low", "interval_high"} <= lasts[0].keys():
                interval = lasts[0]["interval_low"], lasts[0]["interval_high"]
            steps = [row["steps"] for row in lasts]
            rows.append(
                {"label": family.label, "colour": place, "caption": caption, "share": column in SHARES}
                | {"value": value, "interval": interval, "seeds": len(own), "steps": [min(steps), max(steps)]}
                | {"games": sum(row["games"] for row in lasts)}
            )
    return rows


def overview(reports: Sequence[Report]) -> Json:
    """Runs are comparable if the latest evaluations of all that have any share a ground."""
    found, latest = families(reports), list[set[Ground]]()
    for run in (report.run for report in reports if report.run.series):
        ends = {ground: own.curve[-1]["steps"] for ground, own in run.series.items()}
        latest.append({ground for ground, steps in ends.items() if steps == max(ends.values())})
    return {
        "families": [[report.summary["name"] for report in family.reports] for family in found],
        "comparable": not latest or bool(set.intersection(*latest)),
        "standings": standings(found),
        "evaluation": evaluation_charts(found),
        "training": training_charts(found),
    }
