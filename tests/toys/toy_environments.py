"""Small environments with known answers. The folder beside this file gives them an entry point."""

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary


def bar(share):
    picture = np.zeros((40, 60, 3), np.uint8)
    picture[:, : round(60 * share)] = 240, 160, 60
    return picture


class Endless(gymnasium.Env):
    """Every step earns 1. It is registered with a limit of one step, at which it may also terminate."""

    observation_space, action_space = Box(0, 1, (1,)), Discrete(2)

    def __init__(self, terminates=False):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, np.float32), {}

    def step(self, action):
        return np.ones(1, np.float32), 1.0, self.terminates, False, {}


class Guess(gymnasium.Env):
    """Eight times: naming the cue earns 1, give or take a little. Random play earns 8/3."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    observation_space, action_space = Discrete(3, start=10), Discrete(3, start=-1)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.cue = 0, self.np_random.integers(3)
        return self.cue + 10, {}

    def step(self, action):
        reward = (action + 1 == self.cue) + self.np_random.uniform(-0.1, 0.1)
        self.steps, self.cue = self.steps + 1, self.np_random.integers(3)
        return self.cue + 10, reward, self.steps == 8, False, {}

    def render(self):
        return bar(self.steps / 8)


class Faulty(gymnasium.Env):
    """Its episodes take five steps. In the one after so many sound ones, it fails in the reset or the third step."""

    observation_space, action_space = Box(-9, 9, (2,)), Discrete(2)

    def __init__(self, fault, after=1):
        self.fault, self.left = fault, after + 1

    def reset(self, *, seed=None, options=None):
        self.steps, self.left, self.last_seed = 0, self.left - 1, seed
        if self.fault == "reset" and not self.left:
            raise RuntimeError(f"no world for seed {seed}")
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.steps += 1
        fault = self.fault if (self.left, self.steps) == (0, 3) else None
        if fault == "step":
            raise RuntimeError(f"the world of seed {self.last_seed} fell over")
        seen = np.full(2 + (fault == "shape"), np.nan if fault == "observation" else self.steps, np.float32)
        reward = np.nan if fault == "reward" else 1.0
        return seen, reward, self.steps == 5, False, {"action_mask": np.full(2, fault != "mask")}


class Chatty(Endless):
    """It prints, and allows no action once its episode is over."""

    def reset(self, *, seed=None, options=None):
        print("A new episode begins. " * 10)
        return super().reset(seed=seed)

    def step(self, action):
        return *super().step(action)[:4], {"action_mask": np.zeros(2, np.int8)}


def lacking_an_extra():
    try:
        import absent_physics  # noqa: F401
    except ImportError as error:
        raise gymnasium.error.DependencyNotInstalled('run `pip install "toys[physics]"`') from error


class Nim(pettingzoo.AECEnv):
    """In turn, each takes 1 to 3 of some 5 to 12 sticks. Whoever takes the last wins what the others lose."""

    metadata = {"name": "nim", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, players=2, render_mode=None):
        self.possible_agents, self.render_mode = [f"player_{number}" for number in range(players)], render_mode

    def observation_space(self, agent):
        return Dict(observation=Discrete(13), action_mask=MultiBinary(3))

    def action_space(self, agent):
        return Discrete(3, start=1)

    def observe(self, agent):
        return {"observation": self.sticks, "action_mask": (np.arange(3) < self.sticks).astype(np.int8)}

    def reset(self, seed=None, options=None):
        self.agents, self.sticks = list(self.possible_agents), int(np.random.default_rng(seed).integers(5, 13))
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos, self.agent_selection = {agent: {} for agent in self.agents}, self.agents[0]

    def step(self, action):
        if self.terminations[agent := self.agent_selection]:
            self._was_dead_step(action)
            return
        assert 1 <= action <= min(3, self.sticks)
        self.sticks -= action
        if not self.sticks:
            self.rewards = dict.fromkeys(self.agents, -1) | {agent: len(self.agents) - 1}
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[(self.agents.index(agent) + 1) % len(self.agents)]

    def render(self):
        return bar(self.sticks / 12)


class Crowd(pettingzoo.ParallelEnv):
    """Agent n sees n + 1 numbers, has n + 2 actions, earns 1 by its last one, and leaves after n + 2 steps.

    The last agent is cut off there, and the others terminate. With `shared`, each is paid what all have earned.
    """

    metadata = {"name": "crowd", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, agents=3, shared=False, render_mode=None):
        self.possible_agents, self.shared, self.render_mode = list(range(agents)), shared, render_mode

    def observation_space(self, agent):
        return Box(0, 9, (agent + 1,))

    def action_space(self, agent):
        return Discrete(agent + 2)

    def _seen(self):
        return {agent: np.full(agent + 1, self.steps, np.float32) for agent in self.agents}

    def reset(self, seed=None, options=None):
        self.agents, self.steps = list(self.possible_agents), 0
        return self._seen(), {agent: {} for agent in self.agents}

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(action in self.action_space(agent) for agent, action in actions.items())
        self.steps += 1
        seen, rewards = self._seen(), {agent: float(action == agent + 1) for agent, action in actions.items()}
        if self.shared:
            rewards = dict.fromkeys(self.possible_agents, sum(rewards.values()))
        self.agents, last = [agent for agent in self.agents if self.steps < agent + 2], self.possible_agents[-1]
        terminated = {agent: agent not in self.agents and agent != last for agent in actions}
        truncated = {agent: agent not in self.agents and agent == last for agent in actions}
        return seen, rewards, terminated, truncated, {agent: {} for agent in actions}

    def render(self):
        return bar(self.steps / 9)


gymnasium.register("toys/Endless-v0", Endless, max_episode_steps=1)
gymnasium.register("toys/Chatty-v0", Chatty, max_episode_steps=1)
gymnasium.register("toys/Guess-v0", Guess)
gymnasium.register("toys/Faulty-v0", Faulty)
gymnasium.register("toys/Lacking-v0", lacking_an_extra)
pettingzoo.register("aec", "toys/nim-v0", Nim)
pettingzoo.register("parallel", "toys/crowd-v0", Crowd)
