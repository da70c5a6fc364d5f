"""A round robin's results, ranked, as text and as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.table import Column, Table

from ..trials.tally import WinTally
from .ratings import Rating, rate

Pairings = Mapping[tuple[int, int], WinTally]  # each pair of players once, as the first of the two saw its games


@dataclass(frozen=True)
class Record:
    wins: int = 0
    draws: int = 0
    losses: int = 0

    def __add__(self, other: "Record") -> "Record":
        return Record(self.wins + other.wins, self.draws + other.draws, self.losses + other.losses)

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def score(self) -> float:
        return self.points / (self.wins + self.draws + self.losses)

    def figures(self) -> dict[str, float]:
        return {"wins": self.wins, "draws": self.draws, "losses": self.losses, "score": round(self.score, 6)}


@dataclass(frozen=True)
class Standing:
    player: str
    label: str
    rating: Rating
    against: Sequence[Record | None]  # in the order of the ranking, with None for itself

    @property
    def total(self) -> Record:
        return sum(filter(None, self.against), Record())

    def summary(self) -> dict[str, object]:
        elo, low, high = (round(value, 1) + 0.0 for value in self.rating)  # adding makes -0.0 plain 0.0
        against = [record and record.figures() for record in self.against]
        named = {"player": self.player, "label": self.label, "rating": elo, "rating_interval": [low, high]}
        return {**named, **self.total.figures(), "against": against}


def rank(players: Sequence[str], labels: Sequence[str], pairings: Pairings) -> list[Standing]:
    """Best first. Equals keep their order."""
    records, weights = {}, {}
    for (first, second), tally in pairings.items():
        records[first, second] = Record(tally.wins, tally.draws, tally.losses)
        records[second, first] = Record(tally.losses, tally.draws, tally.wins)
        weights[first, second] = weights[second, first] = tally.weight
    field = range(len(players))
    points = {pair: record.points * weights[pair] for pair, record in records.items()}
    ratings = rate([[points.get((one, other), 0) for other in field] for one in field])
    order = sorted(field, key=lambda one: -round(ratings[one].elo, 4))
    return [
        Standing(players[one], labels[one], ratings[one], [records.get((one, other)) for other in order])
        for one in order
    ]


def _table(standings: Sequence[Standing], headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    figures = (Column(heading, justify="right") for heading in headings)
    table = Table(Column("#", justify="right"), "Player", *figures, box=None, pad_edge=False)
    for place, (standing, row) in enumerate(zip(standings, rows, strict=True), 1):
        table.add_row(str(place), standing.label, *row)
    console = Console(width=1000, markup=False, emoji=False, highlight=False, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return captured.get()


def ranking_table(standings: Sequence[Standing]) -> str:
    rows = []
    for standing in standings:
        (elo, low, high), total = map(round, standing.rating), standing.total
        results = f"{total.wins:,}/{total.draws:,}/{total.losses:,}"
        rows.append([f"{elo:+}", f"{low:+} to {high:+}", results, f"{total.score:.1%}"])
    return _table(standings, ["Rating", "95% interval", "W/D/L", "Score"], rows)


def cross_table(standings: Sequence[Standing]) -> str:
    rows = [[f"{record.score:.0%}" if record else "-" for record in standing.against] for standing in standings]
    return _table(standings, [str(place) for place in range(1, len(standings) + 1)], rows)
