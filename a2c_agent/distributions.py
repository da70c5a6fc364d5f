"""How a network's outputs become choices, and how likely a choice is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from scrimmage.learning import Array, sampling
from scrimmage.learning.batches import Batch, FlatBatch, OptionBatch

from . import maths

MASKED = -1e9  # finite, so that its probability times its logarithm is 0

Uniform = Callable[[int], Array]  # so many draws for each decision


def like(tensor: Tensor, array: Array) -> Tensor:
    """An array on a tensor's device; if of floats, also of its type."""
    return torch.from_numpy(array).to(tensor.device, tensor.dtype if array.dtype.kind == "f" else None)


def _tempered(logits: Tensor, temperature: float) -> Array:
    return logits.cpu().numpy().astype(np.float64).ravel() / temperature


class Distribution(nn.Module, ABC):
    @abstractmethod
    def sample(self, outputs: Tensor, batch: Batch, uniform: Uniform, temperature: float) -> tuple[Array, Array]:
        """A choice for each decision, and its log-probability. Training is at a temperature of 1."""

    @abstractmethod
    def evaluate(self, outputs: Tensor, batch: Batch, choices: Array) -> tuple[Tensor, Tensor]:
        """For each decision, the log-probability of its choice and its entropy."""

    def probabilities(self, outputs: Tensor, batch: Batch, temperature: float) -> Array | None:
        """For a batch of one: that of each output, if the actions are discrete."""
        return None


def evaluate_options(
    logits: Tensor, batch: OptionBatch, choices: Array, log_kept: Array | None = None
) -> tuple[Tensor, Tensor]:
    """`log_kept` is of a thinned batch. The entropy is then an estimate of that of all the options."""
    rows, shift = like(logits, batch.rows), 0.0 if log_kept is None else like(logits, log_kept)
    log_probs = maths.log_softmax(logits - shift, rows, len(choices))
    entropy = -logits.new_zeros(len(choices)).index_add(0, rows, log_probs.exp() * (log_probs + shift))
    return log_probs.index_select(0, like(logits, batch.starts + choices)), entropy


class Options(Distribution):
    """The outputs are a logit for each option."""

    def sample(self, outputs: Tensor, batch: Batch, uniform: Uniform, temperature: float) -> tuple[Array, Array]:
        assert isinstance(batch, OptionBatch)
        return sampling.categorical(_tempered(outputs, temperature), batch.counts, uniform(1)[:, 0])

    def evaluate(self, outputs: Tensor, batch: Batch, choices: Array) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, OptionBatch)
        return evaluate_options(outputs, batch, choices)

    def probabilities(self, outputs: Tensor, batch: Batch, temperature: float) -> Array:
        return (outputs.double() / temperature).softmax(0).numpy()


class Categorical(Distribution):
    """The outputs are a logit for each value of each dimension of the action. The dimensions are independent."""

    def __init__(self, choices: list[int]) -> None:
        super().__init__()
        self._choices, self._starts = choices, np.cumsum([0, *choices[:-1]])

    def sample(self, outputs: Tensor, batch: Batch, uniform: Uniform, temperature: float) -> tuple[Array, Array]:
        assert isinstance(batch, FlatBatch)
        logits, drawn = (
            np.where(batch.mask.ravel(), _tempered(outputs, temperature), -np.inf),
            uniform(len(self._choices)),
        )
        choices, log_probs = sampling.categorical(logits, np.tile(self._choices, len(drawn)), drawn.ravel())
        return choices.reshape(drawn.shape), log_probs.reshape(drawn.shape).sum(1)

    def evaluate(self, outputs: Tensor, batch: Batch, choices: Array) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, FlatBatch)
        logits = outputs if batch.mask.all() else outputs.masked_fill(like(outputs, ~batch.mask), MASKED)
        logits = logits.T.contiguous()  # PyTorch is several times faster along a short first axis than a short last one
        parts = logits.split(self._choices) if len(self._choices) > 1 else ()  # type: ignore[no-untyped-call]
        log_probs = torch.cat([part.log_softmax(0) for part in parts]) if parts else logits.log_softmax(0)
        chosen = log_probs.gather(0, like(outputs, (choices + self._starts).T))
        return chosen.sum(0), -(log_probs.exp() * log_probs).sum(0)

    def probabilities(self, outputs: Tensor, batch: Batch, temperature: float) -> Array:
        assert isinstance(batch, FlatBatch)
        logits = (outputs[0].double() / temperature).masked_fill(like(outputs, ~batch.mask[0]), -math.inf)
        return torch.cat([part.softmax(0) for part in logits.split(self._choices)]).numpy()  # type: ignore[no-untyped-call]


class Gaussian(Distribution):
    """The outputs are the means. Each dimension has one learned deviation, and a frozen policy takes the mean."""

    def __init__(self, dimensions: int, deviation: float) -> None:
        super().__init__()
        self.log_deviation = nn.Parameter(torch.full((dimensions,), math.log(deviation)))

    def sample(self, outputs: Tensor, batch: Batch, uniform: Uniform, temperature: float) -> tuple[Array, Array]:
        deviations = like(outputs, sampling.normal(uniform(2 * outputs.shape[1])) * (temperature >= 1))
        choices = torch.addcmul(outputs, deviations, self.log_deviation.exp())
        return choices.cpu().numpy(), maths.gaussian_log_prob(deviations, self.log_deviation).cpu().numpy()

    def evaluate(self, outputs: Tensor, batch: Batch, choices: Array) -> tuple[Tensor, Tensor]:
        deviations = (like(outputs, choices) - outputs) * (-self.log_deviation).exp()
        entropy = maths.gaussian_entropy(self.log_deviation).expand(len(choices))
        return maths.gaussian_log_prob(deviations, self.log_deviation), entropy
