"""The PettingZoo environment: both coaches are agents, and each decision is a step."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from pettingzoo import AECEnv

from scrimmage.bloodbowl.actions import action_count
from scrimmage.bloodbowl.observation import observe
from scrimmage.bloodbowl.state import AWAY, HOME, NOBODY
from scrimmage.bloodbowl.table import IllegalActionError
from scrimmage.settings.validation import validate

from . import base

AGENTS = ("player_0", "player_1")  # home, away


class BloodBowlAECEnv(AECEnv):  # type: ignore[misc]
    """An agent usually makes many decisions in a row; `agent_selection` says whose is next."""

    metadata = base.METADATA | {"name": "bloodbowl_v0", "is_parallelizable": False}

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = validate(base.Options, options, "pettingzoo_env")
        self.render_mode = self.options.render_mode
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        size, actions = self.options.size, action_count(self.options.size)
        self.action_spaces: dict[str, spaces.Space[Any]] = {agent: spaces.Discrete(actions) for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=base.observation_space(size), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for agent in AGENTS
        }
        self._table, self._slots = base.make_table(self.options, 1), np.zeros(1, np.int64)
        self._both = np.zeros(2, np.int64), np.array([HOME, AWAY])
        self._generator = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._generator = seeding.np_random(base.as_seed(seed))[0]
        base.deal(self._table, self._slots, self._generator)
        self.agents = list(AGENTS)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self._announce([0.0, 0.0], offender=None)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no game is in progress; call reset()")
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        try:
            self._table.play(self._slots, base.as_actions(action))
        except IllegalActionError:
            base.refuse(self.options, f"action {action} is not legal for {agent}")
            self._announce([base.FORFEIT_REWARD if each == agent else 0.0 for each in AGENTS], offender=agent)
        else:
            self._announce(self._table.collect(*self._both).tolist(), offender=None)
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, Any]:
        """The agent who is not to act sees the game from its own side, with no legal action."""
        games, side = self._table.games, AGENTS.index(agent)
        if self._table.sides.item(0) == 1 - side:
            games = games.copy()
            games["side"], games["legal_count"] = side, 0
        spatial, vector, mask = observe(games)
        return {"observation": {"spatial": spatial[0], "vector": vector[0]}, "action_mask": mask[0].view(np.int8)}

    def render(self) -> Any:
        return base.render(self.options, self._table.games[0])

    def close(self) -> None:
        """Nothing is held open."""

    def _announce(self, rewards: list[float], offender: str | None) -> None:
        side, scores = self._table.sides.item(0), self._table.scores[0].tolist()
        self.agent_selection: str = AGENTS[HOME if side == NOBODY else side]
        self.rewards = dict(zip(AGENTS, rewards, strict=True))
        self.terminations = dict.fromkeys(AGENTS, side == NOBODY or offender is not None)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos = {
            agent: {"illegal_action": agent == offender, "touchdowns": scores[i], "touchdowns_against": scores[1 - i]}
            for i, agent in enumerate(AGENTS)
        }
