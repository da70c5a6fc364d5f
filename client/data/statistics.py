"""An evaluation game by game: its results by side, a row for each, what the game counts, and the lost ones' replays."""

import asyncio
import csv
import io
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scrimmage.games.registry import kind_of
from scrimmage.games.statistics import AGAINST, Row, TextTable
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.replays import REPLAYS, replay_of
from scrimmage.settings.campaign import Campaign

from ..console import note
from ..runs.files import replace, writing
from ..runs.labels import labels
from ..runs.replays import contestant
from ..trials.players import Player
from ..trials.tally import CopyCounter, WinTally

GAMES = "games.csv"
SIDE = "side"
GAMES_AT_ONCE = 256
QUANTILES = {"lowest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "highest": 1}


def _aligned(table: TextTable) -> str:
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in lines)


class StatisticsReport(NamedTuple):
    folder: Path
    files: list[str]
    figures: dict[str, Any]
    tables: list[TextTable]

    def summary(self) -> dict[str, object]:
        """For JSON."""
        return {"folder": str(self.folder.absolute()), **self.figures}

    def text(self) -> str:
        return "\n\n".join([*map(_aligned, self.tables), f"In {self.folder}: {', '.join(self.files)}"])


class _Split:
    """The results for each value of one column."""

    def __init__(self, column: str, rules: Campaign) -> None:
        self.column, self._rules, self._kind = column, rules, kind_of(rules)
        self._parts: dict[str, tuple[WinTally, CopyCounter]] = {}

    def add(self, row: Row, result: Result) -> None:
        if value := str(row.get(self.column, "")):
            if value not in self._parts:
                scoring, seatings = self._kind.scoring(self._rules), self._kind.seatings(self._rules)
                self._parts[value] = WinTally(scoring=scoring), CopyCounter(seatings)
            for counter in self._parts[value]:
                counter.add(result)

    def tallies(self) -> dict[str, WinTally]:
        for tally, repeats in self._parts.values():
            tally.copies = repeats.copies
        return {value: tally for value, (tally, _) in sorted(self._parts.items()) if tally.games}

    def lines(self) -> list[list[str]]:
        lines = []
        for value, tally in self.tallies().items():
            counts, (low, high) = (tally.games, tally.wins, tally.draws, tally.losses), tally.interval()
            rates = f"{tally.wins / tally.games:.1%}", f"{low:.1%} to {high:.1%}"
            lines.append(
                [f"{self.column.replace('_', ' ').capitalize()}: {value}", *map("{:,}".format, counts), *rates]
            )
        return lines


class Breakdown:
    """Results wait on disk until the games are over, so that counting never holds up a trial."""

    def __init__(self, folder: Path, rules: Campaign, players: Sequence[Player], games: int, keep_lost: bool) -> None:
        self._folder, self._rules, self._kind, self._keep_lost = folder, rules, kind_of(rules), keep_lost
        self._contestants = [contestant(player, folder) for player in players]
        self._names = labels([player.name for player in players])
        self._scoring, self._statistics = self._kind.scoring(rules), self._kind.statistics(rules)
        if self._statistics and (reason := self._kind.unreplayable(rules)):
            self._statistics = None
            note(f"Only the results are counted, as {reason}.")
        columns = [SIDE, *(self._statistics.splits if self._statistics else ())] if self._scoring.winners else []
        self._splits = [_Split(column, rules) for column in columns]
        self._spans, self._returns = np.zeros((games, 2), np.int64), np.zeros(games, np.float32)
        self._lost = self._unrecorded = 0
        with writing(folder):
            self._spool = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    @property
    def needs_replays(self) -> bool:
        return self._keep_lost or self._statistics is not None

    def add(self, result: Result) -> None:
        result.ClearField("transcript")
        with writing(self._folder):
            self._spans[result.game] = self._spool.tell(), self._spool.write(result.SerializeToString())
        self._returns[result.game] = result.reward

    def close(self) -> None:
        self._spool.close()

    def _result(self, number: int) -> Result:
        start, length = self._spans[number].tolist()
        self._spool.seek(start)
        return Result.FromString(self._spool.read(length))

    def _row(self, result: Result) -> Row:
        row: Row = {"game": result.game}
        earned, other = (float(f"{reward:.7g}") for reward in (result.reward, result.reward_against))
        if not self._scoring.winners:
            return row | {"return": earned, "length": result.length}
        if side := self._kind.side(self._rules, result.game):
            row[SIDE] = side
        lead = result.points - result.points_against
        row["result"] = "truncated" if result.truncated else "win" if lead > 0 else "loss" if lead < 0 else "draw"
        if name := self._scoring.points:
            return row | {name: result.points, name + AGAINST: result.points_against}
        return row | {"return": earned, f"return{AGAINST}": other, "length": result.length}

    def _count(self, numbers: range) -> list[Row]:
        results = list(map(self._result, numbers))
        rows = {result.game: self._row(result) for result in results}
        recorded = [result for result in results if self.needs_replays and result.HasField("recording")]
        replays = [replay_of(result, self._rules, self._contestants) for result in recorded]
        self._unrecorded += self.needs_replays * (len(results) - len(recorded))
        if self._statistics and replays:
            for replay, counted in zip(replays, self._statistics.add(replays), strict=True):
                rows[replay.number] |= counted
        for replay in replays if self._keep_lost else ():
            if rows[replay.number]["result"] == "loss":
                (self._folder / REPLAYS).mkdir(exist_ok=True)
                (self._folder / REPLAYS / f"lost-{replay.number:06}.json").write_bytes(replay.encode())
                self._lost += 1
        for split in self._splits:
            for result in results:
                split.add(rows[result.game], result)
        return list(rows.values())

    def _report(self, title: str) -> StatisticsReport:
        files, figures, tables = [GAMES], dict[str, Any](), []
        for split in self._splits:
            if tallies := split.tallies():
                summaries = {value: tally.summary() for value, tally in tallies.items()}
                figures[f"by_{split.column}"] = {
                    value: {key: one for key, one in own.items() if key != "reward"} for value, own in summaries.items()
                }
        if lines := [line for split in self._splits for line in split.lines()]:
            tables.append(
                TextTable([self._names[0], "Games", "Wins", "Draws", "Losses", "Win rate", "95% interval"], lines)
            )
        if not self._scoring.winners:
            found = dict(zip(QUANTILES, np.quantile(self._returns, list(QUANTILES.values())).tolist(), strict=True))
            figures["returns"] = {name: float(f"{value:.7g}") for name, value in found.items()}
            header = [name.replace("_", " ").capitalize() for name in found]
            tables.append(TextTable(["", *header], [["Return", *(f"{value:,.5g}" for value in found.values())]]))
        if self._statistics:
            figures |= self._statistics.summary()
            tables += self._statistics.tables(self._names)
            for name, picture in self._statistics.pictures(self._names, title).items():
                replace(self._folder / name, picture)
                files.append(name)
        if self._keep_lost:
            figures["lost_replays"] = self._lost
            files += [f"{self._lost:,} lost game{'s' * (self._lost > 1)} in {REPLAYS}/"] if self._lost else []
        return StatisticsReport(self._folder, files, figures, tables)

    async def finish(self, title: str, on_progress: Callable[[int], None]) -> StatisticsReport:
        """Once every game has been added."""
        games = range(len(self._spans))
        with writing(self._folder):
            columns = [*self._row(self._result(0)), *(self._statistics.columns if self._statistics else ())]
            with io.TextIOWrapper((self._folder / GAMES).open("wb"), "utf-8", newline="") as file:
                (writer := csv.DictWriter(file, columns, lineterminator="\n")).writeheader()
                for first in games[::GAMES_AT_ONCE]:
                    on_progress(first)
                    writer.writerows(await asyncio.to_thread(self._count, games[first : first + GAMES_AT_ONCE]))
        if self._unrecorded:
            note(f"{self._unrecorded:,} games have too many actions for a replay, so only their results are counted.")
        return await asyncio.to_thread(self._report, title)
