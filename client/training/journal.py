"""A run's counters as it trains: what goes into its metrics, and what the progress display says."""

import collections
import importlib.metadata
import time
from collections.abc import Mapping

from scrimmage.checkpoint import Counters
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from ..console import duration
from ..runs.sheets import Row
from ..trials.tally import new_tally

RECENT_GAMES = 200
MIN_ROW_SECONDS = 0.5
ROW_SHARE = 0.002  # of the time so far, so that a long run's metrics stay small


class Journal:
    """Counts on from a checkpoint. `began` is when the time that is not yet in its counters started."""

    def __init__(self, campaign: Campaign, start: Counters, began: float) -> None:
        self._campaign, self._start, self._began = campaign, start, began
        self._opened = time.monotonic()
        self.steps, self.games, self.next_game, self.truncated = start.steps, start.games, start.next_game, 0
        self.statistics: Mapping[str, float] = {}
        self._unrecorded, self._recorded_steps, self._recorded_at = new_tally(campaign), start.steps, self._opened
        self._recorded_games, self._sizes = start.games, set[int | None]()
        self._conditions = {
            "opponent": campaign.opponent if kind_of(campaign).seats(campaign) > 1 else "",
            "temperature": "1" if isinstance(campaign.learner, ActorCritic) else "0",
            "version": importlib.metadata.version("scrimmage"),
        }
        self._recent: collections.deque[Result] = collections.deque(maxlen=campaign.target_games or RECENT_GAMES)

    def add(self, result: Result, against_opponent: bool, size: int | None) -> None:
        """Only games against the campaign's own opponent go into the results, so that a league's show its progress."""
        if against_opponent or result.truncated:
            self._unrecorded.add(result)
            self._recent.append(result)
            self._sizes.add(size)
        self.games += not result.truncated
        self.truncated += result.truncated

    def counters(self) -> Counters:
        """As far as the rows go."""
        seconds = round(self._start.seconds + time.monotonic() - self._began, 3)
        return Counters(self._recorded_steps, self._recorded_games, seconds, self.next_game)

    @property
    def is_row_due(self) -> bool:
        return time.monotonic() - self._recorded_at >= max(MIN_ROW_SECONDS, ROW_SHARE * self.counters().seconds)

    def row(self, steps: int) -> tuple[Row, dict[str, str]] | None:
        """All that has happened since the last row, and on what conditions, once the learner has moved on from it."""
        if steps <= self._recorded_steps:
            return None
        kind = kind_of(self._campaign)
        (size, *more), self._sizes = self._sizes or {kind.size(kind.rules_at(self._campaign, steps))}, set()
        now, tally, self._unrecorded = time.monotonic(), self._unrecorded, new_tally(self._campaign)
        rate = round((steps - self._recorded_steps) / (now - self._recorded_at), 1)
        self._recorded_steps, self._recorded_games, self._recorded_at = steps, self.games, now
        totals = {"steps": steps, "seconds": self.counters().seconds, "games": self.games, "steps_per_second": rate}
        figures = totals | tally.figures() | {k: float(f"{v:.6g}") for k, v in self.statistics.items()}
        return figures, self._conditions | {"size": "" if more else str(size or "")}

    def progress(self, seconds_used: float) -> tuple[float | None, str]:
        """How much is done by the nearest limit, and a line about it."""
        campaign, start, elapsed = self._campaign, self._start, time.monotonic() - self._opened
        shares, waits = [], []
        for limit, first, now in ((campaign.steps, start.steps, self.steps), (campaign.games, start.games, self.games)):
            if limit:
                shares.append(now / limit)
                waits += [(limit - now) * elapsed / (now - first)] if now > first else []
        if campaign.minutes:
            shares.append(seconds_used / (60 * campaign.minutes))
            waits.append(60 * campaign.minutes - seconds_used)
        recent = new_tally(campaign)
        for result in self._recent:
            recent.add(result)
        parts = [f"{self.steps:,} steps", f"{(self.steps - start.steps) / elapsed:,.0f}/s", recent.brief()]
        parts += [f"{self.truncated:,} cut off"] if self.truncated else []
        parts += [f"{duration(max(0, min(waits)))} left"] if waits else []
        return max(shares, default=None), "  ".join(parts)
