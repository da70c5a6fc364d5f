"""An actor's reading of `protos/bloodbowl.proto`."""

import functools
from collections.abc import Callable

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.learning.tick import NO_ENDINGS, Codec, Endings, Tick
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb import bloodbowl_pb2 as pb
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL

from .bots import Bot
from .positions import POSITION_BYTES, as_tick, opening_position, unpack


class BloodBowlCodec(Codec):
    def read(self, observation: bytes, reward: float, last: bool) -> Tick:
        message, endings = pb.Observation.FromString(observation), NO_ENDINGS
        try:
            slots = np.frombuffer(message.slots, "<u2").astype(np.int64)
            numbers = np.frombuffer(message.games, "<u8").reshape(len(slots)).copy()
            rewards = np.frombuffer(message.rewards, "<f4").reshape(len(slots))
            positions = np.frombuffer(message.positions, np.uint8).reshape(len(slots), POSITION_BYTES)
        except ValueError:
            raise InputError("the arrays of a Blood Bowl observation differ in length") from None
        if max(len(slots) - 1, slots.max(initial=0), *(end.slot for end in message.endings)) >= MAX_GAMES_PER_TRIAL:
            raise InputError(f"a Blood Bowl observation holds more than {MAX_GAMES_PER_TRIAL} games")
        if message.endings:
            ended, paid, cut = zip(*((end.slot, end.reward, end.truncated) for end in message.endings), strict=True)
            endings = Endings(np.array(ended), np.array(paid, np.float32), np.array(cut))
        return as_tick(positions, slots, numbers, rewards, endings)

    def write(self, actions: Array) -> bytes:
        return pb.Action(actions=actions.tolist()).SerializeToString()


class BotActor(Actor):
    """Plays a bot's choices in a trial."""

    def __init__(self, bot: Bot, seed: int) -> None:
        self._bot, self._seed, self._codec = bot, seed, BloodBowlCodec()

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        slots = np.arange(len(tick.slots))
        return self._codec.write(self._bot(unpack(tick.observations), slots, self._seed, tick.numbers))


def bot_actors(bot: Bot) -> Callable[[int], Actor]:
    """Loads the compiled code now, so that the first trial does not wait for it."""
    bot(unpack(opening_position()), np.arange(1), 0, np.zeros(1, np.uint64))
    return functools.partial(BotActor, bot)
