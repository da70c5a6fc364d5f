"""A two-ply minimax for PettingZoo's connect four, served as someone else's actor would be."""

import numpy as np

from scrimmage.games.adapters.messages import EpisodeCodec
from scrimmage.learning import Array, sampling
from scrimmage.protocol.actor import Actor, serve_actor
from scrimmage.protocol.serving import Host, main
from scrimmage.settings.deployment import Service

ROWS, COLUMNS = 6, 7


def _has_four(pieces: Array) -> Array:
    """For boards [..., ROWS, COLUMNS] of one player's pieces."""
    padded = np.pad(pieces, [(0, 0)] * (pieces.ndim - 2) + [(0, 3), (3, 3)])
    lines = [
        np.all([padded[..., k * down : k * down + ROWS, 3 + k * right :][..., :COLUMNS] for k in range(4)], 0)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    found: Array = np.any(lines, (0, -2, -1))
    return found


def _drops(taken: Array) -> Array:
    """[..., COLUMNS, ROWS, COLUMNS]: the square that a piece in each column falls to, if it is not full."""
    landing = np.arange(ROWS)[:, None] == ROWS - 1 - taken.sum(-2, keepdims=True)
    squares: Array = landing[..., None, :, :] & np.eye(COLUMNS, dtype=np.bool_)[:, None, :]
    return squares


def values(boards: Array) -> Array:
    """For each column of boards [n, ROWS, COLUMNS, 2]: 1 if it wins, -1 if a reply to it does, and otherwise 0."""
    mine, theirs = boards[..., 0] > 0, boards[..., 1] > 0
    after = mine[:, None] | _drops(mine | theirs)
    loses = _has_four(theirs[:, None, None] | _drops(after | theirs[:, None])).any(-1)
    return np.where(_has_four(after), 1.0, -1.0 * loses)


class Minimax(Actor):
    """Chooses at random among its best moves."""

    def __init__(self, seed: int) -> None:
        self._seed, self._codec = seed, EpisodeCodec()

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        if not (count := len(tick.slots)):
            return b""
        rows = tick.observations.view(self._codec.spaces.row)[:, 0]
        worth = np.where(rows["mask"], values(rows["pixels"].reshape(count, ROWS, COLUMNS, 2)), -np.inf)
        drawn = sampling.uniform(self._seed, tick.numbers, tick.turns, 2)
        return self._codec.write(sampling.epsilon_greedy(worth.ravel(), np.full(count, COLUMNS), 0, drawn))


def _install(host: Host) -> None:
    serve_actor(host, "minimax", {"agent": lambda config: Minimax(config.seed)})


if __name__ == "__main__":
    main(Service.HEURISTIC_AGENT, _install)
