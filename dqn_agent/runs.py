"""Runs of the DQN service. All the trials that are waiting for actions share one call of the network."""

import asyncio
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scrimmage.checkpoint import Tensors
from scrimmage.games.registry import kind_of
from scrimmage.learning import Array, sampling
from scrimmage.learning.replay_buffer import Trail
from scrimmage.learning.tick import Codec, Tick
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.learner import Run
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig
from scrimmage.settings.campaign import Campaign

from .learner import DQNLearner
from .policy import FrozenPolicy


class _Question(NamedTuple):
    tick: Tick
    seed: int
    trail: Trail | None  # None for an actor that neither explores nor teaches


class DQNRun(Run):
    def __init__(self, campaign: Campaign, tensors: Tensors, frozen: bool) -> None:
        super().__init__(campaign.curve_steps)
        self._kind, self._learner = kind_of(campaign), None if frozen else DQNLearner(campaign, tensors)
        self._policy = self._learner.policy if self._learner else FrozenPolicy(campaign, tensors)
        self._limit, self._gamma = campaign.steps or math.inf, campaign.learner.gamma
        self.steps = self._learner.steps if self._learner else 0
        self.halted = frozen or self.steps >= self._limit
        self._waiting: list[tuple[_Question, asyncio.Future[Array]]] = []  # at most one for each trial
        self._batcher: asyncio.Task[None] | None = None

    def actor(self, config: PlayerConfig) -> Actor:
        trail = Trail(self._policy.encoder.observation) if self._learner and not config.frozen else None
        return _Actor(self, self._kind.codec(), config.seed, trail)

    def tensors(self) -> Tensors:
        return self._learner.tensors() if self._learner else self._weights()

    def _weights(self) -> Tensors:
        return {name: np.array(variable.numpy()) for name, variable in self._policy.variables.items()}

    async def ask(self, question: _Question) -> Array:
        answer: asyncio.Future[Array] = asyncio.get_running_loop().create_future()
        self._waiting.append((question, answer))
        if self._batcher is None or self._batcher.done():
            self._batcher = asyncio.create_task(self._answer_all())
        return await answer

    async def _answer_all(self) -> None:
        while self._waiting:
            (questions, answers), self._waiting = zip(*self._waiting, strict=True), []
            try:
                actions: Sequence[Array | Exception] = await self.call(self._serve, questions)
            except Exception as error:
                actions = [error] * len(answers)
            for answer, own in zip(answers, actions, strict=True):
                if not answer.done():
                    answer.set_exception(own) if isinstance(own, Exception) else answer.set_result(own)

    def _serve(self, questions: Sequence[_Question]) -> list[Array]:
        ticks = [question.tick for question in questions]
        counts = [len(tick.slots) for tick in ticks]
        choices = actions = np.empty(0, np.int64)
        if any(counts):
            epsilon = self._learner.epsilon if self._learner else 0.0
            epsilons = np.repeat([epsilon * bool(question.trail) for question in questions], counts)
            seeds = np.array([question.seed for question in questions], np.uint64).repeat(counts)
            numbers, turns, observations = (
                np.concatenate([getattr(tick, part) for tick in ticks]) for part in ("numbers", "turns", "observations")
            )
            choices, actions = self._policy.choose(observations, epsilons, sampling.uniform(seeds, numbers, turns, 2))
        ends = np.cumsum(counts).tolist()
        parts = [slice(end - count, end) for count, end in zip(counts, ends, strict=True)]
        if not self.halted:
            self.defer(self._learn, questions, [choices[part] for part in parts])  # while the other services work
        return [actions[part] for part in parts]

    def _learn(self, questions: Sequence[_Question], choices: Sequence[Array]) -> None:
        learner = self._learner
        assert learner
        for (tick, _, trail), chosen in zip(questions, choices, strict=True):
            if trail and not self.halted:
                trail.follow(learner.buffer, tick._replace(rewards=tick.rewards + tick.shaping(self._gamma)), chosen)
                self.hold(learner.buffer.added, self._weights)
                learner.catch_up()
                self.on_steps(learner.steps - self.steps)
                self.steps = learner.steps
                self.halted |= self.steps >= self._limit
        self.statistics = {"loss": learner.loss, "epsilon": learner.epsilon}


class _Actor(Actor):
    def __init__(self, run: DQNRun, codec: Codec, seed: int, trail: Trail | None) -> None:
        self._run, self._codec, self._seed, self._trail = run, codec, seed, trail

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        return self._codec.write(await self._run.ask(_Question(tick, self._seed, self._trail)))

    async def finish(self, observation: bytes, reward: float) -> None:
        if self._trail:
            await self._run.ask(_Question(self._codec.read(observation, reward, True), self._seed, self._trail))
