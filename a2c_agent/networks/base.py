"""What the learner needs of a network."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from scrimmage.learning.batches import Batch

from ..distributions import Distribution
from ..scaling import ReturnScale, Scale


class Network(nn.Module, ABC):
    distribution: Distribution
    critic: nn.Module  # ends in a linear layer

    def __init__(self) -> None:
        super().__init__()
        self.returns: ReturnScale | None = None

    @abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """What its distribution takes, and what `value` needs [decisions, width]."""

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

    def rescale(self) -> None:
        if self.returns is not None:
            self.returns.update([layer for layer in self.critic.modules() if isinstance(layer, nn.Linear)][-1])
