"""The A2C actor, with the learner API beside it."""

import numpy as np
import torch

from scrimmage.bloodbowl.positions import opening_position
from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.protocol.actor import BLOOD_BOWL_CLASS, serve_actor
from scrimmage.protocol.learner import Learner, Run
from scrimmage.protocol.pb.campaign_pb2 import RunSettings
from scrimmage.protocol.serving import Host
from scrimmage.settings.campaign import A2C, BloodBowlCampaign, Campaign

from . import maths
from .networks import build
from .policy import Hand
from .replicas import Replicas
from .runs import FrozenRun, LearningRun


def _warm_up() -> None:
    """Load the compiled code now, so that the first trial does not wait for it."""
    position, zeros = opening_position(), np.zeros(1, np.float32)
    for settings in (A2C(), A2C(network="planner"), A2C(network="cnn")):
        network = build(BloodBowlCampaign(size=1, games_per_trial=1, learner=settings))
        Hand(network).act(position, np.arange(1), 0, np.zeros(1, np.uint64))
    maths.advantages(zeros, zeros, np.array([maths.NO_SUCCESSOR]), np.zeros(1, np.bool_), 1.0, 1.0)


def install(host: Host) -> None:
    def open_run(campaign: Campaign, settings: RunSettings, tensors: Tensors) -> Run:
        if not isinstance(campaign, BloodBowlCampaign):
            raise InputError("the A2C actor plays only Blood Bowl")
        if settings.frozen:
            return FrozenRun(campaign, tensors)
        timeout = campaign.stall_seconds + 2 * campaign.timeout_seconds + campaign.patience_seconds
        return LearningRun(
            campaign, tensors, Replicas(settings, host.deployment, timeout) if settings.replicas > 1 else None
        )

    torch.set_num_threads(1)
    _warm_up()
    serve_actor(host, "a2c_agent", {BLOOD_BOWL_CLASS: Learner(host, open_run).player})
