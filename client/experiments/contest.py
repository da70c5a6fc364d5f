"""One player's evaluation, from assembling its services to its result."""

from typing import NamedTuple

from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import load_deployment

from ..console import Gauge
from ..runs.replays import keep_evaluation
from ..trials import evaluation
from ..trials.arena import open_arena
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally


class Contest(NamedTuple):
    player: str
    against: str | None
    rules: Campaign
    seed: int
    tally: Tally

    def summary(self) -> dict[str, object]:
        """For JSON."""
        figures = {key: value for key, value in self.tally.summary().items() if key != "reward"}
        setting = evaluation.rule_values(self.rules)
        return {"player": self.player, "against": self.against, **setting, "seed": self.seed, **figures}

    def text(self) -> str:
        who = f"{self.player} against {self.against}" if self.against else self.player
        return f"{who} {evaluation.setting(self.rules)}: {self.tally.sentence()}."


async def evaluate(
    player: str, against: str | None, chosen: evaluation.Choices, games: int, seed: int, at_once: int | None = None
) -> Contest:
    deployment, named = load_deployment(), [Player.parse(player), Player.parse(against or "random")]
    rules, players = evaluation.line_up(named, chosen)
    if kind_of(rules).seats(rules) > 1:
        against = against or "random"
    elif against:
        raise InputError(f"{rules.game} has one seat, so there is nobody to play --against")
    else:
        players.pop()
    dice, recorded = derive_seed("eval", seed), list[Result]()

    with evaluation.suggesting_game(named, chosen):
        async with open_arena(deployment, rules, [player.service for player in players]) as arena:
            with Gauge() as gauge:

                def show(tally: Tally) -> None:
                    gauge.show(tally.games / games, f"{tally.games:,} of {games:,} games  {tally.brief()}")

                tally = await evaluation.evaluate(arena, rules, players, games, dice, at_once, show, recorded)
    keep_evaluation(recorded, rules, players)
    return Contest(player, against, rules, seed, tally)
