"""Choosing actions with a network."""

import warnings
from pathlib import Path

import numpy as np
import torch

from scrimmage import checkpoint
from scrimmage.bloodbowl.bots import Bot
from scrimmage.bloodbowl.jit import Array, kernel
from scrimmage.bloodbowl.positions import pack, unpack
from scrimmage.bloodbowl.rules.dice import noise
from scrimmage.checkpoint import POLICY, Tensors
from scrimmage.errors import InputError
from scrimmage.settings.campaign import BloodBowlCampaign

from . import maths
from .networks import Batch, Network, build


@kernel
def _uniform(games: Array, seed: np.uint64, numbers: Array, uniform: Array) -> None:
    for i in range(len(games)):
        uniform[i] = (noise(games[i], seed, numbers[i]) >> np.uint64(11)) / 2.0**53


def choose(network: Network, batch: Batch, seed: int, numbers: Array, temperature: float = 1.0) -> Array:
    """Sample each decision's choice, as a place among its legal actions."""
    with torch.inference_mode():
        logits = network(batch)[0].cpu().numpy().astype(np.float64) / temperature
    uniform, choices = np.empty(len(numbers)), np.empty(len(numbers), np.int64)
    _uniform(batch.games, np.uint64(seed), numbers, uniform)
    maths.sample(logits, uniform, batch.counts, choices)
    return choices


def weights(network: Network) -> Tensors:
    return {POLICY + name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: Network, tensors: Tensors) -> None:
    own = {name.removeprefix(POLICY): torch.tensor(t) for name, t in tensors.items() if name.startswith(POLICY)}
    network.load_state_dict(own)


class FrozenPolicy:
    """A `Bot` that plays a checkpoint's policy.

    It computes in float64: in float32 the rounding depends on the batch, and now and then that changes a choice.
    """

    TEMPERATURE = 0.5  # favours its best action, yet is not stuck in one that is only just ahead

    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        self.network = build(campaign)
        load_weights(self.network, tensors)
        self.network.double()

    def __call__(self, games: Array, slots: Array, seed: int, numbers: Array) -> Array:
        return self.act(unpack(pack(games, slots)), seed, numbers)

    def act(self, games: Array, seed: int, numbers: Array) -> Array:
        if not len(games):
            return np.empty(0, np.int64)
        batch = Batch.of(games)
        actions: Array = batch.legal[batch.starts + choose(self.network, batch, seed, numbers, self.TEMPERATURE)]
        return actions


def load_bot(path: Path) -> Bot:
    """The policy of a run folder or a checkpoint file."""
    saved, notes = checkpoint.load(path)
    for note in notes:
        warnings.warn(f"{note}; using an earlier checkpoint", stacklevel=2)
    if not isinstance(saved.campaign, BloodBowlCampaign):
        raise InputError(f"{path} plays rock-paper-scissors, not Blood Bowl")
    return FrozenPolicy(saved.campaign, saved.tensors)
