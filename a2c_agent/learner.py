"""A network and its optimizer: the gradient of a rollout, a step along it, and everything that a resume needs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrimmage.checkpoint import Tensors
from scrimmage.errors import ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, returns, thinning
from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.encoders import Facts
from scrimmage.learning.rollout import Decisions, Rollout, is_known
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from . import maths
from .devices import choose_device, wanted_device
from .distributions import evaluate_options
from .networks import build
from .optimizer import Optimizer, Soap
from .policy import Decided, load_weights, weights


def _heavy_type(settings: ActorCritic, device: torch.device) -> torch.dtype | None:
    native = device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native and settings.precision == "auto" else None


class Minibatch(NamedTuple):
    batch: Batch
    choices: Array
    rows: Array  # of the rollout
    advantages: Array | None  # for the actor and for the critic; None if they are to follow from the present values
    is_last: bool = True  # of its update


class ActorCriticLearner:
    def __init__(self, campaign: Campaign, tensors: Tensors) -> None:
        settings = campaign.learner
        assert isinstance(settings, ActorCritic)
        self._campaign, self.settings = campaign, settings
        self.device, self.encoder = choose_device(wanted_device(settings)), kind_of(campaign).encoder(campaign)
        self.network = build(campaign, self.encoder.inputs, _heavy_type(settings, self.device)).to(self.device)
        self.parameters: list[Tensor] = [one for one in self.network.parameters() if one.requires_grad]
        self._optimizer = (
            Soap(self.parameters) if settings.optimizer == "soap" else Optimizer(self.parameters, settings.optimizer)
        )
        self._gradients = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = int(tensors.get("steps", 0))  # another run's policy comes without
        self._kept = settings.kept_options if isinstance(self.encoder.inputs, Facts) else 0
        self._thinning = np.random.default_rng([campaign.seed, self.steps, self._kept])
        if tensors:
            load_weights(self.network, tensors)
            self._optimizer.restore(tensors)

    def _values(self, summary: Tensor) -> Array | float:
        """Only PPO needs them from the time of acting."""
        return self.network.value(summary).cpu().numpy() if self.settings.clip else 0.0

    @torch.inference_mode()
    def valued(self, decided: Decided) -> Decisions:
        _, batch, choices, log_probs, outputs, summary = decided
        if self._kept and isinstance(batch, OptionBatch):
            uniform = self._thinning.random(len(outputs), np.float32)
            batch, choices, log_probs = thinning.thin(batch, outputs.cpu().numpy(), choices, self._kept, uniform)
        return Decisions(batch, choices, log_probs, self._values(summary))

    @torch.inference_mode()
    def valued_ends(self, observations: Array, like: Array) -> Decisions:
        """The last observations of truncated episodes, as decisions that nothing is chosen in. `like` are choices."""
        batch, none = (
            self.encoder.encode(observations).batch,
            np.zeros((len(observations), *like.shape[1:]), like.dtype),
        )
        return Decisions(batch, none, 0.0, self._values(self.network(batch)[1]))

    def _advantages(self, rows: Array, values: Array) -> Array:
        """[2, rows]: for the actor, and for the critic's targets."""
        settings, given = self.settings, (rows["reward"], values * rows["sign"], rows["successor"], rows["terminal"])
        own = returns.advantages(*given, settings.gamma, settings.gae_lambda)
        is_apart = settings.critic_lambda > settings.gae_lambda
        critics = returns.advantages(*given, settings.gamma, settings.critic_lambda) if is_apart else own
        both: Array = np.stack([own, critics]) * rows["sign"]
        return both

    def minibatches(self, rollout: Rollout) -> Iterator[Minibatch]:
        """One for each gradient step of an update."""
        settings, whole = self.settings, Minibatch(rollout.batch, rollout.choices, rollout.rows, None)
        if not settings.clip:
            yield whole
            return
        advantages, known = self._advantages(whole.rows, whole.rows["value"]), np.flatnonzero(is_known(whole.rows))
        known = np.resize(known, max(len(known), settings.minibatches))
        generator = np.random.default_rng([self._campaign.seed, self.steps])
        for epoch in range(1, settings.epochs + 1):
            parts = np.array_split(generator.permutation(known) if settings.shuffle else known, settings.minibatches)
            for part in parts:
                own = part if settings.shuffle else slice(part.min(), part.max() + 1)
                batch = whole.batch.part(own.start, own.stop) if isinstance(own, slice) else whole.batch.take(own)
                is_last = epoch == settings.epochs and part is parts[-1]
                yield Minibatch(batch, whole.choices[own], whole.rows[own], advantages[:, own], is_last)

    def _on_device(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    def backward(self, minibatch: Minibatch) -> maths.Losses:
        """Find the gradient of a minibatch's loss."""
        settings, network, (batch, choices, rows, advantages, is_last) = self.settings, self.network, minibatch
        batch, log_kept = thinning.split(batch) if self._kept and isinstance(batch, OptionBatch) else (batch, None)
        outputs, summary = network(batch)
        value_t, known = network.value(summary), is_known(rows)
        acted_values = value_t.detach().cpu().numpy() if advantages is None else rows["value"]
        advantages = self._advantages(rows, acted_values) if advantages is None else advantages
        arrays = (advantages[0], acted_values + advantages[1], known / np.float32(np.count_nonzero(known)))
        advantage_t, return_t, weight_t = map(self._on_device, arrays)
        if settings.normalize_advantages:
            advantage_t = maths.standardised(advantage_t, weight_t)
        if isinstance(batch, OptionBatch):
            log_prob_t, entropy_t = evaluate_options(outputs, batch, choices, log_kept)
        else:
            log_prob_t, entropy_t = network.distribution.evaluate(outputs, batch, choices)
        if settings.clip:
            gain_t = maths.ppo_gain(log_prob_t, self._on_device(rows["log_prob"]), advantage_t, settings.clip)
        else:
            gain_t = maths.a2c_gain(log_prob_t, advantage_t)
        losses = maths.losses(gain_t, network.value_error(value_t, return_t), entropy_t, weight_t)
        curriculum = self._campaign.curriculum
        entropy_coef = settings.entropy_coef * curriculum.factor(curriculum.entropy, self.steps)
        total = losses.policy_loss.add(losses.value_loss, alpha=settings.value_coef).sub(
            losses.entropy, alpha=entropy_coef
        )
        gradients = network.gradients(total, self.parameters)
        self._gradients = [one.contiguous() for one in gradients]
        if is_last:
            network.observe(batch, return_t)
        return losses

    def shared(self) -> list[Tensor]:
        """What replicas average before each step."""
        moments = (one for name, one in self.network.named_buffers() if name.endswith(("running_mean", "running_var")))
        return [*self._gradients, *moments, *(scale.pending for scale in self.network.scales())]

    def drifting(self) -> list[Tensor]:
        """What replicas average after each update: a step that multiplies matrices rounds as each processor does."""
        return [one.detach() for one in self.parameters] if isinstance(self._optimizer, Soap) else []

    def step(self) -> None:
        """Follow the gradient. One that is not finite changes nothing."""
        norm = torch.nn.utils.get_total_norm(self._gradients, foreach=True)
        if not norm.isfinite():
            raise ScrimmageError(f"the loss is not finite after {self.steps:,} steps; try a lower learning rate")
        divisor = (norm / self.settings.max_grad_norm).clamp_(min=1)
        self._optimizer.step(self._gradients, self._campaign.rate_at(self.steps), divisor)
        self.network.refresh()

    def conclude(self, decisions: int) -> None:
        """After an update's last step: count so many decisions as learned."""
        self.network.rescale()
        self.steps += decisions

    def tensors(self) -> Tensors:
        return weights(self.network) | self._optimizer.tensors() | {"steps": np.array(self.steps)}
