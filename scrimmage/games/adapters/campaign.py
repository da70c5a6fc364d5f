"""The keys that say which environment is played, and how."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from scrimmage.learning.spaces import Spaces
from scrimmage.replays import Contestant, Replay
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN
from scrimmage.settings.validation import Settings

MAX_REPLAY_BUFFER_BYTES = 1 << 30
MAX_TICK_BYTES = 48 << 20
MAX_REPLAY_VALUES = 150_000


def _registered(game: str) -> str:
    """A service takes no import name from the network, and Gymnasium reads `module:ID` as one."""
    library, _, name = (part.strip() for part in game.partition(":"))
    if not name:
        raise ValueError(f"it needs an id, as in {library.lower()}:ID")
    if not re.fullmatch(r"([\w.-]+/)?[\w.-]+", name):
        raise ValueError("an id must be registered, and cannot name a module; see docs/environments.md")
    return f"{library.lower()}:{name}"


def _plain(value: Any) -> Any:
    """Nor does it take a path."""
    if isinstance(value, str) and re.search(r"[/\\:]|\.[A-Za-z]", value):
        raise ValueError(f"{value!r} may be a path or an import name; register an id that has it instead")
    if not isinstance(value, str | int | float | list | dict):
        raise ValueError("an option is a number, a word, true or false, or a list or table of those")
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _plain(inner)
    return value


def _options(options: dict[str, Any]) -> dict[str, Any]:
    if "render_mode" in options:
        raise ValueError("render_mode is chosen when a replay is drawn")
    _plain(options)
    return options


class TaskSpec(Settings):
    game: Annotated[str, AfterValidator(_registered)]
    options: Annotated[dict[str, Any], AfterValidator(_options)] = Field(default={})
    """The environment's own keywords."""
    step_limit: int = Field(default=0, ge=0, le=10**9)
    """Truncate an episode after this many steps. 0 leaves that to the environment."""
    seats: int = Field(default=1, ge=1, le=2)
    """With 1, the policy plays every agent. With 2 it plays one against the opponent, and the higher return wins."""

    @property
    def id(self) -> str:
        return self.game.partition(":")[2]


class TaskCampaign(TaskSpec, Campaign):
    spaces: Spaces | None = None
    """Found by making the environment. Checkpoints keep them, and campaign files do not."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.seats == 1 and (self.league.snapshot_steps or self.opponent != "random"):
            raise ValueError(f"{self.game} has one seat, so it has no opponent and no league")
        self.check_network("mlp", *(["cnn"] if not self.spaces or self.spaces.images else []))
        if not (spaces := self.spaces):
            return self
        row, learner = spaces.row.itemsize, self.learner
        if self.seats > spaces.agents:
            raise ValueError(f"{self.game} has one agent, so seats must be 1")
        if (most := MAX_TICK_BYTES // (2 * row * spaces.agents)) < self.games_per_trial:
            raise ValueError(f"games_per_trial is {self.games_per_trial}; for these observations the limit is {most}")
        if isinstance(learner, DQN):
            if len(spaces.choices) != 1:
                kind = "has several parts" if spaces.choices else "is continuous"
                raise ValueError(f"DQN chooses one of some actions, but an action of {self.game} {kind}; use ppo")
            if (most := MAX_REPLAY_BUFFER_BYTES // (2 * row + 20)) < learner.replay_size:
                raise ValueError(f"learner.replay_size is {learner.replay_size}; here the limit is {most}")
        return self


class TaskReplay(TaskSpec, Replay):
    """`score` is each seat's return. `actions` are those of each step in the agents' order, flat."""

    players: list[Contestant] = Field(min_length=1, max_length=2)
    score: list[float] = Field(min_length=1, max_length=2)  # type: ignore[assignment]
    actions: list[int | float] = Field(max_length=MAX_REPLAY_VALUES)  # type: ignore[assignment]
