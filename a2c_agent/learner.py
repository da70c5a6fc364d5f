"""A network and its optimizer: the gradient of a rollout, a step along it, and everything that a resume needs."""

import os

import numpy as np
import torch
from torch import Tensor

from scrimmage.bloodbowl.jit import Array
from scrimmage.bloodbowl.positions import unpack
from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.campaign import A2C, BloodBowlCampaign

from . import maths
from .networks import Batch, build
from .policy import load_weights, weights

OPTIMIZER = "optimizer/"
OTHER_SERVICES_CORES = 2


def _device(settings: A2C) -> torch.device:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InputError('learner.device is "cuda", but the learner has no CUDA device')
    return torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")


def _heavy_type(settings: A2C, device: torch.device) -> torch.dtype | None:
    native = device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native and settings.precision == "auto" else None


def thread_count(settings: A2C) -> int:
    """Threads that wait for a busy core cost more than they bring, so some cores are left to the other services."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = min(8, cores - 1) if settings.network == "cnn" else min(4, (cores - OTHER_SERVICES_CORES) // 2)
    return settings.threads or max(1, wanted)


class Learner:
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        self.settings, self.device = campaign.learner, _device(campaign.learner)
        self.network = build(campaign, _heavy_type(self.settings, self.device)).to(self.device)
        self.parameters = list(self.network.parameters())
        self.optimizer: torch.optim.Optimizer
        if self.settings.optimizer == "adam":
            self.optimizer = torch.optim.Adam(self.parameters, fused=True)
        else:
            self.optimizer = torch.optim.RMSprop(self.parameters, foreach=True)
        self.steps = 0
        if tensors:
            self._restore(tensors)

    def backward(self, rows: Array) -> dict[str, float]:
        """Leave the gradient of a rollout's loss in the parameters."""
        settings, batch = self.settings, Batch.of(unpack(rows["position"]))
        logits, summary = self.network(batch)
        values = self.network.value(summary)
        reward, successor, terminal = (np.ascontiguousarray(rows[name]) for name in ("reward", "successor", "terminal"))
        advantages = maths.advantages(
            reward, values.detach().cpu().numpy(), successor, terminal, settings.gamma, settings.gae_lambda
        )
        known = (terminal | (successor != maths.NO_SUCCESSOR)).astype(np.float32)
        owners, chosen, advantage_t, known_t = (
            torch.from_numpy(array).to(self.device)
            for array in (batch.rows, batch.starts + rows["choice"], advantages, known)
        )
        losses = maths.losses(logits, owners, chosen, values, advantage_t, known_t, settings.normalize_advantages)
        total = losses.policy_loss + settings.value_coef * losses.value_loss - settings.entropy_coef * losses.entropy
        self.optimizer.zero_grad()
        total.backward()  # type: ignore[no-untyped-call]
        return {name: value.item() for name, value in losses._asdict().items()}

    def gradients(self) -> list[Tensor]:
        return [parameter.grad for parameter in self.parameters if parameter.grad is not None]

    def step(self, decisions: int) -> None:
        """Follow the gradient, which is of so many decisions. One that is not finite changes nothing."""
        norm = torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.max_grad_norm, foreach=True)
        if not norm.isfinite():
            raise ScrimmageError(f"the loss is not finite after {self.steps:,} steps; try a lower learning rate")
        rate = maths.learning_rate(self.settings.learning_rate, self.settings.half_rate_steps, self.steps)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.network.refresh()
        self.steps += decisions

    def tensors(self) -> Tensors:
        moments = {
            f"{OPTIMIZER}{number}/{name}": value.cpu().numpy().copy()
            for number, state in self.optimizer.state_dict()["state"].items()
            for name, value in state.items()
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
        self.steps = int(tensors["steps"])
