"""A campaign: keep trials running, record and save as they go, and go back to a checkpoint if the learner is lost."""

import asyncio
import contextlib
import math
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scrimmage.checkpoint import Checkpoint, Counters, Tensors, unbundle
from scrimmage.errors import ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from .. import clock
from ..console import Show, note
from ..runs.folder import RunFolder
from ..runs.replays import TrainingSample
from ..services import sizing
from ..services.faults import OutageError, Patience
from ..services.remote import RemoteRun, introduce
from ..services.routes import outward_ips
from ..tasks import before, first, together
from ..trials.arena import Arena
from ..trials.players import Player
from ..trials.tally import Tally
from . import curriculum
from .evaluator import Cadence, Evaluator
from .journal import Journal
from .lanes import Lanes, Layout

POLL_SECONDS = 0.1


class Report(NamedTuple):
    counters: Counters
    new_steps: int
    seconds: float  # of this command, until training ended
    fingerprints: list[str]  # of each replica's weights
    evaluation: Tally | None
    stopped: bool  # by the user
    other_evaluations: dict[str, Tally]  # by the names of `evaluation.opponents`


class Training:
    """`spent` are seconds of the campaign's `minutes` that an earlier command has used."""

    def __init__(
        self,
        campaign: Campaign,
        opponents: Sequence[Player],
        folder: RunFolder,
        arena: Arena,
        began: float,
        stop: asyncio.Event,
        show: Show,
        cadence: Cadence,
        spent: float,
    ) -> None:
        self._campaign, self._opponent, self._folder, self._arena = campaign, next(iter(opponents), None), folder, arena
        self._began, self._stop, self._show, self._spent = began, stop, show, spent
        self._kind, self._share = kind_of(campaign), sizing.share(campaign, arena.fleet.workers)
        addresses = arena.fleet.addresses[campaign.learner.service]
        self._replicas = [RemoteRun(arena.fleet, address, self._share, arena.timeouts) for address in addresses]
        self._learner_patience = Patience(campaign.patience_seconds)
        self._journal = Journal(campaign, Counters(), began)
        self._saved_at = began
        self._replays = TrainingSample(folder.path)
        self._evaluator = Evaluator(campaign, opponents, folder, arena, self._replays, cadence)
        self._first_weights: Tensors = {}
        self._fingerprints: list[str] = []
        self._sizes: set[int | None] = set()  # at which this command has begun trials
        self.saved: Checkpoint | None = None  # the latest

    async def run(self, start: Checkpoint | None) -> Report | None:
        """Train on from a checkpoint until a limit or `stop`, then evaluate. None if stopped with nothing saved."""
        campaign, first_step = self._campaign, start.counters.steps if start else 0
        self.saved, self._first_weights = start, {} if start else curriculum.first_weights(campaign)
        if warning := curriculum.first_stage_note(campaign, first_step):
            note(warning)
        if not (saved := await self._train()):
            return None
        seconds, games, tallies = time.monotonic() - self._began, campaign.evaluation.games, None
        if self._sizes and (size := self._kind.size(campaign)) not in self._sizes:
            note(f"Training has ended before any trial at size {size}, the campaign's own.")
        if games and not self._stop.is_set():
            self._show(1, f"evaluating over {games:,} games")
            tallies = await before(self._stop.wait(), self._evaluator.close(saved))
        await self._evaluator.draw_curves()
        own, others = (tallies.pop(next(iter(tallies))), tallies) if tallies else (None, {})
        new_steps, stopped = saved.counters.steps - first_step, self._stop.is_set()
        return Report(saved.counters, new_steps, seconds, self._fingerprints, own, stopped, others)

    async def _train(self) -> Checkpoint | None:
        since, lost = self._began, None
        while not self._stop.is_set():
            if lost and self._is_time_up():
                raise ScrimmageError(f"{lost} (and the campaign's time ran out)")
            try:
                if layout := await before(self._until_time_is_up() if lost else self._stop.wait(), self._open()):
                    return await self._attempt(layout, since)
            except OutageError as outage:
                was_away = clock.has_just_returned()  # so the learner dropped the run, and is sound
                if self.saved:  # otherwise its rows are all that the run has to show, until it starts over
                    self._folder.rewind(self.saved)
                if was_away:
                    note("The learner let go of the run while this command was stopped; reopening it as last saved.")
                if was_away or not self._is_time_up():
                    await self._learner_patience.bear(outage)
                since, lost = time.monotonic(), None if was_away else outage
            finally:
                for replica in self._replicas:
                    replica.close()
        return self.saved

    async def _open(self) -> Layout:
        saved, fleet = self.saved, self._arena.fleet
        tensors, layout = (
            saved.tensors if saved else self._first_weights,
            Layout.of(self._share, fleet, saved.counters.games if saved else 0),
        )
        key = secrets.token_bytes(32) if fleet.deployment.scrimmage_tls_cert else b""
        ips = await asyncio.to_thread(outward_ips, [run.address for run in self._replicas])
        common = {"replicas": len(ips), "key": key, "games": layout.games}
        await together(
            run.open(tensors, rank=rank, ip=ips[rank], lanes=len(range(rank, layout.lanes, len(ips))), **common)
            for rank, run in enumerate(self._replicas)
        )
        await introduce(self._replicas, self._campaign.timeout_seconds)
        return layout

    async def _attempt(self, layout: Layout, since: float) -> Checkpoint:
        """An outage that comes out of here is the learner's; the lanes deal with the others."""
        campaign, start = self._campaign, self.saved.counters if self.saved else Counters()
        if not self.saved:
            self._folder.rewind(None)
        self._arena.patience.recovered()
        self._journal, self._saved_at = Journal(campaign, start, since), time.monotonic()
        lanes = Lanes(campaign, layout, self._arena, self._replicas, self._folder.path, self._journal, self._replays)
        try:
            examining = self._evaluator.attend(lambda: self.saved)
            await first(self._attend(lanes), lanes.play(self._opponent, self._sizes), examining)
        except OutageError:
            raise
        except ScrimmageError:
            with contextlib.suppress(ScrimmageError):  # the learner may be sound, whatever else has failed
                if self._journal.steps > start.steps:
                    await self._finish()
            with contextlib.suppress(ScrimmageError):  # if it is not, its last weights are still better than none
                if not self.saved and (tensors := await self._replicas[0].save())["steps"]:
                    self._keep(tensors)
            raise
        outage, saved = self._arena.standstill, await self._finish()
        if outage and not self._stop.is_set():
            raise ScrimmageError(f"{outage} (and the campaign's time ran out)")
        return saved

    def _is_time_up(self) -> bool:
        return self._stop.is_set() or self._seconds_used() >= 60 * (self._campaign.minutes or math.inf)

    def _seconds_used(self) -> float:
        return self._spent + time.monotonic() - self._began

    async def _until_time_is_up(self) -> None:
        while not self._is_time_up():  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    async def _attend(self, lanes: Lanes) -> None:
        campaign, journal = self._campaign, self._journal
        while not self._is_time_up():
            progress, *_ = await together(map(lanes.report, self._replicas))
            journal.steps, journal.statistics = progress.steps, dict(progress.statistics)
            self._folder.has_learned |= journal.steps > 0
            if journal.steps >= (campaign.steps or math.inf) or lanes.are_played(progress):
                return
            if progress.reached == "target":
                note(
                    f"The last {campaign.target_games:,} games average a return of {campaign.target_return:g} or more."
                )
                return
            if progress.reached:
                pass  # the last results are on their way, and belong in the last row
            elif self._evaluator.wants(journal.steps):
                self._evaluator.wake(await self._save())
            elif time.monotonic() - self._saved_at >= campaign.checkpoint_seconds:
                await self._save()
            elif journal.is_row_due and (row := journal.row(journal.steps)):
                self._folder.record(*row)
            self._show(*journal.progress(self._seconds_used()))
            await asyncio.sleep(POLL_SECONDS)

    async def _finish(self) -> Checkpoint:
        halted = await together(replica.halt() for replica in self._replicas)
        self._journal.statistics = dict(halted[0].statistics)
        self._fingerprints = [progress.fingerprint for progress in halted if progress.fingerprint]
        if len(set(self._fingerprints)) > 1:
            note("The replicas' weights differ, as unlike processors round differently; keeping the first one's.")
        return await self._save()

    async def _save(self) -> Checkpoint:
        self._saved_at = time.monotonic()
        return self._keep(await self._replicas[0].save())

    def _keep(self, tensors: Tensors) -> Checkpoint:
        self._folder.has_learned |= bool(tensors["steps"])
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ScrimmageError("the weights are no longer finite; try a lower learning rate")
        tensors, policies = unbundle(tensors)
        row = self._journal.row(int(tensors["steps"]))
        saved = Checkpoint(self._campaign, self._journal.counters(), tensors)
        try:
            if row:
                self._folder.record(*row)
            for steps, policy in policies.items():
                self._folder.keep_policy(steps, Checkpoint(self._campaign, Counters(int(policy["steps"])), policy))
        finally:  # a table that has been spoiled must not cost the weights
            self._folder.save(saved)
            if saved.counters.steps > (self.saved.counters.steps if self.saved else 0):
                self._learner_patience.recovered()  # only now would a crash be a new one
            self.saved = saved
        return saved
