"""What a campaign's curriculum changes on the client's side: the first weights, and each trial's rules."""

from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.settings.campaign import BloodBowlCampaign, Campaign

from ..trials.players import Player

GAMES_PER_SLOT = 2  # rules and opponents change only between trials, so those are short


def first_weights(campaign: Campaign) -> Tensors:
    if not isinstance(campaign, BloodBowlCampaign) or not (source := campaign.curriculum.start_from):
        return {}
    saved = Player.parse(source).for_rules(campaign).saved
    if not saved or not isinstance(saved.campaign, BloodBowlCampaign):
        raise InputError(f"curriculum.start_from cannot be {source!r}: it has no weights")
    for key in ("network", "hidden"):
        if (theirs := getattr(saved.campaign.learner, key)) != getattr(campaign.learner, key):
            raise InputError(f"curriculum.start_from needs learner.{key} to be {theirs!r}, as in {source}")
    return saved.tensors


def first_stage(campaign: Campaign) -> tuple[int, int] | None:
    """The size and the steps of a start on another board."""
    if not isinstance(campaign, BloodBowlCampaign):
        return None
    size, steps = campaign.curriculum.first_size, campaign.curriculum.first_steps
    return (size, steps) if steps and size != campaign.size else None


def rules_at(campaign: Campaign, steps: int) -> Campaign:
    if not isinstance(campaign, BloodBowlCampaign):
        return campaign
    curriculum, rewards = campaign.curriculum, campaign.rewards
    factor = curriculum.factor(curriculum.shaping, steps)
    shaped = rewards.model_copy(update={name: factor * worth for name, worth in rewards if name != "win"})
    size = curriculum.first_size if steps < curriculum.first_steps else campaign.size
    return campaign.model_copy(update={"size": size, "rewards": shaped})


def trial_games(rules: BloodBowlCampaign) -> int:
    """0, for no end, unless the next trial may differ from this one."""
    changing = rules.league.snapshot_steps or rules.curriculum.first_steps or rules.curriculum.anneal_steps
    return rules.games_per_trial * GAMES_PER_SLOT if changing else 0
