"""An environment: scrimmage train gymnasium:Hunt-v0 --plugin examples/own_environment.py --steps 30000"""

import gymnasium
import numpy as np

STEPS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


class Hunt(gymnasium.Env):
    """Walk to a goal on a grid. Each step costs 0.1, and arriving pays 1."""

    def __init__(self, side=7):
        self.side = side
        self.observation_space = gymnasium.spaces.Box(-side, side, (2,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(STEPS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = self.np_random.integers(self.side, size=(2, 2))
        return (self.goal - self.place).astype(np.float32), {}

    def step(self, action):
        self.place = (self.place + STEPS[action]).clip(0, self.side - 1)
        arrived = bool((self.place == self.goal).all())
        return (self.goal - self.place).astype(np.float32), 1.0 if arrived else -0.1, arrived, False, {}


gymnasium.register("Hunt-v0", Hunt, max_episode_steps=30)
