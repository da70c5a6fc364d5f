"""A sweep: many runs on shared services, each in a folder of its own, taken up again wherever it was left."""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrimmage.checkpoint import checkpoints_of
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.learners import ActorCritic

from ..console import Gauge, Show, duration, note, rewording
from ..runs import campaigns
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.files import writing
from ..tasks import background, before, together
from ..training import runner
from ..trials.params import derive_seed
from ..trials.tally import Tally
from . import places
from .groups import settings_of, worded
from .ledger import SEARCH, Entry, Ledger, claim, leftovers
from .places import Place
from .plan import Plan, Setting, name_of
from .sweep_outcome import Swept, Winner

if TYPE_CHECKING:
    from .search import Search

GRACE_SHARE, GRACE_STEPS = 0.3, 10_000  # of a candidate's steps, or so many if it has no such limit: never pruned
MARGIN_WEIGHT = 1e-4  # so that a margin only parts candidates with the same score

Pruner = Callable[[int, float], bool]  # given a candidate's steps and its merit there, says whether to give it up


def _merit(tally: Tally) -> float:
    return sum(figure * MARGIN_WEIGHT**place for place, figure in enumerate(tally.merit()))


def _seeded(campaign: Campaign, seed: int) -> Campaign:
    return campaign.model_copy(update={"seed": seed})


def _described(campaign: Campaign) -> dict[str, str]:
    evaluation = {f"evaluation.{key}": value for key, value in campaign.evaluation}
    return {key: worded(value) for key, value in (settings_of(campaign) | evaluation).items()}


def _check_same(where: Path, was: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    for key in {**wanted, **was}:
        if was.get(key) != wanted.get(key):
            raise InputError(
                f"{where} was begun with {key} = {worded(was.get(key))}, and this sweep has "
                f"{worded(wanted.get(key))}; give the same options as then, or choose another --out"
            )


class _Sweep:
    def __init__(self, plan: Plan, ledger: Ledger, stop: asyncio.Event, show: Show) -> None:
        self._plan, self._ledger, self._stop, self._show = plan, ledger, stop, show
        self._free = asyncio.Queue[Place]()
        self._shares: dict[str, float] = {}  # by the name of each run that this command has come to: how much is done
        self._running, self._skipped, self._said = set[str](), 0, set[str]()
        self._began = time.monotonic()
        self.names: list[str] = []  # of the runs, as far as they are known
        self.winners: list[Winner] = []

    def _is_over(self, name: str) -> bool:
        """A run that has failed is tried again, and so is one whose folder has gone."""
        entry = self._ledger.runs.get(name)
        return bool(entry and entry.state in ("finished", "pruned") and checkpoints_of(self._ledger.folder / name))

    def _candidates(self, setting: Setting) -> list[str]:
        return [f"{SEARCH}/{name_of(setting, candidate=n)}" for n in range(1, self._plan.candidates + 1)]

    def _best(self, setting: Setting) -> tuple[int, Entry] | None:
        entries = enumerate(map(self._ledger.runs.get, self._candidates(setting)), 1)
        finished = [(number, entry) for number, entry in entries if entry and entry.state == "finished"]
        return max(finished, key=lambda pair: pair[1].merit or 0, default=None)

    def _finals(self, setting: Setting) -> dict[str, int]:
        """The seeds of a setting of the grid, or of its search's winner as things stand, by the names of their runs."""
        which = {"candidate": best[0]} if (best := self._best(setting)) else {}
        return {name_of(setting, **which, seed=seed): seed for seed in self._plan.seeds}

    def prepare(self) -> int:
        """Refuses a folder that holds other work. Returns how many runs are still to do."""
        ledger, waiting = self._ledger, 0
        for setting, campaign in self._plan.grid:
            wanted = _described(campaign)
            if self._plan.space:
                wanted |= {f"--tune {key}": str(dimension) for key, dimension in self._plan.space.items()}
                _check_same(ledger.folder / SEARCH, ledger.searches.setdefault(name_of(setting), wanted), wanted)
            for name in () if self._plan.space else self._finals(setting):
                if (ledger.folder / name / CAMPAIGN_FILE).is_file():
                    _check_same(ledger.folder / name, _described(campaigns.of_run(ledger.folder / name)), wanted)
            waiting += sum(not self._is_over(name) for name in [*self._candidates(setting), *self._finals(setting)])
        return waiting

    async def run(self, free: list[Place]) -> None:
        plan, self._began = self._plan, time.monotonic()
        for place in free:
            self._free.put_nowait(place)
        if plan.space:
            await together(self._search(setting, campaign) for setting, campaign in plan.grid)
        else:  # seed by seed, so that a sweep that is cut short has as many of each setting
            await together(
                self._final(name_of(setting, seed=seed), setting, _seeded(campaign, seed))
                for seed in plan.seeds
                for setting, campaign in plan.grid
            )

    @contextlib.asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[Place | None]:
        """A place to train at, once one is free. None if there is nothing to do."""
        self.names.append(name)
        self._skipped += (is_over := self._is_over(name))
        place = None if is_over or self._stop.is_set() else await self._free.get()
        try:
            yield None if self._stop.is_set() else place
        finally:
            if place:
                self._free.put_nowait(place)

    async def _final(self, name: str, setting: Setting, campaign: Campaign) -> None:
        async with self._turn(name) as place:
            if place:
                await self._train(name, Entry(seed=campaign.seed, setting=dict(setting)), lambda: campaign, place)

    async def _search(self, setting: Setting, campaign: Campaign) -> None:
        from .search import Search  # Optuna is slow to import

        names = self._candidates(setting)
        ended = [self._ledger.runs[name] for name in names if self._is_over(name)]
        search = Search(self._plan.space, ended, int(GRACE_SHARE * campaign.steps) or GRACE_STEPS)
        await together(self._candidate(search, setting, number, name) for number, name in enumerate(names, 1))
        if self._stop.is_set() or not (best := self._best(setting)):
            return
        number, entry = best
        finals, winning = self._finals(setting), self._plan.campaign(entry.setting)
        self.winners.append(Winner(number, entry, winning, list(finals)))
        await together(self._final(name, entry.setting, _seeded(winning, seed)) for name, seed in finals.items())

    async def _candidate(self, search: "Search", setting: Setting, number: int, name: str) -> None:
        async with self._turn(name) as place:
            if not place:
                return
            begun, seed = self._ledger.runs.get(name), 2**31 + derive_seed("search", number) % 2**31
            trial, drawn = search.ask(number, begun)
            entry = Entry(seed=seed, setting={**setting, **drawn}, curve=begun.curve if begun else {})

            def prunes(steps: int, merit: float) -> bool:
                if steps not in entry.curve:
                    entry.curve[steps] = merit
                    trial.report(merit, steps)
                return trial.should_prune()

            await self._train(name, entry, lambda: _seeded(self._plan.campaign(entry.setting), seed), place, prunes)
            search.tell(trial, entry)

    async def _train(
        self, name: str, entry: Entry, campaign: Callable[[], Campaign], place: Place, prunes: Pruner | None = None
    ) -> None:
        """Take one run to its end, and record how that went."""
        halt, self._ledger.runs[name] = asyncio.Event(), entry
        self._ledger.store()

        def judge(steps: int, tally: Tally) -> None:
            if prunes and prunes(steps, _merit(tally)):
                halt.set()

        async def pass_on_stop() -> None:
            await self._stop.wait()
            halt.set()

        self._running.add(name)
        among = runner.Among(place.fleet, functools.partial(self._advance, name), judge if prunes else None)
        try:
            with rewording(functools.partial(self._reword, name)):
                async with background([pass_on_stop()]):
                    outcome = await _train_in(self._ledger.folder / name, _suited(campaign(), place), halt, among)
        except (ScrimmageError, OSError) as error:
            entry.state, entry.error = "failed", str(error)
            note(f"{name} failed: {error}")
        else:
            if outcome and not outcome.report.stopped:
                entry.state, tally = "finished", outcome.report.evaluation
                if tally:
                    entry.evaluation, entry.merit = tally.summary(), _merit(tally) if prunes else None
                note(f"{name}: {tally.brief() if tally else 'finished'} after {outcome.report.counters.steps:,} steps")
            elif outcome and not self._stop.is_set():
                entry.state = "pruned"
                note(f"{name}: pruned after {outcome.report.counters.steps:,} steps")
        self._ledger.store()
        self._running.remove(name)
        self._advance(name, 1, "")

    def _reword(self, name: str, message: str) -> str | None:
        """What every run would say is said once."""
        if message in self._said:
            return None
        self._said.add(message)
        return f"{name}: {message}"

    def _advance(self, name: str, share: float | None, text: str) -> None:
        self._shares[name] = min(1, share or 0)
        size, done, running = self._plan.size, sum(self._shares.values()), len(self._running)
        ended = self._skipped + len(self._shares.keys() - self._running)
        parts = [f"{ended:,} of {size:,} runs ended", f"{running} running"]
        if failed := sum(self._ledger.runs[name].state == "failed" for name in self._shares):
            parts.append(f"{failed} failed")
        if done:
            parts.append(f"{duration((size - self._skipped - done) * (time.monotonic() - self._began) / done)} left")
        self._show((self._skipped + done) / size, "  ".join(parts))


def _suited(campaign: Campaign, place: Place) -> Campaign:
    learner = campaign.learner
    if place.is_crowded and isinstance(learner, ActorCritic) and not learner.threads:
        return campaign.model_copy(update={"learner": learner.model_copy(update={"threads": 1})})
    return campaign


async def _train_in(path: Path, campaign: Campaign, stop: asyncio.Event, among: runner.Among) -> runner.Outcome | None:
    if not (resume := (path / CAMPAIGN_FILE).is_file()):
        with writing(path):
            for leftover in leftovers(path):
                leftover.unlink()
    return await runner.train(campaign, "", path, resume, time.monotonic(), stop, among=among)


async def sweep(plan: Plan, out: Path, stop: asyncio.Event, jobs: int | None = None) -> Swept:
    """Do whatever of the plan is not yet done in a folder. After `stop`, the runs in progress are saved."""
    began = time.monotonic()
    with claim(out) as ledger, Gauge() as gauge:
        work = _Sweep(plan, ledger, stop, gauge.show)
        if (waiting := work.prepare()) < plan.size:
            note(f"{plan.size - waiting:,} of the {plan.size:,} runs in {out} have already ended.")
        async with contextlib.AsyncExitStack() as stack:
            opening = places.opened(plan.services, min(plan.kinds) if len(plan.kinds) == 1 else None, waiting, jobs)
            free = await before(stop.wait(), stack.enter_async_context(opening)) if waiting else []
            await work.run(free or [])
        runs = {name: ledger.runs.get(name) for name in work.names}
        return Swept(out, plan.size, runs, work.winners, stop.is_set(), time.monotonic() - began)
