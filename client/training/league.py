"""Whom each training trial is played against, and the snapshots of the policy that it may meet."""

import bisect
import collections
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.checkpoint import NAMED_BY_STEP, Checkpoint, DamagedError
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings import campaign as settings

from ..console import note
from ..runs.files import replace, writing
from ..runs.folder import least_missed
from ..trials.players import Player

SNAPSHOTS = "snapshots"  # the folder within a run
MEMORY_GAMES, LEAST_MEMORY_GAMES = 1000, 50  # that the scores mostly reflect: those of all lanes, and of each
POOLS = 8  # a lane is at most a few updates behind the newest snapshot
GOLDEN_SECTION = (5**0.5 - 1) / 2


class Rival(NamedTuple):
    name: str
    snapshot: Player | None = None


ITSELF, OPPONENT = Rival("itself"), Rival("opponent")


class Form:
    """The policy's recent score against each rival, in one lane. Other lanes' results would come at any time."""

    def __init__(self, lanes: int) -> None:
        self._scores, self._memory = dict[str, float](), max(LEAST_MEMORY_GAMES, MEMORY_GAMES / lanes)

    def against(self, rival: Rival) -> float:
        return self._scores.get(rival.name, 0.5)

    def note(self, rival: Rival, result: Result) -> None:
        if not result.truncated:
            score = 0.5 if result.points == result.points_against else float(result.points > result.points_against)
            self._scores[rival.name] = self.against(rival) + (score - self.against(rival)) / self._memory


def shares(league: settings.League, opponent_score: float, snapshot_scores: Sequence[float]) -> list[float]:
    """Of the policy itself, the campaign's opponent and each snapshot.

    What is not fixed goes by the square of the chance of losing, as in Vinyals et al. (2019).
    """
    weights = [(1 - score) ** 2 + 1e-6 for score in (opponent_score, *snapshot_scores)]
    opponent, *snapshots = ((1 - league.self_share - league.opponent_share) * w / sum(weights) for w in weights)
    return [league.self_share, league.opponent_share + opponent, *snapshots]


class League:
    """Takes up a run's snapshots as far as `steps`."""

    def __init__(self, campaign: settings.Campaign, run: Path, steps: int) -> None:
        self._settings, self._folder, snapshots = campaign.league, run / SNAPSHOTS, dict[int, Rival]()
        for path in sorted(self._folder.glob(NAMED_BY_STEP)):
            try:
                saved = Checkpoint.read(path)
            except DamagedError as damage:
                note(f"{damage}; the league does without it")
                continue
            if saved.counters.steps <= steps:
                snapshots[saved.counters.steps] = Rival(str(path), Player.of(str(path), saved))
        self._pools = collections.deque([(steps, snapshots)], POOLS)  # the snapshots to meet, from each step on

    @property
    def steps(self) -> int:
        """Up to which it has been given every snapshot."""
        return self._pools[-1][0]

    def keep(self, saved: Checkpoint) -> None:
        steps, path = saved.counters.steps, self._folder / f"{saved.counters.steps:015}.safetensors"
        snapshots = self._pools[-1][1] | {steps: Rival(str(path), Player.of(str(path), saved))}
        while len(snapshots) > self._settings.snapshots:
            spread = [0, *sorted(snapshots)]
            del snapshots[spread[least_missed(spread)]]
        self._pools.append((steps, snapshots))
        with writing(self._folder):
            self._folder.mkdir(exist_ok=True)
            replace(path, saved.policy_only().encode())
            kept = {rival.name for rival in snapshots.values()}
            for old in self._folder.glob(NAMED_BY_STEP):
                if str(old) not in kept:
                    old.unlink()

    def draw(self, trial: int, steps: int, form: Form) -> Rival:
        """For the so-manyth trial, begun after so many steps. A run has too few to leave the shares to chance."""
        if not self._settings.snapshot_steps:
            return OPPONENT
        snapshots = [*next((pool for at, pool in reversed(self._pools) if at <= steps), self._pools[0][1]).values()]
        _, *others = shares(self._settings, form.against(OPPONENT), [*map(form.against, snapshots)])
        return [OPPONENT, *snapshots, ITSELF][
            bisect.bisect([*itertools.accumulate(others)], trial * GOLDEN_SECTION % 1)
        ]
