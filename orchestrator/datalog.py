"""The record of a trial, streamed to a datalog service one tick at a time."""

import time

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.streams import CURRENT_TICK
from scrimmage.protocol.transport import MAX_BACKLOG

from .actors import SERVICE_SECONDS, Actor
from .endings import Cause, FaultError
from .links import Link

MISSING_TICK = -2  # marks the action of an actor that did not act
MIN_BUFFERED_TICKS = 2


class Datalog(Link):
    def __init__(self, params: pb.TrialParams) -> None:
        super().__init__(f"the datalog at {params.datalog.endpoint}")
        self._excluded = {field.lower() for field in params.datalog.exclude_fields}
        self._depth = max(params.nb_buffered_ticks, MIN_BUFFERED_TICKS)
        self._tick = 0
        self._samples = {0: self._sample(0)}  # by tick: those not yet sent
        self.send(pb.RunTrialDatalogInput(trial_params=params).SerializeToString())

    def observe(self, observations: pb.ObservationSet, state: pb.TrialState.ValueType) -> None:
        tick = self._tick = observations.tick_id
        sample = self._samples.setdefault(tick, self._sample(tick))
        sample.info.state = state
        if "observations" not in self._excluded:
            sample.observations.CopyFrom(observations)
        if len(self._samples) >= self._depth:
            self._emit(self._samples.pop(next(iter(self._samples))))

    def act(self, actors: list[Actor]) -> None:
        sample, now = self._samples[self._tick], time.time_ns()
        for index, actor in enumerate(actors):
            if actor.action is not None:
                sample.actions.add(tick_id=self._tick, timestamp=now, content=actor.action)
            else:
                sample.actions.add(tick_id=MISSING_TICK)
                absent = sample.default_actors if actor.params.HasField("default_action") else sample.unavailable_actors
                absent.append(index)

    def note(self, event: pb.Reward | pb.Message) -> None:
        tick = self._tick if event.tick_id == CURRENT_TICK else event.tick_id
        sample = self._samples.get(tick) or self._sample(tick)
        if len(sample.rewards) + len(sample.messages) >= MAX_BACKLOG:
            raise FaultError(Cause.BACKLOG, f"sent more than {MAX_BACKLOG} rewards and messages for one tick")
        if isinstance(event, pb.Reward):
            sample.rewards.append(event)
        else:
            sample.messages.append(event)
        if tick not in self._samples:
            sample.info.out_of_sync = True
            self._emit(sample)

    def end(self, reason: str) -> None:
        last = self._samples[self._tick].info
        last.state = pb.ENDED
        last.special_events.append(reason)
        for sample in self._samples.values():
            self._emit(sample)
        self.close(seconds=SERVICE_SECONDS)

    @staticmethod
    def _sample(tick: int) -> pb.DatalogSample:
        return pb.DatalogSample(info=pb.DatalogSample.SampleInfo(tick_id=tick, timestamp=time.time_ns()))

    def _emit(self, sample: pb.DatalogSample) -> None:
        for field in self._excluded:
            sample.ClearField(field)  # type: ignore[arg-type]
        self.send(pb.RunTrialDatalogInput(sample=sample).SerializeToString())
