"""The actions of the games in a Blood Bowl trial's first few slots."""

from collections.abc import Sequence

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.protocol.pb.campaign_pb2 import Recording
from scrimmage.replays import MAX_ACTIONS, RULES

MAX_RECORDED_SLOTS = 16


class Recorder:
    def __init__(self, slots: int, seed: int) -> None:
        if slots > MAX_RECORDED_SLOTS:
            raise InputError(f"recorded_slots is {slots}; the limit is {MAX_RECORDED_SLOTS}")
        self._seed = seed
        self._actions: list[list[int]] = [[] for _ in range(slots)]

    def add(self, slots: Array, actions: Sequence[int]) -> None:
        if self._actions:
            for place in (slots < len(self._actions)).nonzero()[0].tolist():
                if len(played := self._actions[slots[place]]) <= MAX_ACTIONS:
                    played.append(actions[place])

    def take(self, slot: int) -> Recording | None:
        """Of the game that has just ended in a slot, unless it was too long for a replay."""
        if slot >= len(self._actions):
            return None
        played, self._actions[slot] = self._actions[slot], []
        return Recording(seed=self._seed, actions=played, rules=RULES) if len(played) <= MAX_ACTIONS else None
