"""The settings that an environment starts with. They follow from its spaces and its seats, never from its name."""

from scrimmage.learning.spaces import Spaces

from ..kind import Values

TICK_BYTES = 3 << 20  # under the 4 MiB that Cogment's own programs accept
REPLAY_BUFFER_BYTES = 128 << 20  # every checkpoint holds it


def _actor_critic(spaces: Spaces, seats: int, algorithm: str) -> tuple[int, Values]:
    learner: Values = {"algorithm": algorithm, "network": "mlp", "hidden": 64, "gamma": 0.99, "gae_lambda": 0.95}
    learner |= {"scale_observations": True, "scale_returns": True, "entropy_coef": 0.0 if spaces.bounds else 0.01}
    if spaces.images:
        learner |= {"network": "cnn", "hidden": 128}
    if algorithm == "a2c":
        return 32, learner | {"learning_rate": 0.002, "steps_per_update": 8}
    learner |= {"learning_rate": 0.002, "clip": 0.2, "shuffle": True}
    return 32, learner | {"steps_per_update": 32, "epochs": 6, "minibatches": 4}


def _dqn(spaces: Spaces) -> tuple[int, Values]:
    learner: Values = {"algorithm": "dqn", "network": "cnn" if spaces.images else "mlp", "hidden": 128, "layers": 2}
    learner |= {"double": True, "n_steps": 3, "gamma": 0.99, "learning_rate": 0.001, "max_grad_norm": 10.0}
    learner |= {"batch_size": 256, "steps_per_update": 16, "target_sync_steps": 1000}
    learner |= {"epsilon_end": 0.01, "epsilon_steps": 20_000}
    return 16, learner | {"replay_size": min(100_000, REPLAY_BUFFER_BYTES // (2 * spaces.row.itemsize))}


def defaults(spaces: Spaces, seats: int, algorithm: str) -> Values:
    slots, learner = _dqn(spaces) if algorithm == "dqn" else _actor_critic(spaces, seats, algorithm)
    agents = spaces.agents if seats == 1 else 1  # that the learner plays in each episode
    games = max(1, min(slots // agents, TICK_BYTES // (2 * spaces.agents * spaces.row.itemsize)))
    if algorithm != "dqn":
        learner["steps_per_update"] = min(4096, learner["steps_per_update"] * slots // games)
    values = {"steps": 1_000_000, "games_per_trial": games, "learner": learner, "evaluation": {"games": 100}}
    if seats > 1:
        values |= {"league": {"snapshot_steps": 100_000, "self_share": 0.5, "opponent_share": 0.1}}
        values |= {"evaluation": {"games": 400}}
    return values
