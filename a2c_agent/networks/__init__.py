"""The networks, which are registered by name as those of plug-ins are."""

import torch

from scrimmage import plugins, register
from scrimmage.learning.encoders import Facts, Inputs, Layers
from scrimmage.learning.spaces import Spaces
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from ..scaling import ReturnScale
from .base import Network
from .flat import Flat
from .plugged import Plugged
from .scorers import GuidedScorer, Scorer, SetScorer
from .seeding import seeded

__all__ = ["Network", "build"]

register.network("mlp", only=ActorCritic.service)(Flat)


@register.network("cnn", only=ActorCritic.service)
def _convolutional(inputs: Layers | Spaces, settings: ActorCritic) -> Network:
    if isinstance(inputs, Spaces):
        return Flat(inputs, settings)
    from .tutorial import Convolutional  # it loads Numba

    return Convolutional(inputs, settings.hidden)


@register.network("scorer", only=ActorCritic.service)
@register.network("planner", only=ActorCritic.service)
def _scorer(inputs: Facts, settings: ActorCritic) -> Network:
    if inputs.sets:
        return SetScorer(inputs, inputs.sets, settings.hidden)
    return Scorer(inputs.situation, inputs.option, settings.hidden)


@register.network("tactician", only=ActorCritic.service)
def _guided(inputs: Facts, settings: ActorCritic) -> Network:
    assert inputs.sets
    return GuidedScorer(inputs, inputs.sets, settings.hidden)


def build(campaign: Campaign, inputs: Inputs, heavy_type: torch.dtype | None = None) -> Network:
    """On the CPU, with first weights that follow from the campaign's seed."""
    settings = campaign.learner
    assert isinstance(settings, ActorCritic)
    entry = plugins.find("network", settings.network, settings.service)
    with seeded(campaign.seed, torch.device("cpu")):
        network: Network = Plugged(entry, inputs, settings) if entry.source else entry.function(inputs, settings)
    network.returns, network.heavy_type = ReturnScale() if settings.scale_returns else None, heavy_type
    return network
