"""Layers that skip the zeros in their input, and so are faster than PyTorch's with the same results.

About 3% of the tutorial's observation is not zero. Under its settings, few units of the last convolution stay on.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from scrimmage.compiled.jit import Array, kernel, rule

SPARSE_SHARE = 0.3  # above this, gathering the rows costs more than it saves


def rectified_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight` for inputs from a ReLU. A unit that is off in the whole batch has no part in it."""
    live = inputs.detach().amax(0).nonzero()[:, 0]
    if len(live) > SPARSE_SHARE * len(weight):
        return inputs @ weight
    return inputs.index_select(1, live) @ weight.index_select(0, live)


def stamps(kernels: Tensor) -> Tensor:
    """3x3 kernels as what one input adds to the three rows around it: [layers, 3, 3 * kernels]."""
    return kernels.flip(2, 3).permute(1, 2, 3, 0).flatten(2).contiguous()


@rule
def _add(target: Array, factor: np.float32, source: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def _stamp(boards: Array, stamps: Array, rows: Array, backward: bool) -> None:
    """Add each input's stamp to the output's rows; or, backward, those rows' gradient to the stamp's."""
    count, layers, height, width = boards.shape
    depth = stamps.shape[2] // 3
    for board in range(count):
        for layer in range(layers):
            for y in range(height):
                for x in range(width):
                    value = boards[board, layer, y, x]
                    if value == 0:
                        continue
                    left, right = max(x - 1, 0), min(x + 2, width)
                    for near in range(max(y - 1, 0), min(y + 2, height)):
                        row = rows[board, near][left * depth : right * depth]
                        stamp = stamps[layer, near - y + 1][(left - x + 1) * depth : (right - x + 1) * depth]
                        if backward:
                            _add(stamp, value, row)
                        else:
                            _add(row, value, stamp)


class _Stamping(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, boards: Array, stamps: Tensor) -> Tensor:
        context.boards, context.shape = boards, stamps.shape
        count, _, height, width = boards.shape
        rows = np.zeros((count, height, width * stamps.shape[2] // 3), np.float32)
        _stamp(boards, stamps.detach().numpy(), rows, False)
        return torch.from_numpy(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        stamps = np.zeros(context.shape, np.float32)
        _stamp(context.boards, stamps, gradient.contiguous().numpy(), True)
        return None, torch.from_numpy(stamps)


def convolve(boards: Array, stamps: Tensor) -> Tensor:
    """`conv2d` with a padding of 1 and no bias, in float32 on the CPU. The result is laid out channels last."""
    rows: Tensor = _Stamping.apply(boards, stamps)  # type: ignore[no-untyped-call]
    return rows.view(*rows.shape[:2], boards.shape[3], -1).permute(0, 3, 1, 2)


def warm_up() -> None:
    convolve(np.zeros((1, 1, 1, 1), np.float32), torch.zeros(1, 3, 3))
