"""Services that fail in ways that trying again does not mend. Each stand-in is a gRPC server in this process."""

import asyncio
import signal

import grpc
import numpy as np
import pytest
import safetensors.numpy
from support import finish, serving

from scrimmage import checkpoint
from scrimmage.bloodbowl.bots.random import choose
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.kind import BLOOD_BOWL
from scrimmage.bloodbowl.messages import BloodBowlCodec, BotActor, bot_actors
from scrimmage.client.tasks import first
from scrimmage.client.trials.arena import open_arena
from scrimmage.client.trials.evaluation import evaluate
from scrimmage.client.trials.players import Player
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.actor import serve_actor
from scrimmage.protocol.pb import campaign_pb2, campaign_pb2_grpc, cogment_pb2, cogment_pb2_grpc
from scrimmage.protocol.transport import until_cancelled
from scrimmage.rps import MOVES
from scrimmage.rps.bots import ScriptedActor
from scrimmage.rps.kind import RPS
from scrimmage.settings.deployment import Deployment


def test_an_evaluation_gives_up_on_an_actor_that_crashes_in_one_game(stack):
    class Brittle(BotActor):
        async def act(self, observation, reward):
            assert 2 not in BloodBowlCodec().read(observation, reward, False).numbers, "not game 2"
            return await super().act(observation, reward)

    def install(host):
        bot_actors("random")
        serve_actor(host, "brittle", {BLOOD_BOWL.actor_class: lambda config: Brittle(choose, 0)})

    async def play():
        deployment = Deployment(**{key.lower(): value for key, value in stack.env.items()})
        rules, counted = BloodBowlCampaign(size=1, patience_seconds=1), []
        async with serving(install) as port, asyncio.timeout(30):
            players = [Player.parse(f"grpc://127.0.0.1:{port}/brittle"), Player.parse("random")]
            async with open_arena(deployment, rules, [players[1].service]) as arena:
                with pytest.raises(ScrimmageError, match=r"not game 2.*gave up after 1 s"):
                    await evaluate(arena, rules, players, 4, 0, 1, lambda tally: counted.append(tally.games))
        return counted

    assert asyncio.run(play()) == [1, 2]


class FailingLearner(campaign_pb2_grpc.LearnerServicer):
    """Reports some progress and then fails. If it `hangs`, it never opens a run again."""

    def __init__(self, hangs):
        self.hangs, self.reopened = hangs, asyncio.Event()
        self.steps = 0

    def install(self, host):
        campaign_pb2_grpc.add_LearnerServicer_to_server(self, host.server)
        serve_actor(host, "dqn_agent", {RPS.actor_class: lambda config: ScriptedActor(lambda *_: MOVES[0], 0)})

    async def Open(self, requests, context):
        if self.steps:
            self.reopened.set()
        if not (self.steps and self.hangs):
            self.steps = 0
            await context.write(campaign_pb2.Handle(run="run"))
        await until_cancelled()

    async def Meet(self, request, context):
        return campaign_pb2.Meeting(met=True)

    async def Report(self, request, context):
        if self.steps == 3:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "out of memory")
        self.steps += 1
        return campaign_pb2.Progress(steps=self.steps)

    async def Save(self, request, context):
        yield campaign_pb2.Chunk(data=safetensors.numpy.save({"steps": np.array(self.steps)}))


def train_on_a_failing_learner(stack, run, options, status, hangs=True, then=lambda process: None):
    async def train():
        learner = FailingLearner(hangs)
        async with serving(learner.install) as port:
            command = ("train", "rps", "--out", run, "--set", "trials=1", *options)
            process = stack.launch(*command, env={"DQN_AGENT_PORT": port})
            ending = asyncio.create_task(asyncio.to_thread(finish, process, status, 30))
            await first(learner.reopened.wait(), asyncio.wait([ending]))
            then(process)
            return (await ending)[1]

    return asyncio.run(train())


def test_a_learner_that_keeps_failing_before_it_saves_is_given_up(stack, tmp_path):
    err = train_on_a_failing_learner(stack, tmp_path, ("--set", "patience_seconds=1"), status=1, hangs=False)
    assert "out of memory (gave up after 1 s)" in err


def test_ctrl_c_is_heeded_while_the_learner_is_being_reopened(stack, tmp_path):
    options = ("--set", "checkpoint_seconds=0.1")
    err = train_on_a_failing_learner(
        stack, tmp_path, options, 130, then=lambda client: client.send_signal(signal.SIGINT)
    )
    assert "Stopping; Ctrl-C again ends at once" in err
    assert f"The run is saved at step {checkpoint.load(tmp_path)[0].counters.steps}." in err


@pytest.mark.slow
def test_the_time_limit_is_heeded_while_the_learner_is_being_reopened(stack, tmp_path):
    err = train_on_a_failing_learner(stack, tmp_path, ("--minutes", 0.1), status=1)
    assert "out of memory (and the campaign's time ran out)" in err


def test_a_trial_that_the_orchestrator_declines_is_not_waited_for(stack):
    class Declining(cogment_pb2_grpc.TrialLifecycleSPServicer):
        async def StartTrial(self, request, context):
            return cogment_pb2.TrialStartReply()

        async def WatchTrials(self, request, context):
            await until_cancelled()

    async def train():
        async with serving(
            lambda host: cogment_pb2_grpc.add_TrialLifecycleSPServicer_to_server(Declining(), host.server)
        ) as port:
            command = ("train", "botbowl-1", "--set", "patience_seconds=0")
            return await asyncio.to_thread(stack.run, *command, status=1, env={"ORCHESTRATOR_PORT": port})

    assert "did not start a trial" in asyncio.run(train())[1]
