"""Runs of the A2C service: a policy that learns from its trials, or one that only plays."""

import hashlib
import itertools
import math
from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
import torch

from scrimmage.bloodbowl.jit import Array
from scrimmage.bloodbowl.messages import Tick, read_tick, write_actions
from scrimmage.bloodbowl.positions import unpack
from scrimmage.checkpoint import Tensors
from scrimmage.protocol.actor import Player
from scrimmage.protocol.learner import Run
from scrimmage.protocol.pb.campaign_pb2 import Meeting
from scrimmage.settings.campaign import BloodBowlCampaign

from .learner import Learner, thread_count
from .networks import Batch
from .policy import FrozenPolicy, choose, weights
from .replicas import Replicas
from .rollout import Rollout


class _CoachRun(Run):
    def __init__(self, campaign: BloodBowlCampaign) -> None:
        super().__init__()
        self._seats = itertools.count()
        self.defer(torch.set_num_threads, thread_count(campaign.learner))
        self.defer(torch.set_flush_denormal, True)  # the gradients of all but impossible actions are that small

    def player(self, seed: int) -> Player:
        return _Coach(self, next(self._seats), seed)

    @abstractmethod
    def decide(self, seat: int, seed: int, tick: Tick) -> Array: ...

    def leave(self, seat: int) -> None:
        """The seat's trial has ended."""


class _Coach(Player):
    def __init__(self, run: _CoachRun, seat: int, seed: int) -> None:
        self._run, self._seat, self._seed = run, seat, seed

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = read_tick(observation)
        if not len(tick.slots) and not tick.endings:
            return b""
        return write_actions(await self._run.call(self._run.decide, self._seat, self._seed, tick))

    async def finish(self, observation: bytes, reward: float) -> None:
        await self.act(observation, reward)  # it holds the rewards of the last games

    def close(self) -> None:
        self._run.defer(self._run.leave, self._seat)


class FrozenRun(_CoachRun):
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors) -> None:
        super().__init__(campaign)
        self.halted = True
        self._policy = FrozenPolicy(campaign, tensors)

    def decide(self, seat: int, seed: int, tick: Tick) -> Array:
        return self._policy.act(unpack(tick.positions), seed, tick.numbers)

    def tensors(self) -> Tensors:
        return weights(self._policy.network)


class LearningRun(_CoachRun):
    def __init__(self, campaign: BloodBowlCampaign, tensors: Tensors, replicas: Replicas | None = None) -> None:
        super().__init__(campaign)
        self._learner, self._rollout, self._replicas = Learner(campaign, tensors), Rollout(), replicas
        self._batch, self._limit = campaign.batch, campaign.steps or math.inf
        self.steps = self._learner.steps
        self._finished = self.halted = self.steps >= self._limit  # finished: no replica will wait for this one again

    def decide(self, seat: int, seed: int, tick: Tick) -> Array:
        actions = choices = np.empty(0, np.int64)
        if len(tick.slots):
            batch = Batch.of(unpack(tick.positions))
            choices = choose(self._learner.network, batch, seed, tick.numbers)
            actions = batch.legal[batch.starts + choices]
        if not self.halted:
            self._rollout.add(seat, tick, choices)
            if self._is_due():
                self.defer(self._update)  # behind this answer, so the other services work in the meantime
        return actions

    def _is_due(self) -> bool:
        share = (self._limit - self.steps) / (self._replicas.count if self._replicas else 1)
        return not self.halted and self._rollout.known >= min(self._batch, share)

    def _update(self) -> None:
        if not self._is_due():
            return
        learner, decisions = self._learner, self._rollout.known
        statistics = learner.backward(self._rollout.rows)
        self.on_steps(decisions)
        if self._replicas:
            decisions = self._replicas.average(learner.gradients(), decisions)
        if decisions:
            learner.step(decisions)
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
