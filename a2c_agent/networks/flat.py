"""The network for fixed spaces: an actor and a critic, each dense, over a vector and the features of any images."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from scrimmage.learning.batches import Batch, FlatBatch
from scrimmage.learning.spaces import Image, Spaces
from scrimmage.settings.learners import ActorCritic

from ..distributions import like
from .base import Network


class _Dense(nn.ModuleList):
    """Orthogonal first weights, with a gain of its own for the last layer (Engstrom et al., 2020)."""

    def __init__(self, widths: Sequence[int], last_gain: float, activation: str) -> None:
        layers = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
        super().__init__(layers)
        for layer in layers:
            nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
            nn.init.zeros_(layer.bias)
        self._layers, self._activate = layers, torch.tanh_ if activation == "tanh" else torch.relu_

    def forward(self, values: Tensor) -> Tensor:
        for layer in self._layers[:-1]:
            values = self._activate(nn.functional.linear(values, layer.weight, layer.bias))
        return nn.functional.linear(values, self._layers[-1].weight, self._layers[-1].bias)


class _Flatten(nn.Module):
    """Channels last, which is how the convolutions leave them in memory."""

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)


def _convolutions(image: Image, layers: int, hidden: int) -> nn.Sequential:
    stack, channels, (shapes, pixels) = nn.Sequential(), image.channels, image.convolutions(layers)
    for kernels, side, stride, padding in shapes:
        stack.extend([nn.Conv2d(channels, kernels, side, stride, padding), nn.ReLU(inplace=True)])
        channels = kernels
    stack.extend([_Flatten(), nn.Linear(channels * pixels, hidden), nn.ReLU(inplace=True)])
    for layer in stack:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
    return stack


class Flat(Network):
    """A "cnn" shares its convolutions between the actor and the critic. An "mlp" takes the pixels as they are."""

    def __init__(self, spaces: Spaces, settings: ActorCritic) -> None:
        super().__init__()
        self._images, hidden = spaces.images, settings.hidden
        convolved = spaces.images if settings.network == "cnn" else []
        self.convolutions = nn.ModuleList(_convolutions(image, settings.layers, hidden) for image in convolved)
        inputs = spaces.vector + (hidden * len(convolved) or spaces.pixels)
        widths = [inputs, *[hidden] * (bool(spaces.vector) if convolved else settings.layers)]
        self.actor = _Dense([*widths, spaces.outputs], 0.01, settings.activation)
        self.critic = _Dense([*widths, 1], 1.0, settings.activation)
        self.take_spaces(spaces, settings)  # last, as a checkpoint has the optimizer's state in the parameters' order

    def _features(self, pixels: Tensor, weight: Tensor) -> list[Tensor]:
        features = []
        for place, own in enumerate(pixels.split([image.pixels for image in self._images], 1)):  # type: ignore[no-untyped-call]
            image = self._images[place]
            own = own.to(weight.dtype) * image.scale
            if self.convolutions:
                with torch.autocast("cpu", self.heavy_type, enabled=bool(self.heavy_type)):
                    own = self.convolutions[place](
                        own.view(-1, image.height, image.width, image.channels).permute(0, 3, 1, 2)
                    )
            features.append(own.to(weight.dtype))
        return features

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, FlatBatch)
        weight = self.actor._layers[0].weight
        summary = like(weight, batch.vector)
        if self.observations is not None:
            summary = self.observations.forward(summary)
        if self._images:
            summary = torch.cat([summary, *self._features(like(weight, batch.pixels), weight)], 1)
        return self.actor.forward(summary), summary
