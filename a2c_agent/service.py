"""The actor of A2C and PPO, with the learner API beside it."""

import torch

from scrimmage import searching
from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.games.registry import ACTOR_CLASSES, find
from scrimmage.learning.encoders import Layers
from scrimmage.protocol.actor import serve_actor
from scrimmage.protocol.learner import LearnerService
from scrimmage.protocol.pb.campaign_pb2 import RunSettings
from scrimmage.protocol.runs import Run
from scrimmage.protocol.serving import Host
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from .networks import build
from .policy import FrozenPolicy, weights
from .runs import FrozenRun, LearningRun


def _warm_up(game: str, encoder: str) -> None:
    """Load the compiled code now, so that the first trial does not wait for it."""
    kind = find(game)
    for campaign in kind.examples():
        if encoder in ("", kind.encoder_name(campaign)) and isinstance(kind.encoder(campaign).inputs, Layers):
            from .networks import sparse

            sparse.warm_up()
    if kind.searches and not encoder:
        campaign = kind.examples()[0]
        FrozenPolicy(campaign, weights(build(campaign, kind.encoder(campaign).inputs)), simulations=1)


def install(host: Host) -> None:
    def open_run(campaign: Campaign, settings: RunSettings, tensors: Tensors) -> Run:
        if not isinstance(campaign.learner, ActorCritic):
            raise InputError("this actor learns by A2C or PPO only")
        if settings.simulations > searching.MAX_SIMULATIONS:
            raise InputError(f"a search takes at most {searching.MAX_SIMULATIONS:,} simulations")
        if settings.simulations:
            searching.check("this policy", campaign)
        if settings.frozen:
            return FrozenRun(campaign, tensors, settings.simulations)
        if settings.replicas < 2:
            return LearningRun(campaign, settings, tensors)
        from .replicas import Replicas

        timeout = campaign.stall_seconds + 2 * campaign.timeout_seconds + campaign.patience_seconds
        return LearningRun(campaign, settings, tensors, Replicas(settings, host.deployment, timeout))

    torch.set_num_threads(1)
    if host.encoders is not None:
        for game in host.games:
            _warm_up(game, host.encoders)
    serve_actor(host, "a2c_agent", dict.fromkeys(ACTOR_CLASSES, LearnerService(host, open_run).actor))
