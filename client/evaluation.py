"""A fixed set of seeded games between two players. How they are spread over trials changes no result."""

import math
from collections.abc import Callable, Mapping, Sequence

from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL, BloodBowlCampaign, Campaign, parse_campaign
from scrimmage.settings.deployment import Service

from .arena import Arena
from .faults import Patience
from .params import Games
from .players import Player
from .tally import Tally
from .tasks import together

RPS_AT_ONCE = 64
BLOOD_BOWL_AT_ONCE = {"native": 512, "botbowl": 16}
MAX_LANES = 512
GAMES_PER_SLOT = 8  # in one trial: enough to keep its slots full, few enough to replay after an outage


def rules_for(players: Sequence[Player], chosen: Mapping[str, object]) -> Campaign:
    """The game and size of the first run among the players, unless the user chose others."""
    trained = next((player.saved.campaign for player in players if player.saved), BloodBowlCampaign())
    same_game = chosen.get("game", trained.game) == trained.game
    inherited = trained.model_dump(include={"game", "size", "raw_mask", "target_score"}) if same_game else {}
    rules = parse_campaign(inherited | dict(chosen), "the options")
    for player in players:
        player.check_plays(rules)
    return rules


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
) -> Tally:
    """As the first player saw them."""
    if isinstance(rules, BloodBowlCampaign):
        rules = rules.model_copy(update={"step_limit": 0, "ask_forced": False})
    lanes, slots, per_trial = _split(rules, games, at_once, len(arena.fleet.addresses[Service.ENVIRONMENT]))
    trials = (Games(seed, first, min(per_trial, games - first), slots) for first in range(0, games, per_trial))
    tally, seen = Tally(), bytearray(games)

    def count(result: Result) -> bool:
        if seen[result.game]:  # a trial that is played again after an outage repeats its games
            return False
        seen[result.game] = True
        tally.add(result)
        on_progress(tally)
        return True

    timeout, patience = rules.timeout_seconds, Patience(rules.patience_seconds)
    with players[0].seated(arena.fleet, timeout) as first, players[1].seated(arena.fleet, timeout) as second:

        async def run(lane: int) -> None:
            for trial in trials:
                await arena.play(rules, lambda trial=trial: trial, (first, second), lane, count, patience)  # type: ignore[misc]

        await together(map(run, range(lanes)))
    return tally
