"""The network of the A2C tutorial."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.encoders import Layers

from ..distributions import Options, like
from . import sparse
from .base import Network

KERNELS = (32, 64)


class Convolutional(Network):
    """Two 3x3 convolutions, a dense layer, one flat head."""

    def __init__(self, inputs: Layers, hidden: int) -> None:
        super().__init__()
        (layers, height, width), self._expand, self.distribution = inputs.shape, inputs.expand, Options()
        self._arranged: list[Tensor] = []
        self.first = nn.Conv2d(layers, KERNELS[0], 3, padding=1)
        self.second = nn.Conv2d(KERNELS[0], KERNELS[1], 3, padding=1)
        self.vector = nn.Linear(inputs.vector, hidden)
        dense = nn.Linear(KERNELS[1] * width * height + hidden, hidden)
        self.actor = nn.Linear(hidden, inputs.actions)
        self.critic = nn.Linear(hidden, 1)
        for layer in (self.first, self.second, self.vector, dense, self.actor, self.critic):
            layer.weight.data *= nn.init.calculate_gain("relu")  # as in the tutorial
        self.dense_board, self.dense_vector = (  # with a row for each input, so that rows can be skipped
            nn.Parameter(part.clone()) for part in dense.weight.data.T.contiguous().tensor_split([-hidden])
        )
        self.dense_bias = dense.bias

    def refresh(self) -> None:
        self._arranged = []

    def _arranged_weights(self) -> list[Tensor]:
        """Between updates, acting reuses one copy."""
        if self._arranged and not torch.is_grad_enabled():
            return self._arranged
        first, first_bias = self.first.parameters()
        second, *heavy = (w.to(self.heavy_type or w.dtype) for w in (*self.second.parameters(), self.dense_board))
        second = second.contiguous(memory_format=torch.channels_last)
        arranged = [sparse.stamps(first), first_bias.view(-1, 1, 1), second, *heavy]
        self._arranged = [] if torch.is_grad_enabled() else arranged
        return arranged

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, OptionBatch)
        weight = self.actor.weight
        stamps, first_bias, second, second_bias, dense = self._arranged_weights()
        spatial, vector = self._expand(batch.seen)
        if weight.is_cpu and weight.dtype == torch.float32:
            board = sparse.convolve(spatial, stamps) + first_bias
        else:
            board = self.first(like(weight, spatial).contiguous(memory_format=torch.channels_last))
        board = board.relu_().to(second.dtype)
        board = conv2d(board, second, second_bias, padding=1).relu_().permute(0, 2, 3, 1).flatten(1)
        summary = torch.addmm(self.dense_bias, self.vector(like(weight, vector)).relu_(), self.dense_vector)
        summary = summary.add_(sparse.rectified_product(board, dense)).relu_()
        # Masked actions get no probability and no gradient, so only the head's rows for legal ones are computed.
        legal, rows = like(weight, batch.options), like(weight, batch.rows)
        products = weight.index_select(0, legal) * summary.index_select(0, rows)
        return products.sum(1) + self.actor.bias.index_select(0, legal), summary
