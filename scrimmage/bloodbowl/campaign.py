"""The keys that Blood Bowl adds to a campaign and to a replay."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from scrimmage.plugins.registry import Registration, add
from scrimmage.replays import Replay
from scrimmage.settings.campaign import Campaign, Curriculum
from scrimmage.settings.learners import ActorCritic, LearnerSettings
from scrimmage.settings.validation import AnyCase, Count, Fraction, Settings

SIZES = (1, 3, 5, 7, 11)
ENCODERS = {"scorer": 1, "planner": 1, "tactician": 1, "layers": 1}  # and their versions


def _size(value: int) -> int:
    if value not in SIZES:
        raise ValueError("the sizes are 1, 3, 5, 7 and 11")
    return value


Reward = Annotated[float, Field(ge=-1000, le=1000)]
Size = Annotated[int, AfterValidator(_size)]


class Rewards(Settings):
    """Each event counts for the side of the player it happens to, and against the other."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Reward] = Field(init=False)  # the weights of plug-ins' terms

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


for _name in Rewards.model_fields:
    add(Registration("reward", _name, None))  # `rewards.account` computes these together


class BloodBowlCurriculum(Curriculum):
    """Where the weights start, at any size, and what changes as the run goes on."""

    shaping: Fraction = 0.0
    """The factor of every reward but the one for winning."""
    first_size: Size = 3
    first_steps: Count = 0
    """Play at first_size for so many decisions, and then at the campaign's size."""


class BloodBowlCampaign(Campaign):
    game: Annotated[Literal["bloodbowl"], AnyCase] = "bloodbowl"
    size: Size = 11
    """Players a side: 1, 3, 5, 7 or 11."""
    engine: Annotated[Literal["native", "botbowl"], AnyCase] = "native"
    """Either "native", or "botbowl" if the environment service can import it."""
    pathfinding: bool = False
    """An action may name any square in reach, and the player walks there, as in botbowl's v3 environments."""
    raw_mask: bool = False
    """Allow botbowl's two cheats: acting while prone, and the weaker blocker choosing the die."""
    ask_forced: bool = False
    """Ask the players even when only one action is legal."""
    step_limit: int = Field(default=0, ge=0, le=10**9)
    """Cut a game off after this many decisions by one side. 0 never does."""
    rewards: Rewards = Rewards()
    learner: LearnerSettings = ActorCritic(network="scorer")
    curriculum: BloodBowlCurriculum = BloodBowlCurriculum()

    @property
    def encoder(self) -> str:
        built_in = {"scorer": "scorer", "planner": "planner", "tactician": "tactician", "cnn": "layers"}
        return built_in.get(self.learner.network, self.learner.encoder or "scorer")

    @property
    def plans(self) -> bool:
        """Does its network choose whole moves?"""
        return self.encoder in ("planner", "tactician")

    @property
    def is_zero_sum(self) -> bool:
        return not any(
            getattr(self.rewards, name) for name in ("progress", "potential", *(self.rewards.model_extra or ()))
        )

    def plugin_keys(self) -> dict[str, str]:
        return super().plugin_keys() | {f"reward {name}": f"rewards.{name}" for name in self.rewards.model_extra or ()}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.check_network(
            "scorer", *(["planner", "tactician", "cnn"] if isinstance(self.learner, ActorCritic) else [])
        )
        encoders = list(ENCODERS) if isinstance(self.learner, ActorCritic) else ["scorer"]
        if self.encoder not in encoders:
            raise ValueError(f"the network's encoder cannot be {self.encoder!r} here; it can be {', '.join(encoders)}")
        if self.encoder == "layers" and self.curriculum.first_steps and self.curriculum.first_size != self.size:
            raise ValueError(f"the {self.learner.network} plays one size only, so curriculum.first_steps must be 0")
        return self


class BloodBowlReplay(Replay):
    """Pairs are home then away."""

    size: Size
    pathfinding: bool = False
    raw_mask: bool = False
    ask_forced: bool = False
