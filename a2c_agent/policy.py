"""Choosing actions with a network."""

import functools
import os
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrimmage.checkpoint import POLICY, Tensors
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, policies, sampling
from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.encoders import Encoder
from scrimmage.learning.tick import Tick
from scrimmage.settings.campaign import Campaign

from . import maths
from .networks import Network, build


class Decided(NamedTuple):
    """The decisions that a network took in one tick."""

    places: Array  # among the tick's rows; the others went on with a plan
    batch: Batch
    choices: Array
    log_probs: Array
    outputs: Tensor
    summary: Tensor


class Sampler:
    """A `Session`: it plays a network's choices in one set of slots."""

    def __init__(self, network: Network, encoder: Encoder, temperature: float = 1.0) -> None:
        self._network, self._play, self._temperature = network, encoder.start(), temperature

    def decide(self, tick: Tick, seed: int) -> tuple[Array, list[Decided]]:
        """An action for each row, and the network's part in them, if it had any."""
        made: list[Decided] = []

        def choose(batch: Batch, places: Array) -> Array:
            uniform = functools.partial(sampling.uniform, seed, tick.numbers[places], tick.turns[places])
            with torch.inference_mode():
                outputs, summary = self._network(batch)
                choices, log_probs = self._network.distribution.sample(outputs, batch, uniform, self._temperature)
            made.append(Decided(places, batch, choices, log_probs, outputs, summary))
            return choices

        return self._play(tick, choose) if len(tick.slots) else tick.slots, made

    def act(self, tick: Tick, seed: int) -> Array:
        return self.decide(tick, seed)[0]

    def extend(self, tick: Tick, actions: Array) -> Array:
        return self._play.extend(tick, actions)


def weights(network: Network) -> Tensors:
    return {POLICY + name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: Network, tensors: Tensors) -> None:
    own = {name.removeprefix(POLICY): torch.tensor(t) for name, t in tensors.items() if name.startswith(POLICY)}
    network.load(own)


class Searcher(Sampler):
    """It searches one decision at a time, so no choice depends on the rest of its tick."""

    def __init__(self, network: Network, encoder: Encoder, temperature: float, look_ahead: policies.LookAhead) -> None:
        super().__init__(network, encoder, temperature)
        self._look_ahead = look_ahead

    def decide(self, tick: Tick, seed: int) -> tuple[Array, list[Decided]]:
        def choose(batch: Batch, places: Array) -> Array:
            assert isinstance(batch, OptionBatch)
            uniform = sampling.uniform(seed, tick.numbers[places], tick.turns[places], 2)
            noises = zip(places.tolist(), (uniform[:, 1] * 2**53).astype(np.int64).tolist(), strict=True)
            logits = np.concatenate([self._look_ahead(tick.observations[i : i + 1], noise) for i, noise in noises])
            return sampling.categorical(logits / self._temperature, batch.counts, uniform[:, 0])[0]

        return self._play(tick, choose) if len(tick.slots) else tick.slots, []


class FrozenPolicy:
    """A checkpoint's `Policy`. With `simulations` its sessions search, by the rewards at the tensors' `steps`."""

    def __init__(self, campaign: Campaign, tensors: Tensors, simulations: int = 0) -> None:
        self.encoder, self._temperature = kind_of(campaign).encoder(campaign), campaign.learner.temperature
        self.network = build(campaign, self.encoder.inputs)
        load_weights(self.network, tensors)
        self._campaign, self._simulations, self._steps = campaign, simulations, int(tensors.get("steps", 0))
        if simulations:
            self.session()  # which loads its compiled code
        else:
            self.network.freeze()

    @torch.inference_mode()
    def _appraise(self, batch: Batch) -> tuple[Array, Array]:
        logits, summary = self.network(batch)
        return logits.double().numpy(), self.network.value(summary).double().numpy()

    def session(self) -> Sampler:
        if self._simulations:
            look_ahead = kind_of(self._campaign).look_ahead(
                self._campaign, self._steps, self._appraise, self._simulations
            )
            return Searcher(self.network, self.encoder, self._temperature, look_ahead)
        return Sampler(self.network, self.encoder, self._temperature)

    @torch.inference_mode()
    def weigh(self, batch: Batch) -> tuple[Array | None, float]:
        outputs, summary = self.network(batch)
        chances = self.network.distribution.probabilities(outputs, batch, self._temperature)
        return chances, self.network.value(summary).item()

    def inspect(self, observations: Array) -> list[tuple[list[int], list[float], float]]:
        """For each observation: the actions that its options stand for, their probabilities, and its value."""
        batch, actions = self.encoder.encode(observations)
        if not isinstance(batch, OptionBatch) or actions is None:
            raise InputError("only a policy that scores options can be inspected")
        with torch.inference_mode():
            logits, summary = self.network(batch)
            log_probs = maths.log_softmax(logits / self._temperature, torch.from_numpy(batch.rows), len(observations))
            values, views = self.network.value(summary).tolist(), []
        for start, end, value in zip(batch.starts, batch.counts.cumsum(), values, strict=True):
            distinct, groups = np.unique(actions[start:end], return_inverse=True)
            views.append((distinct.tolist(), np.bincount(groups, log_probs[start:end].exp().numpy()).tolist(), value))
        return views


def load_bot(path: str | os.PathLike[str]) -> Any:
    """The policy of a run folder or a checkpoint file, as an opponent for its game's Python environments."""
    campaign, policy = policies.load(path)
    return kind_of(campaign).bot(campaign, policy)
