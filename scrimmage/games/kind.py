"""A kind of game: all that the client, the environment service and the actors know of it.

Its module must be quick to import. Whatever loads an engine is imported by the method that needs it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from scrimmage.errors import InputError
from scrimmage.settings.campaign import Campaign

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from scrimmage.learning.encoders import Encoder
    from scrimmage.learning.episodes import Episode
    from scrimmage.learning.graphs import Exporter, Graph
    from scrimmage.learning.policies import Appraise, LookAhead, Policy
    from scrimmage.learning.tick import Codec
    from scrimmage.protocol.actor import Actor
    from scrimmage.protocol.pb.campaign_pb2 import Result
    from scrimmage.replays import Replay

    from .archive import Archive
    from .match import Match
    from .statistics import Statistics
    from .translator import Translator

Rules = TypeVar("Rules", bound=Campaign)
Values = dict[str, Any]  # a campaign's keys, as in its file


class Scoring(NamedTuple):
    """How a result reads."""

    winners: bool  # a win, a draw or a loss; or else a return
    points: str = ""  # what the sides score, if anything
    abbreviation: str = ""


class Games(NamedTuple):
    """The games of one trial."""

    seed: int
    first: int
    total: int  # 0 for no end
    at_once: int = 1
    recorded: int = 0  # of those at once, so many send their actions with their results
    told: bool = False  # each actor is told the other's actions
    evaluation: bool = False  # no actor is to learn from them, and each follows from the seed and its number alone
    transcribed: bool = False  # each sends all that its agents saw, if the game `transcribes`


class GameKind(ABC, Generic[Rules]):
    name: ClassVar[str]  # a campaign's `game`, up to any colon; also the environment's implementation in a trial
    actor_class: ClassVar[str]
    campaign: type[Rules]
    rule_keys: ClassVar[tuple[str, ...]]  # of a campaign: those that decide what game is played, as results report them
    inherited_keys: ClassVar[tuple[str, ...]]  # those that an evaluation takes from the run that it measures
    scripted_names: ClassVar[tuple[str, ...]] = ("random", "heuristic")
    batched: ClassVar[bool] = True  # a trial carries many games
    games_per_slot: ClassVar[int] = 2  # in a trial of a league or a curriculum, which change only between trials
    compiled: ClassVar[bool] = False  # it has an engine to compile before its first use
    searches: ClassVar[bool] = False  # it has a forward model, and so a `look_ahead`
    carries_over: ClassVar[bool] = False  # a game may depend on the last in its slot, so only the first has a replay
    transcribes: ClassVar[bool] = False  # its datasets are an `archive` of transcripts, and not replays

    # Settings

    @abstractmethod
    def defaults(self, values: Values, algorithm: str | None) -> Values:
        """For a campaign with these values, and this algorithm if it names one. They include `learner.algorithm`."""

    def examine(self, values: Values) -> Values:
        """What has to be found out by running the game, before it is trained on or evaluated."""
        return {}

    def seats(self, rules: Rules) -> int:
        return 2

    def seatings(self, rules: Rules) -> int:
        """After how many games the first actor has the same side again, at the latest."""
        return 2

    def size(self, rules: Rules) -> int | None:
        """In a game that comes in sizes."""
        return None

    @abstractmethod
    def scoring(self, rules: Rules) -> Scoring: ...

    @abstractmethod
    def setting(self, rules: Rules) -> str:
        """The rules in a few words, to follow a result: "at size 3"."""

    def hidden_keys(self, rules: Rules) -> tuple[str, ...]:
        """Those that a campaign file leaves out."""
        return ()

    # Players

    @abstractmethod
    def scripted(self, name: str) -> Callable[[int], "Actor"]:
        """What makes one of `scripted_names`, or a plug-in's bot, from a seed, loaded and ready."""

    @abstractmethod
    def translator(self, rules: Rules) -> "Translator":
        """For a player that is asked for its actions directly, with no trial."""

    def champion(self, size: int | None) -> str:
        """The name of its file."""
        raise InputError(f"there is no champion of {self.name} environments")

    def misfit(self, trained: Rules, rules: Rules) -> str | None:
        """Why a policy of the same game cannot play by these rules, to follow its name."""
        return None

    def common_rules(self, rules: Rules, policies: Sequence[Rules]) -> Rules:
        """For an evaluation among policies of these campaigns."""
        return rules

    def bot(self, rules: Rules, policy: "Policy") -> Any:
        """A policy as an opponent for the game's own Python environments."""
        raise InputError(f"the policy plays {rules.game}, whose environments take no opponent")

    def look_ahead(self, rules: Rules, steps: int, appraise: "Appraise", simulations: int) -> "LookAhead":
        """For a network that was trained for so many steps of this campaign, loaded and ready."""
        raise NotImplementedError

    # Trials

    def rules_at(self, rules: Rules, steps: int) -> Rules:
        """For a training trial that begins after so many decisions."""
        return rules

    def changes_rules(self, rules: Rules) -> bool:
        """Does `rules_at` depend on the steps?"""
        return False

    def first_stage(self, rules: Rules) -> tuple[int, int] | None:
        """The size and the steps of a start at another size."""
        return None

    def evaluation_rules(self, rules: Rules) -> Rules:
        return rules

    @abstractmethod
    def evaluation_width(self, rules: Rules) -> int:
        """How many games an evaluation plays at once, on each environment service."""

    @abstractmethod
    def config(self, rules: Rules, games: Games, campaign: str) -> "Message":
        """The environment's, for a trial whose results go to `campaign`."""

    @abstractmethod
    def match(self, config: bytes) -> "Match": ...

    def warm_up(self) -> None:
        """Load what a match needs, so that the first trial does not wait for it."""

    # Learning

    @abstractmethod
    def codec(self) -> "Codec": ...

    @abstractmethod
    def encoder_name(self, rules: Rules) -> str:
        """As NAME-vVERSION, without loading it."""

    @abstractmethod
    def encoder(self, rules: Rules) -> "Encoder":
        """For the campaign's network, loaded and ready."""

    def examples(self) -> Sequence[Rules]:
        """Campaigns whose encoders a shared learner loads when it starts."""
        return ()

    # Replays

    @abstractmethod
    def replay_class(self) -> type["Replay"]: ...

    def unreplayable(self, rules: Rules) -> str | None:
        """Why games by these rules leave no replays."""
        return None

    def is_flipped(self, rules: Rules, number: int) -> bool:
        """Does the trial's first actor come second in a replay of this game?"""
        return False

    def replay_values(self, rules: Rules, result: "Result") -> Values:
        """The keys of a replay that are this game's own, in the order of the trial's actors."""
        return {"score": [result.points, result.points_against], "actions": list(result.recording.actions)}

    def gif(self, replay: Any, start: int, end: int | None) -> bytes:
        """From the position after `start` moves to that after `end`."""
        raise InputError(f"a replay of {replay.game} has no picture; watch it with `scrimmage web`")

    # What is made of an evaluation, and of a policy

    def side(self, rules: Rules, number: int) -> str | None:
        """That of the trial's first actor in a game, if the sides differ."""
        return None

    def statistics(self, rules: Rules) -> "Statistics | None":
        """What counts the events of its replays, if it has any."""
        return None

    def episodes(self, rules: Rules, replays: Iterable[Any]) -> Iterator["Episode"]:
        """Each player's, game after game, with the rewards of `rules`."""
        raise InputError(f"a replay of {rules.game} has no observations; make a dataset with `eval --record`")

    def archive(self, rules: Rules, folder: Path) -> "Archive":
        """Of a game that `transcribes`."""
        raise NotImplementedError

    def export(self, rules: Rules, network: "Exporter", agent: int | None) -> "Graph":
        """A network between the game's own observations and actions."""
        raise InputError(f"a policy of {rules.game} cannot be exported; only those of Gymnasium and PettingZoo can")
