"""Who plays by what rules, from the names that the page gives."""

from collections.abc import Sequence
from typing import NamedTuple

from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.errors import InputError
from scrimmage.games.adapters.campaign import TaskCampaign
from scrimmage.games.adapters.kinds import GYMNASIUM, PETTINGZOO
from scrimmage.games.kind import Values
from scrimmage.games.registry import find
from scrimmage.settings.campaign import Campaign

from ..trials.evaluation import line_up
from ..trials.players import Player
from .boards import BloodBowlBoard, Board, RpsBoard
from .episode_board import EpisodeBoard, unfit
from .library import Library


class LineUp(NamedTuple):
    rules: Campaign
    players: list[Player]
    warnings: list[str]


def two_sided(library: Library, options: Values, names: Sequence[str]) -> LineUp:
    """Where a policy learned to play every agent, it now plays all but one."""
    kind = find(game := str(options.get("game")))
    if kind is GYMNASIUM:
        raise InputError(f"{game} has one agent, so there is nobody to play against")
    found = [library.player(name) for name in names]
    rules, players = line_up([player for player, _ in found], options | ({"seats": 2} if kind is PETTINGZOO else {}))
    return LineUp(rules, players, [warning for _, warning in found if warning])


def for_a_person(rules: Campaign) -> Campaign:
    if isinstance(rules, TaskCampaign) and rules.spaces and (why := unfit(rules.spaces)):
        raise InputError(f"{rules.game} {why}")
    if isinstance(rules, BloodBowlCampaign):
        return rules.model_copy(update={"raw_mask": False, "engine": "native"})
    return rules


def sides(rules: Campaign) -> int:
    """That a person may choose among."""
    if isinstance(rules, TaskCampaign) and rules.spaces:
        return rules.spaces.agents
    return 2 if isinstance(rules, BloodBowlCampaign) else 1


def new_board(rules: Campaign, seed: int, side: int) -> Board:
    if isinstance(rules, TaskCampaign):
        return EpisodeBoard(rules, seed, side)
    return BloodBowlBoard(rules, seed, side) if isinstance(rules, BloodBowlCampaign) else RpsBoard()
