"""How many CPU threads a network computes on. Each run has a thread of its own, and the count is that thread's."""

import contextlib
import functools
from collections.abc import Iterator

import torch

from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import load_deployment
from scrimmage.settings.learners import ActorCritic

OTHER_SERVICES_CORES = 2
FEW_GAMES = 16


@functools.cache
def _cores() -> int:
    return load_deployment().cores


def thread_count(campaign: Campaign) -> int:
    """Threads that wait for a busy core cost more than they bring, so some cores are left to the other services.

    Beside a CNN, those of a game with a compiled engine have almost nothing to do.
    """
    settings = campaign.learner
    assert isinstance(settings, ActorCritic)
    cores = _cores()
    wanted = 1 if settings.network == "mlp" else min(4, (cores - OTHER_SERVICES_CORES) // 2)
    if settings.network == "cnn" and kind_of(campaign).compiled:
        wanted = min(8, cores)
    return settings.threads or max(1, wanted)


def acting_count(campaign: Campaign) -> int:
    """A tick of a few games is done before a second thread has woken."""
    return 1 if campaign.games_per_trial <= FEW_GAMES else thread_count(campaign)


def use(count: int) -> None:
    torch.get_num_threads()  # or this thread's first operation would adopt the count that any thread set last
    torch.set_num_threads(count)


@contextlib.contextmanager
def updating(campaign: Campaign) -> Iterator[None]:
    acting, wanted = acting_count(campaign), thread_count(campaign)
    if acting == wanted:  # setting the count empties caches
        yield
        return
    use(wanted)
    try:
        yield
    finally:
        use(acting)
