"""What the Gymnasium and PettingZoo environments share: options, spaces, seeding, illegal actions and rendering."""

import operator
import warnings
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from scrimmage.bloodbowl.campaign import Rewards, Size
from scrimmage.bloodbowl.observation import LAYERS, vector_length
from scrimmage.bloodbowl.presentation.drawing import as_picture, as_text
from scrimmage.bloodbowl.state import BOARDS
from scrimmage.bloodbowl.table import IllegalActionError, NativeEngine, Table
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.settings.validation import Settings

METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}
FORFEIT_REWARD = -1.0
LARGEST_IN_VECTOR = 32.0  # scores, turns, re-rolls and bribes can pass botbowl's scale of 1
SEED = 0  # of every table: games differ by their numbers, which the environment's generator draws


class Options(Settings):
    size: Size = 11
    rewards: Rewards = Rewards()
    pathfinding: bool = False
    raw_mask: bool = False
    ask_forced: bool = False
    on_illegal: Literal["forfeit", "raise"] = "forfeit"
    render_mode: Literal["ansi", "rgb_array"] | None = None


class SoloOptions(Options):
    """For one learner against a built-in opponent."""

    opponent: Any = "random"
    side: Literal["home", "away", "random"] = "home"


class VectorOptions(SoloOptions):
    """With the keywords that `gymnasium.make` would handle itself, and `make_vec` passes on."""

    num_envs: int = Field(ge=1)
    max_episode_steps: int | None = Field(default=None, ge=-1)  # -1 is Gymnasium's "no limit"
    disable_env_checker: bool | None = None  # it checks no vector environment


def make_table(options: Options, slots: int) -> Table:
    engine = NativeEngine(options.size, slots, options.raw_mask, options.pathfinding)
    return Table(engine, options.rewards, ask_forced=options.ask_forced)


def deal(table: Table, slots: Array, generator: np.random.Generator) -> None:
    table.deal(slots, SEED, generator.integers(2**63, size=len(slots), dtype=np.uint64))


def observation_space(size: int) -> spaces.Space[Any]:
    spatial = spaces.Box(0.0, 1.0, (LAYERS, BOARDS[size].height, BOARDS[size].width), np.float32)
    vector = spaces.Box(0.0, LARGEST_IN_VECTOR, (vector_length(size),), np.float32)
    return spaces.Dict({"spatial": spatial, "vector": vector})


def as_seed(seed: int | None) -> int | None:
    """Gymnasium refuses NumPy's integers."""
    return int(seed) if isinstance(seed, np.integer) else seed


def as_actions(action: Any) -> Array:
    """One action, as a table takes it."""
    try:
        return np.array([operator.index(action)], np.int64)
    except (TypeError, OverflowError):
        raise InputError(f"an action is one integer, an index into the action mask, not {action!r}") from None


def refuse(options: Options, problem: str) -> None:
    """Raise for an illegal action, or warn that the caller will now forfeit the game."""
    if options.on_illegal == "raise":
        raise IllegalActionError(f"{problem}; choose from the action mask") from None
    warnings.warn("an action outside the action mask forfeits the game", stacklevel=3)


def render(options: Options, game: Any) -> Any:
    if options.render_mode is None:
        warnings.warn('pass render_mode="ansi" or "rgb_array" to render', stacklevel=3)
        return None
    return as_text(game) if options.render_mode == "ansi" else as_picture(game)
