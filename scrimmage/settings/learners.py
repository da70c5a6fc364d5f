"""A campaign's [learner] table. Which keys it has depends on its `algorithm`."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from .deployment import Service
from .validation import AnyCase, Count, Fraction, Settings, lower

Name = Annotated[str, AnyCase, Field(max_length=64)]


class ActorCritic(Settings):
    """The actor-critic learner."""

    service: ClassVar[Service] = Service.A2C_AGENT
    statistics: ClassVar[tuple[str, ...]] = ("policy_loss", "value_loss", "entropy")
    shaping_keys: ClassVar[tuple[str, ...]] = (
        "network",
        "encoder",
        "hidden",
        "layers",
        "activation",
        "scale_observations",
        "scale_returns",
    )

    algorithm: Annotated[Literal["a2c", "ppo"], AnyCase] = "a2c"
    """One of "a2c", "ppo" and "dqn". The last has other keys: print those with `scrimmage campaign NAME --set`."""
    network: Name = "mlp"
    """An "mlp" is dense and a "cnn" convolutional. A "scorer" scores each legal action, and a "planner" or a
    "tactician" whole moves. Or the name of a plug-in's."""
    encoder: Name = ""
    """What a plug-in's network sees. Its registration decides; leave this empty."""
    hidden: int = Field(default=32, ge=4, le=1024)
    """Width of the hidden layers."""
    layers: int = Field(default=2, ge=1, le=8)
    """Hidden layers of an "mlp", or convolutions of a "cnn" on an environment's images."""
    activation: Annotated[Literal["tanh", "relu"], AnyCase] = "tanh"
    """Of the dense layers of an environment's actor and critic."""
    optimizer: Annotated[Literal["adam", "rmsprop", "soap"], AnyCase] = "adam"
    """One of "adam", "rmsprop" and "soap", which is Adam along the principal axes of each layer's gradients."""
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    half_rate_steps: Count = 1_000_000
    """The learning rate is divided by 1 + steps / this. 0 keeps it constant."""
    steps_per_update: int = Field(default=6, ge=1, le=4096)
    """Decisions per game in progress, on average, between updates."""
    gamma: Fraction = 0.997
    """Discount from one of the learner's decisions to its next."""
    gae_lambda: Fraction = 0.8
    """1 gives plain n-step returns."""
    critic_lambda: Fraction = 0.0
    """Takes the place of gae_lambda in the critic's targets, if it is higher."""
    normalize_advantages: bool = True
    scale_observations: bool = False
    """Standardise each measurement by its running mean and deviation, which the checkpoint keeps."""
    scale_returns: bool = False
    """The critic learns standardised returns, so that the size of the rewards does not matter."""
    clip: Fraction = 0.0
    """For PPO: no gain from moving an action's probability by more than this share. A2C has 0."""
    epochs: int = Field(default=1, ge=1, le=64)
    """Passes over the decisions of an update."""
    minibatches: int = Field(default=1, ge=1, le=256)
    """Gradient steps in each pass."""
    shuffle: bool = False
    """Draw each pass's minibatches at random. Otherwise each is a stretch of time, with all the games in it."""
    kept_options: int = Field(default=0, ge=0, le=1024)
    """A network that scores options learns from the chosen one and at most about so many others, drawn by their
    probabilities. 0 keeps them all."""
    initial_deviation: float = Field(default=0.6, gt=0, le=100)
    """Of a continuous action, where its bounds are -1 and 1."""
    entropy_coef: float = Field(default=0.04, ge=0, le=10)
    temperature: float = Field(default=0.5, ge=0.01, le=1)
    """Of the frozen policy, where training has 1: it favours its best action, yet is not stuck in a near tie.
    Below 1, a continuous action is the mean."""
    value_coef: float = Field(default=0.5, ge=0, le=100)
    max_grad_norm: float = Field(default=0.5, gt=0, le=1e6)
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = "auto"
    """With "auto", takes a CUDA device if there is one, for a "cnn", a plug-in's network or over 128 hidden units."""
    precision: Annotated[Literal["auto", "float32"], AnyCase] = "auto"
    """With "auto", a "cnn" computes its largest layers in bfloat16 on a processor that has it."""
    threads: int = Field(default=0, ge=0, le=256)
    """CPU threads for the network. 0 chooses by the network and the machine. Trials of up to 16 games act on one."""

    @model_validator(mode="after")
    def _fits_algorithm(self) -> Self:
        if self.algorithm == "ppo" and not self.clip:
            raise ValueError("PPO needs a clip above 0, such as 0.2")
        if self.algorithm == "a2c" and self.clip:
            raise ValueError('a clip above 0 needs the algorithm "ppo"')
        if self.epochs * self.minibatches > 1 and not self.clip:
            raise ValueError("more than one epoch or minibatch needs PPO, with a clip above 0 such as 0.2")
        return self


class DQN(Settings):
    """The deep Q-network learner."""

    service: ClassVar[Service] = Service.DQN_AGENT
    statistics: ClassVar[tuple[str, ...]] = ("loss", "epsilon")
    shaping_keys: ClassVar[tuple[str, ...]] = ("network", "encoder", "hidden", "layers", "dueling")
    temperature: ClassVar[float] = 0.0

    algorithm: Annotated[Literal["dqn"], AnyCase] = "dqn"
    """One of "a2c", "ppo" and "dqn". The others have other keys: print those with `scrimmage campaign NAME --set`."""
    network: Name = "mlp"
    """An "mlp" is dense and a "cnn" convolutional. A "scorer" scores each legal action. Or the name of a plug-in's."""
    encoder: Name = ""
    """What a plug-in's network sees. Its registration decides; leave this empty."""
    hidden: int = Field(default=32, ge=1, le=1024)
    """Width of the hidden layers."""
    layers: int = Field(default=1, ge=1, le=8)
    """Hidden layers, or convolutions of a "cnn"."""
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    half_rate_steps: Count = 0
    """The learning rate is divided by 1 + steps / this. 0 keeps it constant."""
    gamma: Fraction = 0.5
    double: bool = False
    """Double DQN: the network chooses the next action, and the target network values it."""
    dueling: bool = False
    """An "mlp" or a "cnn" learns the state's value and the actions' advantages apart."""
    huber_delta: float = Field(default=1.0, gt=0, le=1e9)
    """The loss is squared for errors up to this, and linear beyond."""
    n_steps: int = Field(default=1, ge=1, le=64)
    """Rewards in a target, before it bootstraps."""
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


def _table_of(learner: object) -> str:
    is_dqn = lower(learner.get("algorithm")) == "dqn" if isinstance(learner, dict) else isinstance(learner, DQN)
    return "DQN" if is_dqn else "ActorCritic"


LearnerSettings = Annotated[
    Annotated[ActorCritic, Tag("ActorCritic")] | Annotated[DQN, Tag("DQN")], Discriminator(_table_of)
]
ALGORITHMS = ("a2c", "ppo", "dqn")
