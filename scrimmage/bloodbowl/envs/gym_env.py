"""Gymnasium environments: one learner against a built-in opponent, in one game or in many at once."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from scrimmage.bloodbowl import opponents
from scrimmage.bloodbowl.actions import Action, action_count
from scrimmage.bloodbowl.bots import Bot
from scrimmage.bloodbowl.observation import observe
from scrimmage.bloodbowl.state import AWAY, HOME, NOBODY
from scrimmage.bloodbowl.table import IllegalActionError, Table
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.settings.validation import validate

from . import base

NAME = "BloodBowl-v0"
Seen = dict[str, Array]
Info = dict[str, Any]


def _draw_sides(options: base.SoloOptions, count: int, generator: np.random.Generator) -> Array:
    if options.side == "random":
        return generator.integers(2, size=count)
    return np.full(count, HOME if options.side == "home" else AWAY)


def _play_opponent(bot: Bot, table: Table, slots: Array) -> None:
    table.play(slots, bot(table.games, slots, base.SEED, table.numbers[slots]))


class BloodBowlEnv(gymnasium.Env[Seen, Any]):
    """A step is one decision of the learner's, and all of the opponent's that follow it."""

    metadata = base.METADATA

    def __init__(self, **options: Any) -> None:
        self.options = validate(base.SoloOptions, options, NAME)
        self._opponent = opponents.seat(self.options.opponent, self.options.size, 1)
        self.render_mode = self.options.render_mode
        self.observation_space = base.observation_space(self.options.size)
        self.action_space = gymnasium.spaces.Discrete(action_count(self.options.size))
        self._table, self._slots = base.make_table(self.options, 1), np.zeros(1, np.int64)
        self._mask: Array | None = None
        self._side, self._playing = HOME, False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Seen, Info]:
        super().reset(seed=base.as_seed(seed))
        base.deal(self._table, self._slots, self.np_random)
        self._sides = _draw_sides(self.options, 1, self.np_random)
        self._side = int(self._sides[0])
        self._await_turn()
        return self._look(illegal=False)

    def step(self, action: Any) -> tuple[Seen, float, bool, bool, Info]:
        if not self._playing:
            raise ResetNeeded("no game is in progress; call reset()")
        try:
            self._table.play(self._slots, base.as_actions(action))
        except IllegalActionError:
            base.refuse(self.options, f"action {action} is not legal")
            self._playing = False
            seen, info = self._look(illegal=True)
            return seen, base.FORFEIT_REWARD, True, False, info
        self._await_turn()
        seen, info = self._look(illegal=False)
        return seen, self._table.collect(self._slots, self._sides).item(), not self._playing, False, info

    def action_masks(self) -> Array:
        """bool [actions]: which are legal now."""
        if self._mask is None:
            raise ResetNeeded("no game is in progress; call reset()")
        return self._mask

    def render(self) -> Any:
        return base.render(self.options, self._table.games[0])

    def _await_turn(self) -> None:
        while (side := self._table.sides.item(0)) == 1 - self._side:
            _play_opponent(self._opponent, self._table, self._slots)
        self._playing = side != NOBODY

    def _look(self, illegal: bool) -> tuple[Seen, Info]:
        spatial, vector, masks = observe(self._table.games)
        self._mask = mask = masks[0]
        info = {
            "action_mask": mask.view(np.int8),
            "illegal_action": illegal,
            "side": self._side,
            "touchdowns": self._table.scores.item(self._side),
            "touchdowns_against": self._table.scores.item(1 - self._side),
        }
        return {"spatial": spatial[0], "vector": vector[0]}, info


class BloodBowlVectorEnv(VectorEnv[Seen, Array, Array]):
    """Many games in one process. The step after a game's last ignores its action and starts a new game."""

    metadata = base.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        self.options = validate(base.VectorOptions, options | {"num_envs": num_envs}, NAME)
        self.num_envs = num_envs = self.options.num_envs
        self.render_mode = self.options.render_mode
        self._opponent = opponents.seat(self.options.opponent, self.options.size, num_envs)
        self.single_observation_space = base.observation_space(self.options.size)
        self.single_action_space = gymnasium.spaces.Discrete(action_count(self.options.size))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._table, self._slots = base.make_table(self.options, num_envs), np.arange(num_envs)
        self._sides, self._ended = np.zeros(num_envs, np.int64), np.ones(num_envs, np.bool_)
        self._steps, self._forfeited = np.zeros(num_envs, np.int64), np.zeros(num_envs, np.bool_)
        self._masks: Array | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Seen, Info]:
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask should be {self.num_envs} bools, not {chosen.dtype} {chosen.shape}")
        if self._masks is None and not chosen.all():
            raise ResetNeeded("the first reset() must start every game")
        super().reset(seed=base.as_seed(seed))
        self._deal(self._slots[chosen])
        return self._advance(self._forfeited & ~chosen)

    def step(self, actions: Array) -> tuple[Seen, Array, Array, Array, Info]:
        if self._masks is None:
            raise ResetNeeded("no game is in progress; call reset()")
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(f"actions should be {self.num_envs} integers, not {actions.dtype} {actions.shape}")
        illegal = self._play(self._slots[~self._ended], actions.astype(np.int64))
        self._steps += 1
        if self._ended.any():
            self._deal(self._slots[self._ended])
        seen, info = self._advance(illegal)
        rewards = self._table.collect(self._slots, self._sides)
        rewards[illegal] = base.FORFEIT_REWARD
        return seen, rewards, (self._table.sides == NOBODY) | illegal, self._is_truncated(), info

    def action_masks(self) -> Array:
        """bool [games, actions]: which are legal now. A game that has ended offers START_GAME, so no row is empty."""
        if self._masks is None:
            raise ResetNeeded("no game is in progress; call reset()")
        return self._masks

    def render(self) -> tuple[Any, ...]:
        return tuple(base.render(self.options, game) for game in self._table.games)

    def _is_truncated(self) -> Array:
        return np.equal(self._steps, self.options.max_episode_steps or -1)

    def _deal(self, slots: Array) -> None:
        self._steps[slots] = 0
        base.deal(self._table, slots, self.np_random)
        self._sides[slots] = _draw_sides(self.options, len(slots), self.np_random)

    def _play(self, slots: Array, actions: Array) -> Array:
        """Play the legal actions, and return which games had an illegal one."""
        illegal = np.zeros(self.num_envs, np.bool_)
        try:
            self._table.play(slots, actions[slots])
        except IllegalActionError:
            legal, counts = self._table.games["legal"], self._table.games["legal_count"]
            illegal[slots] = [actions[slot] not in legal[slot, : counts[slot]] for slot in slots]
            first = illegal.argmax()
            base.refuse(self.options, f"action {actions[first]} is not legal in environment {first}")
            slots = slots[~illegal[slots]]
            self._table.play(slots, actions[slots])
        return illegal

    def _advance(self, illegal: Array) -> tuple[Seen, Info]:
        """Let the opponents move until every game waits for the learner or is over."""
        table, others = self._table, 1 - self._sides
        while len(slots := (table.sides == others).nonzero()[0]):
            _play_opponent(self._opponent, table, slots)
        terminated = (table.sides == NOBODY) | illegal
        self._ended, self._forfeited = terminated | self._is_truncated(), illegal.copy()
        spatial, vector, masks = observe(table.games)
        masks[illegal] = False
        masks[terminated, Action.START_GAME] = True
        self._masks = masks
        info = {
            "action_mask": masks.view(np.int8),
            "illegal_action": illegal,
            "side": self._sides.copy(),
            "touchdowns": table.scores[self._slots, self._sides].astype(np.int64),
            "touchdowns_against": table.scores[self._slots, others].astype(np.int64),
        }
        present = np.ones((len(info), self.num_envs), np.bool_)  # Gymnasium's wrappers look for these
        info |= {f"_{key}": row for key, row in zip(info, present, strict=True)}
        return {"spatial": spatial, "vector": vector}, info
