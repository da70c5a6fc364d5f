"""Choosing actions with a network."""

import os
import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrimmage import checkpoint
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.encoders import plans
from scrimmage.bloodbowl.positions import pack, unpack
from scrimmage.bloodbowl.rules.dice import noise
from scrimmage.checkpoint import POLICY, Tensors
from scrimmage.compiled.jit import Array, kernel
from scrimmage.errors import InputError
from scrimmage.settings.campaign import A2C, BloodBowlCampaign

from . import maths
from .batch import Batch
from .networks import Network, Planner, build


@kernel
def _uniform(games: Array, seed: np.uint64, numbers: Array, uniform: Array) -> None:
    for i in range(len(games)):
        uniform[i] = (noise(games[i], seed, numbers[i]) >> np.uint64(11)) / 2.0**53


class Decided(NamedTuple):
    """The decisions that a network took in one tick."""

    places: Array  # among the tick's games; the others went on with a plan
    batch: Batch
    choices: Array  # each as a place among its decision's options
    log_probs: Array
    summary: Tensor


class Hand:
    """A `Bot` that plays a network's choices in one set of slots, and keeps the planner's plans for them."""

    def __init__(self, network: Network, temperature: float = 1.0) -> None:
        self._network, self._temperature = network, temperature
        self._plans, self._scratch = np.zeros(0, plans.Plan.dtype), np.empty(1, Paths.dtype)

    def __call__(self, games: Array, slots: Array, seed: int, numbers: Array) -> Array:
        return self.act(pack(games, slots), slots, seed, numbers)[0]

    def _decide(self, games: Array, seed: int, numbers: Array, places: Array) -> tuple[Array, Decided]:
        batch, meanings = self._network.look(games)
        with torch.inference_mode():
            logits, summary = self._network(batch)
        uniform, log_probs, choices = np.empty(len(games)), np.empty(len(games)), np.empty(len(games), np.int64)
        _uniform(games, np.uint64(seed), numbers, uniform)
        tempered = logits.cpu().numpy().astype(np.float64) / self._temperature
        maths.sample(tempered, uniform, batch.counts, choices, log_probs)
        return meanings[batch.starts + choices], Decided(places, batch, choices, log_probs, summary)

    def act(self, positions: Array, slots: Array, seed: int, numbers: Array) -> tuple[Array, Decided | None]:
        """An action for each packed position."""
        actions, games = np.empty(len(slots), np.int64), unpack(positions)
        if not len(slots):
            return actions, None
        if not isinstance(self._network, Planner):
            return self._decide(games, seed, numbers, np.arange(len(slots)))
        if (missing := slots.max() + 1 - len(self._plans)) > 0:
            self._plans = np.concatenate([self._plans, np.zeros(missing, plans.Plan.dtype)])
        plans.follow(games, slots, self._plans, actions)
        if not len(places := np.flatnonzero(actions == plans.UNDECIDED)):
            return actions, None
        games, first = unpack(positions[places]), np.empty(len(places), np.int64)
        aims, decided = self._decide(games, seed, numbers[places], places)
        plans.begin(games, slots[places], aims, self._plans, self._scratch, first)
        actions[places] = first
        return actions, decided


def weights(network: Network) -> Tensors:
    return {POLICY + name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: Network, tensors: Tensors) -> None:
    own = {name.removeprefix(POLICY): torch.tensor(t) for name, t in tensors.items() if name.startswith(POLICY)}
    network.load_state_dict(own)


class FrozenPolicy:
    """A checkpoint's `Policy`.

    It computes in float64: in float32 the rounding depends on the batch, and now and then that changes a choice.
    """

    TEMPERATURE = A2C.FROZEN_TEMPERATURE

    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        self.network = build(campaign)
        load_weights(self.network, tensors)
        self.network.double()
        self._only_size = campaign.size if campaign.learner.network == "cnn" else None

    def session(self) -> Hand:
        return Hand(self.network, self.TEMPERATURE)

    def check_size(self, size: int) -> None:
        if self._only_size not in (None, size):
            raise InputError(f"the policy is a convolutional network for size {self._only_size}, not {size}")

    def inspect(self, positions: Array) -> list[tuple[list[int], list[float], float]]:
        """For each packed position: the actions at which its options end, their probabilities, and its value."""
        batch, meanings = self.network.look(unpack(positions))
        with torch.inference_mode():
            logits, summary = self.network(batch)
            log_probs = maths.log_softmax(logits / self.TEMPERATURE, torch.from_numpy(batch.rows), len(positions))
            values = self.network.value(summary).tolist()
        actions, views = meanings["action"] if meanings.dtype.names else meanings, []
        for start, end, value in zip(batch.starts, batch.counts.cumsum(), values, strict=True):
            distinct, groups = np.unique(actions[start:end], return_inverse=True)
            views.append((distinct.tolist(), np.bincount(groups, log_probs[start:end].exp().numpy()).tolist(), value))
        return views


def load_bot(path: str | os.PathLike[str]) -> FrozenPolicy:
    """The policy of a run folder or a checkpoint file."""
    saved, notes = checkpoint.load(path)
    for note in notes:
        warnings.warn(f"{note}; using an earlier checkpoint", stacklevel=2)
    if not isinstance(saved.campaign, BloodBowlCampaign):
        raise InputError(f"{path} plays rock-paper-scissors, not Blood Bowl")
    return FrozenPolicy(saved.campaign, saved.tensors)
