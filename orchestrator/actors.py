"""An actor's place in a trial: its limits, its name's wildcards and the rewards that it is owed."""

import math

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.transport import MAX_BACKLOG

from .endings import Cause, FaultError
from .links import Link
from .params import CLIENT_ENDPOINTS

SERVICE_SECONDS = 12.0
CLIENT_SECONDS = 600.0  # a client actor may be a person
ACKNOWLEDGE_SECONDS = 4.0


def default_limit(params: pb.TrialParams, seconds: float) -> float:
    """A trial that sets max_inactivity has no default limits."""
    return math.inf if params.max_inactivity else seconds


class Actor(Link):
    def __init__(self, params: pb.ActorParams, trial: pb.TrialParams) -> None:
        super().__init__(f"actor {params.name!r} at {params.endpoint}")
        self.params, self.name = params, params.name
        self.is_client = params.endpoint in CLIENT_ENDPOINTS
        self.aliases = (self.name, "*", f"{params.actor_class}.*", f"{params.actor_class}.{self.name}")
        default = default_limit(trial, CLIENT_SECONDS if self.is_client else SERVICE_SECONDS)
        self.join_seconds = params.initial_connection_timeout or default
        self.answer_seconds = params.response_timeout or default
        self.acknowledge_seconds = params.response_timeout or default_limit(trial, ACKNOWLEDGE_SECONDS)
        self.action: bytes | None = None  # in the current tick
        self.sources: list[pb.RewardSource] = []  # of the current tick's reward

    def init_input(self, env_name: str) -> bytes:
        params = self.params
        init = pb.ActorInitialInput(
            actor_name=self.name,
            actor_class=params.actor_class,
            impl_name=params.implementation,
            env_name=env_name,
            config=params.config if params.HasField("config") else None,
        )
        return pb.ActorRunTrialInput(state=pb.NORMAL, init_input=init).SerializeToString()

    def owe(self, reward: pb.Reward) -> None:
        if len(self.sources) >= MAX_BACKLOG:
            raise FaultError(Cause.BACKLOG, f"sent {self.name!r} more than {MAX_BACKLOG} rewards in one tick")
        if not self.closed:
            self.sources.extend(reward.sources)

    def pay(self, tick: int) -> None:
        """Send one reward: the mean of its sources, weighted by confidence."""
        counted = [source for source in self.sources if source.confidence > 0]
        weight = sum(source.confidence for source in counted)
        value = sum(source.value * source.confidence for source in counted) / weight if counted else 0.0
        reward = pb.Reward(tick_id=tick, receiver_name=self.name, value=value, sources=self.sources)
        self.sources.clear()
        self.send(pb.ActorRunTrialInput(state=pb.NORMAL, reward=reward).SerializeToString())
