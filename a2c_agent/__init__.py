"""The A2C and PPO learner, in PyTorch."""

import os
from typing import Any


def botbowl_agent(player: str | os.PathLike[str], name: str = "Scrimmage", seed: int = 0) -> Any:
    """A botbowl `Agent` that plays as a run folder, a checkpoint, "champion", "heuristic" or "random" does."""
    from scrimmage.bloodbowl.interop.agent import botbowl_agent

    return botbowl_agent(player, name, seed)
