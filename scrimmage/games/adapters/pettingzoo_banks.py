"""PettingZoo environments, whose agents act all at once or in turn."""

from typing import Any

import pettingzoo

from scrimmage.learning import Array

from .bank import TERMINATED, TRUNCATED, Bank, SerialBank, blaming, making, registered
from .campaign import TaskSpec


class _PettingZooBank(SerialBank):
    def __init__(self, task: TaskSpec, api: str, name: str, count: int, keywords: dict[str, Any]) -> None:
        with making(task):
            self.envs = [pettingzoo.make(api, name, **task.options, **keywords) for _ in range(count)]
            first = self.envs[0]
            self._names = list(first.possible_agents)
            super().__init__(count, [(first.observation_space(one), first.action_space(one)) for one in self._names])
        self._places = {name: place for place, name in enumerate(self._names)}
        self.id = name

    def _slot(self, env: int, agent: Any) -> int:
        return env * self.agents + self._places[agent]

    def _pay(self, env: int, rewards: dict[Any, float]) -> None:
        for agent, reward in rewards.items():
            if reward:
                self.rewards[self._slot(env, agent)] += reward


class ParallelBank(_PettingZooBank):
    def _ask(self, env: int, observations: dict[Any, Any], infos: dict[Any, Any]) -> None:
        for agent in self.envs[env].agents:
            if not self.endings[slot := self._slot(env, agent)]:
                self._see(slot, observations[agent], infos.get(agent))
                self.asked[slot] = True
        self.over[env] = not self.asked[env * self.agents : (env + 1) * self.agents].any()

    def _reset(self, env: int, seed: int) -> None:
        self._ask(env, *self.envs[env].reset(seed=seed))

    def _step(self, env: int, actions: list[tuple[int, Any]]) -> None:
        named = {self._names[slot % self.agents]: action for slot, action in actions}
        observations, rewards, terminated, truncated, infos = self.envs[env].step(named)
        self._pay(env, rewards)
        living = set(self.envs[env].agents)
        for agent in named:
            if truncated.get(agent) and not terminated.get(agent):
                self.endings[self._slot(env, agent)] = TRUNCATED
                self._see(self._slot(env, agent), observations[agent], infos.get(agent))
            elif terminated.get(agent) or agent not in living:
                self.endings[self._slot(env, agent)] = TERMINATED
        self._ask(env, observations, infos)


class TurnBank(_PettingZooBank):
    def _ask(self, env: int) -> None:
        """Step the agents that are done, until one is to act."""
        game = self.envs[env]
        for agent in game.agent_iter(self.agents + 1):
            slot, terminated, truncated = self._slot(env, agent), game.terminations[agent], game.truncations[agent]
            if not terminated:
                self._see(slot, game.observe(agent), game.infos.get(agent))
            if not (terminated or truncated):
                self.asked[slot] = True
                return
            self.endings[slot] = TERMINATED if terminated else TRUNCATED
            game.step(None)
        self.over[env] = True

    def _reset(self, env: int, seed: int) -> None:
        self.envs[env].reset(seed=seed)
        self._ask(env)

    def _step(self, env: int, actions: list[tuple[int, Any]]) -> None:
        self.envs[env].step(actions[0][1])
        self._pay(env, self.envs[env].rewards)
        self._ask(env)

    def cut(self, envs: Array) -> None:
        """The agents that were waiting for their turn get a last observation too."""
        for env in envs.tolist():
            with blaming(env):
                game = self.envs[env]
                for agent in game.agents:
                    self._see(self._slot(env, agent), game.observe(agent), game.infos.get(agent))
                    self.endings[self._slot(env, agent)] = TERMINATED if game.terminations[agent] else TRUNCATED
        self._flush()
        super().cut(envs)


def open_pettingzoo(task: TaskSpec, count: int, endless: bool, **keywords: Any) -> Bank:
    name = registered(task, pettingzoo.parallel_registry, pettingzoo.aec_registry)
    if name in pettingzoo.parallel_registry:
        return ParallelBank(task, "parallel", name, count, keywords)
    return TurnBank(task, "aec", name, count, keywords)
