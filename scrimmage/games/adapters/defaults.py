"""The settings that an environment starts with. They follow from its spaces and its seats, never from its name."""

from scrimmage.learning.spaces import Spaces

from ..kind import Values

TICK_BYTES = 3 << 20  # under the 4 MiB that Cogment's own programs accept
REPLAY_BUFFER_BYTES = 128 << 20  # every checkpoint holds it
FEW_DIMENSIONS = 2  # of a continuous action. More are a body's joints, which need gentler steps

# PPO's, each over those before it.
_DISCRETE: Values = {
    "hidden": 64,
    "learning_rate": 0.003,
    "half_rate_steps": 1_000_000,
    "gamma": 0.997,
    "gae_lambda": 0.99,
    "steps_per_update": 48,
    "clip": 0.2,
    "epochs": 6,
    "minibatches": 4,
    "shuffle": True,
    "entropy_coef": 0.003,
    "scale_observations": True,
    "scale_returns": True,
}
_CONTINUOUS: Values = {
    "activation": "relu",
    "learning_rate": 0.004,
    "half_rate_steps": 100_000,
    "gamma": 0.98,
    "gae_lambda": 0.9,
    "steps_per_update": 16,
    "minibatches": 2,
    "initial_deviation": 0.8,
}
_JOINTS: Values = {
    "hidden": 128,
    "learning_rate": 0.002,
    "half_rate_steps": 200_000,
    "gamma": 0.99,
    "steps_per_update": 64,
    "epochs": 5,
    "minibatches": 8,
    "initial_deviation": 0.4,
}
_IMAGES: Values = {
    "hidden": 128,
    "activation": "relu",
    "learning_rate": 0.0015,
    "half_rate_steps": 1_000_000,
    "gamma": 0.99,
    "gae_lambda": 0.9,
    "steps_per_update": 32,
    "epochs": 2,
    "minibatches": 8,
    "entropy_coef": 0.01,
}
_SELF_PLAY: Values = {  # it needs wide exploration, and gains from crediting only the last few moves
    "learning_rate": 0.002,
    "gamma": 0.95,
    "gae_lambda": 0.6,
    "steps_per_update": 8,
    "clip": 0.4,
    "epochs": 2,
    "minibatches": 4,
    "entropy_coef": 0.2,
    "temperature": 0.2,
}
_A2C: Values = {"steps_per_update": 8, "clip": 0.0, "epochs": 1, "minibatches": 1, "shuffle": False}

_DQN: Values = {
    "hidden": 128,
    "layers": 2,
    "learning_rate": 0.001,
    "gamma": 0.997,
    "double": True,
    "dueling": True,
    "huber_delta": 100.0,  # a linear loss would all but ignore the rare step that ends a long episode
    "n_steps": 5,
    "batch_size": 256,
    "steps_per_update": 16,
    "target_sync_steps": 500,
    "epsilon_end": 0.01,
    "epsilon_steps": 20_000,
    "max_grad_norm": 10.0,
}


def _actor_critic(spaces: Spaces, seats: int, algorithm: str) -> tuple[int, Values]:
    """The agents at once in a trial, and the learner."""
    tables = (
        (_CONTINUOUS, spaces.bounds),
        (_JOINTS, len(spaces.bounds) > FEW_DIMENSIONS),
        (_IMAGES, spaces.images),
        (_SELF_PLAY, seats > 1),
        ({"layers": 3}, seats > 1 and spaces.images),
        ({"entropy_coef": 0.0}, spaces.bounds),  # a Gaussian's entropy has no upper bound
        (_A2C, algorithm == "a2c"),
    )
    learner = _DISCRETE | {key: value for table, applies in tables if applies for key, value in table.items()}
    return 64 if seats > 1 else 32 if spaces.bounds or spaces.images else 24, learner


def _dqn(spaces: Spaces) -> tuple[int, Values]:
    return 16, _DQN | {"replay_size": min(100_000, REPLAY_BUFFER_BYTES // (2 * spaces.row.itemsize))}


def defaults(spaces: Spaces, seats: int, algorithm: str) -> Values:
    slots, learner = _dqn(spaces) if algorithm == "dqn" else _actor_critic(spaces, seats, algorithm)
    learner |= {"algorithm": algorithm, "network": "cnn" if spaces.images else "mlp"}
    agents = spaces.agents if seats == 1 else 1  # that the learner plays in each episode
    games = max(1, min(slots // agents, TICK_BYTES // (2 * spaces.agents * spaces.row.itemsize)))
    if algorithm != "dqn":
        learner["steps_per_update"] = min(4096, learner["steps_per_update"] * slots // games)
    values = {"steps": 1_000_000, "games_per_trial": games, "learner": learner, "evaluation": {"games": 100}}
    if seats > 1:
        values |= {"league": {"snapshot_steps": 100_000, "self_share": 0.7, "opponent_share": 0.1}}
        values |= {"evaluation": {"games": 400}}
    return values
