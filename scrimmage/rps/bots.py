"""The scripted players."""

from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from scrimmage import plugins, register
from scrimmage.errors import InputError
from scrimmage.games.translator import Translator
from scrimmage.learning import Array
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb.rps_pb2 import Move, Observation, PlayerAction

from . import BEATEN_BY, MOVES
from .encoder import RpsCodec

Strategy = Callable[[Observation, Random], Move.ValueType]


@register.bot("random", only="rps")
def any_move(observation: Observation, random: Random) -> Move.ValueType:
    return random.choice(MOVES)


@register.bot("heuristic", only="rps")
def win_stay_lose_shift(observation: Observation, random: Random) -> Move.ValueType:
    """The heuristic player of Cogment's tutorial."""
    if observation.me.won_last:
        return observation.me.last_move
    if observation.them.won_last:
        return BEATEN_BY[observation.them.last_move]
    return random.choice(MOVES)


def strategy(name: str) -> Strategy:
    entry = plugins.find("bot", name, "rps")
    if entry.batched:
        raise entry.fault("is batched, and rock-paper-scissors asks for one move at a time")

    def plugged(observation: Observation, random: Random) -> Move.ValueType:
        with entry.blamed():
            move = entry.function(observation)
        if not isinstance(move, int | np.integer) or move not in MOVES:
            raise entry.fault(f"chose {move!r:.60}, which is not 0, 1 or 2")
        return MOVES[move]

    built_in: Strategy = entry.function
    return plugged if entry.source else built_in


class RpsTranslator(Translator):
    """An observation is the `Observation` message, with both scores if the policy is to know them."""

    def row(self, seen: Any, score: tuple[int, int] = (0, 0)) -> Array:
        if not isinstance(seen, Observation):
            raise InputError(f"an observation of rock-paper-scissors is an Observation message, not {seen!r:.60}")
        row = RpsCodec().read(seen.SerializeToString(), 0, False).observations
        row[0, 2:] = score
        return row

    def ask(self, bot: str, seen: Any, seed: int, score: tuple[int, int] = (0, 0)) -> int:
        return strategy(bot)(seen, Random(seed))


class ScriptedActor(Actor):
    def __init__(self, strategy: Strategy, seed: int) -> None:
        self._strategy, self._random = strategy, Random(seed)

    async def act(self, observation: bytes, reward: float) -> bytes:
        return PlayerAction(move=self._strategy(Observation.FromString(observation), self._random)).SerializeToString()
