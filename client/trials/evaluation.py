"""A fixed set of seeded games for one player or two. How they are spread over trials changes no result."""

import contextlib
import dataclasses
import importlib.metadata
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.kind import Games, Values
from scrimmage.games.registry import SHOWPIECE, TUTORIAL, find, kind_of, overlay, parse_campaign
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.replays import RULES
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL, Campaign
from scrimmage.settings.deployment import Service
from scrimmage.settings.validation import validate

from ..services import sizing
from ..services.faults import Patience
from ..services.fleet import Fleet, Needs
from ..services.liveness import Timeouts
from ..tasks import together
from .arena import Arena
from .players import Player
from .tally import CopyCounter, Tally, new_tally

MAX_LANES = 512
RECORDED_GAMES = 4
SEARCHED_GAMES = 4  # at once on each worker. A search is batched within one game, so more would only make ticks long.
GAMES_PER_SLOT = 8  # in one trial: enough to keep its slots full, few enough to replay after an outage

Choices = Mapping[str, object]  # of rules, by their keys


class Conditions(NamedTuple):
    """What a policy is measured against. Two results compare only if all of it is the same."""

    opponent: str
    opponent_digest: str  # of a trained opponent's weights, or of a plug-in's code
    rules: str
    temperature: str
    version: str
    seed: str

    @classmethod
    def of(cls, campaign: Campaign, opponent: Player | None) -> "Conditions":
        """Those of a run's own evaluations."""
        rules = rule_values(campaign) | {"games": campaign.evaluation.games, "rules_version": RULES}
        return cls(
            opponent.name if opponent else "",
            opponent.digest if opponent else "",
            " ".join(f"{key}={value}".lower() for key, value in rules.items()),
            f"{campaign.learner.temperature:g}",
            importlib.metadata.version("scrimmage"),
            str(campaign.seed),
        )


def rule_values(rules: Campaign) -> Values:
    """The keys that say what game is played."""
    return rules.model_dump(include=set(kind_of(rules).rule_keys))


def line_up(players: Sequence[Player], chosen: Choices) -> tuple[Campaign, list[Player]]:
    """The rules, and the players as they play by them. The rules are the first run's, unless the user chose others."""
    trained = next((player.saved.campaign for player in players if player.saved), None)
    game = str(chosen.get("game", trained.game if trained else SHOWPIECE))
    kind, inherited = find(game), {"game": game}
    if wrong := [key for key in chosen if key not in kind.rule_keys]:
        raise InputError(f"{wrong[0]} is not an option of {game}, which has {', '.join(kind.rule_keys[1:])}")
    if trained and trained.game.lower() == game.lower():
        inherited = trained.model_dump(include=set(kind.inherited_keys))
    rules = parse_campaign(overlay(inherited, chosen), "the options", examine=True)
    ready = [player.for_rules(rules) for player in players]
    return kind.common_rules(rules, [player.saved.campaign for player in ready if player.saved]), ready


def tempered(player: Player, temperature: float) -> Player:
    """A trained player who samples at another temperature than his campaign's."""
    learner = player.saved.campaign.learner if player.saved else None
    if not player.saved or not learner or "temperature" not in type(learner).model_fields:
        raise InputError(f"{player.name} has no temperature; only a policy that was trained by A2C or PPO has one")
    learner = validate(type(learner), learner.model_dump() | {"temperature": temperature}, "the options")
    campaign = player.saved.campaign.model_copy(update={"learner": learner})
    return dataclasses.replace(player, saved=dataclasses.replace(player.saved, campaign=campaign))


def setting(rules: Campaign) -> str:
    return kind_of(rules).setting(rules)


@contextlib.contextmanager
def suggesting_game(players: Sequence[Player], chosen: Choices) -> Iterator[None]:
    """Nothing tells which game someone else's actor plays, until it refuses the default game's actor class."""
    try:
        yield
    except ScrimmageError as error:
        assumed = "game" not in chosen and not any(player.saved for player in players)
        refused = re.search(rf"class\W+{find(SHOWPIECE).actor_class}", str(error))
        if assumed and refused and any(player.foreign for player in players):
            error.args = (f"{error}. If it plays another game, name that, as in --game {TUTORIAL}",)
        raise


def needs(rules: Campaign, players: Sequence[Player], games: int) -> Needs:
    """Of the services for an evaluation of so many games at once."""
    policies = [player.saved.campaign for player in players if player.saved]
    if any(player.simulations for player in players):
        return Needs(games)
    return Needs(sizing.for_evaluation(rules, games), [kind_of(one).encoder_name(one) for one in policies])


def _split(rules: Campaign, games: int, at_once: int | None, fleet: Fleet) -> tuple[int, int, int]:
    """Lanes (trials at once), games at once in each trial, and games in each trial."""
    kind, environments = kind_of(rules), len(fleet.addresses[Service.ENVIRONMENT])
    if not kind.batched:
        return min(at_once or kind.evaluation_width(rules), games, MAX_LANES), 1, 1
    at_once = min(at_once or kind.evaluation_width(rules) * environments, games)
    lanes = min(fleet.workers if fleet.workers > 1 else 2 * environments, at_once)  # a worker has a core to fill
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
    *,
    on_result: Callable[[Result], None] = lambda result: None,
    replayed: bool = False,
    transcribed: bool = False,
) -> Tally:
    """As the first player saw them. `recorded` is given the first few results, with their actions.

    `on_result` is given each game once: with its actions if `replayed`, and with its transcript if `transcribed`.
    """
    rules = kind_of(rules).evaluation_rules(rules)
    if any(player.simulations for player in players):
        at_once = min(at_once or games, SEARCHED_GAMES * len(arena.fleet.addresses[Service.ENVIRONMENT]))
    lanes, slots, per_trial = _split(rules, games, at_once, arena.fleet)
    if replayed and kind_of(rules).carries_over:
        per_trial = slots
    kept = 0 if recorded is None else RECORDED_GAMES
    plain = Games(seed, 0, 0, slots, evaluation=True, transcribed=transcribed)
    trials = (
        plain._replace(
            first=first, total=min(per_trial, games - first), recorded=slots if replayed else max(0, kept - first)
        )
        for first in range(0, games, per_trial)
    )
    tally, repeats, seen = new_tally(rules), CopyCounter(kind_of(rules).seatings(rules)), bytearray(games)

    def count(result: Result) -> bool:
        if seen[result.game]:  # a trial that is played again after an outage repeats its games
            return False
        seen[result.game] = True
        tally.add(result)
        repeats.add(result)
        if recorded is not None and result.game < kept and result.HasField("recording"):
            recorded.append(result)
        on_result(result)
        on_progress(tally)
        return True

    timeouts, patience = Timeouts.of(rules), Patience(rules.patience_seconds)
    with contextlib.ExitStack() as stack:
        seatings = [stack.enter_context(player.seated(arena.fleet, timeouts)) for player in players]

        async def run(lane: int) -> None:
            for trial in trials:
                await arena.play(rules, lambda trial=trial: trial, seatings, lane, count, patience)  # type: ignore[misc]

        await together(map(run, range(lanes)))
    tally.copies = repeats.copies
    return tally
