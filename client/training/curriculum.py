"""What a campaign's curriculum changes on the client's side: the first weights and size, and a trial's length."""

from scrimmage import searching
from scrimmage.checkpoint import Tensors
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from ..trials.players import Player


def first_weights(campaign: Campaign) -> Tensors:
    if not (source := campaign.curriculum.start_from):
        return {}
    if searching.split(source).simulations:
        raise InputError(f"curriculum.start_from cannot be {source!r}: a search has no weights of its own")
    if not (saved := Player.parse(source).for_rules(campaign).saved):
        raise InputError(f"curriculum.start_from cannot be {source!r}: it has no weights")
    other_learner = type(saved.campaign.learner) is not type(campaign.learner)
    for key in ["algorithm"] if other_learner else campaign.learner.shaping_keys:
        if (theirs := getattr(saved.campaign.learner, key)) != getattr(campaign.learner, key):
            raise InputError(f"curriculum.start_from needs learner.{key} to be {theirs!r}, as in {source}")
    return saved.tensors


def first_stage_note(campaign: Campaign, steps: int) -> str | None:
    """What to say as training begins after so many steps, if it begins at another size."""
    kind = kind_of(campaign)
    if not (stage := kind.first_stage(campaign)) or stage[1] <= steps:
        return None
    if not 0 < campaign.steps <= stage[1]:
        return f"Trials begun before step {stage[1]:,} are played at size {stage[0]}. Results drop after them."
    return (
        f"This run ends at step {campaign.steps:,}, and trials begun before step {stage[1]:,} are played at size "
        f"{stage[0]}. So it will never train at size {kind.size(campaign)}, where it is evaluated; "
        "a lower curriculum.first_steps changes that."
    )


def trial_games(rules: Campaign) -> int:
    """0, for no end, unless the next trial may differ from this one."""
    kind = kind_of(rules)
    if not kind.batched:
        return 1
    return (
        rules.games_per_trial * kind.games_per_slot if rules.league.snapshot_steps or kind.changes_rules(rules) else 0
    )
