"""The networks. Which one a campaign gets follows from what its encoder gives."""

import torch

from scrimmage.learning.encoders import Facts, Inputs, Layers
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from ..scaling import ReturnScale
from .base import Network
from .flat import Flat
from .scorers import Scorer, SetScorer

__all__ = ["Network", "build"]


def build(campaign: Campaign, inputs: Inputs, heavy_type: torch.dtype | None = None) -> Network:
    """On the CPU, with first weights that follow from the campaign's seed."""
    settings = campaign.learner
    assert isinstance(settings, ActorCritic)
    network: Network
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(campaign.seed)
        if isinstance(inputs, Layers):
            from .tutorial import Convolutional  # it loads Numba

            network = Convolutional(inputs, settings.hidden, heavy_type)
        elif not isinstance(inputs, Facts):
            network = Flat(inputs, settings, heavy_type)
        elif inputs.sets:
            network = SetScorer(inputs, inputs.sets, settings.hidden)
        else:
            network = Scorer(inputs.situation, inputs.option, settings.hidden)
    network.returns = ReturnScale() if settings.scale_returns else None
    return network
