"""Runs of the A2C service: a policy that learns from its trials, or one that only plays."""

import hashlib
import itertools
import math
from collections.abc import Mapping

import numpy as np
import torch

from scrimmage.bloodbowl.messages import Tick, read_tick, write_actions
from scrimmage.bloodbowl.positions import POSITION_BYTES
from scrimmage.checkpoint import Tensors
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.protocol.actor import Player
from scrimmage.protocol.learner import Run
from scrimmage.protocol.pb.campaign_pb2 import Meeting
from scrimmage.settings.campaign import BloodBowlCampaign

from . import threads
from .learner import Learner
from .policy import Decided, FrozenPolicy, Hand, weights
from .replicas import Replicas
from .rollout import Rollout


class _CoachRun(Run):
    def __init__(self, thread_count: int) -> None:
        super().__init__()
        self.seats = itertools.count()
        self.defer(threads.use, thread_count)
        self.defer(torch.set_flush_denormal, True)  # the gradients of all but impossible actions are that small

    def note(self, seat: int, tick: Tick, decided: Decided | None) -> None:
        """A seat has answered a tick."""

    def leave(self, seat: int) -> None:
        """The seat's trial has ended."""


class _Coach(Player):
    def __init__(self, run: _CoachRun, hand: Hand, seed: int) -> None:
        self._run, self._hand, self._seat, self._seed = run, hand, next(run.seats), seed

    def _answer(self, tick: Tick) -> Array:
        actions, decided = self._hand.act(tick.positions, tick.slots, self._seed, tick.numbers)
        self._run.note(self._seat, tick, decided)
        return actions

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = read_tick(observation)
        if not len(tick.slots) and not tick.endings:
            return b""
        return write_actions(await self._run.call(self._answer, tick))

    async def finish(self, observation: bytes, reward: float) -> None:
        await self.act(observation, reward)  # it holds the rewards of the last games

    def close(self) -> None:
        self._run.defer(self._run.leave, self._seat)


class FrozenRun(_CoachRun):
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        super().__init__(threads.thread_count(campaign))
        self.halted = True
        self._policy = FrozenPolicy(campaign, tensors)

    def player(self, seed: int) -> Player:
        return _Coach(self, self._policy.session(), seed)

    def inspect(self, positions: bytes) -> list[tuple[list[int], list[float], float]]:
        if not positions or len(positions) % POSITION_BYTES:
            raise InputError(f"positions take {POSITION_BYTES} bytes each")
        return self._policy.inspect(np.frombuffer(positions, np.uint8).reshape(-1, POSITION_BYTES))

    def tensors(self) -> Tensors:
        return weights(self._policy.network)


class LearningRun(_CoachRun):
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors, replicas: Replicas | None = None) -> None:
        super().__init__(threads.acting_count(campaign))
        self._campaign = campaign
        self._learner, self._rollout, self._replicas = Learner(campaign, tensors), Rollout(), replicas
        self._batch, self._limit = campaign.batch, campaign.steps or math.inf
        self.steps = self._learner.steps
        self._finished = self.halted = self.steps >= self._limit  # finished: no replica will wait for this one again

    def player(self, seed: int) -> Player:
        return _Coach(self, Hand(self._learner.network), seed)

    def note(self, seat: int, tick: Tick, decided: Decided | None) -> None:
        if self.halted:
            return
        self._rollout.pay(seat, tick)
        if decided:
            slots, values = tick.slots[decided.places], self._learner.judge(decided)
            self._rollout.add(seat, slots, decided.batch, decided.choices, decided.log_probs, values)
        if self._is_due():
            self.defer(self._update)  # behind this answer, so the other services work in the meantime

    def _is_due(self) -> bool:
        share = (self._limit - self.steps) / (self._replicas.count if self._replicas else 1)
        return not self.halted and self._rollout.known >= min(self._batch, share)

    def _update(self) -> None:
        if self._is_due():
            with threads.updating(self._campaign):
                self._learn()

    def _learn(self) -> None:
        learner, lessons = self._learner, self._learner.lessons(self._rollout)
        decisions = own = self._rollout.known
        self.on_steps(own)
        for number, lesson in enumerate(lessons, 1):
            statistics = learner.backward(lesson)
            if self._replicas and not (decisions := self._replicas.average(learner.gradients(), own)):
                break
            learner.step(decisions if number == len(lessons) else 0)
            self.steps, self.statistics = learner.steps, statistics
        self._rollout.restart()
        if not decisions or self.steps >= self._limit:
            self._finished = self.halted = True

    def leave(self, seat: int) -> None:
        self._rollout.leave(seat)

    def meet(self, entries: Mapping[str, bytes]) -> Meeting:
        return self._replicas.meet(entries) if self._replicas else super().meet(entries)

    def settle(self) -> str:
        if self._replicas and not self._finished and not self.failure:
            self._finished = True
            self._replicas.average([torch.zeros_like(parameter) for parameter in self._learner.parameters], 0)
        return hashlib.sha256(b"".join(w.tobytes() for w in weights(self._learner.network).values())).hexdigest()[:16]

    def tensors(self) -> Tensors:
        return self._learner.tensors()
