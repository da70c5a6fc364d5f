"""How many workers a command starts, and each one's share. A worker is one instance of each service."""

import math

from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL, Campaign
from scrimmage.settings.learners import ActorCritic

# With fewer games than these, a worker spends most of its time on carrying their ticks.
TRAINING_GAMES, EVALUATION_GAMES = 32, 64
MAX_WORKERS = 64
WORKERS_PER_GPU = 2  # more would each take a share of its memory, only to wait for their turn


def for_training(campaign: Campaign) -> int:
    """The most that are of use."""
    divisible = kind_of(campaign).batched and isinstance(campaign.learner, ActorCritic)
    return max(1, divisible * campaign.trials * campaign.games_per_trial // TRAINING_GAMES)


def for_evaluation(rules: Campaign, games: int) -> int:
    return max(1, kind_of(rules).batched * games // EVALUATION_GAMES)


def share(campaign: Campaign, workers: int) -> Campaign:
    """One worker's part of the games in progress. Together they learn from as many decisions an update as one would."""
    games = campaign.trials * campaign.games_per_trial / workers
    trials = max(campaign.trials // workers, math.ceil(games / MAX_GAMES_PER_TRIAL))
    learner = campaign.learner
    if isinstance(learner, ActorCritic) and learner.device == "auto" and workers > WORKERS_PER_GPU:
        learner = learner.model_copy(update={"device": "cpu"})
    return campaign.model_copy(update={"trials": trials, "games_per_trial": round(games / trials), "learner": learner})
