"""The actions of the games in a Blood Bowl trial's first so many slots."""

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.protocol.pb.campaign_pb2 import Recording
from scrimmage.replays import MAX_ACTIONS, RULES
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL


class Recorder:
    def __init__(self, slots: int, seed: int) -> None:
        if slots > MAX_GAMES_PER_TRIAL:
            raise InputError(f"recorded_slots is {slots}; the limit is {MAX_GAMES_PER_TRIAL}")
        self._seed, self._counts = seed, np.zeros(slots, np.int64)
        self._actions = np.empty((slots, MAX_ACTIONS + 1), np.uint16)  # the last takes all that are too many

    def add(self, slots: Array, actions: Array) -> None:
        if len(self._counts) and len(places := (slots < len(self._counts)).nonzero()[0]):
            slots = slots[places]
            counts = self._counts[slots]
            self._actions[slots, np.minimum(counts, MAX_ACTIONS)] = actions[places]
            self._counts[slots] = counts + 1

    def take(self, slot: int) -> Recording | None:
        """Of the game that has just ended in a slot, unless it was too long for a replay."""
        if slot >= len(self._counts):
            return None
        count, self._counts[slot] = self._counts[slot], 0
        played = self._actions[slot, :count].tolist()
        return Recording(seed=self._seed, actions=played, rules=RULES) if count <= MAX_ACTIONS else None
