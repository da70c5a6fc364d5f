"""The networks that give each option a logit from its own facts."""

import torch
from torch import Tensor, nn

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
