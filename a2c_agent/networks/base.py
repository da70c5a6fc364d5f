"""What the learner needs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from scrimmage.learning.batches import Batch, FlatBatch
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.learners import ActorCritic

from ..distributions import Categorical, Distribution, Gaussian, like
from ..scaling import ObservationScale, ReturnScale, Scale


class Network(nn.Module, ABC):
    distribution: Distribution
    critic: nn.Module  # ends in a linear layer, if it has any
    critic_is_apart = False  # no gradient of the actor's reaches what `value` is given

    def __init__(self) -> None:
        super().__init__()
        self.returns: ReturnScale | None = None
        self.observations: ObservationScale | None = None
        self.heavy_type: torch.dtype | None = None  # that its large layers compute in, if not their weights' own

    def take_spaces(self, spaces: Spaces, settings: ActorCritic) -> None:
        """The distribution and the scaling of a network whose batches are flat."""
        self.distribution = (
            Categorical(spaces.choices) if spaces.choices else Gaussian(len(spaces.bounds), settings.initial_deviation)
        )
        if settings.scale_observations and spaces.measured:
            self.observations = ObservationScale(spaces.vector, spaces.measured)

    @abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """What its distribution takes, and what `value` needs [decisions, width]."""

    def gradients(self, loss: Tensor, parameters: Sequence[Tensor]) -> Sequence[Tensor]:
        return torch.autograd.grad(loss, parameters, materialize_grads=True)

    def load(self, weights: Mapping[str, Tensor]) -> None:
        self.load_state_dict(weights)

    def freeze(self) -> None:
        """It computes in float64: in float32 the rounding depends on the batch, which now and then changes a choice."""
        self.double()

    def refresh(self) -> None:
        """Called when the weights have changed."""

    def value(self, summary: Tensor) -> Tensor:
        """In the units of the rewards."""
        value: Tensor = self.critic(summary).squeeze(1)
        return value if self.returns is None else self.returns.forward(value)

    def value_error(self, value: Tensor, target: Tensor) -> Tensor:
        """In the critic's own units."""
        return target - value if self.returns is None else (target - value) / self.returns.deviation

    def scales(self) -> list[Scale]:
        return [child for child in self.children() if isinstance(child, Scale)]

    def observe(self, batch: Batch, returns: Tensor) -> None:
        """Note a batch for the next `rescale`."""
        if self.returns is not None:
            self.returns.observe(returns)
        if self.observations is not None and isinstance(batch, FlatBatch):
            self.observations.observe(like(returns, batch.vector))

    def rescale(self) -> None:
        if self.returns is not None:
            self.returns.update(*[layer for layer in self.critic.modules() if isinstance(layer, nn.Linear)][-1:])
        if self.observations is not None:
            self.observations.update()
