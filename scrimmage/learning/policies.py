"""What a learner's frozen policy offers to a program that plays it without a service."""

import os
import pkgutil
import warnings
from typing import Protocol

from scrimmage import checkpoint
from scrimmage.settings.campaign import Campaign

from . import Array
from .tick import Tick


class Session(Protocol):
    """Whatever a policy remembers of the games in one set of slots."""

    def act(self, tick: Tick, seed: int) -> Array: ...


class Policy(Protocol):
    """Weights, which any number of sessions may share."""

    def session(self) -> Session: ...


def load(path: str | os.PathLike[str]) -> tuple[Campaign, Policy]:
    """Of a run folder or a checkpoint file. This imports its learner's framework."""
    saved, notes = checkpoint.load(path)
    for note in notes:
        warnings.warn(f"{note}; using an earlier checkpoint", stacklevel=3)
    frozen = pkgutil.resolve_name(f"scrimmage.{saved.campaign.learner.service}.policy:FrozenPolicy")
    return saved.campaign, frozen(saved.campaign, saved.tensors)
