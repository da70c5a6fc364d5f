"""An actor's reading of `protos/episodes.proto`, and the actor that plays at random."""

import numpy as np
import pydantic

from scrimmage.errors import InputError
from scrimmage.learning import Array, sampling
from scrimmage.learning.spaces import Spaces
from scrimmage.learning.tick import MAX_SLOTS, NO_ENDINGS, Codec, Endings, Tick
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb import episodes_pb2 as pb


def read_actions(action: bytes, count: int, spaces: Spaces) -> Array:
    data = pb.Action.FromString(action).actions
    if len(data) != 4 * count * spaces.dimensions:
        raise InputError(f"an actor sent {len(data)} bytes for {count} actions of {spaces.dimensions} numbers")
    return np.frombuffer(data, spaces.action_type).reshape(count, spaces.dimensions)


class EpisodeCodec(Codec):
    spaces: Spaces  # from the first observation on
    _row_bytes = 0

    def _endings(self, message: pb.Observation) -> Endings:
        slots = np.frombuffer(message.ended_slots, "<u4").astype(np.int64)
        truncated = np.frombuffer(message.ended_truncated, np.bool_).reshape(len(slots))
        rows = np.zeros((len(slots), self._row_bytes), np.uint8)
        rows[truncated] = np.frombuffer(message.ended_rows, np.uint8).reshape(truncated.sum(), self._row_bytes)
        return Endings(slots, np.frombuffer(message.ended_rewards, "<f4").reshape(len(slots)), truncated, rows)

    def read(self, observation: bytes, reward: float, last: bool) -> Tick:
        message = pb.Observation.FromString(observation)
        try:
            if not self._row_bytes:
                self.spaces = Spaces.model_validate_json(message.spaces)
                self._row_bytes = self.spaces.row.itemsize
            slots = np.frombuffer(message.slots, "<u4").astype(np.int64)
            tick = Tick(
                slots,
                np.frombuffer(message.games, "<u8").reshape(len(slots)),
                np.frombuffer(message.turns, "<u4").reshape(len(slots)),
                np.frombuffer(message.rewards, "<f4").reshape(len(slots)),
                np.frombuffer(message.rows, np.uint8).reshape(len(slots), self._row_bytes),
                self._endings(message) if message.ended_slots else NO_ENDINGS,
                returns=message.returns,
            )
        except pydantic.ValidationError:
            raise InputError("the first observation of a trial must give the spaces") from None
        except ValueError:
            raise InputError("the arrays of an observation differ in length") from None
        if max(slots.max(initial=0), tick.endings.slots.max(initial=0)) >= MAX_SLOTS:
            raise InputError(f"an observation holds more than {MAX_SLOTS} slots")
        return tick

    def write(self, actions: Array) -> bytes:
        return pb.Action(actions=actions.astype(self.spaces.action_type).tobytes()).SerializeToString()


def random_actions(spaces: Spaces, masks: Array, seed: int, numbers: Array, turns: Array) -> Array:
    """Any that the masks allow. A continuous one is uniform within its bounds, or within 2 of the one that it has."""
    drawn = sampling.uniform(seed, numbers, turns, spaces.dimensions)
    if spaces.choices:
        counts = np.tile(spaces.choices, len(masks))
        return sampling.categorical(np.where(masks, 0.0, -np.inf).ravel(), counts, drawn.ravel())[0].reshape(
            drawn.shape
        )
    low, high = map(np.array, spaces.limits())
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 2, -1))
    actions: Array = low + drawn * np.where(np.isfinite(high), high - low, 2)
    return actions


class RandomActor(Actor):
    def __init__(self, seed: int) -> None:
        self._seed, self._codec = seed, EpisodeCodec()

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        if not len(tick.slots):
            return b""
        masks = tick.observations.view(self._codec.spaces.row)[:, 0]["mask"]
        return self._codec.write(random_actions(self._codec.spaces, masks, self._seed, tick.numbers, tick.turns))
