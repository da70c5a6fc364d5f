"""Counting results."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from scrimmage.games.kind import Scoring
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign

from .intervals import student_interval, wilson_interval


class CopyCounter:
    """Finds the games that are copies because nothing varies: neither the players nor the game.

    Where anything is left to chance, two games that happen to be alike are still two independent samples.
    """

    def __init__(self, seatings: int = 2) -> None:
        self._seatings = seatings  # through which the players go, from one game's number to the next
        self._courses: dict[int, int] = {}  # by seating
        self._games, self._varied = 0, False

    def add(self, result: Result) -> None:
        if not result.truncated:
            course = self._courses.setdefault(result.game % self._seatings, result.digest)
            self._varied |= not result.digest or result.digest != course
            self._games += 1

    @property
    def copies(self) -> int:
        return 0 if self._varied else self._games - len(set(self._courses.values()))


@dataclass
class Tally(ABC):
    copies: int = field(default=0, kw_only=True)  # of the games, those that only repeat another and so are no evidence

    @property
    @abstractmethod
    def games(self) -> int: ...

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The names that `figures` may have."""

    @abstractmethod
    def add(self, result: Result) -> None: ...

    @abstractmethod
    def merit(self) -> list[float]:
        """What ranks two results over the same games."""

    @abstractmethod
    def figures(self) -> dict[str, float]:
        """Counts, and means per game if there were any games."""

    @abstractmethod
    def brief(self) -> str:
        """For a progress line."""

    @abstractmethod
    def summary(self) -> dict[str, object]:
        """For JSON."""

    @abstractmethod
    def sentence(self) -> str: ...


@dataclass
class WinTally(Tally):
    """A game that was cut off counts only as truncated."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    truncated: int = 0
    points: int = 0
    points_against: int = 0
    reward: float = 0.0
    scoring: Scoring = field(default=Scoring(winners=True), kw_only=True)

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def weight(self) -> float:
        """Of each game, in an interval or a rating."""
        return 1 - self.copies / self.games

    def _counts(self) -> dict[str, float]:
        return {"wins": self.wins, "draws": self.draws, "losses": self.losses, "truncated": self.truncated}

    def _totals(self) -> dict[str, float]:
        name = self.scoring.points
        points = {name: self.points, f"{name}_against": self.points_against} if name else {}
        return {"win_rate": self.wins, "score": self.wins + self.draws / 2, **points, "reward": self.reward}

    @property
    def columns(self) -> list[str]:
        return [*self._counts(), *self._totals()]

    def merit(self) -> list[float]:
        """The score, and then the margin."""
        return [(self.wins + self.draws / 2) / self.games, (self.points - self.points_against) / self.games]

    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.wins * self.weight, self.games - self.copies)

    def add(self, result: Result) -> None:
        if result.truncated:
            self.truncated += 1
            return
        self.wins += result.points > result.points_against
        self.draws += result.points == result.points_against
        self.losses += result.points < result.points_against
        self.points += result.points
        self.points_against += result.points_against
        self.reward += result.reward

    def figures(self) -> dict[str, float]:
        return self._counts() | {
            name: round(total / self.games, 6) for name, total in self._totals().items() if self.games
        }

    def brief(self) -> str:
        if not self.games:
            return "no game finished yet"
        wins, draws, losses = (f"{count / self.games:.0%}" for count in (self.wins, self.draws, self.losses))
        points = f"  {self.scoring.abbreviation} {self.points / self.games:.1f}:{self.points_against / self.games:.1f}"
        return f"W/D/L {wins}/{draws}/{losses}" + (points if self.scoring.points else "")

    def summary(self) -> dict[str, object]:
        interval = [round(bound, 6) for bound in self.interval()]
        return {"games": self.games, "copies": self.copies, **self.figures(), "win_rate_interval": interval}

    def sentence(self) -> str:
        (low, high), name = self.interval(), self.scoring.points
        copies = f", which count as {self.games - self.copies} since neither player varies" if self.copies else ""
        points = f", {self.points / self.games:.2f} {name} a game, {self.points_against / self.games:.2f} against"
        return (
            f"{self.wins:,} wins, {self.draws:,} draws, {self.losses:,} losses in {self.games:,} games{copies}: "
            f"win rate {self.wins / self.games:.1%} (95% interval {low:.1%} to {high:.1%}){points if name else ''}"
        )


def _figure(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


@dataclass
class ReturnTally(Tally):
    """Of a game that nobody wins. An episode that its time limit ended counts like any other."""

    episodes: int = 0
    mean: float = 0.0
    squares: float = 0.0  # of the returns' distances from their mean, summed as in Welford (1962)
    steps: int = 0

    @property
    def games(self) -> int:
        return self.episodes

    @property
    def columns(self) -> list[str]:
        return ["episodes", "mean_return", "mean_length"]

    def merit(self) -> list[float]:
        return [self.figures()["mean_return"]]

    def interval(self) -> tuple[float, float] | None:
        """None where there is one episode to go by."""
        if (count := self.episodes - self.copies) < 2:
            return None
        return student_interval(self.mean, self.squares / (self.episodes - 1), count)

    def add(self, result: Result) -> None:
        self.episodes, self.steps, surprise = self.episodes + 1, self.steps + result.length, result.reward - self.mean
        self.mean += surprise / self.episodes
        self.squares += surprise * (result.reward - self.mean)

    def figures(self) -> dict[str, float]:
        if not self.episodes:
            return {"episodes": 0}
        means = {"mean_return": self.mean, "mean_length": self.steps / self.episodes}
        return {"episodes": self.episodes} | {name: float(f"{mean:.7g}") for name, mean in means.items()}

    def brief(self) -> str:
        return f"return {_figure(self.mean)}" if self.episodes else "no episode finished yet"

    def summary(self) -> dict[str, object]:
        interval = (bounds := self.interval()) and [float(f"{bound:.7g}") for bound in bounds]
        return {"games": self.games, "copies": self.copies, **self.figures(), "mean_return_interval": interval}

    def sentence(self) -> str:
        if bounds := self.interval():
            spread = f" (95% interval {_figure(bounds[0])} to {_figure(bounds[1])})"
        else:
            spread = ", all the same since nothing varies" if self.copies else ""
        episodes = f"{self.episodes:,} episode{'s' * (self.episodes > 1)}"
        return f"mean return {_figure(self.mean)} over {episodes}{spread}, {self.steps / self.episodes:,.0f} steps long"


def new_tally(rules: Campaign) -> Tally:
    scoring = kind_of(rules).scoring(rules)
    return WinTally(scoring=scoring) if scoring.winners else ReturnTally()
