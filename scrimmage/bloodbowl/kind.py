"""Blood Bowl as a kind of game."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from scrimmage.errors import InputError
from scrimmage.games.kind import GameKind, Games, Scoring, Values
from scrimmage.protocol.pb import bloodbowl_pb2 as pb
from scrimmage.settings.learners import ActorCritic

from .campaign import ENCODERS, SIZES, BloodBowlCampaign, BloodBowlReplay

if TYPE_CHECKING:
    from scrimmage.games.match import Match
    from scrimmage.games.statistics import Statistics
    from scrimmage.games.translator import Translator
    from scrimmage.learning.encoders import Encoder
    from scrimmage.learning.episodes import Episode
    from scrimmage.learning.policies import Appraise, LookAhead, Policy
    from scrimmage.learning.tick import Codec
    from scrimmage.protocol.actor import Actor

_LEARNERS: dict[str, Values] = {
    "a2c": {},
    "ppo": {"clip": 0.2},
    "dqn": {
        "learning_rate": 0.002,
        "gamma": 0.98,
        "double": True,
        "n_steps": 4,
        "batch_size": 256,
        "replay_size": 50_000,
        "steps_per_update": 64,
        "target_sync_steps": 2000,
        "epsilon_steps": 50_000,
        "max_grad_norm": 10.0,
    },
}


class BloodBowl(GameKind[BloodBowlCampaign]):
    name, actor_class, campaign = "bloodbowl", "coach", BloodBowlCampaign
    rule_keys = ("game", "size", "engine", "pathfinding", "raw_mask")
    inherited_keys = ("game", "size", "pathfinding")
    compiled = searches = True

    def defaults(self, values: Values, algorithm: str | None) -> Values:
        return {"learner": {"algorithm": algorithm or "a2c", "network": "scorer", **_LEARNERS[algorithm or "a2c"]}}

    def size(self, rules: BloodBowlCampaign) -> int:
        return rules.size

    def scoring(self, rules: BloodBowlCampaign) -> Scoring:
        return Scoring(True, "touchdowns", "TD")

    def setting(self, rules: BloodBowlCampaign) -> str:
        return f"at size {rules.size}" + " with pathfinding" * rules.pathfinding + ", cheats allowed" * rules.raw_mask

    def scripted(self, name: str) -> Callable[[int], "Actor"]:
        from .messages import bot_actors

        return bot_actors(name)

    def translator(self, rules: BloodBowlCampaign) -> "Translator":
        from .translator import BloodBowlTranslator

        return BloodBowlTranslator(rules)

    def champion(self, size: int | None) -> str:
        if size not in SIZES:
            raise InputError(f"there is no champion of size {size!r}; the sizes are 1, 3, 5, 7 and 11")
        return f"botbowl-{size}"

    def misfit(self, trained: BloodBowlCampaign, rules: BloodBowlCampaign) -> str | None:
        if trained.encoder == "layers" and trained.size != rules.size:
            return f"is a convolutional network for size {trained.size}, not {rules.size}"
        return None

    def common_rules(self, rules: BloodBowlCampaign, policies: Sequence[BloodBowlCampaign]) -> BloodBowlCampaign:
        """The cheats are allowed only if every policy learned with them."""
        cheating = policies and all(policy.raw_mask for policy in policies)
        return rules.model_copy(update={"raw_mask": True}) if cheating else rules

    def bot(self, rules: BloodBowlCampaign, policy: "Policy") -> Any:
        from .opponents import TrainedCoach

        return TrainedCoach(rules, policy)

    def look_ahead(self, rules: BloodBowlCampaign, steps: int, appraise: "Appraise", simulations: int) -> "LookAhead":
        from .encoders.networks import ready
        from .search.lookahead import LookAhead

        rewards, is_negamax = self.rules_at(rules, steps).rewards, rules.league.negamax and rules.is_zero_sum
        look_ahead = LookAhead(ready(rules.encoder, rules.size), appraise, rewards, simulations, is_negamax)
        look_ahead.warm_up(rules.size)
        return look_ahead

    def rules_at(self, rules: BloodBowlCampaign, steps: int) -> BloodBowlCampaign:
        curriculum, rewards = rules.curriculum, rules.rewards
        factor = curriculum.factor(curriculum.shaping, steps)
        shaped = rewards.model_copy(update={name: factor * worth for name, worth in rewards if name != "win"})
        size = curriculum.first_size if steps < curriculum.first_steps else rules.size
        return rules.model_copy(update={"size": size, "rewards": shaped})

    def changes_rules(self, rules: BloodBowlCampaign) -> bool:
        return bool(rules.curriculum.first_steps or rules.curriculum.anneal_steps)

    def first_stage(self, rules: BloodBowlCampaign) -> tuple[int, int] | None:
        size, steps = rules.curriculum.first_size, rules.curriculum.first_steps
        return (size, steps) if steps and size != rules.size else None

    def evaluation_rules(self, rules: BloodBowlCampaign) -> BloodBowlCampaign:
        return rules.model_copy(update={"step_limit": 0, "ask_forced": False})

    def evaluation_width(self, rules: BloodBowlCampaign) -> int:
        return 512 if rules.engine == "native" else 16

    def config(self, rules: BloodBowlCampaign, games: Games, campaign: str) -> pb.EnvironmentConfig:
        return pb.EnvironmentConfig(
            size=rules.size,
            slots=games.at_once,
            first_game=games.first,
            games=games.total,
            seed=games.seed,
            rewards=rules.rewards.model_dump(),
            engine=rules.engine,
            pathfinding=rules.pathfinding,
            raw_mask=rules.raw_mask,
            ask_forced=rules.ask_forced,
            step_limit=rules.step_limit,
            campaign=campaign,
            recorded_slots=games.recorded,
            tell_actions=games.told,
        )

    def match(self, config: bytes) -> "Match":
        from .match import BloodBowlMatch

        return BloodBowlMatch(config)

    def warm_up(self) -> None:
        from .match import warm_up

        warm_up()

    def codec(self) -> "Codec":
        from .messages import BloodBowlCodec

        return BloodBowlCodec()

    def encoder_name(self, rules: BloodBowlCampaign) -> str:
        return f"{rules.encoder}-v{ENCODERS[rules.encoder]}"

    def encoder(self, rules: BloodBowlCampaign) -> "Encoder":
        from .encoders.networks import ready

        return ready(rules.encoder, rules.size)

    def examples(self) -> Sequence[BloodBowlCampaign]:
        networks = ("scorer", "planner", "tactician", "cnn")
        learners = (ActorCritic.model_validate({"network": network}) for network in networks)
        return [BloodBowlCampaign(size=1, games_per_trial=1, learner=learner) for learner in learners]

    def replay_class(self) -> type[BloodBowlReplay]:
        return BloodBowlReplay

    def unreplayable(self, rules: BloodBowlCampaign) -> str | None:
        return None if rules.engine == "native" else "games on the botbowl engine cannot be played again"

    def is_flipped(self, rules: BloodBowlCampaign, number: int) -> bool:
        return bool(number % 2)

    def gif(self, replay: BloodBowlReplay, start: int, end: int | None) -> bytes:
        from .animation import gif

        return gif(replay, start, end)

    def side(self, rules: BloodBowlCampaign, number: int) -> str:
        return "away" if self.is_flipped(rules, number) else "home"

    def statistics(self, rules: BloodBowlCampaign) -> "Statistics":
        from .statistics import BloodBowlStatistics

        return BloodBowlStatistics(rules)

    def episodes(self, rules: BloodBowlCampaign, replays: Iterable[BloodBowlReplay]) -> Iterator["Episode"]:
        from .episodes import episodes

        return episodes(rules.rewards, replays)


BLOOD_BOWL = BloodBowl()
