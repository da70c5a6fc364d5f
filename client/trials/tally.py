"""Counting results."""

import math
from dataclasses import dataclass

from scrimmage.protocol.pb.campaign_pb2 import Result

Z_95 = 1.959964


def wilson_interval(successes: float, count: int) -> tuple[float, float]:
    """The 95% interval of a proportion (Wilson, 1927), which holds up at 0% and 100%."""
    centre, scale = successes + Z_95**2 / 2, count + Z_95**2
    spread = Z_95 * math.sqrt(successes * (count - successes) / count + Z_95**2 / 4)
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def points_name(game: str) -> str:
    return "touchdowns" if game == "bloodbowl" else "rounds"


class CopyCounter:
    """Finds the games that are copies because nothing varies: neither the players nor the game.

    Where anything is left to chance, two games that happen to be alike are still two independent samples.
    """

    SEATINGS = 2  # the players may change sides from one game's number to the next

    def __init__(self) -> None:
        self._courses: dict[int, int] = {}  # by seating
        self._games, self._varied = 0, False

    def add(self, result: Result) -> None:
        if not result.truncated:
            course = self._courses.setdefault(result.game % self.SEATINGS, result.digest)
            self._varied |= not result.digest or result.digest != course
            self._games += 1

    @property
    def copies(self) -> int:
        return 0 if self._varied else self._games - len(set(self._courses.values()))


@dataclass
class Tally:
    """A game that was cut off counts only as truncated."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    truncated: int = 0
    points: int = 0
    points_against: int = 0
    reward: float = 0.0
    copies: int = 0  # of the games, those that only repeat another and so are no evidence

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def weight(self) -> float:
        """Of each game, in an interval or a rating."""
        return 1 - self.copies / self.games

    def merit(self) -> list[float]:
        """What ranks two results over the same games: the score, and then the margin."""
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

    def figures(self, game: str) -> dict[str, float]:
        """Counts, and means per game if there were any games."""
        counts = {"wins": self.wins, "draws": self.draws, "losses": self.losses, "truncated": self.truncated}
        totals = {
            "win_rate": self.wins,
            "score": self.wins + self.draws / 2,
            points_name(game): self.points,
            f"{points_name(game)}_against": self.points_against,
            "reward": self.reward,
        }
        return counts | {name: round(total / self.games, 6) for name, total in totals.items() if self.games}

    def brief(self, game: str) -> str:
        if not self.games:
            return "no game finished yet"
        wins, draws, losses = (f"{count / self.games:.0%}" for count in (self.wins, self.draws, self.losses))
        points = f"{self.points / self.games:.1f}:{self.points_against / self.games:.1f}"
        return f"W/D/L {wins}/{draws}/{losses}  {'TD' if game == 'bloodbowl' else 'rounds'} {points}"

    def summary(self, game: str) -> dict[str, object]:
        interval = [round(bound, 6) for bound in self.interval()]
        return {"games": self.games, "copies": self.copies, **self.figures(game), "win_rate_interval": interval}

    def sentence(self, game: str) -> str:
        low, high = self.interval()
        copies = f", which count as {self.games - self.copies} since neither player varies" if self.copies else ""
        return (
            f"{self.wins:,} wins, {self.draws:,} draws, {self.losses:,} losses in {self.games:,} games{copies}: "
            f"win rate {self.wins / self.games:.1%} (95% interval {low:.1%} to {high:.1%}), "
            f"{self.points / self.games:.2f} {points_name(game)} a game, {self.points_against / self.games:.2f} against"
        )
