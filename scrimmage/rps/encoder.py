"""What a learner sees. An observation is four integers: its last move, the other's, its score and the other's."""

import numpy as np

from scrimmage.learning import Array
from scrimmage.learning.batches import FlatBatch
from scrimmage.learning.encoders import Encoded, Encoder
from scrimmage.learning.spaces import Spaces
from scrimmage.learning.tick import Codec, Endings, Tick
from scrimmage.protocol.pb.rps_pb2 import Observation, PlayerAction, PlayerState

from . import MOVES

NO_MOVE = len(MOVES)
GAME_REWARD = 1  # a final reward as large as this means that the game was decided, not cut short

_ONE_HOT = np.eye(NO_MOVE + 1, dtype=np.float32)
_SLOT, _NUMBER = np.zeros(1, np.int64), np.zeros(1, np.uint64)  # each trial has a seed of its own


def _move(player: PlayerState) -> int:
    return player.last_move if player.HasField("last_move") and player.last_move in MOVES else NO_MOVE


class RpsCodec(Codec):
    """The score is counted here, as the tutorial's environment does not send it."""

    _mine = _theirs = _rounds = 0
    _earned = 0.0

    def read(self, observation: bytes, reward: float, last: bool) -> Tick:
        seen = Observation.FromString(observation)
        self._mine, self._theirs = self._mine + seen.me.won_last, self._theirs + seen.them.won_last
        self._rounds, self._earned = self._rounds + 1, self._earned + reward
        state = np.array([[_move(seen.me), _move(seen.them), self._mine, self._theirs]], np.int32)
        turn, earned = np.array([self._rounds]), np.array([reward], np.float32)
        if not last:
            return Tick(_SLOT, _NUMBER, turn, earned, state)
        ending = Endings(_SLOT, earned, np.array([abs(reward) < GAME_REWARD]), state)
        return Tick(_SLOT[:0], _NUMBER[:0], turn[:0], earned[:0], state[:0], ending, returns=[self._earned])

    def write(self, actions: Array) -> bytes:
        return PlayerAction(move=MOVES[actions.item()]).SerializeToString()


class RpsEncoder(Encoder):
    """Both last moves one-hot, and both scores as parts of the target."""

    inputs = Spaces(vector=2 * len(_ONE_HOT) + 2, choices=[len(MOVES)])
    observation = np.dtype((np.int32, 4))

    def __init__(self, target_score: int) -> None:
        self._target_score = target_score

    def encode(self, observations: Array) -> Encoded:
        count = len(observations)
        moves, scores = _ONE_HOT[observations[:, :2]].reshape(count, -1), observations[:, 2:] / self._target_score
        vector = np.concatenate([moves, scores], 1, dtype=np.float32)
        return Encoded(FlatBatch(vector, np.empty((count, 0), np.uint8), np.ones((count, len(MOVES)), np.bool_)))

    def actions(self, encoded: Encoded, choices: Array) -> Array:
        return choices
