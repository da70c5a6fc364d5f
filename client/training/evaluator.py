"""A run's evaluations: a few games at each of its curve's steps, and all of them by the clock and at the end."""

import asyncio
import bisect
import dataclasses
import importlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from scrimmage.checkpoint import Checkpoint, DamagedError, Measurement
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign

from ..console import note
from ..runs import results
from ..runs.files import replace
from ..runs.folder import BEST, CURVES, RunFolder
from ..runs.replays import TrainingSample
from ..tasks import together
from ..trials import relay
from ..trials.arena import Arena
from ..trials.evaluation import Conditions, evaluate
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally

Point = tuple[int, Checkpoint]  # a policy, after the step at which it played


class Cadence(NamedTuple):
    """How the curve keeps up with training."""

    seconds: float = 10.0  # for which policies wait for others, as those that are evaluated together cost less
    on_point: Callable[[int, Tally], None] | None = None  # is told each point against the campaign's opponent


def measurement(campaign: Campaign, opponent: Player | None, games: int, tally: Tally) -> Measurement:
    """Of a policy that has played so many games under a campaign."""
    played = campaign.model_copy(update={"evaluation": campaign.evaluation.model_copy(update={"games": games})})
    bounds: Any = tally.summary()[f"{results.headline(kind_of(campaign).scoring(campaign))}_interval"]
    interval = dict(zip(("interval_low", "interval_high"), bounds, strict=True)) if bounds else {}
    figures = {"games": tally.games, "copies": tally.copies, **tally.figures(), **interval}
    return Measurement(Conditions.of(played, opponent)._asdict(), figures, tally.merit())


def closing_step(campaign: Campaign, steps: int) -> int:
    """The limit, for a run that has just passed it, so that every seed's last evaluation is at one step."""
    return campaign.steps if 0 <= steps - campaign.steps < min(campaign.batch, campaign.steps) else steps


def place(steps: int, saved: Checkpoint) -> int:
    """Of a kept policy, on the curve that it was kept for."""
    return bisect.bisect_left(saved.campaign.curve_steps, steps)


class Evaluator:
    """The games are the run's own, which neither training nor `scrimmage eval` plays."""

    def __init__(
        self,
        campaign: Campaign,
        opponents: Sequence[Player],
        folder: RunFolder,
        arena: Arena,
        replays: TrainingSample,
        cadence: Cadence,
    ) -> None:
        self._campaign, self._folder, self._arena, self._replays = campaign, folder, arena, replays
        self._cadence, self._woken_steps, self._woken_at = cadence, 0, time.monotonic()
        self._opponents: Sequence[Player | None] = opponents or [None]  # the campaign's own comes first
        self._kind, self._curve_steps = kind_of(campaign), campaign.curve_steps
        self._headline = results.headline(self._kind.scoring(campaign))
        self._news, self._evaluated = asyncio.Event(), 0  # the step up to which the curve is whole

    def wants(self, steps: int) -> bool:
        """Whether it is time to evaluate the policies that the learner has set aside."""
        first, last = (bisect.bisect_left(self._curve_steps, at) for at in (self._woken_steps, steps))
        return last - first >= (1 if time.monotonic() - self._woken_at >= self._cadence.seconds else relay.MAX_POLICIES)

    def wake(self, saved: Checkpoint) -> None:
        """A save has brought them."""
        self._woken_steps, self._woken_at = saved.counters.steps, time.monotonic()
        self._news.set()

    async def attend(self, latest: Callable[[], Checkpoint | None]) -> None:
        """For as long as the run trains."""
        await together([self._follow_curve(), self._follow_clock(latest)])

    async def _follow_curve(self) -> None:
        while await self._news.wait():
            self._news.clear()
            tallies = await self._extend_curve(self._woken_steps)
            if on_point := self._cadence.on_point:
                for steps, tally in tallies.items():
                    on_point(steps, tally)
            elif tallies:
                await self.draw_curves()

    async def _follow_clock(self, latest: Callable[[], Checkpoint | None]) -> None:
        settings = self._campaign.evaluation
        while True:
            await asyncio.sleep(settings.every_seconds if settings.every_seconds and settings.games else math.inf)
            if saved := latest():
                await self._defend(saved)
                tally = await self._play(saved, self._opponents[0])
                self._record(saved.counters.steps, saved, tally)
                note(f"At step {saved.counters.steps:,}: {tally.sentence()}")
                await self.draw_curves()

    async def close(self, saved: Checkpoint) -> dict[str, Tally]:
        """The last policy's results, by opponent. Its row against the campaign's own is the table's last."""
        own, steps = self._opponents[0], closing_step(self._campaign, saved.counters.steps)

        tallies: list[Tally] = []

        async def play_all() -> None:
            await self._defend(saved)
            tallies.extend(await together(self._play(saved, opponent) for opponent in self._opponents))

        loading = asyncio.to_thread(importlib.import_module, "matplotlib.figure")  # it takes as long as the games
        await together([play_all(), self._extend_curve(saved.counters.steps), loading])
        if challenger := self._challenger(tallies[0]):
            self._record(*challenger, await self._play(challenger[1], own))
        for opponent, tally in zip(self._opponents[1:], tallies[1:], strict=True):
            games = self._campaign.evaluation.games
            self._folder.record_point(steps, saved, measurement(self._campaign, opponent, games, tally))
        self._record(steps, saved, tallies[0])
        return {one.name if one else "": tally for one, tally in zip(self._opponents, tallies, strict=True)}

    def _curve(self, opponent: Player | None) -> results.Curve:
        """As far as the table has it."""
        ground = results.Ground.of(Conditions.of(self._campaign, opponent)._asdict())
        found = results.series(self._folder.evaluations).get(ground)
        return found.curve if found else []

    def _read(self, steps: int) -> Checkpoint | None:
        try:
            return self._tempered(Checkpoint.read(self._folder.policies()[steps]))
        except DamagedError as damage:
            note(f"{damage}; the curve does without it")
            return None

    async def _extend_curve(self, end: int) -> dict[int, Tally]:
        """Evaluate the kept policies that have no row yet. None is from beyond a checkpoint, to be lost in a crash."""
        waiting = [steps for steps in self._folder.policies() if self._evaluated < steps < end]
        tallies: dict[int, Tally] = {}
        for start in range(0, len(waiting) if self._campaign.evaluation.games else 0, relay.MAX_POLICIES):
            part = waiting[start : start + relay.MAX_POLICIES]
            points = {steps: saved for steps in part if (saved := self._read(steps))}
            own, *_ = await together(self._add_points(points, opponent) for opponent in self._opponents)
            tallies, self._evaluated = tallies | own, part[-1]
            self._folder.thin_policies(self._evaluated)
        return tallies

    async def _add_points(self, points: Mapping[int, Checkpoint], opponent: Player | None) -> dict[int, Tally]:
        campaign, games, tallies = self._campaign, self._campaign.evaluation.games_per_point, dict[int, Tally]()
        done = {(row["steps"], row.get("learned_steps")) for row in self._curve(opponent)}
        new = {steps: saved for steps, saved in points.items() if (steps, saved.counters.steps) not in done}
        while new:  # more than once only if two share a place, as a resume has changed the curve's steps
            placed = {place(steps, saved): steps for steps, saved in reversed(new.items())}
            policies = {number: new.pop(steps) for number, steps in sorted(placed.items())}
            seed = derive_seed("curve", campaign.seed)
            played = await relay.evaluate_each(self._arena, campaign, policies, opponent, games, seed)
            for number, tally in played.items():
                self._folder.record_point(
                    placed[number], policies[number], measurement(campaign, opponent, games, tally)
                )
                tallies[placed[number]] = tally
        return tallies

    def _challenger(self, last: Tally) -> Point | None:
        """The curve's best policy, if its few games show it to be better than both the last one and the best so far."""
        best, kept = self._folder.best(), self._folder.policies()
        figures = [last.figures(), *([best.evaluation.figures] if best and best.evaluation else [])]
        bar = max(one[self._headline] for one in figures)
        rows = [row for row in self._curve(self._opponents[0]) if row["steps"] in kept]
        row = max(rows, key=lambda row: row.get("interval_low", -math.inf), default={})
        if row.get("interval_low", -math.inf) > bar and (saved := self._read(int(row["steps"]))):
            return int(row["steps"]), saved
        return None

    async def _defend(self, saved: Checkpoint) -> None:
        """The best policy so far plays again, unless its own result is known to compare with this one's."""
        opponent, best = self._opponents[0], self._folder.best()
        if not best or best.digest() == saved.digest():
            return
        conditions = Conditions.of(self._campaign, opponent)._asdict()
        if (opponent and opponent.foreign) or not best.evaluation or best.evaluation.conditions != conditions:
            best = self._tempered(best)
            tally = await self._play(best, opponent, str(self._folder.path / BEST))
            self._record(closing_step(best.campaign, best.counters.steps), best, tally)

    def _tempered(self, saved: Checkpoint) -> Checkpoint:
        """At the campaign's temperature, which is one of an evaluation's conditions."""
        learner, temperature = saved.campaign.learner, self._campaign.learner.temperature
        if learner.temperature != temperature:
            learner = learner.model_copy(update={"temperature": temperature})
        return dataclasses.replace(saved, campaign=saved.campaign.model_copy(update={"learner": learner}))

    async def _play(self, saved: Checkpoint, opponent: Player | None, name: str = "the run") -> Tally:
        """All of the evaluation's games."""
        campaign, recorded = self._campaign, list[Result]()
        players = [Player.of(name, saved).for_rules(campaign), *filter(None, [opponent])]
        seed = derive_seed("validation", campaign.seed)
        tally = await evaluate(self._arena, campaign, players, campaign.evaluation.games, seed, recorded=recorded)
        self._replays.offer_evaluation(recorded, self._kind.evaluation_rules(campaign), saved.counters.steps, opponent)
        return tally

    def _record(self, steps: int, saved: Checkpoint, tally: Tally) -> None:
        """All the games against the campaign's opponent, which may make it the best policy."""
        measured = measurement(self._campaign, self._opponents[0], self._campaign.evaluation.games, tally)
        self._folder.record_evaluation(saved, measured, steps)

    async def draw_curves(self) -> None:
        rows, evaluations = self._folder.metrics.rows(), list(results.series(self._folder.evaluations).values())

        def draw() -> bytes:
            from ..runs import curves

            return curves.draw(self._campaign, rows, evaluations)

        replace(self._folder.path / CURVES, await asyncio.to_thread(draw))
