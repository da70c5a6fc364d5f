"""Runs of the DQN service. All the trials that are waiting for actions share one call of the network."""

import asyncio
import math
from collections.abc import Sequence

import numpy as np

from scrimmage.checkpoint import Tensors
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, sampling
from scrimmage.learning.replay_buffer import Trail
from scrimmage.learning.tick import Codec
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig, RunSettings
from scrimmage.protocol.runs import Question, Run
from scrimmage.settings.campaign import Campaign

from .learner import DQNLearner
from .policy import FrozenPolicy


class DQNRun(Run):
    def __init__(self, campaign: Campaign, settings: RunSettings, tensors: Tensors) -> None:
        super().__init__(campaign, settings, whole_rounds=True)
        self._kind, self._learner = kind_of(campaign), None if settings.frozen else DQNLearner(campaign, tensors)
        self._policy = self._learner.policy if self._learner else FrozenPolicy(campaign, tensors)
        self._limit, self._gamma = campaign.steps or math.inf, campaign.learner.gamma
        self.steps = self._learner.steps if self._learner else 0
        self.halted = settings.frozen or self.steps >= self._limit
        self._waiting: list[Question] = []  # at most one for each trial
        self._batcher: asyncio.Task[None] | None = None
        self._unlearned: list[tuple[Question, Array]] = []  # with the choices made

    def actor(self, config: PlayerConfig) -> Actor:
        trail = Trail(self._policy.encoder.observation) if self._learner and not config.frozen else None
        return _Actor(self, self._kind.codec(), config, trail)

    def tensors(self) -> Tensors:
        return self._learner.tensors() if self._learner else self._weights()

    def _weights(self) -> Tensors:
        return {name: np.array(variable.numpy()) for name, variable in self._policy.variables.items()}

    def queue(self, question: Question) -> None:
        self._waiting.append(question)
        if self._batcher is None or self._batcher.done():
            self._batcher = asyncio.create_task(self._answer_all())

    async def _answer_all(self) -> None:
        while self._waiting:
            questions, self._waiting = self._waiting, []
            await asyncio.wait([self.dispatch(questions)])

    def close(self) -> None:
        self.abandon(self._waiting)
        self._waiting = []
        super().close()

    def serve(self, questions: Sequence[Question]) -> list[Array]:
        self.attempt(self._learn)  # in case these were queued ahead of it
        ticks = [question.tick for question in questions]
        counts = [len(tick.slots) for tick in ticks]
        choices = actions = np.empty(0, np.int64)
        if any(counts):
            epsilon = self._learner.epsilon if self._learner else 0.0
            epsilons = np.repeat([epsilon * bool(question.actor.trail) for question in questions], counts)
            seeds = np.array([question.actor.seed for question in questions], np.uint64).repeat(counts)
            numbers, turns, observations = (
                np.concatenate([getattr(tick, part) for tick in ticks]) for part in ("numbers", "turns", "observations")
            )
            choices, actions = self._policy.choose(observations, epsilons, sampling.uniform(seeds, numbers, turns, 2))
        ends = np.cumsum(counts).tolist()
        parts = [slice(end - count, end) for count, end in zip(counts, ends, strict=True)]
        for question in questions:
            self.count(question)
        if not self.halted:
            self._unlearned = [(question, choices[part]) for question, part in zip(questions, parts, strict=True)]
            self.defer(self._learn)  # while the other services work
        return [actions[part] for part in parts]

    def _learn(self) -> None:
        learner, unlearned, self._unlearned = self._learner, self._unlearned, []
        if not (learner and unlearned):
            return
        for question, chosen in unlearned:
            if (trail := question.actor.trail) and not self.halted:
                tick = question.tick
                trail.follow(learner.buffer, tick._replace(rewards=tick.rewards + tick.shaping(self._gamma)), chosen)
                self.hold(learner.buffer.added, self._weights)
                learner.catch_up()
                self.on_steps(learner.steps - self.steps)
                self.advance(learner.steps, self._weights)
                self.halted |= self.steps >= self._limit
        self.statistics = {"loss": learner.loss, "epsilon": learner.epsilon}
        if self.goals and not self.halted:
            self.reached = self.goals.reached(self.goals.take())
            self.halted |= bool(self.reached)


class _Actor(Actor):
    def __init__(self, run: DQNRun, codec: Codec, config: PlayerConfig, trail: Trail | None) -> None:
        self.seed, self.trail = config.seed, trail  # no trail, if it neither explores nor teaches
        self._run, self._codec, self._lane = run, codec, run.lane_of(config)

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        return self._codec.write(await self._run.ask(self, tick, self._lane, False))

    async def finish(self, observation: bytes, reward: float) -> None:
        if self.trail:
            await self._run.ask(self, self._codec.read(observation, reward, True), self._lane, True)
