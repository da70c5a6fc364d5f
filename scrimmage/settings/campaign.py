"""What a campaign file may say. The docstring of each key becomes its comment in `scrimmage campaign NAME`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from scrimmage.errors import InputError

from .validation import Settings, validate

SIZES = (1, 3, 5, 7, 11)
MAX_GAMES_PER_TRIAL = 2048  # keeps a tick under the 4 MiB that Cogment's own programs accept
MAX_LEAGUE_TRIALS = 32  # each may hold a snapshot open on the learner's service
MAX_BATCH = {"scorer": 262_144, "planner": 65_536, "cnn": 8192}


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _size(value: int) -> int:
    if value not in SIZES:
        raise ValueError("the sizes are 1, 3, 5, 7 and 11")
    return value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Count = Annotated[int, BeforeValidator(_whole), Field(ge=0, le=10**15)]  # also as 2e6
Fraction = Annotated[float, Field(ge=0, le=1)]
Reward = Annotated[float, Field(ge=-1000, le=1000)]
Size = Annotated[int, AfterValidator(_size)]
AnyCase = BeforeValidator(_lower)
Engine = Annotated[Literal["native", "botbowl"], AnyCase]


class Rewards(Settings):
    """Each event counts for the side of the player it happens to, and against the other."""

    touchdown: Reward = 1.0
    catch: Reward = 0.1
    interception: Reward = 0.2
    pickup: Reward = 0.1
    fumble: Reward = -0.1
    knocked_down: Reward = -0.1
    knocked_out: Reward = -0.2
    casualty: Reward = -0.5
    win: Reward = 1.0
    """For the winner, and against the loser."""
    progress: Reward = 0.005
    """Per square that a side's carrier advances; taken back when he retreats."""
    potential: Reward = 0.06
    """Per square that a side's nearest player nears the ball or its carrier the end zone; winning the ball also pays
    the ground behind it, and losing it takes that back. A drive's end takes nothing back, so this can change the best
    policy."""


class A2C(Settings):
    """The advantage actor-critic learner."""

    FROZEN_TEMPERATURE: ClassVar[float] = 0.5  # favours its best action, yet is not stuck in one only just ahead

    network: Annotated[Literal["scorer", "planner", "cnn"], AnyCase] = "scorer"
    """The "scorer" scores the legal actions, and the "planner" whole moves; "cnn" is the tutorial's network."""
    hidden: int = Field(default=32, ge=4, le=1024)
    """Width of the hidden layers."""
    optimizer: Annotated[Literal["adam", "rmsprop"], AnyCase] = "adam"
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    half_rate_steps: Count = 1_000_000
    """The learning rate is divided by 1 + steps / this. 0 keeps it constant."""
    steps_per_update: int = Field(default=6, ge=1, le=4096)
    """Decisions per game in progress, on average, between updates."""
    gamma: Fraction = 0.997
    """Discount from one of the learner's decisions to its next."""
    gae_lambda: Fraction = 0.8
    """1 gives plain n-step returns."""
    normalize_advantages: bool = True
    clip: Fraction = 0.0
    """Above 0, PPO: no gain from moving an action's probability by more than this share. 0 is plain A2C."""
    epochs: int = Field(default=1, ge=1, le=64)
    """Passes over the decisions of an update."""
    minibatches: int = Field(default=1, ge=1, le=256)
    """Gradient steps in each pass."""
    entropy_coef: float = Field(default=0.04, ge=0, le=10)
    value_coef: float = Field(default=0.5, ge=0, le=100)
    max_grad_norm: float = Field(default=0.5, gt=0, le=1e6)
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = "auto"
    """With "auto", takes a CUDA device if the learner's machine has one."""
    precision: Annotated[Literal["auto", "float32"], AnyCase] = "auto"
    """With "auto", the CNN's two largest layers compute in bfloat16 on a processor that has it."""
    threads: int = Field(default=0, ge=0, le=256)
    """CPU threads for the network. 0 chooses by the network and the machine. Trials of up to 16 games act on one."""

    @model_validator(mode="after")
    def _clip_when_reusing(self) -> Self:
        if self.epochs * self.minibatches > 1 and not self.clip:
            raise ValueError("more than one epoch or minibatch needs a clip above 0, such as 0.2")
        return self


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

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.self_share + self.opponent_share > 1:
            raise ValueError("self_share and opponent_share add up to more than 1")
        return self


class Curriculum(Settings):
    """Where the weights start, and what changes as the run goes on."""

    start_from: str = Field(default="", max_length=4096)
    """A run folder, a checkpoint or "champion", of any size, whose weights to start with."""
    first_size: Size = 3
    first_steps: Count = 0
    """Play at first_size for so many decisions, and then at the campaign's size."""
    anneal_steps: Count = 0
    """Over so many decisions, three factors go linearly from 1 to the values below. 0 keeps them at 1."""
    learning_rate: Fraction = 0.1
    entropy: Fraction = 0.1
    shaping: Fraction = 0.0
    """The factor of every reward but the one for winning."""

    def factor(self, final: float, steps: int) -> float:
        return 1 + (final - 1) * min(1, steps / self.anneal_steps) if self.anneal_steps else 1.0


class DQN(Settings):
    """The deep Q-network learner."""

    FROZEN_TEMPERATURE: ClassVar[float] = 0.0  # greedy

    hidden: int = Field(default=32, ge=1, le=1024)
    """Width of the hidden layer."""
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    gamma: Fraction = 0.5
    batch_size: int = Field(default=64, ge=1, le=8192)
    replay_size: int = Field(default=100_000, ge=1, le=10_000_000)
    """Transitions kept."""
    steps_per_update: int = Field(default=16, ge=1, le=100_000)
    """Decisions between gradient steps."""
    target_sync_steps: int = Field(default=500, ge=1, le=10**9)
    """Decisions between copies to the target network."""
    epsilon_start: Fraction = 1.0
    epsilon_end: Fraction = 0.02
    epsilon_steps: int = Field(default=1500, ge=1, le=10**12)
    """Decisions over which exploration falls from its start to its end."""
    max_grad_norm: float = Field(default=1.0, gt=0, le=1e6)


class Evaluation(Settings):
    """Seeded games against the opponent, with nothing learned."""

    games: int = Field(default=400, ge=0, le=1_000_000)
    """Played when training ends. 0 turns all evaluation off."""
    every_seconds: float = Field(default=600.0, ge=0, le=10**7)
    """Also evaluate this often during training, to keep the best policy. 0 never does."""


class _Campaign(Settings):
    game: str
    seed: int = Field(default=0, ge=0, lt=2**63)
    opponent: str = Field(default="random", min_length=1, max_length=4096)
    """One of "random", "heuristic", "champion", a run folder, or "grpc://HOST:PORT/IMPLEMENTATION"."""
    steps: Count = 0
    """Stop after this many of the learner's decisions. The first limit reached counts, and 0 is no limit."""
    minutes: float = Field(default=0.0, ge=0, le=10**7)
    """Stop after this much wall time, start-up included."""
    games: Count = 0
    """Stop after this many games."""
    trials: int = Field(default=2, ge=1, le=512)
    """Trials in flight for each learner. With 1, a seed always gives the same weights on one machine."""
    checkpoint_seconds: float = Field(default=20.0, ge=0.1, le=30)
    timeout_seconds: float = Field(default=15.0, ge=1, le=3600)
    """A service that gives no sign of life for this long has failed."""
    stall_seconds: float = Field(default=600.0, ge=1, le=86_400)
    """A service that is alive may take this long over one tick, update or save."""
    patience_seconds: float = Field(default=60.0, ge=0, le=86_400)
    """How long to wait for a failed service to come back."""
    evaluation: Evaluation = Evaluation()


class BloodBowlCampaign(_Campaign):
    game: Annotated[Literal["bloodbowl"], AnyCase] = "bloodbowl"
    size: Size = 11
    """Players a side: 1, 3, 5, 7 or 11."""
    engine: Engine = "native"
    """Either "native", or "botbowl" if the environment service can import it."""
    games_per_trial: int = Field(default=128, ge=1, le=MAX_GAMES_PER_TRIAL)
    """Games in progress in each trial."""
    raw_mask: bool = False
    """Allow botbowl's two cheats: acting while prone, and the weaker blocker choosing the die."""
    ask_forced: bool = False
    """Ask the players even when only one action is legal."""
    step_limit: int = Field(default=0, ge=0, le=10**9)
    """Cut a game off after this many decisions by one side. 0 never does."""
    rewards: Rewards = Rewards()
    learner: A2C = A2C()
    league: League = League()
    curriculum: Curriculum = Curriculum()

    @property
    def batch(self) -> int:
        """Decisions in one update."""
        return self.trials * self.games_per_trial * self.learner.steps_per_update

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.learner.network == "cnn" and self.curriculum.first_steps and self.curriculum.first_size != self.size:
            raise ValueError("the cnn plays one size only, so curriculum.first_steps must be 0")
        if self.league.snapshot_steps and self.trials > MAX_LEAGUE_TRIALS:
            raise ValueError(f"trials is {self.trials}; the limit in a league is {MAX_LEAGUE_TRIALS}")
        if self.batch > (limit := MAX_BATCH[self.learner.network]):
            raise ValueError(
                f"trials x games_per_trial x learner.steps_per_update is {self.batch}; the limit is {limit}"
            )
        return self


class RpsCampaign(_Campaign):
    game: Annotated[Literal["rps"], AnyCase] = "rps"
    target_score: int = Field(default=5, ge=1, le=100)
    """Rounds that win a game."""
    round_reward: float = Field(default=0.5, ge=0, le=0.5)
    """For winning a round, and against losing one. Winning the game earns 1."""
    learner: DQN = DQN()


Campaign = BloodBowlCampaign | RpsCampaign


def parse_campaign(values: Mapping[str, Any], source: str) -> Campaign:
    game = _lower(values.get("game"))
    if game == "bloodbowl":
        return validate(BloodBowlCampaign, values, source)
    if game == "rps":
        return validate(RpsCampaign, values, source)
    found = f"cannot be {values['game']!r}" if "game" in values else "is missing"
    raise InputError(f'{source}: the key game {found}; it should be "bloodbowl" or "rps"')
