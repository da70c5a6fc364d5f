"""One game of rock-paper-scissors."""

import hashlib
from collections.abc import Sequence

from scrimmage.errors import InputError
from scrimmage.games.match import Match, Outcome
from scrimmage.protocol.pb import rps_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import Recording, Result
from scrimmage.replays import RULES

from . import BEATEN_BY, MAX_ROUNDS

DEFAULT_TARGET_SCORE = 3


class RpsMatch(Match):
    def __init__(self, config: bytes) -> None:
        self._config = pb.EnvironmentConfig.FromString(config)
        if self._config.target_score < 0:
            raise InputError(f"target_score cannot be {self._config.target_score}")
        self.campaign = self._config.campaign
        self._players = (pb.PlayerState(), pb.PlayerState())
        self._moves: list[int] = []  # both actors', round after round
        self._earned = 0.0  # by the first actor

    def _observations(self) -> list[bytes]:
        return [
            pb.Observation(me=me, them=them).SerializeToString() for me, them in (self._players, self._players[::-1])
        ]

    def begin(self) -> Outcome:
        return Outcome(self._observations())

    def step(self, actions: Sequence[bytes]) -> Outcome:
        moves = [pb.PlayerAction.FromString(action).move for action in actions]
        if not BEATEN_BY.keys() >= set(moves):
            raise InputError(f"the moves {moves} are not both rock (0), paper (1) or scissors (2)")
        for player, move, against in zip(self._players, moves, moves[::-1], strict=True):
            player.last_move, player.won_last = move, move == BEATEN_BY[against]
            player.score += player.won_last
        self._moves += moves

        first, second = self._players
        decided = max(first.score, second.score) >= (self._config.target_score or DEFAULT_TARGET_SCORE)
        reward = (first.won_last - second.won_last) * (self._config.round_reward + decided)
        self._earned += reward
        if not decided and len(self._moves) < 2 * MAX_ROUNDS:
            return Outcome(self._observations(), (reward, -reward))
        result = Result(game=self._config.game, points=first.score, points_against=second.score, reward=self._earned)
        result.digest = int.from_bytes(hashlib.blake2b(bytes(self._moves), digest_size=8).digest())
        if self._config.recorded:
            result.recording.CopyFrom(Recording(actions=self._moves, rules=RULES))
        return Outcome(self._observations(), (reward, -reward), [result], over=True)
