"""A replay played again, to see what each player saw."""

from dataclasses import dataclass

import numpy as np

from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.episodes import Episode
from scrimmage.protocol.pb import rps_pb2 as pb
from scrimmage.replays import Replay

from . import MAX_ROUNDS, MOVES
from .encoder import RpsCodec
from .match import RpsMatch


@dataclass(frozen=True, eq=False, repr=False)
class _Rounds(Episode):
    _states: Array

    def observe(self, steps: slice = slice(None)) -> tuple[Array, Array]:
        return self._states[steps], np.ones((len(self), len(MOVES)), np.bool_)[steps]

    def decisions(self) -> tuple[Array, Array]:
        return self._states, self.actions


def episodes(replay: Replay, round_reward: float) -> list[Episode]:
    """A replay does not give the target, which is the winner's score unless the rounds ran out."""
    moves = np.array(replay.actions[: len(replay.actions) // 2 * 2]).reshape(-1, 2)
    target = min(max(replay.score), MAX_ROUNDS) + (cut := len(moves) >= MAX_ROUNDS)
    match = RpsMatch(pb.EnvironmentConfig(target_score=target, round_reward=round_reward).SerializeToString())
    outcome, codecs, states, rewards = match.begin(), (RpsCodec(), RpsCodec()), [], []
    for pair in moves.tolist():
        seen = zip(codecs, outcome.observations, strict=True)
        states.append([codec.read(observation, 0, False).observations[0] for codec, observation in seen])
        outcome = match.step([pb.PlayerAction(move=move).SerializeToString() for move in pair])
        rewards.append(outcome.rewards)
    if [[result.points, result.points_against] for result in outcome.results] != [replay.score]:
        raise InputError(f"game {replay.number} is damaged: its moves do not lead to the score {replay.score}")
    return [
        _Rounds(replay.number, seat, moves[:, seat], np.array(rewards)[:, seat], cut, np.array(states)[:, seat])
        for seat in range(2)
    ]
