"""The two kinds of game whose ids come from another library's registry."""

import contextlib
import functools
import logging
import math
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scrimmage import plugins
from scrimmage.errors import GameError, InputError
from scrimmage.learning import Array
from scrimmage.learning.encoders import Encoder, FlatEncoder
from scrimmage.learning.spaces import Spaces
from scrimmage.learning.tick import Codec
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb import episodes_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.validation import validate

from ..kind import GameKind, Games, Scoring, Values
from ..match import Match
from .campaign import TaskCampaign, TaskReplay, TaskSpec
from .defaults import TICK_BYTES, defaults
from .messages import EpisodeCodec, RandomActor, random_actions

if TYPE_CHECKING:
    from scrimmage.learning.graphs import Exporter, Graph

    from ..archive import Archive
    from ..translator import Translator
    from .bank import Bank

STEP_LIMIT = 10_000  # for each agent, in an environment that has none of its own
TARGET_GAMES = 100
PROBED_STEPS = 300
_TASK = set(TaskSpec.model_fields)
_UNKNOWN = Spaces(vector=1, choices=[2])


def _play_at_random(bank: "Bank") -> list[Array]:
    """A few steps, and after each what the agents have earned in its episode."""
    returns, zero = [], np.zeros(bank.agents, np.uint64)
    for turn in range(PROBED_STEPS):
        if not turn or bank.over[0]:
            bank.rewards[:] = 0
            bank.reset(np.arange(1), np.array([turn]))
        slots = bank.asked.nonzero()[0]
        bank.step(slots, random_actions(bank.spaces, bank.rows["mask"][slots], turn, zero[slots], slots))
        bank.endings[:] = 0
        returns.append(bank.rewards.copy())
    return returns


def _seats(bank: "Bank") -> int:
    """Two where agents compete, as far as random play shows."""
    returns = _play_at_random(bank) if bank.agents > 1 else []
    paid = np.array([one for one in returns if one.any()]).reshape(-1, bank.agents)
    if returns and not len(paid):
        guess = "compete; if they do not, --set seats=1" if bank.agents == 2 else "cooperate; if not, --set seats=2"
        logging.getLogger(__name__).warning(
            f"Random play in {bank.id} earned nothing. Assuming that its agents {guess}."
        )
    if bank.agents == 2:
        return 1 if len(paid) and np.allclose(*paid.T) else 2
    return 2 if len(paid) and np.allclose(paid.sum(1), 0) else 1


class _Adapter(GameKind[TaskCampaign]):
    actor_class = "agent"
    campaign = TaskCampaign
    rule_keys = ("game", "options", "step_limit", "seats")
    inherited_keys = rule_keys
    scripted_names = ("random",)
    games_per_slot = 16
    carries_over = transcribes = True

    @abstractmethod
    def open(self, task: TaskSpec, count: int, endless: bool, **keywords: Any) -> "Bank": ...

    def _threshold(self, bank: "Bank") -> float | None:
        """The return at which its registry calls it solved."""
        return None

    @contextlib.contextmanager
    def _specimen(self, task: TaskSpec) -> Iterator["Bank"]:
        """One environment to look at."""
        from .bank import EpisodeError

        with contextlib.redirect_stdout(sys.stderr), contextlib.closing(self.open(task, 1, False)) as bank:
            try:
                yield bank
            except EpisodeError as error:
                raise GameError(f"{task.game} failed in random play: {error}") from None

    def examine(self, values: Values) -> Values:
        task = validate(TaskSpec, {key: values[key] for key in _TASK & values.keys()}, "the campaign")
        with self._specimen(task) as bank:
            found = {"step_limit": 0 if bank.time_limit else STEP_LIMIT * bank.agents}
            found |= {} if "seats" in values else {"seats": _seats(bank)}
            found = {key: value for key, value in found.items() if key not in values}
            game = f"{self.name}:{bank.id}"
            if (threshold := self._threshold(bank)) is not None and not task.options and "target_return" not in values:
                found |= {"target_return": threshold, "target_games": values.get("target_games", TARGET_GAMES)}  # type: ignore[dict-item]
            elif "target_return" in values:
                found |= {"target_games": values.get("target_games", TARGET_GAMES)}
            return found | {"game": game, "spaces": bank.spaces.model_dump()}

    def defaults(self, values: Values, algorithm: str | None) -> Values:
        spaces = validate(Spaces, values["spaces"], "the spaces") if values.get("spaces") else _UNKNOWN
        return defaults(spaces, 2 if values.get("seats") == 2 else 1, algorithm or "ppo")

    def seats(self, rules: TaskCampaign) -> int:
        return rules.seats

    def seatings(self, rules: TaskCampaign) -> int:
        return rules.spaces.agents if rules.spaces and rules.seats > 1 else 1

    def scoring(self, rules: TaskCampaign) -> Scoring:
        return Scoring(winners=rules.seats > 1)

    def setting(self, rules: TaskCampaign) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in rules.options.items())
        return f"in {rules.id}" + (f" ({options})" if options else "")

    def hidden_keys(self, rules: TaskCampaign) -> tuple[str, ...]:
        return ("spaces", *(("opponent", "league") if rules.seats == 1 else ()))

    def scripted(self, name: str) -> Callable[[int], Actor]:
        from .direct import PluggedActor

        return RandomActor if name == "random" else functools.partial(PluggedActor, plugins.find("bot", name))

    def translator(self, rules: TaskCampaign) -> "Translator":
        from .direct import TaskTranslator

        with contextlib.closing(self.open(rules, 1, False)) as bank:
            return TaskTranslator(bank)

    def misfit(self, trained: TaskCampaign, rules: TaskCampaign) -> str | None:
        if trained.spaces == rules.spaces:
            return None
        return f"was trained on other observations or actions than there are {self.setting(rules)}"

    def evaluation_width(self, rules: TaskCampaign) -> int:
        spaces = rules.spaces or _UNKNOWN
        return max(2, min(math.ceil(128 / spaces.agents), TICK_BYTES // (spaces.agents * spaces.row.itemsize)))

    def config(self, rules: TaskCampaign, games: Games, campaign: str) -> pb.EnvironmentConfig:
        return pb.EnvironmentConfig(
            task=rules.model_dump_json(include=_TASK),
            spaces=rules.spaces.model_dump_json() if rules.spaces else "",
            slots=games.at_once,
            first_game=games.first,
            games=games.total,
            seed=games.seed,
            campaign=campaign,
            recorded_slots=games.recorded,
            transcribed=games.transcribed,
        )

    def match(self, config: bytes) -> Match:
        from .match import EpisodeMatch

        return EpisodeMatch(config, self.open)

    def codec(self) -> Codec:
        return EpisodeCodec()

    def encoder_name(self, rules: TaskCampaign) -> str:
        return FlatEncoder.NAME

    def encoder(self, rules: TaskCampaign) -> Encoder:
        if not rules.spaces:
            raise InputError(f"the campaign does not give the spaces of {rules.game}")
        return FlatEncoder(rules.spaces)

    def replay_class(self) -> type[TaskReplay]:
        return TaskReplay

    def is_flipped(self, rules: TaskCampaign, number: int) -> bool:
        return bool(rules.spaces and number % rules.spaces.agents)

    def replay_values(self, rules: TaskCampaign, result: Result) -> Values:
        values = result.recording.values
        discrete = rules.spaces and rules.spaces.choices
        actions = list(map(int, values)) if discrete else [float(str(np.float32(value))) for value in values]
        return {"score": [result.reward, result.reward_against][: rules.seats], "actions": actions}

    def gif(self, replay: TaskReplay, start: int, end: int | None) -> bytes:
        from .animation import gif

        return gif(replay, self.open, start, end)

    def side(self, rules: TaskCampaign, number: int) -> str | None:
        return f"agent {number % self.seatings(rules)}" if rules.seats > 1 else None

    def archive(self, rules: TaskCampaign, folder: Path) -> "Archive":
        from .archives import MinariArchive

        return MinariArchive(rules, folder, lambda: self._specimen(rules))

    def export(self, rules: TaskCampaign, network: "Exporter", agent: int | None) -> "Graph":
        from .exports import graph_of

        with self._specimen(rules) as bank:
            if bank.spaces != rules.spaces:
                raise InputError(f"{rules.game} has other spaces here than the policy has; install the same version")
            _play_at_random(bank)  # to see whether it gives masks
            return graph_of(bank, network, agent)


class _Gymnasium(_Adapter):
    name = "gymnasium"

    def open(self, task: TaskSpec, count: int, endless: bool, **keywords: Any) -> "Bank":
        from .gymnasium_banks import open_gymnasium

        return open_gymnasium(task, count, endless, **keywords)

    def _threshold(self, bank: "Bank") -> float | None:
        threshold = bank.envs[0].spec.reward_threshold
        return None if threshold is None else float(threshold)

    def warm_up(self) -> None:
        from . import gymnasium_banks, match  # noqa: F401


class _PettingZoo(_Adapter):
    name = "pettingzoo"

    def open(self, task: TaskSpec, count: int, endless: bool, **keywords: Any) -> "Bank":
        from .pettingzoo_banks import open_pettingzoo

        return open_pettingzoo(task, count, endless, **keywords)

    def warm_up(self) -> None:
        from . import match, pettingzoo_banks  # noqa: F401


GYMNASIUM, PETTINGZOO = _Gymnasium(), _PettingZoo()
