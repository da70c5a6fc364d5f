"""Runs of the A2C service: a policy that learns from its trials, or one that only plays."""

import contextlib
import hashlib
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from scrimmage.checkpoint import Tensors, unbundle
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, negamax
from scrimmage.learning.rollout import Rollout
from scrimmage.learning.tick import Tick
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb.campaign_pb2 import Meeting, PlayerConfig, RunSettings
from scrimmage.protocol.runs import Question, ReplicaLostError, Run
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL, Campaign

from . import threads
from .learner import ActorCriticLearner
from .policy import Decided, FrozenPolicy, Sampler, weights

if TYPE_CHECKING:
    from .replicas import Replicas


class _SeatedRun(Run):
    def __init__(self, campaign: Campaign, settings: RunSettings) -> None:
        super().__init__(campaign, settings)
        self.seats, self.codec = itertools.count(), kind_of(campaign).codec
        self.defer(threads.use, threads.acting_count(campaign))
        self.defer(torch.set_flush_denormal, True)  # the gradients of all but impossible actions are that small

    def serve(self, questions: Sequence[Question]) -> list[Array]:
        return [self._answer(question) for question in questions]

    def _answer(self, question: Question) -> Array:
        actor, tick = question.actor, question.tick
        actions, made = actor.sampler.decide(tick, actor.seed)
        self.count(question)
        self.note(question, made)
        extended: Array = actor.sampler.extend(tick, actions)
        return extended

    def note(self, question: Question, made: list[Decided]) -> None:
        """A seat has answered a tick."""

    def leave(self, seat: int) -> None:
        """The seat's trial has ended."""


class _Relay:
    """Several policies in one seat. Each plays the games from its number up to the next one's."""

    def __init__(self, policies: Mapping[int, FrozenPolicy]) -> None:
        self._firsts = np.array(list(policies), np.uint64)
        self._sessions = [policy.session() for policy in policies.values()]

    def decide(self, tick: Tick, seed: int) -> tuple[Array, list[Decided]]:
        if not len(tick.slots):
            return tick.slots, []
        owners = self._firsts[1:].searchsorted(tick.numbers, "right")
        order = owners.argsort(kind="stable")
        ends = np.bincount(owners, minlength=len(self._sessions)).cumsum().tolist()
        slots, numbers, turns, rewards, observations = (part[order] for part in tick[:5])
        actions = [
            session.act(Tick(slots[own], numbers[own], turns[own], rewards[own], observations[own]), seed)
            for session, own in zip(self._sessions, map(slice, [0, *ends], ends), strict=True)
            if own.start < own.stop
        ]
        return np.concatenate(actions)[order.argsort()], []

    def extend(self, tick: Tick, actions: Array) -> Array:
        return actions


class _Actor(Actor):
    def __init__(self, run: _SeatedRun, sampler: Sampler | _Relay, config: PlayerConfig) -> None:
        self.sampler, self.seat, self.seed = sampler, next(run.seats), config.seed
        self._run, self._codec, self._lane = run, run.codec(), run.lane_of(config)

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick, lane = self._codec.read(observation, reward, False), self._lane
        is_empty = not (len(tick.slots) or len(tick.endings.slots) or len(tick.returns))
        if is_empty and not (lane and lane.seats > 1):  # two seats take their turn together
            return b""
        return self._codec.write(await self._run.ask(self, tick, lane, False))

    async def finish(self, observation: bytes, reward: float) -> None:
        await self._run.ask(self, self._codec.read(observation, reward, True), self._lane, True)  # the last rewards

    def close(self) -> None:
        self._run.defer(self._run.leave, self.seat)


class FrozenRun(_SeatedRun):
    """A policy, or a bundle of them that share their trials: most of what a few games cost is their ticks."""

    def __init__(self, campaign: Campaign, tensors: Tensors, simulations: int = 0) -> None:
        super().__init__(campaign, RunSettings())
        self.halted = True
        bundled = unbundle(tensors)[1] or {0: tensors}
        self._policies = {first: FrozenPolicy(campaign, own, simulations) for first, own in bundled.items()}
        self._policy = self._policies[min(bundled)]

    def actor(self, config: PlayerConfig) -> Actor:
        return _Actor(self, _Relay(self._policies) if len(self._policies) > 1 else self._policy.session(), config)

    def inspect(self, positions: bytes) -> list[tuple[list[int], list[float], float]]:
        observation = self._policy.encoder.observation
        if not positions or len(positions) % observation.itemsize:
            raise InputError(f"positions take {observation.itemsize} bytes each")
        return self._policy.inspect(np.frombuffer(positions, observation))

    def tensors(self) -> Tensors:
        return weights(self._policy.network)


class LearningRun(_SeatedRun):
    def __init__(
        self, campaign: Campaign, settings: RunSettings, tensors: Tensors, replicas: "Replicas | None" = None
    ) -> None:
        super().__init__(campaign, settings)
        self._campaign = campaign
        self._learner, self._rollout, self._replicas = ActorCriticLearner(campaign, tensors), Rollout(), replicas
        self._batch, self._limit = campaign.batch, campaign.steps or math.inf
        self._is_negamax = campaign.league.negamax and campaign.is_zero_sum
        self._accounts, self._first_seats = dict[int, negamax.Accounts](), dict[tuple[int, int], int]()
        self.steps = self._learner.steps
        self._finished = self.halted = self.steps >= self._limit  # finished: no replica will wait for this one again

    def actor(self, config: PlayerConfig) -> Actor:
        return _Actor(self, Sampler(self._learner.network, self._learner.encoder), config)

    def _answer(self, question: Question) -> Array:
        self.attempt(self._update)  # in case this tick was queued ahead of an update that is due
        return super()._answer(question)

    def _chained(self, question: Question) -> tuple[int, int, Tick]:
        """The seat whose decisions this one's go on from, the sign of its values, and its tick in that seat's terms."""
        seat, lane = question.actor.seat, question.lane
        if not (self._is_negamax and lane and lane.seats == len(negamax.SIGNS)):
            return seat, 1, question.tick
        if not lane.seat and seat not in self._accounts:
            self._accounts[seat], self._first_seats[lane.number, lane.trial] = (
                negamax.Accounts(MAX_GAMES_PER_TRIAL),
                seat,
            )
        if (first := self._first_seats.get((lane.number, lane.trial))) is None:  # its trial has been given up
            return seat, 1, question.tick
        return first, negamax.SIGNS[lane.seat], self._accounts[first].joined(lane.seat, question.tick)

    def note(self, question: Question, made: list[Decided]) -> None:
        if self.halted:
            return
        seat, sign, tick = self._chained(question)
        learner, rollout, endings = self._learner, self._rollout, tick.endings
        if len(endings.slots) and len(rollout.rows):
            cut = None if endings.observations is None else endings.observations[endings.truncated]
            rollout.end(
                seat, endings, learner.valued_ends(cut, rollout.choices) if cut is not None and len(cut) else None
            )
        rollout.pay(seat, tick.slots, tick.rewards)
        for decided in made:
            if tick.potentials is not None:  # only now is the previous decision's successor known
                rollout.pay(seat, tick.slots[decided.places], tick.shaping(learner.settings.gamma)[decided.places])
            rollout.add(seat, tick.slots[decided.places], learner.valued(decided)._replace(sign=sign))
        if self._is_due():
            self.defer(self._update)  # behind this answer, so the other services work in the meantime

    def _is_due(self) -> bool:
        share = (self._limit - self.steps) / (self._replicas.count if self._replicas else 1)
        return not self.halted and self._rollout.known >= min(self._batch, share)

    def _update(self) -> None:
        if self._is_due():
            try:
                with threads.updating(self._campaign):
                    self._learn()
            except ReplicaLostError:
                self._finished = True
                raise
            except Exception:
                with contextlib.suppress(ReplicaLostError):
                    self._release_replicas()
                raise

    def _learn(self) -> None:
        learner = self._learner
        decisions = own = self._rollout.known
        self.on_steps(own)
        self.hold(self.steps + own * (self._replicas.count if self._replicas else 1), lambda: weights(learner.network))
        for minibatch in learner.minibatches(self._rollout):
            losses = learner.backward(minibatch)
            if self._replicas and not (decisions := self._replicas.average(learner.shared(), own)):
                break
            learner.step()
        else:
            if self._replicas and (drifting := learner.drifting()):
                self._replicas.average(drifting, own)
            learner.conclude(decisions)
            self.statistics = {name: one.item() for name, one in losses._asdict().items()}
            self.advance(learner.steps, lambda: weights(learner.network))
            if self.goals:
                news = self.goals.take()
                self.reached = self.goals.reached(self._replicas.add_up(news) if self._replicas else news)
        self._rollout.restart()
        if not decisions or self.reached or self.steps >= self._limit:
            self._finished = self.halted = True

    def leave(self, seat: int) -> None:
        self._rollout.leave(seat)
        self._accounts.pop(seat, None)
        self._first_seats = {trial: first for trial, first in self._first_seats.items() if first != seat}

    def meet(self, entries: Mapping[str, bytes]) -> Meeting:
        return self._replicas.meet(entries) if self._replicas else super().meet(entries)

    def _release_replicas(self) -> None:
        """They wait for this one in their next step."""
        if self._replicas and not self._finished:
            self._finished = True
            self._replicas.average([torch.zeros_like(tensor) for tensor in self._learner.shared()], 0)

    def settle(self) -> str:
        super().settle()
        self._release_replicas()
        return hashlib.sha256(b"".join(w.tobytes() for w in weights(self._learner.network).values())).hexdigest()[:16]

    def tensors(self) -> Tensors:
        return self._learner.tensors()
