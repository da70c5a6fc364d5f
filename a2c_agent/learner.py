"""A network and its optimizer: the gradient of a rollout, a step along it, and everything that a resume needs."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrimmage.checkpoint import Tensors
from scrimmage.compiled.jit import Array
from scrimmage.errors import ScrimmageError
from scrimmage.settings.campaign import A2C, BloodBowlCampaign

from . import maths
from .batch import Batch
from .devices import choose_device
from .networks import build
from .policy import Decided, load_weights, weights
from .rollout import Rollout, is_known

OPTIMIZER = "optimizer/"


def _heavy_type(settings: A2C, device: torch.device) -> torch.dtype | None:
    native = device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native and settings.precision == "auto" else None


def rmsprop(parameters: list[torch.nn.Parameter]) -> torch.optim.Adam:
    """PyTorch has no fused RMSprop, but Adam without momentum is the same once its bias correction has worn off."""
    optimizer = torch.optim.Adam(parameters, betas=(0.0, 0.99), fused=True)
    for parameter in parameters:
        zeros = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        optimizer.state[parameter] = zeros | {"step": torch.tensor(1e4, device=parameter.device)}
    return optimizer


class Lesson(NamedTuple):
    batch: Batch
    rows: Array  # of the rollout
    advantages: Array | None  # None if they are to follow from the present values


class Learner:
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        self.settings, self.device = campaign.learner, choose_device(campaign.learner.device)
        self.network = build(campaign, _heavy_type(self.settings, self.device)).to(self.device)
        self._curriculum = campaign.curriculum
        self.parameters = list(self.network.parameters())
        rms = self.settings.optimizer == "rmsprop"
        self.optimizer = rmsprop(self.parameters) if rms else torch.optim.Adam(self.parameters, fused=True)
        self.steps = 0
        if tensors:
            self._restore(tensors)

    def judge(self, decided: Decided) -> Array | float:
        """The values of decisions just taken, which only PPO needs."""
        if not self.settings.clip:
            return 0.0
        with torch.inference_mode():
            return self.network.value(decided.summary).cpu().numpy()

    def _advantages(self, rows: Array, values: Array) -> Array:
        columns = (rows["reward"], values, rows["successor"], rows["terminal"])
        reward, values, successor, terminal = map(np.ascontiguousarray, columns)
        return maths.advantages(reward, values, successor, terminal, self.settings.gamma, self.settings.gae_lambda)

    def lessons(self, rollout: Rollout) -> list[Lesson]:
        """One for each gradient step. A stretch of a rollout holds all its games, so it needs no shuffling."""
        settings, batch, rows = self.settings, rollout.batch, rollout.rows
        if not settings.clip:
            return [Lesson(batch, rows, None)]
        advantages, known = self._advantages(rows, rows["value"]), np.flatnonzero(is_known(rows))
        parts = np.array_split(np.resize(known, max(len(known), settings.minibatches)), settings.minibatches)
        bounds = [(part[0], part[-1] + 1) for part in parts]
        return [Lesson(batch.part(a, b), rows[a:b], advantages[a:b]) for a, b in bounds] * settings.epochs

    def _on_device(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    def backward(self, lesson: Lesson) -> dict[str, float]:
        """Leave the gradient of a lesson's loss in the parameters."""
        settings, (batch, rows, advantages), acted = self.settings, lesson, None
        logits, summary = self.network(batch)
        values = self.network.value(summary)
        if advantages is None:
            advantages = self._advantages(rows, values.detach().cpu().numpy())
        else:
            acted = maths.Acted(self._on_device(rows["value"]), self._on_device(rows["log_prob"]), settings.clip)
        arrays = (batch.rows, batch.starts + rows["choice"], advantages, is_known(rows).astype(np.float32))
        owners, chosen, advantage_t, known_t = map(self._on_device, arrays)
        losses = maths.losses(
            logits, owners, chosen, values, advantage_t, known_t, settings.normalize_advantages, acted
        )
        entropy_coef = settings.entropy_coef * self._curriculum.factor(self._curriculum.entropy, self.steps)
        total = losses.policy_loss + settings.value_coef * losses.value_loss - entropy_coef * losses.entropy
        self.optimizer.zero_grad()
        total.backward()  # type: ignore[no-untyped-call]
        return {name: value.item() for name, value in losses._asdict().items()}

    def gradients(self) -> list[Tensor]:
        return [parameter.grad for parameter in self.parameters if parameter.grad is not None]

    def step(self, decisions: int) -> None:
        """Follow the gradient, and count so many decisions as learned. One that is not finite changes nothing."""
        norm = torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.max_grad_norm, foreach=True)
        if not norm.isfinite():
            raise ScrimmageError(f"the loss is not finite after {self.steps:,} steps; try a lower learning rate")
        rate = maths.learning_rate(self.settings.learning_rate, self.settings.half_rate_steps, self.steps)
        self.optimizer.param_groups[0]["lr"] = rate * self._curriculum.factor(
            self._curriculum.learning_rate, self.steps
        )
        self.optimizer.step()
        self.network.refresh()
        self.steps += decisions

    def tensors(self) -> Tensors:
        moments = {
            f"{OPTIMIZER}{number}/{name}": value.cpu().numpy().copy()
            for number, state in self.optimizer.state_dict()["state"].items()
            for name, value in state.items()
            if name != "exp_avg" or self.settings.optimizer == "adam"  # RMSprop's is just the last gradient
        }
        return weights(self.network) | moments | {"steps": np.array(self.steps)}

    def _restore(self, tensors: Tensors) -> None:
        load_weights(self.network, tensors)
        saved = self.optimizer.state_dict()
        for key, value in tensors.items():
            if key.startswith(OPTIMIZER):
                _, number, name = key.split("/")
                saved["state"].setdefault(int(number), {})[name] = torch.tensor(value)
        self.optimizer.load_state_dict(saved)
        self.steps = int(tensors.get("steps", 0))  # another run's policy comes without
