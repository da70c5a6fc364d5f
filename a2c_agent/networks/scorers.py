"""The networks that give each option a logit from its own facts."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scrimmage.learning import Array
from scrimmage.learning.batches import Batch, OptionBatch
from scrimmage.learning.encoders import Facts

from ..distributions import Options, like
from .base import Network


class Scorer(Network):
    """One small network scores each option from its own facts and a summary of the position."""

    def __init__(self, situation_facts: int, option_facts: int, hidden: int) -> None:
        super().__init__()
        self.situation = nn.Linear(situation_facts, 2 * hidden)
        self.context = nn.Linear(2 * hidden, hidden)
        self.option = nn.Linear(option_facts, hidden, bias=False)
        self.mix = nn.Linear(hidden, hidden)
        self.actor = nn.Linear(hidden, 1, bias=False)
        self.critic = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.distribution = Options()
        nn.init.normal_(self.option.weight, std=0.25)  # an option has few facts that are not zero

    def _summarise(self, seen: Tensor) -> Tensor:
        summary: Tensor = self.situation(seen).relu_()
        return summary

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, OptionBatch)
        weight = self.option.weight
        summary, options = self._summarise(like(weight, batch.seen)), like(weight, batch.options)
        hidden = self.context(summary).index_select(0, like(weight, batch.rows)).addmm_(options, weight.T).relu_()
        return self.mix(hidden).relu_() @ self.actor.weight[0], summary


class SetScorer(Scorer):
    """It also sees sets, such as each team's players. Each is pooled, so the same weights fit sets of any size."""

    def __init__(self, facts: Facts, sets: tuple[int, int, int], hidden: int) -> None:
        super().__init__(facts.situation + sets[0] * hidden, facts.option, hidden)
        self.figure = nn.Linear(sets[2], hidden, bias=False)  # so that an absent member adds nothing
        self._own, self._sets = facts.situation, sets

    def _summarise(self, seen: Tensor) -> Tensor:
        sets, members, facts = self._sets
        figures = self.figure(seen[:, self._own :].reshape(-1, facts)).relu_()
        pooled = figures.view(len(seen), sets, members, -1).sum(2).flatten(1) / 4
        return super()._summarise(torch.cat([seen[:, : self._own], pooled], 1))


class _Pooled(torch.autograd.Function):
    """A layer over [places, sets, facts], summed over its places. PyTorch's own gradient takes four times as long."""

    @staticmethod
    def forward(context: Any, members: Tensor, weight: Tensor) -> Tensor:
        described = (members @ weight.T).relu_()
        context.kept = members, described
        return described.sum(0)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        members, described = context.kept
        return None, (members.flatten(0, 1).T @ described.sign_().mul_(gradients[0]).flatten(0, 1)).T


class GuidedScorer(Network):
    """The critic alone learns what a position is like. From that, the actor sets what each option's traits are worth.

    A set's members come first among its places, and their first fact is not zero.
    """

    critic_is_apart = True

    def __init__(self, facts: Facts, sets: tuple[int, int, int], hidden: int) -> None:
        super().__init__()
        self._own, self._sets = facts.situation, sets
        self.member = nn.Linear(sets[2], hidden, bias=False)  # so that an absent one adds nothing
        self.trunk = nn.Linear(facts.situation + sets[0] * hidden, 4 * hidden)
        self.summary = nn.Linear(4 * hidden, 2 * hidden)
        self.critic = nn.Linear(2 * hidden, 1)
        self.situation = nn.Linear(facts.situation + 2 * hidden, 2 * hidden)
        self.context, self.worth = nn.Linear(2 * hidden, hidden), nn.Linear(2 * hidden, hidden)
        self.option, self.mix = nn.Linear(facts.option, hidden, bias=False), nn.Linear(hidden, hidden)
        self.distribution = Options()
        nn.init.normal_(self.option.weight, std=0.25)  # an option has few facts that are not zero
        for layer in (self.member, self.trunk, self.summary):
            nn.init.kaiming_normal_(layer.weight)
        nn.init.zeros_(self.critic.weight)

    def _pooled(self, members: Array) -> Tensor:
        sets, weight = members.reshape(-1, *members.shape[2:]), self.member.weight
        present = sets[:, : max(1, np.count_nonzero(sets[..., 0].sum(0)))].swapaxes(0, 1)
        pooled: Tensor = _Pooled.apply(like(weight, np.ascontiguousarray(present)), weight)  # type: ignore[no-untyped-call]
        return pooled.view(len(members), -1) / 4

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, OptionBatch)
        weight, pooled = self.option.weight, self._pooled(batch.seen[:, self._own :].reshape(-1, *self._sets))
        own, rows = like(weight, batch.seen[:, : self._own]), like(weight, batch.rows)
        summary = self.summary(self.trunk(torch.cat([own, pooled], 1)).relu_()).relu_()
        situation = self.situation(torch.cat([own, summary.detach()], 1)).relu_()
        hidden = self.context(situation).index_select(0, rows).addmm_(like(weight, batch.options), weight.T).relu_()
        return self.worth(situation).index_select(0, rows).mul_(self.mix(hidden).relu_()).sum(1), summary
