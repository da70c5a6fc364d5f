"""Behaviour cloning: the actor learns the recorded choices, and the critic the returns that followed."""

import numpy as np
import torch
from torch import Tensor

from scrimmage.checkpoint import Tensors
from scrimmage.errors import ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, sampling
from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.examples import Examples, Fit
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from . import maths, threads
from .devices import choose_device
from .distributions import Gaussian, like
from .networks import build
from .optimizer import Optimizer
from .policy import weights

_GREEDY = 1e-9  # as a temperature


def log_total(log_probs: Tensor, rows: Tensor, decisions: int) -> Tensor:
    """The logarithm of the sum of each decision's probabilities. They are flat, and `rows` gives whose each is."""
    zeros = log_probs.new_zeros(decisions)
    largest = zeros.scatter_reduce(0, rows, log_probs.detach(), "amax", include_self=False)
    return largest + zeros.index_add(0, rows, (log_probs - largest.index_select(0, rows)).exp()).log()


class NetworkImitator:
    """A continuous action's deviation is not fitted: it would vanish, and leave later training nothing to explore."""

    def __init__(self, campaign: Campaign) -> None:
        settings = campaign.learner
        assert isinstance(settings, ActorCritic)
        threads.use(threads.thread_count(campaign))
        self._device = choose_device(
            "cpu" if settings.device == "auto" and settings.network == "mlp" else settings.device
        )
        self.encoder = kind_of(campaign).encoder(campaign)
        self._network = build(campaign, self.encoder.inputs).to(self._device)
        self._network.distribution.requires_grad_(False)
        self._parameters: list[Tensor] = [one for one in self._network.parameters() if one.requires_grad]
        self._optimizer = Optimizer(self._parameters, "adam")
        # One with weights of its own learns apart, so that the returns, which are mostly luck, do not shape the actor.
        has_critic = any(one.requires_grad for one in self._network.critic.parameters())
        self._detaches = has_critic and not self._network.critic_is_apart

    def _batch(self, examples: Examples) -> Batch:
        return self.encoder.encode(examples.labelled.seen).batch

    def _log_probs(self, outputs: Tensor, batch: Batch, labelled: OptionBatch) -> Tensor:
        if not isinstance(batch, OptionBatch):
            return self._network.distribution.evaluate(outputs, batch, labelled.options)[0]
        every = maths.log_softmax(outputs, like(outputs, batch.rows), len(batch.counts))
        right = every.index_select(0, like(outputs, batch.starts[labelled.rows] + labelled.options))
        return log_total(right, like(outputs, labelled.rows), len(batch.counts))

    @torch.no_grad()
    def calibrate(self, examples: Examples) -> None:
        self._network.observe(self._batch(examples), torch.from_numpy(examples.returns).to(self._device))
        self._network.rescale()

    def learn(self, examples: Examples, rate: float) -> float:
        network, batch = self._network.train(), self._batch(examples)
        outputs, summary = network(batch)
        loss = -self._log_probs(outputs, batch, examples.labelled).mean()
        value = network.value(summary.detach() if self._detaches else summary)
        total = loss + network.value_error(value, like(value, examples.returns)).square().mean()
        if not total.isfinite():
            raise ScrimmageError("the loss is not finite; the dataset may hold a NaN, or try a lower learning rate")
        gradients = network.gradients(total, self._parameters)
        self._optimizer.step([one.contiguous() for one in gradients], rate, total.new_ones(()))
        network.refresh()
        return loss.item()

    @torch.no_grad()
    def fit(self, examples: Examples) -> Fit:
        batch, labelled, distribution = self._batch(examples), examples.labelled, self._network.distribution
        outputs = self._network.eval()(batch)[0]
        loss = -self._log_probs(outputs, batch, labelled).cpu().numpy()

        def uniform(count: int) -> Array:
            """Breaks ties without favouring the first option."""
            return sampling.uniform(0, np.arange(examples.size), np.zeros(examples.size), count)

        choices = distribution.sample(outputs, batch, uniform, _GREEDY)[0]
        if isinstance(distribution, Gaussian):
            return Fit(loss, None, choices - labelled.options)
        same = (choices[labelled.rows] == labelled.options).reshape(len(labelled.options), -1).all(1)
        return Fit(loss, np.logical_or.reduceat(same, labelled.starts), None)

    def tensors(self) -> Tensors:
        return weights(self._network)
