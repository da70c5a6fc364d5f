"""A fixed set of seeded games between two players. How they are spread over trials changes no result."""

import contextlib
import importlib.metadata
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.actor import BLOOD_BOWL_CLASS
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.replays import RULES
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL, BloodBowlCampaign, Campaign, parse_campaign
from scrimmage.settings.deployment import Service

from ..services.faults import Patience
from ..services.liveness import Timeouts
from ..tasks import together
from .arena import Arena
from .params import Games
from .players import Player
from .tally import CopyCounter, Tally

RPS_AT_ONCE = 64
BLOOD_BOWL_AT_ONCE = {"native": 512, "botbowl": 16}
MAX_LANES = 512
RECORDED_GAMES = 4
GAMES_PER_SLOT = 8  # in one trial: enough to keep its slots full, few enough to replay after an outage


class Conditions(NamedTuple):
    """What a policy is measured against. Two results compare only if all of it is the same."""

    opponent: str
    opponent_digest: str  # of a trained opponent's weights
    rules: str
    temperature: str
    version: str
    seed: str

    @classmethod
    def of(cls, campaign: Campaign, opponent: Player) -> "Conditions":
        """Those of a run's own evaluations."""
        rules = campaign.model_dump(include={"game", "size", "engine", "raw_mask", "target_score"})
        rules |= {"games": campaign.evaluation.games, "rules_version": RULES}
        return cls(
            opponent.name,
            opponent.saved.digest() if opponent.saved else "",
            " ".join(f"{key}={value}".lower() for key, value in rules.items()),
            f"{campaign.learner.FROZEN_TEMPERATURE:g}",
            importlib.metadata.version("scrimmage"),
            str(campaign.seed),
        )


def line_up(players: Sequence[Player], chosen: Mapping[str, object]) -> tuple[Campaign, list[Player]]:
    """The rules, and the players as they play by them.

    The game and size are those of the first run, unless the user chose others. The cheats are allowed only if every
    policy learned with them.
    """
    trained = next((player.saved.campaign for player in players if player.saved), BloodBowlCampaign())
    game = chosen.get("game", trained.game)
    for option in ("size", "engine"):
        if game == "rps" and option in chosen:
            raise InputError(f"--{option} is only for Blood Bowl, and the game here is rock-paper-scissors")
    inherited = trained.model_dump(include={"game", "size", "target_score"}) if game == trained.game else {}
    rules = parse_campaign(inherited | dict(chosen), "the options")
    ready = [player.for_rules(rules) for player in players]
    policies = [player.saved.campaign for player in ready if player.saved]
    if policies and all(isinstance(policy, BloodBowlCampaign) and policy.raw_mask for policy in policies):
        rules = rules.model_copy(update={"raw_mask": True})
    return rules, ready


def setting(rules: Campaign) -> str:
    """The rules in a few words."""
    if not isinstance(rules, BloodBowlCampaign):
        return "at rock-paper-scissors"
    return f"at size {rules.size}" + (", cheats allowed" if rules.raw_mask else "")


@contextlib.contextmanager
def suggesting_rps(players: Sequence[Player], chosen: Mapping[str, object]) -> Iterator[None]:
    """Nothing tells which game someone else's actor plays, until it refuses Blood Bowl's actor class."""
    try:
        yield
    except ScrimmageError as error:
        assumed = "game" not in chosen and not any(player.saved for player in players)
        if (
            assumed
            and any(player.foreign for player in players)
            and re.search(rf"class\W+{BLOOD_BOWL_CLASS}", str(error))
        ):
            error.args = (f"{error}. If it plays rock-paper-scissors, add --game rps",)
        raise


def _split(rules: Campaign, games: int, at_once: int | None, environments: int) -> tuple[int, int, int]:
    """Lanes (trials at once), games at once in each trial, and games in each trial."""
    if not isinstance(rules, BloodBowlCampaign):
        return min(at_once or RPS_AT_ONCE, games, MAX_LANES), 1, 1
    at_once = min(at_once or BLOOD_BOWL_AT_ONCE[rules.engine] * environments, games)
    lanes = min(2 * environments, at_once)
    slots = min(math.ceil(at_once / lanes), MAX_GAMES_PER_TRIAL)
    return lanes, slots, min(math.ceil(games / lanes), slots * GAMES_PER_SLOT)


async def evaluate(
    arena: Arena,
    rules: Campaign,
    players: Sequence[Player],
    games: int,
    seed: int,
    at_once: int | None = None,
    on_progress: Callable[[Tally], None] = lambda tally: None,
    recorded: list[Result] | None = None,
) -> Tally:
    """As the first player saw them. `recorded` is given the first few results, with their actions."""
    if isinstance(rules, BloodBowlCampaign):
        rules = rules.model_copy(update={"step_limit": 0, "ask_forced": False})
    else:
        rules = rules.model_copy(update={"round_reward": 0.0})  # nothing is learned, and rewards are messages
    lanes, slots, per_trial = _split(rules, games, at_once, len(arena.fleet.addresses[Service.ENVIRONMENT]))
    kept = 0 if recorded is None else RECORDED_GAMES
    trials = (
        Games(seed, first, min(per_trial, games - first), slots, recorded=max(0, kept - first), evaluation=True)
        for first in range(0, games, per_trial)
    )
    tally, repeats, seen = Tally(), CopyCounter(), bytearray(games)

    def count(result: Result) -> bool:
        if seen[result.game]:  # a trial that is played again after an outage repeats its games
            return False
        seen[result.game] = True
        tally.add(result)
        repeats.add(result)
        if recorded is not None and result.game < kept and result.HasField("recording"):
            recorded.append(result)
        on_progress(tally)
        return True

    timeouts, patience = Timeouts.of(rules), Patience(rules.patience_seconds)
    with players[0].seated(arena.fleet, timeouts) as first, players[1].seated(arena.fleet, timeouts) as second:

        async def run(lane: int) -> None:
            for trial in trials:
                await arena.play(rules, lambda trial=trial: trial, (first, second), lane, count, patience)  # type: ignore[misc]

        await together(map(run, range(lanes)))
    tally.copies = repeats.copies
    return tally
