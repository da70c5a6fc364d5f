"""The players `search:PLAYER` and `search:SIMULATIONS:PLAYER`."""

import contextlib
import contextvars
import math
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from .errors import InputError
from .games.registry import kind_of
from .settings.campaign import Campaign
from .settings.learners import ActorCritic

SIMULATIONS, MAX_SIMULATIONS = 250, 20_000  # for one decision
PREFIX = r"search:(?:([-+]?[0-9]{1,20}):)?"

_deadline = contextvars.ContextVar("deadline", default=math.inf)


class Named(NamedTuple):
    player: str
    simulations: int  # 0 for a player who does not search


def split(text: str) -> Named:
    if not (found := re.fullmatch(f"{PREFIX}(.*)", text, re.IGNORECASE | re.DOTALL)):
        return Named(text, 0)
    if not found[2] or found[2].lower().startswith("search:"):
        raise InputError(f"{text!r} should name a trained player, as in search:champion")
    if not 0 < (simulations := int(found[1] or SIMULATIONS)) <= MAX_SIMULATIONS:
        raise InputError(f"{text}: a search takes from 1 to {MAX_SIMULATIONS:,} simulations")
    return Named(found[2], simulations)


def joined(player: str, simulations: int) -> str:
    """The reverse of `split`."""
    return f"search:{f'{simulations}:' * (simulations != SIMULATIONS)}{player}" if simulations else player


def obstacle(trained: Campaign | None) -> str | None:
    """Why a player cannot search."""
    if not trained or not isinstance(trained.learner, ActorCritic):
        return "only a policy that was trained by A2C or PPO has a critic to go by"
    return None if kind_of(trained).searches else f"{trained.game} has no forward model"


def check(player: str, trained: Campaign | None) -> None:
    if why := obstacle(trained):
        raise InputError(f"{player} cannot search; {why}")


@contextlib.contextmanager
def within(seconds: float) -> Iterator[None]:
    """A search in this block begins no round after so long."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def is_late() -> bool:
    return time.monotonic() >= _deadline.get()
