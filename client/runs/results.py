"""A run's evaluations as curves: one for each thing that its policies were measured against."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from scrimmage.games.kind import Scoring

from .labels import labels
from .sheets import Row, Sheet

Curve = list[Row]  # one row of evaluations.csv at each step, in order


class Ground(NamedTuple):
    """What a result was measured against. Format 1 recorded none of it, and then every field is empty."""

    opponent: str  # the digest of one that is trained, as it may have moved or learned on
    rules: str
    version: str

    @classmethod
    def of(cls, conditions: Mapping[str, str]) -> "Ground":
        rules = re.sub(r" games=\d+(?= rules_version=)", "", conditions["rules"])  # more games measure the same thing
        return cls(conditions["opponent_digest"] or conditions["opponent"], rules, conditions["version"])


class Series(NamedTuple):
    """The evaluations on one ground."""

    opponent: str  # its name, as of the last row
    temperature: str  # of the same row
    curve: Curve


def headline(scoring: Scoring) -> str:
    """The column that a result is first judged by, and that `interval_low` and `interval_high` are about."""
    return "win_rate" if scoring.winners else "mean_return"


def opponent_label(name: str) -> str:
    return labels([name])[0] if name else ""


def series(evaluations: Sheet) -> dict[Ground, Series]:
    """Of several rows at one step, that with the most games counts, and then the one written last."""
    points: dict[Ground, dict[float, Row]] = {}
    latest: dict[Ground, Mapping[str, str]] = {}
    for row, conditions in evaluations.rows_with_texts():
        if row.get("games", 0) > 0:
            ground = Ground.of(conditions)
            own, latest[ground] = points.setdefault(ground, {}), conditions
            if row["games"] >= own.get(row["steps"], row)["games"]:
                own[row["steps"]] = row
    return {
        ground: Series(latest[ground]["opponent"], latest[ground]["temperature"], list(own.values()))
        for ground, own in points.items()
    }
