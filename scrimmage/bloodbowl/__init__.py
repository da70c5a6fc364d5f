"""Blood Bowl. Importing this registers `BloodBowl-v0` with Gymnasium; the engine is loaded only when it is used."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from .envs.aec_env import BloodBowlAECEnv
    from .game import BloodBowlGame

# Gymnasium's default wrappers would hide `action_masks()`. The environment checks the order of calls itself.
gymnasium.register(
    "BloodBowl-v0",
    entry_point="scrimmage.bloodbowl.envs.gym_env:BloodBowlEnv",
    vector_entry_point="scrimmage.bloodbowl.envs.gym_env:BloodBowlVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)


def pettingzoo_env(size: int = 11, **options: Any) -> "BloodBowlAECEnv":
    """A game between two agents who take turns, for PettingZoo."""
    from .envs.aec_env import BloodBowlAECEnv

    return BloodBowlAECEnv(size=size, **options)


def new_game(size: int = 11, seed: int = 0, pathfinding: bool = False, raw_mask: bool = False) -> "BloodBowlGame":
    """A game to play and clone, before its first decision. The seed fixes its dice."""
    from .game import BloodBowlGame

    return BloodBowlGame.new(size=size, seed=seed, pathfinding=pathfinding, raw_mask=raw_mask)


def games_in(observation: Any, seed: int = 0) -> list["BloodBowlGame"]:
    """The games of an actor's `Observation` message, in its order, to play on with dice of their own."""
    from .game import BloodBowlGame

    return BloodBowlGame.from_observation(observation, seed)
