"""What every campaign file may say. The docstring of each key becomes its comment in `scrimmage campaign NAME`."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from scrimmage.plugins.registry import RESERVED

from .learners import ActorCritic, LearnerSettings
from .validation import Count, Fraction, Settings

MAX_TRIALS, MAX_GAMES_PER_TRIAL = 512, 2048
MAX_LEAGUE_TRIALS = 32  # each may hold a snapshot open on the learner's service
MAX_BATCH = {"mlp": 262_144, "scorer": 262_144, "planner": 65_536, "tactician": 262_144, "cnn": 8192}
MAX_OPPONENTS, MAX_CURVE_POINTS, MIN_CURVE_SPACING = 8, 1000, 100
_LADDER = [digit * 10**power for power in range(3, 15) for digit in (1, 2, 3, 5, 7)]


class League(Settings):
    """Each trial draws its opponent: the campaign's own, a snapshot of the policy, or the policy itself."""

    snapshot_steps: Count = 0
    """Freeze a snapshot after every so many decisions. 0 turns the league off."""
    snapshots: int = Field(default=6, ge=1, le=32)
    """How many are kept, spread over the run."""
    self_share: Fraction = 0.2
    """Of the trials, played against the policy itself, which then learns from both sides."""
    opponent_share: Fraction = 0.6
    """Of the trials, played against the campaign's opponent. The rest favour whoever the policy loses to."""
    negamax: bool = False
    """Against itself, a decision's return goes on through the other side's decisions, whose values count against it.
    It applies to A2C and PPO, where the rewards are zero-sum."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.self_share + self.opponent_share > 1:
            raise ValueError("self_share and opponent_share add up to more than 1")
        return self


class Curriculum(Settings):
    """Where the weights start, and what changes as the run goes on."""

    start_from: str = Field(default="", max_length=4096)
    """A run folder, a checkpoint or "champion", whose weights to start with."""
    anneal_steps: Count = 0
    """Over so many decisions, factors go linearly from 1 to the values below. 0 keeps them at 1."""
    learning_rate: Fraction = 0.1
    entropy: Fraction = 0.1

    def factor(self, final: float, steps: int) -> float:
        return 1 + (final - 1) * min(1, steps / self.anneal_steps) if self.anneal_steps else 1.0


def _listed(value: object) -> object:
    """A shell leaves `--set KEY=["a","b"]` without its quotes."""
    return [name.strip() for name in value.strip("[]").split(",") if name.strip()] if isinstance(value, str) else value


class Evaluation(Settings):
    """Seeded games, against the opponent if there is one, with nothing learned."""

    games: int = Field(default=400, ge=0, le=1_000_000)
    """Played when training ends. 0 turns all evaluation off."""
    curve_points: int = Field(default=10, ge=0, le=MAX_CURVE_POINTS)
    """Evaluations at even steps, the last of them when training ends. A run that may end before its steps has them at
    1, 2, 3, 5, 7 and 10 thousand steps, and so on. 0 leaves only the last."""
    every_steps: Count = 0
    """Evaluate after every so many decisions, instead of at curve_points."""
    curve_games: int = Field(default=0, ge=0, le=100_000)
    """Played at each of those steps but the last. 0 is a tenth of games, or 10 if that is more."""
    opponents: Annotated[list[str], BeforeValidator(_listed)] = Field(default=[], max_length=MAX_OPPONENTS)
    """Players to be measured against as well as the campaign's opponent."""
    every_seconds: float = Field(default=600.0, ge=0, le=10**7)
    """Also play all the games this often during training, to keep the best policy. With 0, nothing is evaluated during
    training unless curve_points or every_steps is given too."""

    @property
    def games_per_point(self) -> int:
        return self.curve_games or min(self.games, max(10, self.games // 20 * 2))  # as many on each side

    @model_validator(mode="before")
    @classmethod
    def _heed_never(cls, values: object) -> object:
        return {"curve_points": 0} | values if isinstance(values, dict) and values.get("every_seconds") == 0 else values

    @model_validator(mode="after")
    def _check_spacing(self) -> Self:
        if 0 < self.every_steps < MIN_CURVE_SPACING:
            raise ValueError(f"every_steps is {self.every_steps}; the least is {MIN_CURVE_SPACING}")
        return self


class Campaign(Settings):
    """A game and a learner. Each kind of game adds its own keys."""

    game: str
    seed: int = Field(default=0, ge=0, lt=2**63)
    opponent: str = Field(default="random", min_length=1, max_length=4096)
    """One of "random", "heuristic", "champion", a plug-in's bot, a run folder, or "grpc://HOST:PORT/IMPLEMENTATION"."""
    steps: Count = 0
    """Stop after this many of the learner's decisions. The first limit reached counts, and 0 is no limit."""
    minutes: float = Field(default=0.0, ge=0, le=10**7)
    """Stop after this much wall time, start-up included."""
    games: Count = 0
    """Stop after this many games."""
    target_games: int = Field(default=0, ge=0, le=100_000)
    """Stop once the mean return of the latest so many training games, or a few more, reaches target_return."""
    target_return: float = 0.0
    trials: int = Field(default=2, ge=1, le=MAX_TRIALS)
    """Trials in flight. A command's own workers share out their games; each learner that it finds running plays all."""
    games_per_trial: int = Field(default=128, ge=1, le=MAX_GAMES_PER_TRIAL)
    """Games in progress in each trial."""
    checkpoint_seconds: float = Field(default=20.0, ge=0.1, le=30)
    timeout_seconds: float = Field(default=15.0, ge=1, le=3600)
    """A service that gives no sign of life for this long has failed."""
    stall_seconds: float = Field(default=600.0, ge=1, le=86_400)
    """A service that is alive may take this long over one tick, update or save."""
    patience_seconds: float = Field(default=60.0, ge=0, le=86_400)
    """How long to wait for a failed service to come back."""
    evaluation: Evaluation = Evaluation()
    learner: LearnerSettings
    league: League = League()
    curriculum: Curriculum = Curriculum()
    plugins: dict[str, str] = Field(default={}, max_length=256)
    """The file and the digest of each plug-in that the run uses. Scrimmage writes these, and runs nothing from them."""

    @property
    def batch(self) -> int:
        """Decisions in one update of an actor-critic."""
        return self.trials * self.games_per_trial * self.learner.steps_per_update

    @property
    def curve_steps(self) -> Sequence[int]:
        """At which the policy is evaluated before training ends. They are the same for every seed."""
        evaluation, end = self.evaluation, self.steps or _LADDER[-1]
        if not evaluation.games or not (evaluation.every_steps or evaluation.curve_points):
            return ()
        if not evaluation.every_steps and (not self.steps or self.games or self.target_games):
            return [steps for steps in _LADDER if steps < end]
        every = evaluation.every_steps or max(MIN_CURVE_SPACING, -(-end // evaluation.curve_points))
        return range(every, end, every)

    def rate_at(self, steps: int) -> float:
        """The learning rate after so many decisions."""
        learner, curriculum = self.learner, self.curriculum
        slowed = 1 + steps / learner.half_rate_steps if learner.half_rate_steps else 1
        return learner.learning_rate / slowed * curriculum.factor(curriculum.learning_rate, steps)

    def check_network(self, *networks: str) -> None:
        """These built-in ones fit the game. Whether a plug-in has a name is found out only before it is used."""
        if self.learner.network in RESERVED["network"] and self.learner.network not in networks:
            raise ValueError(
                f"learner.network cannot be {self.learner.network!r} here; it can be {', '.join(networks)}"
            )

    @property
    def is_zero_sum(self) -> bool:
        """Is whatever one side earns known to be lost by the other?"""
        return False

    def plugin_keys(self) -> dict[str, str]:
        """For each plug-in that it has to have, as "KIND NAME": the key that names it."""
        network = self.learner.network
        return {} if network in RESERVED["network"] else {f"network {network}": "learner.network"}

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.league.snapshot_steps and self.trials > MAX_LEAGUE_TRIALS:
            raise ValueError(f"trials is {self.trials}; the limit in a league is {MAX_LEAGUE_TRIALS}")
        if self.steps and (points := len(self.curve_steps) + 1) > MAX_CURVE_POINTS:
            raise ValueError(f"evaluation.every_steps gives {points:,} evaluations; the limit is {MAX_CURVE_POINTS:,}")
        limit = MAX_BATCH.get(self.learner.network, 65_536)
        if isinstance(self.learner, ActorCritic) and self.batch > limit:
            raise ValueError(
                f"trials x games_per_trial x learner.steps_per_update is {self.batch}; the limit is {limit}"
            )
        return self
