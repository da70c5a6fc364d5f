"""Adam and RMSprop on PyTorch's fused kernel. Its optimizer classes import its compiler, which takes a second."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from scrimmage.checkpoint import Tensors

PREFIX = "optimizer/"


class Optimizer:
    """PyTorch has no fused RMSprop, but Adam without momentum is the same once its bias correction has worn off."""

    def __init__(self, parameters: list[Tensor], name: str) -> None:
        self._parameters, self._is_adam = parameters, name == "adam"
        self._state = {moment: [torch.zeros_like(one) for one in parameters] for moment in ("exp_avg", "exp_avg_sq")}
        self._state["step"] = [torch.tensor(0.0 if self._is_adam else 1e4, device=one.device) for one in parameters]

    def step(self, gradients: list[Tensor], rate: float, divisor: Tensor) -> None:
        """Follow the gradients over `divisor`."""
        beta1, beta2 = (0.9, 0.999) if self._is_adam else (0.0, 0.99)
        first, second, steps = self._state.values()
        unused: dict[str, Any] = {"amsgrad": False, "weight_decay": 0.0, "maximize": False, "max_exp_avg_sqs": []}
        options: dict[str, Any] = {"lr": rate, "beta1": beta1, "beta2": beta2, "eps": 1e-8, "grad_scale": divisor}
        with torch.no_grad():
            adam(self._parameters, gradients, first, second, state_steps=steps, fused=True, **options, **unused)

    def _named(self) -> dict[str, Tensor]:
        kept = {name: own for name, own in self._state.items() if self._is_adam or name != "exp_avg"}
        return {f"{PREFIX}{number}/{name}": one for name, own in kept.items() for number, one in enumerate(own)}

    def tensors(self) -> Tensors:
        return {name: value.cpu().numpy().copy() for name, value in self._named().items()}

    def restore(self, tensors: Tensors) -> None:
        for name, value in self._named().items():
            if name in tensors:  # another run's policy comes without
                value.copy_(torch.tensor(tensors[name]))
