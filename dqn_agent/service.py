"""The DQN actor, with the learner API beside it."""

import functools

import tensorflow as tf

from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.games.registry import ACTOR_CLASSES, TUTORIAL, parse_campaign
from scrimmage.protocol.actor import Actor, serve_actor
from scrimmage.protocol.learner import LearnerService
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig, RunSettings
from scrimmage.protocol.runs import Run
from scrimmage.protocol.serving import Host
from scrimmage.protocol.streams import unknown
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN

from .runs import DQNRun

# Trials that name no run, as those of Cogment's tutorial, teach this one. Their only reward is the game's.
SHARED_RUN = ""
SHARED_CAMPAIGN = {"game": TUTORIAL, "learner": {"gamma": 0.9, "learning_rate": 0.003, "steps_per_update": 2}}


def _open(campaign: Campaign, settings: RunSettings, tensors: Tensors) -> Run:
    if not isinstance(campaign.learner, DQN):
        raise InputError("this actor learns by DQN only")
    if settings.replicas > 1:
        raise InputError("the DQN actor learns alone; give DQN_AGENT_HOST one address")
    return DQNRun(campaign, settings, tensors)


def install(host: Host) -> None:
    # The networks are so small that threads or a GPU would only slow them down.
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    learner = LearnerService(host, _open)

    def actor(actor_class: str, config: PlayerConfig) -> Actor:
        if config.run == SHARED_RUN:
            if ACTOR_CLASSES[actor_class] != TUTORIAL:
                raise unknown(
                    "actor class", actor_class, [own for own, game in ACTOR_CLASSES.items() if game == TUTORIAL]
                )
            if SHARED_RUN not in learner.runs:
                learner.add(SHARED_RUN, DQNRun(parse_campaign(SHARED_CAMPAIGN, "the shared run"), RunSettings(), {}))
        return learner.actor(config)

    serve_actor(host, "dqn_agent", {one: functools.partial(actor, one) for one in ACTOR_CLASSES})
