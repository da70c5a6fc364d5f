"""What the network sees of a game, and the ring of transitions that it learns from."""

from typing import Any, NamedTuple

import numpy as np

from scrimmage.protocol.pb.rps_pb2 import Observation, PlayerState
from scrimmage.rps import MOVES

Array = np.ndarray[Any, Any]

NO_MOVE = len(MOVES)
FEATURES = 2 * (NO_MOVE + 1) + 2


class State(NamedTuple):
    my_move: int = NO_MOVE
    their_move: int = NO_MOVE
    my_score: int = 0
    their_score: int = 0

    def after(self, observation: Observation) -> "State":
        """The score is counted here, as the tutorial's environment does not send it."""
        me, them = observation.me, observation.them
        return State(_move(me), _move(them), self.my_score + me.won_last, self.their_score + them.won_last)


def _move(player: PlayerState) -> int:
    return player.last_move if player.HasField("last_move") and player.last_move in MOVES else NO_MOVE


def features(states: Array, target_score: int) -> Array:
    """float32 [states, FEATURES]: both last moves one-hot, and both scores as parts of the target."""
    one_hot = np.eye(NO_MOVE + 1)
    return np.hstack([one_hot[states[:, 0]], one_hot[states[:, 1]], states[:, 2:] / target_score], dtype=np.float32)


class Transition(NamedTuple):
    state: State
    move: int
    reward: float
    successor: State
    terminal: bool


_ROW = np.dtype(
    [
        ("state", np.int32, 4),
        ("move", np.int32),
        ("reward", np.float32),
        ("successor", np.int32, 4),
        ("terminal", np.bool_),
    ]
)


class Replay:
    """Keeps the latest `capacity` transitions."""

    PREFIX = "replay/"

    def __init__(self, capacity: int) -> None:
        self._rows = np.zeros(capacity, _ROW)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, transition: Transition) -> None:
        self._rows[self.added % len(self._rows)] = tuple(transition)
        self.added += 1

    def sample(self, generator: np.random.Generator, count: int) -> Array:
        rows: Array = self._rows[generator.integers(len(self), size=count)]
        return rows

    def tensors(self) -> dict[str, Array]:
        columns = {self.PREFIX + name: self._rows[name][: len(self)].copy() for name in Transition._fields}
        return columns | {"steps": np.array(self.added)}

    def restore(self, tensors: dict[str, Array]) -> None:
        self.added = int(tensors["steps"])
        for name in Transition._fields:
            self._rows[name][: len(self)] = tensors[self.PREFIX + name]
