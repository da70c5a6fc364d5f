"""The settings that an environment starts with. They follow from its spaces and its seats, never from its name."""

from scrimmage.learning.spaces import Spaces

from ..kind import Values

TICK_BYTES = 3 << 20  # under the 4 MiB that Cogment's own programs accept
REPLAY_BUFFER_BYTES = 128 << 20  # every checkpoint holds it
FEW_DIMENSIONS = 2  # of a continuous action. More are a body's joints, which need gentler steps


def _actor_critic(spaces: Spaces, seats: int, algorithm: str) -> tuple[int, Values]:
    """The agents at once in a trial, and the learner."""
    slots, network = 32 if spaces.bounds or spaces.images else 24, "cnn" if spaces.images else "mlp"
    learner: Values = {"hidden": 64, "learning_rate": 0.003, "half_rate_steps": 1_000_000, "entropy_coef": 0.003}
    learner |= {"gamma": 0.997, "gae_lambda": 0.99, "steps_per_update": 48, "epochs": 6, "minibatches": 4}
    if spaces.bounds:
        learner |= {"learning_rate": 0.004, "half_rate_steps": 100_000, "entropy_coef": 0.0, "initial_deviation": 0.8}
        learner |= {"activation": "relu", "gamma": 0.98, "gae_lambda": 0.9, "steps_per_update": 16, "minibatches": 2}
    if len(spaces.bounds) > FEW_DIMENSIONS:
        learner |= {"hidden": 128, "learning_rate": 0.002, "half_rate_steps": 200_000, "initial_deviation": 0.4}
        learner |= {"gamma": 0.99, "steps_per_update": 64, "epochs": 5, "minibatches": 8}
    if spaces.images:
        learner |= {"hidden": 128, "learning_rate": 0.0015, "half_rate_steps": 1_000_000, "entropy_coef": 0.01}
        learner |= {
            "activation": "relu",
            "gamma": 0.99,
            "gae_lambda": 0.9,
            "steps_per_update": 32,
            "epochs": 2,
            "minibatches": 8,
        }
    if seats > 1:  # self-play needs wide exploration, and gains from crediting the last few moves
        slots = 64
        learner |= {"entropy_coef": 0.2, "temperature": 0.2, "gamma": 0.95, "gae_lambda": 0.6, "clip": 0.4}
        learner |= {"learning_rate": 0.002, "steps_per_update": 8, "epochs": 2, "minibatches": 4}
        learner |= {"layers": 3} if spaces.images else {}
        learner |= {"entropy_coef": 0.0} if spaces.bounds else {}
    learner |= {"algorithm": algorithm, "network": network, "scale_observations": True, "scale_returns": True}
    if algorithm == "a2c":
        return slots, learner | {"steps_per_update": 8, "epochs": 1, "minibatches": 1, "clip": 0.0}
    return slots, {"clip": 0.2, "shuffle": True} | learner


def _dqn(spaces: Spaces) -> tuple[int, Values]:
    learner: Values = {"algorithm": "dqn", "network": "cnn" if spaces.images else "mlp", "hidden": 128, "layers": 2}
    learner |= {
        "double": True,
        "dueling": True,
        "huber_delta": 100.0,
        "n_steps": 5,
        "gamma": 0.997,
        "learning_rate": 0.001,
        "max_grad_norm": 10.0,
    }
    learner |= {"batch_size": 256, "steps_per_update": 16, "target_sync_steps": 500}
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
        values |= {"league": {"snapshot_steps": 100_000, "self_share": 0.7, "opponent_share": 0.1}}
        values |= {"evaluation": {"games": 400}}
    return values
