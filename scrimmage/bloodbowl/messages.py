"""An actor's reading of `protos/bloodbowl.proto`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.protocol.actor import Player
from scrimmage.protocol.pb import bloodbowl_pb2 as pb
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL

from .bots import Bot
from .positions import POSITION_BYTES, opening_position, unpack


class Tick(NamedTuple):
    """The games in which an actor is to move, and those that have just ended."""

    slots: Array  # int64
    numbers: Array  # uint64
    rewards: Array  # float32
    positions: Array  # uint8 [games, POSITION_BYTES]
    endings: Sequence[pb.Ending]


def read_tick(observation: bytes) -> Tick:
    message = pb.Observation.FromString(observation)
    try:
        slots = np.frombuffer(message.slots, "<u2").astype(np.int64)
        numbers = np.frombuffer(message.games, "<u8").reshape(len(slots)).copy()
        rewards = np.frombuffer(message.rewards, "<f4").reshape(len(slots))
        positions = np.frombuffer(message.positions, np.uint8).reshape(len(slots), POSITION_BYTES)
    except ValueError:
        raise InputError("the arrays of a Blood Bowl observation differ in length") from None
    if max(len(slots) - 1, slots.max(initial=0), *(end.slot for end in message.endings)) >= MAX_GAMES_PER_TRIAL:
        raise InputError(f"a Blood Bowl observation holds more than {MAX_GAMES_PER_TRIAL} games")
    return Tick(slots, numbers, rewards, positions, message.endings)


def write_actions(actions: Array) -> bytes:
    return pb.Action(actions=actions.tolist()).SerializeToString()


class BotPlayer(Player):
    """Plays a bot's choices in a trial."""

    def __init__(self, bot: Bot, seed: int) -> None:
        self._bot, self._seed = bot, seed

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = read_tick(observation)
        slots = np.arange(len(tick.slots))
        return write_actions(self._bot(unpack(tick.positions), slots, self._seed, tick.numbers))


def warm_up(bot: Bot) -> None:
    """Load the compiled code now, so that the first trial does not wait for it."""
    bot(unpack(opening_position()), np.arange(1), 0, np.zeros(1, np.uint64))
