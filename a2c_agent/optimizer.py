"""Optimizers on PyTorch's fused Adam kernel. Its optimizer classes import its compiler, which takes a second."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from scrimmage.checkpoint import Tensors

PREFIX = "optimizer/"
REFRESH_STEPS, MEMORY = 20, 0.99  # of SOAP's axes, and of what they follow from
WIDEST = 1024  # a longer side of a layer keeps its own axes


class Optimizer:
    """PyTorch has no fused RMSprop, but Adam without momentum is the same once its bias correction has worn off."""

    def __init__(self, parameters: list[Tensor], name: str) -> None:
        self._parameters, self._is_adam = parameters, name == "adam"
        self._betas = (0.9, 0.999) if self._is_adam else (0.0, 0.99)
        self._state = {moment: [torch.zeros_like(one) for one in parameters] for moment in ("exp_avg", "exp_avg_sq")}
        self._state["step"] = [torch.tensor(0.0 if self._is_adam else 1e4, device=one.device) for one in parameters]

    def step(self, gradients: list[Tensor], rate: float, divisor: Tensor) -> None:
        """Follow the gradients over `divisor`."""
        beta1, beta2 = self._betas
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


def _turned(matrix: Tensor, axes: dict[int, Tensor]) -> Tensor:
    """With the sides that have axes in terms of them."""
    matrix = axes[0].T @ matrix if 0 in axes else matrix
    return matrix @ axes[1] if 1 in axes else matrix


class Soap(Optimizer):
    """Adam along the principal axes of each matrix's gradients (Vyas et al., 2024), which undoes their correlations."""

    def __init__(self, parameters: list[Tensor]) -> None:
        super().__init__([torch.zeros_like(one) for one in parameters], "adam")  # it moves these, in terms of the axes
        self._weights, self._betas = parameters, (0.9, MEMORY)
        self._axes = [
            {
                side: torch.eye(size).to(one)
                for side, size in enumerate(one.shape)
                if one.ndim == 2 and 1 < size <= WIDEST
            }
            for one in parameters
        ]
        self._spreads = [{side: torch.zeros_like(own) for side, own in axes.items()} for axes in self._axes]

    def _refresh(self) -> None:
        first, second, _ = self._state.values()
        for axes, spreads, mean, square in zip(self._axes, self._spreads, first, second, strict=True):
            turns = {}
            for side, spread in spreads.items():
                new = torch.linalg.eigh(spread.cpu().double()).eigenvectors.to(spread)
                turns[side] = axes[side].T @ new
                axes[side].copy_(new)
            mean.copy_(_turned(mean, turns))
            square.copy_(_turned(square, {side: turn.square() for side, turn in turns.items()}))

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float, divisor: Tensor) -> None:
        gradients = [gradient / divisor for gradient in gradients]
        super().step([*map(_turned, gradients, self._axes)], rate, torch.ones_like(divisor))
        for weight, move, gradient, axes, spreads in zip(
            self._weights, self._parameters, gradients, self._axes, self._spreads, strict=True
        ):
            weight += _turned(move, {side: own.T for side, own in axes.items()})
            move.zero_()
            for side, spread in spreads.items():
                spread.addmm_(*(gradient.T, gradient) if side else (gradient, gradient.T), beta=MEMORY)
        if int(self._state["step"][0]) % REFRESH_STEPS == 2:
            self._refresh()

    def _named(self) -> dict[str, Tensor]:
        return super()._named() | {
            f"{PREFIX}{number}/{name}_{side}": one
            for name, own in (("axes", self._axes), ("spread", self._spreads))
            for number, sides in enumerate(own)
            for side, one in sides.items()
        }
