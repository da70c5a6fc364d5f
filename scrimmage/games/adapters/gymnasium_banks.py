"""Gymnasium environments, one by one or as their own vector version."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from scrimmage.learning import Array

from .bank import TERMINATED, TRUNCATED, Bank, SerialBank, blaming, making, registered
from .campaign import TaskSpec
from .flatten import MASK, flat_mask, pick


class GymnasiumBank(SerialBank):
    def __init__(self, task: TaskSpec, count: int, **keywords: Any) -> None:
        self.id = name = registered(task, gymnasium.registry)
        with making(task):
            self.envs = [
                gymnasium.make(name, disable_env_checker=True, **task.options, **keywords) for _ in range(count)
            ]
            first = self.envs[0]
            super().__init__(count, [(first.observation_space, first.action_space)])
        self.time_limit = (first.spec and first.spec.max_episode_steps) or 0
        asks = bool(self.spaces.choices) and first.has_wrapper_attr("action_masks")
        self._masks = [env.get_wrapper_attr("action_masks") if asks else lambda: None for env in self.envs]

    def _reset(self, env: int, seed: int) -> None:
        observation, info = self.envs[env].reset(seed=seed)
        self._see(env, observation, info, self._masks[env]())
        self.asked[env] = True

    def _step(self, env: int, actions: list[tuple[int, Any]]) -> None:
        observation, reward, terminated, truncated, info = self.envs[env].step(actions[0][1])
        self._see(env, observation, info, self._masks[env]())
        self.rewards[env] += reward
        if terminated or truncated:
            self.endings[env], self.over[env] = TERMINATED if terminated else TRUNCATED, True
        else:
            self.asked[env] = True


class VectorBank(Bank):
    """One seed serves all its episodes, and each starts by itself in the step after the last one's end."""

    seeds_episodes = False

    def __init__(self, task: TaskSpec, env: gymnasium.vector.VectorEnv[Any, Any, Any]) -> None:
        self.envs, self._started = [env], False
        with making(task):
            super().__init__(env.num_envs, [(env.single_observation_space, env.single_action_space)])
        self._all = np.arange(env.num_envs)
        self._values = np.zeros((env.num_envs, self.spaces.dimensions), self.spaces.action_type)

    def _show(self, observations: Any, info: dict[str, Any]) -> None:
        flattener, (env,) = self._flatteners[0], self.envs
        flattener.fill(self.rows, self._all, self.spaces, lambda path: pick(observations, path))
        mask = observations[MASK] if flattener.has_mask else info.get(MASK)
        mask = env.action_masks() if hasattr(env, "action_masks") else mask
        self.rows["mask"] = True
        if mask is not None and self.spaces.choices:
            masks, given = np.asarray(flat_mask(mask)), info.get(f"_{MASK}", slice(None))  # an info may be only some's
            self.rows["mask"][given] = list(map(flat_mask, masks[given])) if masks.dtype == object else masks[given]

    def reset(self, envs: Array, seeds: Array) -> None:
        self.over[envs] = False
        if not self._started:
            with blaming(None):
                self._show(*self.envs[0].reset(seed=int(seeds[0])))
            self._started, self.asked[:] = True, True

    def step(self, slots: Array, values: Array) -> None:
        self._values[slots] = values
        with blaming(None):
            observations, rewards, terminated, truncated, info = self.envs[0].step(
                self._flatteners[0].actions(self._values)
            )
            self._show(observations, info)
            self.rewards[slots] += rewards[slots]
        self.over = np.logical_or(terminated, truncated)
        self.endings[:], self.asked = np.where(terminated, TERMINATED, TRUNCATED * self.over), ~self.over


def open_gymnasium(task: TaskSpec, count: int, endless: bool, **keywords: Any) -> Bank:
    """The vector version is for `endless` training, where no episode has to follow from a seed of its own."""
    spec = gymnasium.spec(registered(task, gymnasium.registry))
    if endless and spec.vector_entry_point and not task.step_limit and not spec.additional_wrappers:
        with making(task):
            env = gymnasium.make_vec(spec.id, count, "vector_entry_point", **task.options)
        if env.metadata.get("autoreset_mode") == AutoresetMode.NEXT_STEP:
            return VectorBank(task, env)
        env.close()
    return GymnasiumBank(task, count, **keywords)
