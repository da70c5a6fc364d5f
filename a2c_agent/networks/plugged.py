"""A plug-in's torch module as a network: batches become tensors, and its outputs are checked."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scrimmage.learning.batches import Batch, FlatBatch, OptionBatch
from scrimmage.learning.encoders import Facts, Inputs, Layers
from scrimmage.learning.spaces import Spaces
from scrimmage.plugins import Registration
from scrimmage.settings.learners import ActorCritic

from ..distributions import Options, like
from .base import Network
from .seeding import seeded


class OptionTensors(NamedTuple):
    situation: Tensor  # [decisions, facts]
    members: Tensor | None  # [decisions, members of all sets, facts], with zeros for one that is absent
    options: Tensor  # [options, facts]
    rows: Tensor  # [options]: the decision of each


class FlatTensors(NamedTuple):
    vector: Tensor  # [decisions, length]
    images: list[Tensor]  # each [decisions, channels, height, width]


class Plugged(Network):
    """The module returns the policy's outputs and the values. With `scale_returns` those are standardised ones."""

    def __init__(self, entry: Registration, inputs: Inputs, settings: ActorCritic) -> None:
        super().__init__()
        self._entry, self._inputs = entry, inputs
        with entry.blamed():
            module = entry.function(inputs, settings)
        if not isinstance(module, nn.Module):
            raise entry.fault(f"is a {type(module).__name__}, and {settings.algorithm.upper()} needs a torch module")
        for part in module.modules():
            for name, buffer in [*part.named_buffers(recurse=False)]:
                if not buffer.isfinite().all():  # such as an attention mask, which a checkpoint would refuse
                    part.register_buffer(name, buffer, persistent=False)
        if not any(one.requires_grad for one in module.parameters()):
            raise entry.fault("has no parameters to learn")
        self.module, self.critic = module, nn.Identity()
        self._seeds = itertools.count(int(torch.randint(2**62, ())))  # of each pass that learns, for dropout
        self.register_buffer("_like", torch.zeros(()), persistent=False)  # the device and the type of its inputs
        if isinstance(inputs, Spaces):
            self.take_spaces(inputs, settings)
        else:
            self.distribution = Options()

    def _tensors(self, batch: Batch, weight: Tensor) -> tuple[OptionTensors | FlatTensors, tuple[int, ...]]:
        """Copies for the module, and the shape of the outputs that it owes."""
        inputs = self._inputs
        if isinstance(inputs, Spaces):
            assert isinstance(batch, FlatBatch)
            vector, pixels = like(weight, batch.vector).clone(), like(weight, batch.pixels).to(weight.dtype)
            parts = zip(inputs.images, pixels.split([one.pixels for one in inputs.images] or [0], 1), strict=False)  # type: ignore[no-untyped-call]
            images = [(part * one.scale).view(-1, one.height, one.width, one.channels) for one, part in parts]
            vector = vector if self.observations is None else self.observations.forward(vector)
            return FlatTensors(vector, [one.permute(0, 3, 1, 2) for one in images]), (len(vector), inputs.outputs)
        assert isinstance(batch, OptionBatch)
        if isinstance(inputs, Layers):
            layers, vector = (like(weight, array) for array in inputs.expand(batch.seen))
            return FlatTensors(vector, [layers]), (len(vector), inputs.actions)
        assert isinstance(inputs, Facts)
        seen, options = like(weight, batch.seen).clone(), like(weight, batch.options).clone()
        members = seen[:, inputs.situation :].reshape(len(seen), -1, inputs.sets[2]) if inputs.sets else None
        return OptionTensors(seen[:, : inputs.situation], members, options, like(weight, batch.rows)), (len(options),)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        tensors, shape = self._tensors(batch, self.get_buffer("_like"))
        if self.module.training != torch.is_grad_enabled():  # no dropout and no batch statistics while acting
            self.module.train(torch.is_grad_enabled())
        drawing = seeded(next(self._seeds), tensors[0].device) if self.module.training else contextlib.nullcontext()
        with self._entry.blamed(), drawing:
            given = self.module(tensors)
        if not (isinstance(given, tuple | list) and len(given) == 2 and all(isinstance(one, Tensor) for one in given)):
            raise self._entry.fault("must return two tensors: the policy's outputs, and the values")
        for name, tensor, wanted in (("outputs", given[0], shape), ("values", given[1], (len(tensors[0]),))):
            if tensor.shape not in (wanted, (*wanted, 1)):
                raise self._entry.fault(f"gave {name} of the shape {tuple(tensor.shape)}, which should be {wanted}")
            if not tensor.isfinite().all():
                raise self._entry.fault(f"gave {name} that are NaN or infinite")
        outputs = given[0].reshape(shape).float()
        if isinstance(self._inputs, Layers) and isinstance(batch, OptionBatch):
            outputs = outputs[like(outputs, batch.rows), like(outputs, batch.options)]
        return outputs, given[1].reshape(-1, 1).float()

    def gradients(self, loss: Tensor, parameters: Sequence[Tensor]) -> Sequence[Tensor]:
        with self._entry.blamed():
            return super().gradients(loss, parameters)

    def load(self, weights: Mapping[str, Tensor]) -> None:
        try:
            super().load(weights)
        except RuntimeError as error:
            cause = " ".join(str(error).split("\n", 1)[-1].split())[:300]
            raise self._entry.fault(f"does not fit the checkpoint's weights: {cause}") from None

    def freeze(self) -> None:
        """It stays in float32, as its code may make tensors of its own."""
