"""What a learner's frozen policy offers to a program that plays it without a service."""

import os
import pkgutil
import warnings
from collections.abc import Callable
from typing import Protocol

from scrimmage import checkpoint, plugins, searching
from scrimmage.games.registry import overlay, parse_campaign
from scrimmage.plugins.registry import changes
from scrimmage.settings.campaign import Campaign

from . import Array
from .batches import Batch
from .encoders import Encoder
from .tick import Tick

Appraise = Callable[[Batch], tuple[Array, Array]]  # to float64 logits by option, and values by decision
LookAhead = Callable[[Array, int], Array]  # from one observation, as a batch, and random bits, to better logits


class Session(Protocol):
    """Whatever a policy remembers of the games in one set of slots."""

    def act(self, tick: Tick, seed: int) -> Array: ...


class Policy(Protocol):
    """Weights, which any number of sessions may share."""

    encoder: Encoder

    def session(self) -> Session: ...

    def weigh(self, batch: Batch) -> tuple[Array | None, float]:
        """For a batch of one: the probability of each option or discrete value, if it has those, and its value."""


def load(
    path: str | os.PathLike[str], temperature: float | None = None, simulations: int = 0
) -> tuple[Campaign, Policy]:
    """Of a run folder or a checkpoint file. This imports its learner's framework."""
    saved, notes = checkpoint.load(path)
    for note in notes:
        warnings.warn(f"{note}; using an earlier checkpoint", stacklevel=3)
    if change := changes(saved.campaign.plugins, plugins.offers() if saved.campaign.plugins else {}):
        warnings.warn(f"{path}: {'; '.join(change)}", stacklevel=3)
    campaign = saved.campaign
    if temperature is not None:
        campaign = parse_campaign(overlay(campaign.model_dump(), {"learner": {"temperature": temperature}}), str(path))
    if simulations:
        searching.check(os.fspath(path), campaign)
    frozen = pkgutil.resolve_name(f"scrimmage.{campaign.learner.service}.policy:FrozenPolicy")
    return campaign, frozen(campaign, saved.dated(), simulations) if simulations else frozen(campaign, saved.tensors)
