"""One trial, as a state machine that its participants' messages and a single timer drive."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.streams import CURRENT_TICK

from .actors import ACKNOWLEDGE_SECONDS, SERVICE_SECONDS, Actor, default_limit
from .channels import Channels, Metadata
from .datalog import Datalog
from .endings import MAX_QUOTE, ORDINARY, Cause, FaultError
from .links import Link
from .metrics import Metrics
from .params import DEFAULT_ENVIRONMENT_NAME, address_of

# A state without data is the same bytes on an actor's stream and an environment's.
HEARTBEAT = pb.ActorRunTrialInput(state=pb.HEARTBEAT).SerializeToString()
LAST = pb.ActorRunTrialInput(state=pb.LAST).SerializeToString()
END = pb.ActorRunTrialInput(state=pb.END).SerializeToString()

log = logging.getLogger(__name__)


class Trial:
    def __init__(
        self,
        trial_id: str,
        params: pb.TrialParams,
        channels: Channels,
        metrics: Metrics,
        changed: Callable[["Trial"], None],
    ) -> None:
        self.id, self.params = trial_id, params
        self._channels, self._metrics, self._changed = channels, metrics, changed
        self.state = pb.INITIALIZING
        self.tick = 0
        self.observations: pb.ObservationSet | None = None  # the latest
        self.ending: pb.Ending | None = None  # known from TERMINATING on, though a fault may yet replace it
        self.env_name = params.environment.name or DEFAULT_ENVIRONMENT_NAME
        self.env = Link(f"environment {self.env_name!r} at {params.environment.endpoint}")
        self.actors = [Actor(actor, params) for actor in params.actors]
        self.roster = [pb.TrialActor(name=actor.name, actor_class=actor.actor_class) for actor in params.actors]
        self._datalog = Datalog(params) if params.datalog.endpoint else None
        self._env_seconds = default_limit(params, SERVICE_SECONDS)
        self._awaited: set[Link] = set()  # those whose answers the next step needs
        self._then: Callable[[], None] | None = None  # that step
        self._last = False  # the next observation set is the final one
        self._over = False  # the final observation set has come
        self._timer: asyncio.TimerHandle | None = None
        self._alarm = math.inf
        self._began = self._tick_began = self._active = time.monotonic()

    # ---- What controllers and client actors do

    def start(self, metadata: Metadata) -> None:
        """`metadata` is the trial's id and then its user's."""
        self._changed(self)
        self._enter(pb.PENDING)
        if self._datalog:
            self._datalog.listen(self)
            self._dial(self._datalog, self.params.datalog.endpoint, "DatalogSP/RunTrialDatalog", metadata)
        self.env.listen(self)
        self._then = self._start_environment
        for actor in self.actors:
            actor.listen(self)
            self._await(actor, actor.join_seconds)
            if not actor.is_client:
                actor.send(actor.init_input(self.env_name))
                self._dial(actor, actor.params.endpoint, "ServiceActorSP/RunTrial", metadata[:1])
        self._arm(self._inactivity_deadline())

    def seat(self, wanted: pb.ActorInitialOutput) -> Actor | None:
        """Give a client actor the free place that it asks for, by name or by class."""
        for actor in self.actors:
            matches = wanted.actor_name == actor.name or wanted.actor_class == actor.params.actor_class
            if matches and actor.is_client and not (actor.ready or actor.closed):
                actor.send(actor.init_input(self.env_name))
                actor.set_ready()
                self._answered(actor)
                return actor
        return None

    def terminate(self, hard: bool) -> None:
        if hard or self.state == pb.PENDING:
            self._end(Cause.TERMINATED, "a controller ended the trial at once", hard=True)
        else:
            self._wind_down(Cause.TERMINATED, "a controller ended the trial")

    def seconds(self) -> float:
        return time.monotonic() - self._began

    def info(self) -> pb.TrialInfo:
        return pb.TrialInfo(
            trial_id=self.id,
            state=self.state,
            env_name=self.env_name,
            tick_id=self.tick,
            trial_duration=int(self.seconds() * 1e9),
            actors_in_trial=self.roster,
            properties=self.params.properties,
            ending=self.ending if self.state == pb.ENDED else None,
        )

    # ---- What participants do

    def receive(self, link: Link, data: bytes) -> None:
        if isinstance(link, Actor):
            from_actor = pb.ActorRunTrialOutput.FromString(data)
            if not from_actor.HasField("action"):
                self._receive_other(link, link.name, from_actor)
            elif link in self._awaited and link.ready and not self._over:
                action = from_actor.action
                if action.tick_id in (self.tick, CURRENT_TICK):
                    link.action = action.content
                    self._answered(link)
        elif link is self.env:
            from_env = pb.EnvRunTrialOutput.FromString(data)
            if from_env.HasField("observation_set"):
                self._observe(from_env.observation_set)
            else:
                self._receive_other(link, self.env_name, from_env)

    def fault(self, link: Link, fault: FaultError) -> None:
        details = f"{link.label} {fault}"
        if link.acknowledged:  # it has done its part
            link.close(END)
        elif link is self._datalog or (isinstance(link, Actor) and link.params.optional):
            log.warning("trial %s goes on, but %s", self.id, details)
            self._metrics.dropped[fault.cause].inc()
            self._dismiss(link, details)
            self._answered(link)
        else:
            self._end(fault.cause, details, hard=True)

    def _receive_other(self, link: Link, name: str, output: pb.ActorRunTrialOutput | pb.EnvRunTrialOutput) -> None:
        part, state = output.WhichOneof("data"), output.state
        if part == "reward":
            self._reward(name, output.reward)
        elif part == "message":
            self._forward(name, output.message)
        elif part == "init_output" and not link.ready:
            link.set_ready()
            if link is not self.env:  # which still owes its first observation set
                self._answered(link)
        elif state == pb.LAST_ACK and self._over:
            link.acknowledged = True
            self._answered(link)
        elif state == pb.LAST and link is self.env:
            self._last = True
            self._wind_down(Cause.COMPLETED, "the environment ended the trial")
        elif state == pb.HEARTBEAT:
            if not link.ready:  # later ones may be echoes
                link.send(HEARTBEAT)
        elif state == pb.END:
            raise FaultError(Cause.DISCONNECTED, f"left the trial: {output.details[:MAX_QUOTE] or 'no reason given'}")
        elif state in (pb.LAST, pb.LAST_ACK):
            raise FaultError(Cause.PROTOCOL, f"sent {pb.CommunicationState.Name(state)} out of turn")

    def _reward(self, sender: str, reward: pb.Reward) -> None:
        if not CURRENT_TICK <= reward.tick_id <= self.tick:
            return
        for source in reward.sources:
            source.sender_name = sender
        if self._datalog:
            self._datalog.note(reward)
        if reward.tick_id in (CURRENT_TICK, self.tick):
            for actor in self.actors:
                if reward.receiver_name in actor.aliases:
                    actor.owe(reward)

    def _forward(self, sender: str, message: pb.Message) -> None:
        if message.tick_id not in (CURRENT_TICK, self.tick):
            return
        message.tick_id, message.sender_name, receiver = self.tick, sender, message.receiver_name
        if self._datalog:
            self._datalog.note(message)
        if receiver == self.env_name:
            self.env.send_when_ready(pb.EnvRunTrialInput(state=pb.NORMAL, message=message).SerializeToString())
        for actor in self.actors:
            if receiver in actor.aliases:
                message.receiver_name = actor.name
                actor.send_when_ready(pb.ActorRunTrialInput(state=pb.NORMAL, message=message).SerializeToString())

    # ---- The steps of a trial

    def _start_environment(self) -> None:
        params = self.params.environment
        init = pb.EnvInitialInput(
            name=self.env_name,
            impl_name=params.implementation,
            actors_in_trial=self.roster,
            config=params.config if params.HasField("config") else None,
        )
        self.env.send(pb.EnvRunTrialInput(state=pb.NORMAL, init_input=init).SerializeToString())
        self._dial(self.env, params.endpoint, "EnvironmentSP/RunTrial", (("trial-id", self.id),))
        self._await(self.env, self._env_seconds)

    def _check(self, observations: pb.ObservationSet, tick: int, places: list[int]) -> None:
        if not self.env.ready or self._over:
            raise FaultError(Cause.PROTOCOL, "sent an observation set out of turn")
        if observations.tick_id not in (CURRENT_TICK, tick):
            raise FaultError(
                Cause.PROTOCOL, f"sent observations for tick {observations.tick_id}; expected {tick} or -1"
            )
        if len(places) != len(self.actors):
            raise FaultError(Cause.PROTOCOL, f"sent an actors_map of {len(places)} for {len(self.actors)} actors")
        if min(places) < 0 or max(places) >= len(observations.observations):
            count = len(observations.observations)
            raise FaultError(Cause.PROTOCOL, f"sent the actors_map {places} for {count} observations")

    def _observe(self, observations: pb.ObservationSet) -> None:
        first, previous = self.observations is None, self.tick
        tick, places = 0 if first else previous + 1, observations.actors_map[:]
        self._check(observations, tick, places)
        now = self._active = time.monotonic()
        self.tick = observations.tick_id = tick
        self.observations, self._over = observations, self._last
        if not first:
            self._metrics.ticks.inc()
            self._metrics.tick_duration.observe(now - self._tick_began)
        elif self.state == pb.PENDING:
            self._enter(pb.RUNNING)
        self._tick_began = now
        if self._datalog:
            self._datalog.observe(observations, self.state)

        self._awaited.discard(self.env)
        self._then = self._conclude if self._over else self._act
        if self._over:
            self._await(self.env, default_limit(self.params, ACKNOWLEDGE_SECONDS))
        contents, timestamp = observations.observations, observations.timestamp
        for actor, place in zip(self.actors, places, strict=True):
            actor.action = None
            if actor.closed:
                continue
            if actor.sources:
                actor.pay(previous)
            if self._over:
                actor.send(LAST)
            message = pb.ActorRunTrialInput(state=pb.NORMAL)
            observation = message.observation
            observation.tick_id, observation.timestamp, observation.content = tick, timestamp, contents[place]
            actor.send(message.SerializeToString())
            self._await(actor, actor.acknowledge_seconds if self._over else actor.answer_seconds)
        self._proceed()

    def _act(self) -> None:
        if 0 < self.params.max_steps <= self.tick:
            self._wind_down(Cause.MAX_STEPS, f"the trial reached max_steps = {self.params.max_steps}")
        if self.ending and not self._last:
            self._last = True
            self.env.send(LAST)
        message = pb.EnvRunTrialInput(state=pb.NORMAL)
        action_set = message.action_set
        action_set.tick_id, action_set.timestamp = self.tick, time.time_ns()
        actions = action_set.actions
        for index, actor in enumerate(self.actors):
            actions.append(actor.params.default_action.content if actor.action is None else actor.action)
            if actor.action is None and not actor.params.HasField("default_action"):
                action_set.unavailable_actors.append(index)
        if self._datalog:
            self._datalog.act(self.actors)
        self.env.send(message.SerializeToString())
        self._await(self.env, self._env_seconds)

    def _wind_down(self, cause: Cause, details: str) -> None:
        if not self.ending:
            self.ending = pb.Ending(cause=cause, details=details)
            self._enter(pb.TERMINATING)

    def _conclude(self) -> None:
        assert self.ending
        self._end(Cause(self.ending.cause), self.ending.details, hard=False)

    def _end(self, cause: Cause, details: str, hard: bool) -> None:
        if self.state == pb.RUNNING:
            self._enter(pb.TERMINATING)
        self.ending, self._then = pb.Ending(cause=cause, details=details), None
        if self._timer:
            self._timer.cancel()
        for link in (self.env, *self.actors):
            if hard:
                self._dismiss(link, details)
            else:
                link.close(END)
        if self._datalog:
            self._datalog.end(f"{cause}: {details}")
        log.log(
            logging.INFO if cause in ORDINARY else logging.WARNING, "trial %s ended, %s: %s", self.id, cause, details
        )
        self._metrics.ended[cause].inc()
        self._metrics.trial_duration.observe(self.seconds())
        self._enter(pb.ENDED)

    def _dismiss(self, link: Link, details: str) -> None:
        if link is self._datalog:
            link.close()
        else:
            kind = pb.EnvRunTrialInput if link is self.env else pb.ActorRunTrialInput
            link.close(kind(state=pb.END, details=details).SerializeToString())

    def _enter(self, state: pb.TrialState.ValueType) -> None:
        self.state = state
        self._changed(self)

    def _dial(self, link: Link, endpoint: str, method: str, metadata: Metadata) -> None:
        link.dial(self._channels, address_of(endpoint, link.label), f"/cogmentAPI.{method}", metadata)

    # ---- Waiting. Answers move deadlines later, so the timer is left alone and finds out when it rings.

    def _await(self, link: Link, seconds: float) -> None:
        self._awaited.add(link)
        link.patience, link.deadline = seconds, self._active + seconds
        if link.deadline < self._alarm:
            self._arm(link.deadline)

    def _answered(self, link: Link) -> None:
        if link in self._awaited:
            self._awaited.remove(link)
            self._active = time.monotonic()
            self._proceed()

    def _proceed(self) -> None:
        if self._then and not self._awaited:
            step, self._then = self._then, None
            step()

    def _inactivity_deadline(self) -> float:
        return self._active + (self.params.max_inactivity or math.inf)

    def _arm(self, deadline: float) -> None:
        if deadline < self._alarm:
            if self._timer:
                self._timer.cancel()
            self._alarm = deadline
            self._timer = asyncio.get_running_loop().call_later(deadline - time.monotonic(), self._ring)

    def _ring(self) -> None:
        self._alarm, now = math.inf, time.monotonic()
        for link in (self.env, *self.actors):
            if link in self._awaited and link.deadline <= now:
                self._overdue(link)
        if self.state == pb.ENDED:
            return
        if self._inactivity_deadline() <= now:
            silent = " and ".join(sorted(link.label for link in self._awaited))
            self._end(Cause.INACTIVE, f"{silent} did nothing for max_inactivity = {self.params.max_inactivity} s", True)
        else:
            self._arm(min([self._inactivity_deadline(), *(link.deadline for link in self._awaited)]))

    def _overdue(self, link: Link) -> None:
        within = f"within {link.patience:g} s"
        if not link.ready:
            self.fault(link, FaultError(Cause.TIMEOUT, f"did not join {within}"))
        elif self._over:
            self.fault(link, FaultError(Cause.UNACKNOWLEDGED, f"did not send LAST_ACK {within}"))
        elif isinstance(link, Actor) and link.params.optional and link.params.response_timeout:
            self._answered(link)  # it misses this tick only
        else:
            self.fault(link, FaultError(Cause.TIMEOUT, f"did not answer at tick {self.tick} {within}"))
