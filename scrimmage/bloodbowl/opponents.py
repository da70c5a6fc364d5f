"""The coaches that play in the user's own process: by name, by path, or as objects."""

import os
import pkgutil
from collections.abc import Mapping
from types import MappingProxyType

from scrimmage import champion
from scrimmage.errors import InputError

from .bots import Bot, Policy, heuristic, random

SCRIPTED: Mapping[str, Bot] = MappingProxyType({"random": random.choose, "heuristic": heuristic.choose})
POLICY_LOADER = "scrimmage.a2c_agent.policy:load_bot"  # imports PyTorch, so it is looked up only for a trained player

Coach = str | os.PathLike[str] | Policy | Bot


def load(coach: Coach, size: int = 11) -> Policy | Bot:
    """What a name or a path stands for. `size` chooses among the champions."""
    if isinstance(coach, Policy) or callable(coach):
        return coach
    name = coach.lower() if isinstance(coach, str) else ""
    if name in SCRIPTED:
        return SCRIPTED[name]
    if name == champion.NAME:
        coach = champion.path("bloodbowl", size)
    if not isinstance(coach, str | os.PathLike) or not os.path.exists(os.path.expanduser(coach)):  # noqa: PTH110, PTH111
        raise InputError(
            f"unknown player {coach!r}: it is not 'random', 'heuristic', 'champion', a run folder, a checkpoint file, "
            "a policy or a bot"
        )
    policy: Policy = pkgutil.resolve_name(POLICY_LOADER)(coach)
    return policy


def start(coach: Coach, size: int) -> Bot:
    """A bot for one set of slots."""
    if isinstance(found := load(coach, size), Policy):
        found.check_size(size)
        return found.session()
    return found
