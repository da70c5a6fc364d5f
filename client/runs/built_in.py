"""The built-in campaigns, as the keys that they set."""

from scrimmage.games.kind import Values

_STEPS = {1: 300_000, 3: 600_000, 5: 800_000, 7: 1_000_000, 11: 1_200_000}
_LEAGUE_STEPS = {1: 1_500_000, 3: 5_000_000, 5: 2_000_000, 7: 2_000_000, 11: 34_000_000}
_LEAGUE_FIRST_STEPS = 600_000
_LEAGUE_REWARDS = dict.fromkeys(("catch", "interception", "fumble", "progress", "potential"), 0.0) | {
    "touchdown": 0.5,
    "win": 0.5,
    "pickup": 0.03,
    "knocked_down": -0.01,
    "knocked_out": -0.04,
    "casualty": -0.06,
}
_TUTORIAL_STEPS = {1: 1_000_000, 3: 10_000_000, 5: 100_000_000, 7: 100_000_000, 11: 100_000_000}

_A2C_TUTORIAL = {
    "trials": 1,
    "games_per_trial": 8,
    "raw_mask": True,
    "ask_forced": True,
    "step_limit": 2000,
    "evaluation": {"games": 100},
    "rewards": {"win": 0, "potential": 0},
    "learner": {
        "network": "cnn",
        "hidden": 256,
        "optimizer": "rmsprop",
        "learning_rate": 0.001,
        "half_rate_steps": 0,
        "steps_per_update": 20,
        "gamma": 0.99,
        "gae_lambda": 1,
        "normalize_advantages": False,
        "entropy_coef": 0.01,
        "value_coef": 0.5,
        "max_grad_norm": 0.05,
    },
}
_DQN_TUTORIAL = {
    "games": 1000,
    "trials": 1,
    "round_reward": 0,
    "learner": {
        "hidden": 24,
        "learning_rate": 0.00025,
        "gamma": 0.99,
        "batch_size": 50,
        "replay_size": 100_000,
        "steps_per_update": 1,
        "target_sync_steps": 1000,
        "epsilon_end": 0.05,
        "epsilon_steps": 1000,
    },
}
_RPS = {"game": "rps", "opponent": "heuristic"}


def _blood_bowl(size: int, steps: dict[int, int]) -> Values:
    return {"game": "bloodbowl", "size": size, "steps": steps[size]}


def _against_random(size: int) -> Values:
    """On the full pitch, fewer and fuller ticks learn as much from an update."""
    wide = {"games_per_trial": 256, "learner": {"steps_per_update": 3}}
    return _blood_bowl(size, _STEPS) | (wide if size == 11 else {})


def _league(size: int) -> Values:
    steps = _LEAGUE_STEPS[size]
    return _blood_bowl(size, _LEAGUE_STEPS) | {
        "opponent": "heuristic",
        "trials": 4,
        "games_per_trial": 192 if size == 11 else 128,
        "evaluation": {"every_seconds": 0, "curve_points": 10},
        "rewards": _LEAGUE_REWARDS,
        "learner": {
            "algorithm": "ppo",
            "network": "tactician",
            "hidden": 48,
            "optimizer": "soap",
            "learning_rate": 0.002,
            "half_rate_steps": 0,
            "steps_per_update": 24 if size == 11 else 16,
            "gamma": 1,
            "gae_lambda": 0.88,
            "critic_lambda": 0.95,
            "clip": 0.2,
            "minibatches": 6 if size == 11 else 4,
            "kept_options": 8,
            "entropy_coef": 0.04,
            "temperature": 0.2,
            "value_coef": 1,
            "max_grad_norm": 2,
        },
        "league": {"snapshot_steps": steps // 12, "self_share": 0.85, "opponent_share": 0.1, "negamax": True},
        "curriculum": {
            "first_size": 5,
            "first_steps": _LEAGUE_FIRST_STEPS if size > 7 else 0,
            "anneal_steps": steps,
            "learning_rate": 0.03,
            "entropy": 0.2,
            "shaping": 0.3,
        },
    }


BUILT_IN: dict[str, tuple[str, Values]] = {  # by name: a description, and the keys
    "rps": ("DQN against the heuristic player", _RPS | {"steps": 6000, "trials": 32}),
    "rps-tutorial": ("the DQN tutorial's network and settings, 1,000 trials", _RPS | _DQN_TUTORIAL),
    **{f"botbowl-{size}": (f"A2C against random, {size} a side", _against_random(size)) for size in _STEPS},
    **{
        f"botbowl-{size}-league": (
            f"the champion's recipe: a league, mostly of self-play, {size} a side",
            _league(size),
        )
        for size in _STEPS
    },
    **{
        f"botbowl-{size}-tutorial": (
            f"the A2C tutorial's network and settings, {size} a side",
            _blood_bowl(size, _TUTORIAL_STEPS) | _A2C_TUTORIAL,
        )
        for size in _STEPS
    },
}
FAMILIES = {
    "gymnasium:ID": "PPO on a Gymnasium environment, such as gymnasium:CartPole-v1",
    "pettingzoo:ID": "PPO on a PettingZoo environment, such as pettingzoo:classic/connect_four-v3",
}
