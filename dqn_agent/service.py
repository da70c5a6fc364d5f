"""The DQN actor, with the learner API beside it."""

import tensorflow as tf

from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.protocol.actor import RPS_CLASS, Player, serve_actor
from scrimmage.protocol.learner import Learner, Run
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig, RunSettings
from scrimmage.protocol.serving import Host
from scrimmage.settings.campaign import DQN, Campaign, RpsCampaign

from .runs import DqnRun

# Trials that name no run, as those of Cogment's tutorial, teach this one. Their only reward is the game's.
SHARED_RUN = ""
SHARED_CAMPAIGN = RpsCampaign(learner=DQN(gamma=0.9, learning_rate=0.003, steps_per_update=2))


def _open(campaign: Campaign, settings: RunSettings, tensors: Tensors) -> Run:
    if not isinstance(campaign, RpsCampaign):
        raise InputError("the DQN actor plays only rock-paper-scissors")
    if settings.replicas > 1:
        raise InputError("the DQN actor learns alone; give DQN_AGENT_HOST one address")
    return DqnRun(campaign, tensors, settings.frozen)


def install(host: Host) -> None:
    # The network is so small that threads or a GPU would only slow it down.
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    learner = Learner(host, _open)

    def player(config: PlayerConfig) -> Player:
        if config.run == SHARED_RUN and SHARED_RUN not in learner.runs:
            learner.add(SHARED_RUN, DqnRun(SHARED_CAMPAIGN, {}, frozen=False))
        if config.frozen and isinstance(run := learner.runs.get(config.run), DqnRun):
            return run.player(config.seed, frozen=True)
        return learner.player(config)

    serve_actor(host, "dqn_agent", {RPS_CLASS: player})
