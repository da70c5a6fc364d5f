"""Whom each training trial is played against, and the snapshots of the policy that it may meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scrimmage.checkpoint import NAMED_BY_STEP, Checkpoint, DamagedError
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings import campaign as settings

from ..console import note
from ..runs.files import replace, writing
from ..runs.folder import least_missed
from ..trials.players import Player

SNAPSHOTS = "snapshots"  # the folder within a run
MEMORY_GAMES = 1000  # that a score mostly reflects


@dataclass
class Rival:
    player: Player | None  # a snapshot; None for the campaign's opponent and for the policy itself
    score: float = 0.5  # the policy's against it, lately
    owed: float = 0.0  # its share of the trials so far, less those that it has played

    def note(self, result: Result) -> None:
        if not result.truncated:
            score = 0.5 if result.points == result.points_against else float(result.points > result.points_against)
            self.score += (score - self.score) / MEMORY_GAMES


def shares(league: settings.League, opponent_score: float, snapshot_scores: Sequence[float]) -> list[float]:
    """Of the policy itself, the campaign's opponent and each snapshot.

    What is not fixed goes by the square of the chance of losing, as in Vinyals et al. (2019).
    """
    weights = [(1 - score) ** 2 + 1e-6 for score in (opponent_score, *snapshot_scores)]
    opponent, *snapshots = ((1 - league.self_share - league.opponent_share) * w / sum(weights) for w in weights)
    return [league.self_share, league.opponent_share + opponent, *snapshots]


class League:
    """Takes up a run's snapshots as far as `steps`. Scores start afresh."""

    def __init__(self, campaign: settings.Campaign, run: Path, steps: int) -> None:
        self._settings = campaign.league
        self._folder = run / SNAPSHOTS
        self.itself, self.opponent = Rival(None), Rival(None)
        self._snapshots: dict[int, Rival] = {}
        for path in sorted(self._folder.glob(NAMED_BY_STEP)):
            try:
                saved = Checkpoint.read(path)
            except DamagedError as damage:
                note(f"{damage}; the league does without it")
                continue
            if saved.counters.steps <= steps:
                self._snapshots[saved.counters.steps] = Rival(Player.of(str(path), saved))

    def is_snapshot_due(self, steps: int) -> bool:
        every = self._settings.snapshot_steps
        return bool(every) and steps // every > max(self._snapshots, default=0) // every

    def keep(self, saved: Checkpoint) -> None:
        steps, snapshots = saved.counters.steps, self._snapshots
        path = self._folder / f"{steps:015}.safetensors"
        with writing(self._folder):
            self._folder.mkdir(exist_ok=True)
            replace(path, saved.policy_only().encode())
            snapshots[steps] = Rival(Player.of(str(path), saved))
            while len(snapshots) > self._settings.snapshots:
                spread = [0, *sorted(snapshots)]
                del snapshots[spread[least_missed(spread)]]
            kept = {rival.player.name for rival in snapshots.values() if rival.player}
            for old in self._folder.glob(NAMED_BY_STEP):
                if str(old) not in kept:
                    old.unlink()

    def draw(self) -> Rival:
        """Whoever is furthest behind its share. A run has too few trials to leave the shares to chance."""
        if not self._settings.snapshot_steps:
            return self.opponent
        snapshots = list(self._snapshots.values())
        weights = shares(self._settings, self.opponent.score, [rival.score for rival in snapshots])
        for rival, share in zip([self.itself, self.opponent, *snapshots], weights, strict=True):
            rival.owed += share
        drawn = max(self.opponent, self.itself, *snapshots, key=lambda rival: rival.owed)
        drawn.owed -= 1
        return drawn
