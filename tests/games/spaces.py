"""An environment of any spaces, and awkward ones to try it with."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

SPACES = {
    "vector": (Box(-5, 5, (2, 3), np.float32), Discrete(4, start=-1)),
    "parts": (
        Dict(
            agent=Tuple([Discrete(3, start=2), Box(0, 9, (2,), np.int16)]),
            cards=MultiDiscrete([2, 3], start=[1, 0]),
            flags=MultiBinary(3),
            speed=Box(-1, 1, ()),
            action_mask=MultiBinary(5),
        ),
        MultiDiscrete([2, 3]),
    ),
    "images": (
        Dict(eye=Box(0, 255, (3, 44, 40), np.uint8), map=Box(0, 255, (9, 8), np.uint8), x=Box(-3, 3, (2,))),
        Discrete(3),
    ),
    "picture": (Box(0, 255, (32, 32, 3), np.uint8), Box(np.float32([-1, 2]), np.float32([1, 9]))),
}


class Noise(gymnasium.Env):
    """Its seed fixes nothing, and it keeps the story of each episode. The last action of every part is always legal."""

    stories = []  # noqa: RUF012

    def __init__(self, kind):
        self.observation_space, self.action_space = SPACES[kind]

    def _seen(self):
        seen, mask = self.observation_space.sample(), None
        if isinstance(self.action_space, MultiDiscrete):
            mask = seen["action_mask"] = seen["action_mask"] | np.int8([0, 1, 0, 0, 1])
        elif isinstance(self.action_space, Discrete) and self.action_space.start:
            mask = np.int8([*MultiBinary(3).sample(), 1])
        self.story["observations"].append(seen)
        self.story["masks"].append(mask)
        return seen, {} if mask is None else {"action_mask": mask}

    def reset(self, *, seed=None, options=None):
        self.story = {"seed": seed, "observations": [], "masks": [], "actions": [], "rewards": []}
        self.stories.append(self.story)
        return self._seen()

    def step(self, action):
        self.story["actions"].append(action)
        self.story["rewards"].append(reward := self.np_random.normal())
        (seen, info), over = self._seen(), len(self.story["actions"]) == 3 + self.story["seed"] % 4
        return seen, reward, over and self.story["seed"] % 2 == 0, over and self.story["seed"] % 2 == 1, info
