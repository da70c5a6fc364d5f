"""The three networks. Each gives a logit for every option and a value for every decision."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from scrimmage.bloodbowl.actions import action_count
from scrimmage.bloodbowl.encoders.choices import CHOICE_FACTS, Encoder
from scrimmage.bloodbowl.encoders.features import OPTION_FACTS, SITUATION_FACTS, encode
from scrimmage.bloodbowl.encoders.outlook import FIGURE_FACTS, OUTLOOK_FACTS, ROSTER
from scrimmage.bloodbowl.observation import LAYERS, observe, vector_length
from scrimmage.bloodbowl.positions import legal_actions, pack, unpack
from scrimmage.bloodbowl.state import BOARDS
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.settings.campaign import BloodBowlCampaign

from . import sparse
from .batch import Batch

KERNELS = (32, 64)


class Network(nn.Module, ABC):
    critic: nn.Module

    @abstractmethod
    def look(self, games: Array) -> tuple[Batch, Array]:
        """The games as a batch, and what each option stands for: an action, or for the planner an `Aim`."""

    @abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits [options], and what `value` needs [decisions, width]."""

    def refresh(self) -> None:
        """Called when the weights have changed."""

    def value(self, summary: Tensor) -> Tensor:
        value: Tensor = self.critic(summary)
        return value.squeeze(1)


def _like(weight: Tensor, array: Array) -> Tensor:
    """An array on a weight's device; if of floats, also of its type."""
    return torch.from_numpy(array).to(weight.device, weight.dtype if array.dtype.kind == "f" else None)


def _legal(games: Array) -> tuple[Array, Array]:
    counts, legal = legal_actions(games, np.arange(len(games)))
    return counts.astype(np.int64), legal.astype(np.int64)


class Scorer(Network):
    """One small network scores each legal action from its own facts and a summary of the position."""

    def __init__(self, hidden: int, situation_facts: int = SITUATION_FACTS, option_facts: int = OPTION_FACTS) -> None:
        super().__init__()
        self.situation = nn.Linear(situation_facts, 2 * hidden)
        self.context = nn.Linear(2 * hidden, hidden)
        self.option = nn.Linear(option_facts, hidden, bias=False)
        self.mix = nn.Linear(hidden, hidden)
        self.actor = nn.Linear(hidden, 1, bias=False)
        self.critic = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        nn.init.normal_(self.option.weight, std=0.25)  # an option has few facts that are not zero

    def look(self, games: Array) -> tuple[Batch, Array]:
        (situations, options), (counts, legal) = encode(games), _legal(games)
        return Batch(situations, counts, options), legal

    def _summarise(self, seen: Tensor) -> Tensor:
        summary: Tensor = self.situation(seen).relu_()
        return summary

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        weight = self.option.weight
        summary, options = self._summarise(_like(weight, batch.seen)), _like(weight, batch.options)
        hidden = self.context(summary).index_select(0, _like(weight, batch.rows)).addmm_(options, weight.T).relu_()
        return self.mix(hidden).relu_() @ self.actor.weight[0], summary


class Planner(Scorer):
    """A scorer of whole moves. It sees the players as two sets, each pooled, so it too fits every board."""

    def __init__(self, hidden: int) -> None:
        super().__init__(hidden, OUTLOOK_FACTS + 2 * hidden, CHOICE_FACTS)
        self.figure = nn.Linear(FIGURE_FACTS, hidden, bias=False)  # so that an absent player adds nothing
        self._encode = Encoder()

    def look(self, games: Array) -> tuple[Batch, Array]:
        outlooks, counts, choices, aims = self._encode(games)
        return Batch(outlooks, counts, choices), aims

    def _summarise(self, seen: Tensor) -> Tensor:
        figures = self.figure(seen[:, OUTLOOK_FACTS:].reshape(-1, FIGURE_FACTS)).relu_()
        teams = figures.view(len(seen), 2, ROSTER, -1).sum(2).flatten(1) / 4
        return super()._summarise(torch.cat([seen[:, :OUTLOOK_FACTS], teams], 1))


class Convolutional(Network):
    """The A2C tutorial's network on botbowl's observation: two 3x3 convolutions, a dense layer, one flat head."""

    def __init__(self, size: int, hidden: int, heavy_type: torch.dtype | None) -> None:
        super().__init__()
        self.size = size
        self._heavy_type = heavy_type  # that the two large layers compute in, if not their weights' own
        self._arranged: list[Tensor] = []
        self.first = nn.Conv2d(LAYERS, KERNELS[0], 3, padding=1)
        self.second = nn.Conv2d(KERNELS[0], KERNELS[1], 3, padding=1)
        self.vector = nn.Linear(vector_length(size), hidden)
        dense = nn.Linear(KERNELS[1] * BOARDS[size].width * BOARDS[size].height + hidden, hidden)
        self.actor = nn.Linear(hidden, action_count(size))
        self.critic = nn.Linear(hidden, 1)
        for layer in (self.first, self.second, self.vector, dense, self.actor, self.critic):
            layer.weight.data *= nn.init.calculate_gain("relu")  # as in botbowl's example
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
        second, *heavy = (w.to(self._heavy_type or w.dtype) for w in (*self.second.parameters(), self.dense_board))
        second = second.contiguous(memory_format=torch.channels_last)
        arranged = [sparse.stamps(first), first_bias.view(-1, 1, 1), second, *heavy]
        self._arranged = [] if torch.is_grad_enabled() else arranged
        return arranged

    def look(self, games: Array) -> tuple[Batch, Array]:
        """Positions stay packed, as the layers are several hundred times their size."""
        if (games["size"] != self.size).any():
            raise InputError(f"this convolutional network plays only size {self.size}")
        counts, legal = _legal(games)
        return Batch(pack(games, np.arange(len(games))), counts, legal), legal

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        weight = self.actor.weight
        stamps, first_bias, second, second_bias, dense = self._arranged_weights()
        spatial, vector, _ = observe(unpack(batch.seen))
        if weight.is_cpu and weight.dtype == torch.float32:
            board = sparse.convolve(spatial, stamps) + first_bias
        else:
            board = self.first(_like(weight, spatial).contiguous(memory_format=torch.channels_last))
        board = board.relu_().to(second.dtype)
        board = conv2d(board, second, second_bias, padding=1).relu_().permute(0, 2, 3, 1).flatten(1)
        summary = torch.addmm(self.dense_bias, self.vector(_like(weight, vector)).relu_(), self.dense_vector)
        summary = summary.add_(sparse.rectified_product(board, dense)).relu_()
        # Masked actions get no probability and no gradient, so only the head's rows for legal ones are computed.
        legal, rows = _like(weight, batch.options), _like(weight, batch.rows)
        products = weight.index_select(0, legal) * summary.index_select(0, rows)
        return products.sum(1) + self.actor.bias.index_select(0, legal), summary


def build(campaign: BloodBowlCampaign, heavy_type: torch.dtype | None = None) -> Network:
    """On the CPU, with first weights that follow from the campaign's seed."""
    settings = campaign.learner
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(campaign.seed)
        if settings.network == "scorer":
            return Scorer(settings.hidden)
        if settings.network == "planner":
            return Planner(settings.hidden)
        return Convolutional(campaign.size, settings.hidden, heavy_type)
