"""A few games for each of many policies of one run, at little more than the cost of one evaluation.

Most of what a few games cost is their ticks. So where the game and the learner allow it, the policies share a trial.
"""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Mapping

from scrimmage.checkpoint import Checkpoint, bundle
from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from ..services.faults import Patience
from .arena import Arena
from .evaluation import SEARCHED_GAMES, evaluate
from .params import derive_seed
from .players import Player
from .tally import CopyCounter, Tally, new_tally

MAX_POLICIES, MAX_BYTES = 16, 32 << 20  # in one trial


def _teams(policies: Mapping[int, Checkpoint]) -> Iterator[dict[int, Checkpoint]]:
    """Those whose places follow each other, as the games of a trial do."""
    weight = max(sum(tensor.nbytes for tensor in saved.policy_only().tensors.values()) for saved in policies.values())
    most = max(1, min(MAX_POLICIES, MAX_BYTES // weight))
    for _, stretch in itertools.groupby(enumerate(sorted(policies)), lambda pair: pair[1] - pair[0]):
        places = [place for _, place in stretch]
        for start in range(0, len(places), most):
            yield {place: policies[place] for place in places[start : start + most]}


async def _share(
    arena: Arena, rules: Campaign, team: Mapping[int, Checkpoint], opponent: Player | None, games: int, seed: int
) -> dict[int, Tally]:
    kind, total, first = kind_of(rules), games * len(team), team[min(team)]
    tensors = bundle({place * games: saved.policy_only().tensors for place, saved in team.items()})
    players = [Player("the run", first.campaign.learner.service, dataclasses.replace(first, tensors=tensors)), opponent]
    width = SEARCHED_GAMES if opponent and opponent.simulations else kind.evaluation_width(rules)
    trial = Games(seed, min(team) * games, total, min(total, width), evaluation=True)
    results: dict[int, Result] = {}

    def count(result: Result) -> bool:
        """A trial that is played again after an outage repeats its games."""
        return results.setdefault(result.game, result) is result

    with contextlib.ExitStack() as stack:
        seatings = [stack.enter_context(player.seated(arena.fleet, arena.timeouts)) for player in players if player]
        await arena.play(rules, lambda: trial, seatings, 0, count, Patience(rules.patience_seconds))
    tallies = {place: new_tally(rules) for place in team}
    for place, tally in tallies.items():
        repeats = CopyCounter(kind.seatings(rules))
        for number in range(place * games, (place + 1) * games):
            tally.add(results[number])
            repeats.add(results[number])
        tally.copies = repeats.copies
    return tallies


async def evaluate_each(
    arena: Arena, rules: Campaign, policies: Mapping[int, Checkpoint], opponent: Player | None, games: int, seed: int
) -> dict[int, Tally]:
    """By their places on a curve. A policy's games follow from the seed and its place, whichever others there are."""
    kind, tallies = kind_of(rules), dict[int, Tally]()
    if kind.batched and policies and isinstance(policies[min(policies)].campaign.learner, ActorCritic):
        for team in _teams(policies):
            tallies |= await _share(arena, kind.evaluation_rules(rules), team, opponent, games, seed)
        return tallies
    for place, saved in policies.items():
        players = [Player.of("the run", saved), *filter(None, [opponent])]
        tallies[place] = await evaluate(arena, rules, players, games, derive_seed(seed, place))
    return tallies
