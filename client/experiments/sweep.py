"""A sweep: many runs on shared services, each in a folder of its own, taken up again wherever it was left."""

import asyncio
import contextlib
import functools
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrimmage.checkpoint import checkpoints_of
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.campaign import Campaign

from ..console import Gauge, Show, duration, note, rewording
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.files import writing
from ..services.fleet import Fleet
from ..tasks import background, before, together
from ..training import runner
from ..training.evaluator import Cadence
from ..trials.params import derive_seed
from ..trials.tally import Tally
from . import workers
from .groups import settings_of, worded
from .ledger import SEARCH, Begun, RunEntry, SweepLedger, claim, leftovers
from .plan import Setting, SweepPlan, name_of
from .sweep_outcome import SweepOutcome, Winner

if TYPE_CHECKING:
    from .search import Search

GRACE_SHARE, GRACE_STEPS = 0.3, 10_000  # of a candidate's steps, or so many if it has no such limit: never pruned
CANDIDATE_SECONDS, RUN_SECONDS = 1.0, 60.0  # between evaluations, for a candidate and for any other run
MARGIN_WEIGHT = 1e-4  # so that a margin only parts candidates with the same score

Pruner = Callable[[int, float], bool]  # given a candidate's steps and its merit there, says whether to give it up


def _merit(tally: Tally) -> float:
    return sum(figure * MARGIN_WEIGHT**rank for rank, figure in enumerate(tally.merit()))


def _seeded(campaign: Campaign, seed: int) -> Campaign:
    return campaign.model_copy(update={"seed": seed})


def _check_same(where: Path, was: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    for key in {**wanted, **was}:
        if was.get(key) != wanted.get(key):
            raise InputError(
                f"{where} was begun with {key} = {worded(was.get(key))}, and this sweep has "
                f"{worded(wanted.get(key))}; give the same options as then, or choose another --out"
            )


class _Sweep:
    def __init__(self, plan: SweepPlan, ledger: SweepLedger, stop: asyncio.Event, show: Show) -> None:
        self._plan, self._ledger, self._stop, self._show = plan, ledger, stop, show
        self._free = asyncio.Queue[Fleet]()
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

    def _best(self, setting: Setting) -> tuple[int, RunEntry] | None:
        entries = enumerate(map(self._ledger.runs.get, self._candidates(setting)), 1)
        finished = [(number, entry) for number, entry in entries if entry and entry.state == "finished"]
        return max(finished, key=lambda pair: pair[1].merit or 0, default=None)

    def _finals(self, setting: Setting) -> dict[str, int]:
        """The seeds of a setting of the grid, or of its search's winner as things stand, by the names of their runs."""
        which = {"candidate": best[0]} if (best := self._best(setting)) else {}
        return {name_of(setting, **which, seed=seed): seed for seed in self._plan.seeds}

    def _described(self, campaign: Campaign) -> dict[str, str]:
        evaluation = {f"evaluation.{key}": value for key, value in campaign.evaluation}
        searched = {f"--tune {key}": str(dimension) for key, dimension in self._plan.space.items()}
        return {key: worded(value) for key, value in (settings_of(campaign) | evaluation).items()} | searched

    def _match_grid(self) -> None:
        """A setting that the folder has keeps its spelling, and with it its runs."""
        plan, begun, runs = self._plan, self._ledger.grid, self._ledger.runs
        if not any((self._ledger.folder / name / CAMPAIGN_FILE).is_file() for name in runs):  # as all have failed
            begun.clear()
            runs.clear()
        wanted = [Begun(setting=dict(setting), described=self._described(campaign)) for setting, campaign in plan.grid]
        known = {frozenset(one.described.items()): one for one in begun}
        found = [known.get(frozenset(one.described.items())) for one in wanted]
        if begun and not any(found):  # so only the varied keys may have changed
            _check_same(self._ledger.folder, begun[0].described, self._described(plan.campaign(begun[0].setting)))
        by_name = {name_of(one.setting): one for one in begun}
        for number, (one, same) in enumerate(zip(wanted, found, strict=True)):
            if same:
                plan.grid[number] = same.setting, plan.grid[number][1]
            elif namesake := by_name.get(name_of(one.setting)):
                _check_same(self._ledger.folder, namesake.described, one.described)
            else:
                begun.append(one)

    def prepare(self) -> int:
        """Refuses a folder that holds other work. Returns how many runs are still to do."""
        self._match_grid()
        names = (
            name for setting, _ in self._plan.grid for name in [*self._candidates(setting), *self._finals(setting)]
        )
        return sum(not self._is_over(name) for name in names)

    async def run(self, free: list[Fleet]) -> None:
        plan, self._began = self._plan, time.monotonic()
        for worker in free:
            self._free.put_nowait(worker)
        if plan.space:
            await together(self._search(setting, campaign) for setting, campaign in plan.grid)
        else:  # seed by seed, so that a sweep that is cut short has as many of each setting
            await together(
                self._final(name_of(setting, seed=seed), setting, _seeded(campaign, seed))
                for seed in plan.seeds
                for setting, campaign in plan.grid
            )

    @contextlib.asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[Fleet | None]:
        """A worker to train at, once one is free. None if there is nothing to do."""
        self.names.append(name)
        self._skipped += (is_over := self._is_over(name))
        worker = None if is_over or self._stop.is_set() else await self._free.get()
        try:
            yield None if self._stop.is_set() else worker
        finally:
            if worker:
                self._free.put_nowait(worker)

    async def _final(self, name: str, setting: Setting, campaign: Campaign) -> None:
        async with self._turn(name) as worker:
            if worker:
                await self._train(name, RunEntry(seed=campaign.seed, setting=dict(setting)), lambda: campaign, worker)

    async def _search(self, setting: Setting, campaign: Campaign) -> None:
        from .search import Search  # Optuna is slow to import

        names = self._candidates(setting)
        ended = [self._ledger.runs[name] for name in names if self._is_over(name)]
        search = Search(self._plan.space, ended, int(GRACE_SHARE * campaign.steps) or GRACE_STEPS)
        waiting = iter(enumerate(names, 1))

        async def try_each() -> None:
            for number, name in waiting:
                await self._candidate(search, setting, number, name)

        await together(try_each() for _ in range(search.at_once(len(names))))
        if self._stop.is_set() or not (best := self._best(setting)):
            return
        number, entry = best
        finals, winning = self._finals(setting), self._plan.campaign(entry.setting)
        self._supersede(setting, number)
        self.winners.append(Winner(number, entry, winning, list(finals)))
        await together(self._final(name, entry.setting, _seeded(winning, seed)) for name, seed in finals.items())

    def _supersede(self, setting: Setting, winner: int) -> None:
        """Or a comparison would choose among winners by their fresh seeds."""
        pattern = re.compile(re.escape(name_of(setting, candidate=0)[:-1]) + r"(\d+),seed=\d+")
        for name, entry in self._ledger.runs.items():
            if found := pattern.fullmatch(name):
                entry.superseded = int(found[1]) != winner
        self._ledger.store()

    async def _candidate(self, search: "Search", setting: Setting, number: int, name: str) -> None:
        async with self._turn(name) as worker:
            if not worker:
                return
            begun, seed = self._ledger.runs.get(name), 2**31 + derive_seed("search", number) % 2**31
            trial, drawn = search.ask(number, begun)
            entry = RunEntry(seed=seed, setting={**setting, **drawn}, curve=begun.curve if begun else {})

            def prunes(steps: int, merit: float) -> bool:
                if steps not in entry.curve:
                    entry.curve[steps] = merit
                    trial.report(merit, steps)
                return trial.should_prune()

            await self._train(name, entry, lambda: _seeded(self._plan.campaign(entry.setting), seed), worker, prunes)
            search.tell(trial, entry)

    async def _train(
        self, name: str, entry: RunEntry, campaign: Callable[[], Campaign], worker: Fleet, prunes: Pruner | None = None
    ) -> None:
        """Take one run to its end, and record how that went."""
        halt, self._ledger.runs[name] = asyncio.Event(), entry
        self._ledger.store()

        def on_point(steps: int, tally: Tally) -> None:
            if prunes and prunes(steps, _merit(tally)):
                halt.set()

        async def pass_on_stop() -> None:
            await self._stop.wait()
            halt.set()

        self._running.add(name)
        cadence = Cadence(CANDIDATE_SECONDS, on_point) if prunes else Cadence(RUN_SECONDS)
        shared = runner.SweepShare(worker, functools.partial(self._advance, name), cadence)
        try:
            with rewording(functools.partial(self._reword, name)):
                async with background([pass_on_stop()]):
                    outcome = await _train_in(self._ledger.folder / name, campaign(), halt, shared)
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


async def _train_in(
    path: Path, campaign: Campaign, stop: asyncio.Event, shared: runner.SweepShare
) -> runner.RunOutcome | None:
    if not (resume := (path / CAMPAIGN_FILE).is_file()):
        with writing(path):
            for leftover in leftovers(path):
                leftover.unlink()
    return await runner.train(campaign, "", path, resume, time.monotonic(), stop, shared=shared)


async def sweep(plan: SweepPlan, out: Path, stop: asyncio.Event, jobs: int | None = None) -> SweepOutcome:
    """Do whatever of the plan is not yet done in a folder. After `stop`, the runs in progress are saved."""
    began = time.monotonic()
    with claim(out) as ledger, Gauge() as gauge:
        work = _Sweep(plan, ledger, stop, gauge.show)
        if (waiting := work.prepare()) < plan.size:
            note(f"{plan.size - waiting:,} of the {plan.size:,} runs in {out} have already ended.")
        async with contextlib.AsyncExitStack() as stack:
            opening = workers.opened(plan.services, min(plan.kinds) if len(plan.kinds) == 1 else None, waiting, jobs)
            free = await before(stop.wait(), stack.enter_async_context(opening)) if waiting else []
            await work.run(free or [])
        runs = {name: ledger.runs.get(name) for name in work.names}
        return SweepOutcome(out, plan.size, runs, work.winners, stop.is_set(), time.monotonic() - began)
