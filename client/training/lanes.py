"""A campaign's trials. A lane plays one after another, and the next owes nothing to the other lanes' speed."""

import asyncio
import contextlib
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Lane, Progress, Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service

from ..runs.replays import TrainingSample
from ..services.fleet import Fleet
from ..services.remote import RemoteRun
from ..tasks import together
from ..trials.arena import Arena
from ..trials.params import derive_seed
from ..trials.players import Player, Seat, Seating
from . import curriculum
from .journal import Journal
from .league import ITSELF, OPPONENT, Form, League, Rival

GAMES_PER_ENDLESS_TRIAL = 2**32  # the numbers set aside for one trial


class Layout(NamedTuple):
    share: Campaign  # of each replica
    lanes: int  # of all of them, which take them in turn
    games: int  # still to be played, or 0 for no limit
    trials: float  # to be played, where each is one game and one learner has them all.

    @classmethod
    def of(cls, share: Campaign, fleet: Fleet, played: int) -> "Layout":
        """Each replica gets as many lanes, and each environment at least one."""
        replicas, environments = (len(fleet.addresses[one]) for one in (share.learner.service, Service.ENVIRONMENT))
        lanes, games = replicas * max(share.trials, math.ceil(environments / replicas)), max(0, share.games - played)
        trials = games if games and replicas == 1 and not kind_of(share).batched else math.inf
        return cls(share, int(min(lanes, trials)), games, trials)


class Lanes:
    def __init__(
        self,
        campaign: Campaign,
        layout: Layout,
        arena: Arena,
        replicas: Sequence[RemoteRun],
        run: Path,
        journal: Journal,
        replays: TrainingSample,
    ) -> None:
        self._campaign, self._layout, self._kind = campaign, layout, kind_of(campaign)
        self._arena, self._replicas, self._journal, self._replays = arena, replicas, journal, replays
        self._league, self._fetching = League(campaign, run, journal.steps), asyncio.Lock()
        self._first_step, self._first_game = journal.steps, journal.next_game
        self._opponent: Player | None = None

    async def report(self, replica: RemoteRun) -> Progress:
        """Once the league has the snapshots that it tells of."""
        progress = await replica.report(self._league.steps)
        async with self._fetching:
            if progress.snapshot > self._league.steps:
                for steps, tensors in (await replica.snapshots(self._league.steps)).items():
                    self._league.keep(Checkpoint(self._campaign, Counters(steps), tensors))
        return progress

    def are_played(self, progress: Progress) -> bool:
        """The campaign's games, as far as both the learner and the journal know."""
        return progress.reached == "games" and self._journal.games >= self._campaign.games

    async def play(self, opponent: Player | None, sizes: set[int | None]) -> None:
        """`sizes` is given those at which trials are begun. It returns only if the campaign's games are played."""
        if self._campaign.games and not self._layout.games:
            return
        self._opponent = opponent
        with self._seated(opponent) as seating:
            await together(self._play(lane, seating, sizes) for lane in range(self._layout.lanes))

    def _seated(self, player: Player | None) -> contextlib.AbstractContextManager[Seating | None]:
        return player.seated(self._arena.fleet, self._arena.timeouts) if player else contextlib.nullcontext()

    def _deal(self, rules: Campaign, numbers: Iterator[int]) -> Games:
        """A trial that has failed is followed by new games too."""
        total, journal = curriculum.trial_games(rules), self._journal
        span = total or GAMES_PER_ENDLESS_TRIAL
        first = self._first_game + next(numbers) * span
        journal.next_game = max(journal.next_game, first + span)
        return Games(derive_seed("training", rules.seed), first, total, rules.games_per_trial, recorded=1)

    def _learner(self, replica: RemoteRun, lane: Lane) -> Seating:
        async def seat(_: int) -> Seat:
            return Seat(replica.address, self._campaign.learner.service, replica.name, lane)

        return seat

    async def _play(self, lane: int, opponent: Seating | None, sizes: set[int | None]) -> None:
        (share, lanes, _, end), (place, rank) = self._layout, divmod(lane, len(self._replicas))
        replica, steps, form, numbers = (
            self._replicas[rank],
            self._first_step,
            Form(lanes),
            itertools.count(lane, lanes),
        )
        for trial in itertools.takewhile(lambda trial: trial < end, itertools.count(lane, lanes)):
            rules, rival = self._kind.rules_at(share, steps), self._league.draw(trial, steps, form)
            sizes.add(self._kind.size(rules))
            seats, final, unrated = 1 + (rival is ITSELF), trial + lanes >= end, rival is not OPPONENT
            own = [Lane(number=place, seat=seat, seats=seats, final=final, unrated=unrated) for seat in range(seats)]
            with self._seated(rival.snapshot) as snapshot:
                other = opponent if rival is OPPONENT else snapshot
                await self._arena.play(
                    rules,
                    functools.partial(self._deal, rules, numbers),
                    [*(self._learner(replica, one) for one in own), *filter(None, [other])],
                    lane,
                    functools.partial(self._count, rules, rival, form),
                )
            if share.league.snapshot_steps or self._kind.changes_rules(share):
                steps = (await self.report(replica)).lane_steps[place]

    def _count(self, rules: Campaign, rival: Rival, form: Form, result: Result) -> bool:
        """Training never plays a game twice, so every result is new."""
        form.note(rival, result)
        self._journal.add(result, rival is OPPONENT, self._kind.size(rules))
        if rival is OPPONENT:
            self._replays.offer(result, rules, self._journal.steps, self._opponent)
        return True
