"""Rock-paper-scissors as a kind of game, and the keys that it adds to a campaign."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from scrimmage.games.kind import GameKind, Games, Scoring, Values
from scrimmage.games.match import Match
from scrimmage.games.translator import Translator
from scrimmage.learning.encoders import Encoder
from scrimmage.learning.episodes import Episode
from scrimmage.learning.tick import Codec
from scrimmage.protocol.actor import Actor
from scrimmage.protocol.pb import rps_pb2 as pb
from scrimmage.replays import Replay
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import DQN, LearnerSettings
from scrimmage.settings.validation import AnyCase

from .bots import RpsTranslator, ScriptedActor, strategy
from .encoder import RpsCodec, RpsEncoder
from .episodes import episodes
from .match import RpsMatch

_ACTOR_CRITIC = {"learning_rate": 0.01, "gamma": 0.5, "steps_per_update": 2, "entropy_coef": 0.01}
_LEARNERS: dict[str, Values] = {"dqn": {}, "a2c": _ACTOR_CRITIC, "ppo": _ACTOR_CRITIC | {"clip": 0.2, "epochs": 4}}


class RpsCampaign(Campaign):
    game: Annotated[Literal["rps"], AnyCase] = "rps"
    games_per_trial: Literal[1] = 1
    target_score: int = Field(default=5, ge=1, le=100)
    """Rounds that win a game."""
    round_reward: float = Field(default=0.5, ge=0, le=0.5)
    """For winning a round, and against losing one. Winning the game earns 1."""
    learner: LearnerSettings = DQN()

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        self.check_network("mlp")
        return self


class RpsReplay(Replay):
    """`actions` are both moves of each round."""

    raw_mask: Literal[False] = Field(default=False, exclude=True)  # stored replays have these two
    ask_forced: Literal[False] = Field(default=False, exclude=True)


class Rps(GameKind[RpsCampaign]):
    name, actor_class, campaign = "rps", "player", RpsCampaign
    rule_keys = inherited_keys = ("game", "target_score")
    batched = False

    def defaults(self, values: Values, algorithm: str | None) -> Values:
        return {"learner": {"algorithm": algorithm or "dqn", **_LEARNERS[algorithm or "dqn"]}}

    def scoring(self, rules: RpsCampaign) -> Scoring:
        return Scoring(True, "rounds", "rounds")

    def setting(self, rules: RpsCampaign) -> str:
        return "at rock-paper-scissors"

    def hidden_keys(self, rules: RpsCampaign) -> tuple[str, ...]:
        return ("games_per_trial",)

    def scripted(self, name: str) -> Callable[[int], Actor]:
        return functools.partial(ScriptedActor, strategy(name))

    def translator(self, rules: RpsCampaign) -> Translator:
        return RpsTranslator()

    def champion(self, size: int | None) -> str:
        return self.name

    def evaluation_rules(self, rules: RpsCampaign) -> RpsCampaign:
        return rules.model_copy(update={"round_reward": 0.0})  # nothing is learned, and rewards are messages

    def evaluation_width(self, rules: RpsCampaign) -> int:
        return 64

    def config(self, rules: RpsCampaign, games: Games, campaign: str) -> pb.EnvironmentConfig:
        return pb.EnvironmentConfig(
            target_score=rules.target_score,
            round_reward=rules.round_reward,
            game=games.first,
            campaign=campaign,
            recorded=games.recorded > 0,
        )

    def match(self, config: bytes) -> Match:
        return RpsMatch(config)

    def codec(self) -> Codec:
        return RpsCodec()

    def encoder_name(self, rules: RpsCampaign) -> str:
        return "moves-v1"

    def encoder(self, rules: RpsCampaign) -> Encoder:
        return RpsEncoder(rules.target_score)

    def replay_class(self) -> type[RpsReplay]:
        return RpsReplay

    def episodes(self, rules: RpsCampaign, replays: Iterable[RpsReplay]) -> Iterator[Episode]:
        return (episode for replay in replays for episode in episodes(replay, rules.round_reward))


RPS = Rps()
