"""An actor's side of a trial. The game's code sees only observations, rewards and actions."""

import contextlib
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import grpc

from .pb import cogment_pb2 as pb
from .pb.campaign_pb2 import PlayerConfig
from .pb.cogment_pb2_grpc import ServiceActorSPServicer, add_ServiceActorSPServicer_to_server
from .serving import Host
from .streams import Participant, Stream, unknown

EVALUATION = "evaluation"  # the environment's name in a trial that measures its actors, even those sent no config


class Actor(ABC):
    """One actor in one trial. Each reward is the one earned since the previous observation."""

    @abstractmethod
    async def act(self, observation: bytes, reward: float) -> bytes: ...

    async def finish(self, observation: bytes, reward: float) -> None:  # noqa: B027
        """The final observation, which only a trial that ends in order has."""

    def close(self) -> None:  # noqa: B027
        """Called last, however the trial ended."""


Actors = Mapping[str, Callable[[PlayerConfig], Actor]]  # by actor class
Others = Callable[[str], Actors]  # for any implementation but a service's own


class _ActorService(Participant, ServiceActorSPServicer):  # type: ignore[misc]
    def __init__(self, host: Host, implementation: str, actors: Actors, others: Others | None) -> None:
        super().__init__(host.registry)
        self.implementation, self._actors, self._others = implementation, actors, others

    def _join(self, init: pb.ActorInitialInput) -> Actor:
        actors = self._actors
        if init.impl_name not in ("", self.implementation):
            if not self._others:
                raise unknown("actor implementation", init.impl_name, [self.implementation])
            actors = self._others(init.impl_name)
        if init.actor_class not in actors:
            raise unknown("actor class", init.actor_class, actors)
        if init.HasField("config"):
            return actors[init.actor_class](PlayerConfig.FromString(init.config.content))
        return actors[init.actor_class](PlayerConfig(seed=secrets.randbits(64), frozen=init.env_name == EVALUATION))

    async def play(self, stream: Stream, trial: str) -> None:
        first = await stream.read()
        if first is grpc.aio.EOF or not first.HasField("init_input"):
            return
        with contextlib.closing(self._join(first.init_input)) as actor:
            await stream.write(pb.ActorRunTrialOutput(state=pb.NORMAL, init_output=pb.ActorInitialOutput()))
            await self._answer(actor, stream)

    async def _answer(self, actor: Actor, stream: Stream) -> None:
        reward, last = 0.0, False
        while (message := await stream.read()) is not grpc.aio.EOF and message.state != pb.END:
            part = message.WhichOneof("data")
            if part == "reward":
                reward += message.reward.value
            elif message.state == pb.LAST:
                last = True
            elif part == "observation" and last:
                await actor.finish(message.observation.content, reward)
                await stream.write(pb.ActorRunTrialOutput(state=pb.LAST_ACK))
            elif part == "observation":
                began, observation = time.perf_counter(), message.observation
                action = pb.Action(tick_id=observation.tick_id, content=await actor.act(observation.content, reward))
                self.latency.observe(time.perf_counter() - began)
                reward = 0.0
                await stream.write(pb.ActorRunTrialOutput(state=pb.NORMAL, action=action))


def serve_actor(host: Host, implementation: str, actors: Actors, others: Others | None = None) -> None:
    service = _ActorService(host, implementation, actors, others)
    add_ServiceActorSPServicer_to_server(service, host.server)
    service.offer_trunk(host, "Actors", pb.ActorRunTrialInput)
