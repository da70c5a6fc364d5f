"""How a sweep ended."""

import collections
import shlex
from pathlib import Path
from typing import NamedTuple

from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from ..console import duration
from ..runs.results import headline
from .estimates import Estimate
from .groups import over_seeds
from .ledger import SEARCH, RunEntry
from .wording import in_words, interval_text, value_text


class Winner(NamedTuple):
    """Of a search."""

    number: int
    entry: RunEntry  # as a candidate
    campaign: Campaign
    runs: list[str]  # on fresh seeds

    @property
    def metric(self) -> str:
        return headline(kind_of(self.campaign).scoring(self.campaign))

    @property
    def in_search(self) -> float:
        """Its result as a candidate, which flatters it: it was chosen for that."""
        return float((self.entry.evaluation or {})[self.metric])


class SweepOutcome(NamedTuple):
    path: Path
    size: int  # the runs that were planned
    runs: dict[str, RunEntry | None]  # by their paths from the sweep's; None for one that has not begun
    winners: list[Winner]
    stopped: bool
    seconds: float  # of this command

    @property
    def failed(self) -> dict[str, str]:
        return {name: entry.error or "" for name, entry in self.runs.items() if entry and entry.state == "failed"}

    @property
    def is_whole(self) -> bool:
        """A candidate may fail, as that is one way to lose, so long as its search has a winner."""
        lost = [name for name in self.failed if not name.startswith(f"{SEARCH}/")]
        return not (self.stopped or lost) and len(self.runs) == self.size

    def fresh(self, winner: Winner) -> tuple[int, Estimate | None]:
        """How many of its fresh seeds have finished, and their mean."""
        rows = [entry.evaluation for name in winner.runs if (entry := self.runs[name]) and entry.evaluation]
        return len(rows), over_seeds(rows, winner.metric) if rows else None

    def summary(self) -> dict[str, object]:
        """For JSON."""
        runs = [
            {"run": str((self.path / name).absolute())}
            | (entry.model_dump(exclude={"merit", "curve", "superseded"}) if entry else {"state": "waiting"})
            for name, entry in self.runs.items()
        ]
        winners = []
        for winner in self.winners:
            seeds, fresh = self.fresh(winner)
            own = {"candidate": winner.number, "setting": winner.entry.setting, "metric": winner.metric}
            figures = {"seeds": seeds, "mean": fresh and fresh.value, "interval": fresh and fresh.interval}
            winners.append(own | {"in_search": winner.in_search} | figures)
        return {"sweep": str(self.path.absolute()), "seconds": round(self.seconds, 3), "runs": runs, "winners": winners}

    def _about(self, winner: Winner) -> list[str]:
        options = " ".join(f"--set {shlex.quote(f'{key}={value}')}" for key, value in winner.entry.setting.items())
        metric, (seeds, fresh) = winner.metric, self.fresh(winner)
        lines = [f"Candidate {winner.number} won: {options}"]
        lines.append(
            f"  {in_words(metric)} in the search, which chose it for that: {value_text(winner.in_search, metric)}"
        )
        if fresh:
            spread = f" (95% interval {interval_text(fresh, metric)})" if fresh.interval else ""
            lines.append(f"  On {seeds} fresh seed{'s' * (seeds > 1)}: {value_text(fresh.value, metric)}{spread}")
        return lines

    def text(self) -> str:
        states = collections.Counter(entry.state for entry in self.runs.values() if entry and entry.state != "begun")
        counts = [f"{count:,} {state}" for state in ("finished", "pruned", "failed") if (count := states[state])]
        counts += [f"{left:,} still to do"] if (left := self.size - states.total()) else []
        lines = [f"Of {self.size:,} run{'s' * (self.size > 1)}, {', '.join(counts)}, in {duration(self.seconds)}."]
        lines += [f"{name} failed: {error}" for name, error in self.failed.items()]
        lines += [line for winner in self.winners for line in self._about(winner)]
        if not self.is_whole:
            lines.append("The same command goes on from here, and tries any failed run again.")
        else:
            lines.append(f"Next: scrimmage compare {shlex.quote(str(self.path))}")
        return "\n".join(lines)
