"""What happened to each player over an evaluation's games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scrimmage.games.statistics import AGAINST, Row, Statistics, TextTable

from . import counts
from .campaign import BloodBowlCampaign, BloodBowlReplay
from .log import Cause
from .state import BOARDS, HOME, ROW

FIRST_KICK = "first_kick"
_NAMES = tuple(counts.counts(np.empty(0, counts.ENTRY), [], 0))
_LINES = {
    "turns": "Turns",
    "turnovers": "Turnovers",
    **{f"turnovers_{cause.name.lower()}": f"  {cause.name.lower().replace('_', ' ')}" for cause in Cause},
    "turnovers_knocked_down": "  fell in his own block",
    "turnovers_incomplete": "  pass or hand-off not caught",
    "blocks": "Blocks",
    **{f"blocks_{name}": f"  {name.replace('_', ' ')}" for name in counts.BLOCKS.values()},
    "passes": "Passes",
    "passes_completed": "  completed",
    "hand_offs": "Hand-offs",
    "hand_offs_completed": "  completed",
    "fouls": "Fouls",
    "team_rerolls": "Team re-rolls used",
    "skill_rerolls": "Skill re-rolls used",
    counts.BALL_LOST: "Ball lost",
    "knocked_down": "Players knocked down",
    "knocked_out": "Players knocked out",
    "casualties": "Casualties suffered",
}


class BloodBowlStatistics(Statistics):
    columns = (FIRST_KICK, *_NAMES, *(name + AGAINST for name in _NAMES))
    splits = (FIRST_KICK,)

    def __init__(self, rules: BloodBowlCampaign) -> None:
        board = BOARDS[rules.size]
        self._games, self._totals = 0, {name: np.zeros(2, np.int64) for name in _NAMES}  # by player
        self._lost = np.zeros((2, board.height, board.width), np.int64)  # each player attacks towards the last column

    def add(self, replays: Sequence[BloodBowlReplay]) -> list[Row]:
        entries, own = counts.logs(replays), np.array([replay.number % 2 for replay in replays])
        events, sides = counts.ball_events(entries), np.stack([own, 1 - own], 1)
        for game, side, name, square in events:
            if name == counts.BALL_LOST:
                x = square % ROW
                self._lost[side ^ own[game], square // ROW - 1, -1 - x if side == HOME else x] += 1
        rows: list[Row] = [
            {FIRST_KICK: "kicked" if did else "received"} for did in counts.first_kickers(entries) == own
        ]
        for name, by_side in counts.counts(entries, events, len(replays)).items():
            by_player = np.take_along_axis(by_side, sides, 1)
            self._totals[name] += by_player.sum(0)
            for row, (mine, theirs) in zip(rows, by_player.tolist(), strict=True):
                row[name], row[name + AGAINST] = mine, theirs
        self._games += len(replays)
        return rows

    def summary(self) -> dict[str, Any]:
        found: dict[str, Any] = {"counted_games": self._games}
        for player, suffix in enumerate(("", AGAINST)):
            found[f"totals{suffix}"] = {name: int(total[player]) for name, total in self._totals.items()}
            found[f"ball_lost_map{suffix}"] = self._lost[player].tolist()
        return found

    def _means(self, name: str) -> list[str]:
        return [f"{total / max(1, self._games):.2f}" for total in self._totals[name].tolist()]

    def tables(self, names: Sequence[str]) -> list[TextTable]:
        rolls = []
        for roll in (roll.name.lower() for roll in counts.ROLLS):
            tried, failed = (self._totals[f"{roll}_{what}"].tolist() for what in ("tried", "failed"))
            shares = [f"{part / whole:.0%}" if whole else "-" for part, whole in zip(failed, tried, strict=True)]
            cells = [cell for pair in zip(self._means(f"{roll}_tried"), shares, strict=True) for cell in pair]
            rolls.append([roll.replace("_", " ").capitalize(), *cells])
        return [
            TextTable(["In a game", *names], [[label, *self._means(name)] for name, label in _LINES.items()]),
            TextTable(["Rolls in a game", names[0], "failed", names[1], "failed"], rolls),
        ]

    def pictures(self, names: Sequence[str], title: str) -> dict[str, bytes]:
        from .presentation.maps import draw

        headings = [f"{name} lost the ball {grid.sum():,} times" for name, grid in zip(names, self._lost, strict=True)]
        return {"ball-lost.png": draw(self._lost, headings, title)}
