"""Rock-paper-scissors: the rules, and the shape of a scripted player."""

import random
from collections.abc import Callable

from scrimmage.protocol.actor import Player
from scrimmage.protocol.pb.rps_pb2 import PAPER, ROCK, SCISSORS, Move, Observation, PlayerAction

MOVES = (ROCK, PAPER, SCISSORS)
BEATEN_BY = {ROCK: PAPER, PAPER: SCISSORS, SCISSORS: ROCK}
MAX_ROUNDS = 1000  # two players who always mirror each other would otherwise never finish

Strategy = Callable[[Observation, random.Random], Move.ValueType]


class ScriptedPlayer(Player):
    def __init__(self, strategy: Strategy, seed: int) -> None:
        self._strategy, self._random = strategy, random.Random(seed)

    async def act(self, observation: bytes, reward: float) -> bytes:
        return PlayerAction(move=self._strategy(Observation.FromString(observation), self._random)).SerializeToString()
