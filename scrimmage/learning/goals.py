"""The limits that a campaign sets on its games. The learner judges them, so that a seed always stops at one step."""

import collections
from collections.abc import Sequence
from typing import Literal

Limit = Literal["", "games", "target"]


class Goals:
    """`games` are those still to be played. It and `target_games` may be 0, for no such limit."""

    def __init__(self, games: int, target_games: int, target_return: float) -> None:
        self._games, self._target_games, self._target_return = games, target_games, target_return
        self._played, self._news = 0.0, [0.0, 0.0, 0.0]
        self._recent: collections.deque[tuple[float, float]] = collections.deque()  # games and their total return
        self._count = self._total = 0.0

    def __bool__(self) -> bool:
        return bool(self._games or self._target_games)

    def note(self, returns: Sequence[float], rated: bool) -> None:
        """Of games that have ended. Only `rated` ones count towards the target."""
        played, count, total = self._news
        self._news = [played + len(returns), count + rated * len(returns), total + rated * sum(returns)]

    def take(self) -> list[float]:
        """What has been noted since the last call, as figures that replicas can add up."""
        news, self._news = self._news, [0.0, 0.0, 0.0]
        return news

    def reached(self, news: Sequence[float]) -> Limit:
        """The target is judged on the fewest of the latest news that hold enough games."""
        played, count, total = news
        self._played += played
        if count and self._target_games:
            self._recent.append((count, total))
            self._count, self._total = self._count + count, self._total + total
            while self._count - self._recent[0][0] >= self._target_games:
                count, total = self._recent.popleft()
                self._count, self._total = self._count - count, self._total - total
        if 0 < self._target_games <= self._count and self._total >= self._target_return * self._count:
            return "target"
        return "games" if 0 < self._games <= self._played else ""
