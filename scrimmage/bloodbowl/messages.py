"""An actor's reading of `protos/bloodbowl.proto`."""

import functools
from collections.abc import Callable

import numpy as np

from scrimmage import plugins
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.learning.tick import NO_ENDINGS, Codec, Endings, Tick
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb import bloodbowl_pb2 as pb
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL

from . import opponents  # noqa: F401 (it registers the built-in bots)
from .bots import Bot
from .pending import complete_all
from .positions import POSITION_BYTES, as_tick, opening_position, unpack
from .sequels import foresee


class BloodBowlCodec(Codec):
    def read(self, observation: bytes, reward: float, last: bool) -> Tick:
        message, endings = pb.Observation.FromString(observation), NO_ENDINGS
        try:
            slots = np.frombuffer(message.slots, "<u2").astype(np.int64)
            numbers = np.frombuffer(message.games, "<u8").reshape(len(slots)).copy()
            rewards = np.frombuffer(message.rewards, "<f4").reshape(len(slots))
            positions = np.frombuffer(message.positions, np.uint8).reshape(len(slots), POSITION_BYTES)
            potentials = np.frombuffer(message.potentials, "<f4").reshape(len(slots)) if message.potentials else None
        except ValueError:
            raise InputError("the arrays of a Blood Bowl observation differ in length") from None
        if max(len(slots) - 1, slots.max(initial=0), *(end.slot for end in message.endings)) >= MAX_GAMES_PER_TRIAL:
            raise InputError(f"a Blood Bowl observation holds more than {MAX_GAMES_PER_TRIAL} games")
        if message.endings:
            ended, paid, cut = zip(*((end.slot, end.reward, end.truncated) for end in message.endings), strict=True)
            endings = Endings(np.array(ended), np.array(paid, np.float32), np.array(cut))
        tick = as_tick(positions, slots, numbers, rewards, endings)
        return tick._replace(potentials=potentials, returns=message.returns)

    def write(self, actions: Array) -> bytes:
        first, sequels = (actions[:, 0], actions[:, 1:]) if actions.ndim > 1 else (actions, actions[:0])
        return pb.Action(actions=first.tolist(), sequels=sequels.astype("<i2").tobytes()).SerializeToString()


class BotActor(Actor):
    """Plays a bot's choices in a trial. With `playable`, the bot can play on from every prompt.

    With `foreseeing`, it sends whole moves. That pays for a bot whose turns are long.
    """

    def __init__(self, bot: Bot, seed: int, *, playable: bool = False, foreseeing: bool = False) -> None:
        self._bot, self._seed, self._codec = bot, seed, BloodBowlCodec()
        self._playable, self._foreseeing = playable, foreseeing

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        games = unpack(tick.observations)
        if self._playable:
            message = pb.Observation.FromString(observation)
            complete_all(games, message.pending_counts, message.pending)

        def choose(slots: Array) -> Array:
            return self._bot(games, slots, self._seed, tick.numbers[slots])

        actions = choose(np.arange(len(games)))
        if self._foreseeing and len(games):
            actions = np.column_stack([actions, foresee(games, actions, choose)])
        return self._codec.write(actions)


def bot_actors(name: str) -> Callable[[int], Actor]:
    """Loads a built-in bot's compiled code now, so that the first trial does not wait for it."""
    entry = plugins.find("bot", name, "bloodbowl")
    if entry.source:
        from .plugged import as_bot

        return functools.partial(BotActor, as_bot(entry), playable=True)
    entry.function(unpack(opening_position()), np.arange(1), 0, np.zeros(1, np.uint64))
    return functools.partial(BotActor, entry.function, foreseeing=name == "heuristic")
