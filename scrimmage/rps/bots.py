"""The scripted players."""

from collections.abc import Callable
from random import Random

from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb.rps_pb2 import Move, Observation, PlayerAction

from . import BEATEN_BY, MOVES

Strategy = Callable[[Observation, Random], Move.ValueType]


def any_move(observation: Observation, random: Random) -> Move.ValueType:
    return random.choice(MOVES)


def win_stay_lose_shift(observation: Observation, random: Random) -> Move.ValueType:
    """The heuristic player of Cogment's tutorial."""
    if observation.me.won_last:
        return observation.me.last_move
    if observation.them.won_last:
        return BEATEN_BY[observation.them.last_move]
    return random.choice(MOVES)


class ScriptedActor(Actor):
    def __init__(self, strategy: Strategy, seed: int) -> None:
        self._strategy, self._random = strategy, Random(seed)

    async def act(self, observation: bytes, reward: float) -> bytes:
        return PlayerAction(move=self._strategy(Observation.FromString(observation), self._random)).SerializeToString()
