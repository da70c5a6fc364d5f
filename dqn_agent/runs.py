"""Runs of the DQN service. All the trials that are waiting for a move share one call of the network."""

import asyncio
import math
import random
from collections.abc import Sequence

from scrimmage.checkpoint import Tensors
from scrimmage.protocol.actor import Player
from scrimmage.protocol.learner import Run
from scrimmage.protocol.pb.rps_pb2 import Observation, PlayerAction
from scrimmage.rps import MOVES
from scrimmage.settings.campaign import RpsCampaign

from .learner import Learner, Policy
from .replay import State, Transition

GAME_REWARD = 1  # a final reward as large as this means that the game was decided, not cut short


class DqnRun(Run):
    def __init__(self, campaign: RpsCampaign, tensors: Tensors, frozen: bool) -> None:
        super().__init__()
        self._learner = None if frozen else Learner(campaign, tensors)
        self._policy = self._learner.policy if self._learner else Policy(campaign, tensors)
        self._limit = campaign.steps or math.inf
        self.steps = self._learner.replay.added if self._learner else 0
        self.halted = frozen or self.steps >= self._limit
        self.epsilon = self._learner.epsilon if self._learner else 0.0
        self._waiting: list[tuple[State, Transition | None, asyncio.Future[int]]] = []  # at most one for each trial
        self._batcher: asyncio.Task[None] | None = None

    def player(self, seed: int, frozen: bool = False) -> Player:
        return _Player(self, seed, frozen)

    def tensors(self) -> Tensors:
        if self._learner:
            return self._learner.tensors()
        return {name: variable.numpy() for name, variable in self._policy.variables.items()}

    async def best_move(self, state: State, lesson: Transition | None) -> int:
        """Learn from the transition that led here, then choose."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((state, lesson, answer))
        if self._batcher is None or self._batcher.done():
            self._batcher = asyncio.create_task(self._answer_all())
        return int(await answer)

    async def _answer_all(self) -> None:
        while self._waiting:
            (states, lessons, answers), self._waiting = zip(*self._waiting, strict=True), []
            try:
                moves = await self.call(self._serve, states, lessons)
            except Exception as error:
                moves = [error] * len(answers)
            for answer, move in zip(answers, moves, strict=True):
                if not answer.done():
                    answer.set_exception(move) if isinstance(move, Exception) else answer.set_result(move)

    def _serve(self, states: Sequence[State], lessons: Sequence[Transition | None]) -> Sequence[object]:
        self.attempt(self._learn, [lesson for lesson in lessons if lesson])
        return self._policy.best_moves(states).tolist()  # type: ignore[no-any-return]

    def _learn(self, lessons: Sequence[Transition]) -> None:
        learner, before = self._learner, self.steps
        if learner is None:
            return
        for lesson in lessons:
            if not self.halted:
                learner.learn(lesson)
                self.steps = learner.replay.added
                self.halted |= self.steps >= self._limit
        self.on_steps(self.steps - before)
        self.epsilon = learner.epsilon
        self.statistics = {"loss": learner.loss, "epsilon": self.epsilon}


class _Player(Player):
    def __init__(self, run: DqnRun, seed: int, frozen: bool) -> None:
        self._run, self._random, self._frozen = run, random.Random(seed), frozen
        self._state = State()
        self._move: int | None = None

    async def _advance(self, observation: bytes, reward: float, terminal: bool) -> int:
        before, self._state = self._state, self._state.after(Observation.FromString(observation))
        lesson = None if self._move is None else Transition(before, self._move, reward, self._state, terminal)
        return await self._run.best_move(self._state, lesson)

    async def act(self, observation: bytes, reward: float) -> bytes:
        best = await self._advance(observation, reward, terminal=False)
        if self._frozen:  # it remembers no move, so it makes no transition
            return PlayerAction(move=MOVES[best]).SerializeToString()
        self._move = move = self._random.choice(MOVES) if self._random.random() < self._run.epsilon else MOVES[best]
        return PlayerAction(move=move).SerializeToString()

    async def finish(self, observation: bytes, reward: float) -> None:
        await self._advance(observation, reward, terminal=abs(reward) >= GAME_REWARD)
