"""Running means and deviations. They are buffers of the network, so a checkpoint's policy has them."""

import torch
from torch import Tensor, nn

from . import maths

CLIP = 10.0  # standard deviations


class Scale(nn.Module):
    """`observe` notes a batch's moments in `pending`, which replicas average like a gradient before they `update`."""

    mean: Tensor
    variance: Tensor
    deviation: Tensor
    updates: Tensor
    pending: Tensor

    def __init__(self, shape: tuple[int, ...], least_rate: float) -> None:
        super().__init__()
        self._least_rate = least_rate
        for name, value in {"mean": 0.0, "variance": 1.0, "deviation": 1.0}.items():
            self.register_buffer(name, torch.full(shape, value))
        self.register_buffer("updates", torch.zeros(()))
        self.register_buffer("pending", torch.zeros(2, *shape), persistent=False)

    def observe(self, values: Tensor) -> None:
        offsets = values - self.mean
        self.pending.copy_(torch.stack([offsets.mean(0), offsets.square().mean(0)]))

    def _move(self) -> None:
        self.updates += 1
        rate = (1 / self.updates).clamp(min=self._least_rate)
        self.mean, self.variance = maths.moved_moments(self.mean, self.variance, self.pending, rate)


class ObservationScale(Scale):
    """Of a vector's first so many entries. It leaves the rest as they are."""

    def __init__(self, length: int, measured: int) -> None:
        super().__init__((length,), 0.0)
        self._measured = measured

    def forward(self, vector: Tensor) -> Tensor:
        return (vector - self.mean).div_(self.deviation).clamp_(-CLIP, CLIP)

    def update(self) -> None:
        self._move()
        self.deviation = (self.variance + 1e-8).sqrt()
        self.mean[self._measured :], self.deviation[self._measured :] = 0, 1


class ReturnScale(Scale):
    """The critic's last layer is corrected at each change, so that its values stay (van Hasselt et al., 2016)."""

    def __init__(self) -> None:
        super().__init__((), 0.05)

    def forward(self, standardised: Tensor) -> Tensor:
        return torch.addcmul(self.mean, standardised, self.deviation)

    def update(self, last: nn.Linear | None = None) -> None:
        mean, deviation = self.mean, self.deviation
        self._move()
        self.deviation = torch.maximum(self.variance.sqrt(), 0.01 * self.mean.abs()).clamp(min=1e-4)
        if last is not None:
            last.weight.data *= deviation / self.deviation
            last.bias.data = (last.bias.data * deviation + mean - self.mean) / self.deviation
