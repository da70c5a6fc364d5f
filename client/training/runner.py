"""One run, from claiming its folder and assembling its services to its outcome."""

import asyncio
import contextlib
import shlex
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service, load_deployment

from ..console import Gauge, Show, duration, note
from ..runs import references
from ..runs.folder import RunFolder, claim
from ..services import sizing
from ..services.faults import Patience
from ..services.fleet import Fleet, Needs
from ..services.liveness import Timeouts
from ..tasks import before
from ..trials.arena import Arena, open_arena
from ..trials.players import Player
from .evaluator import Cadence
from .trainer import Report, Training


class SweepShare(NamedTuple):
    """What a run is given as one of many. Its `minutes` then count over all its resumes."""

    fleet: Fleet  # with all its `services`
    show: Show
    cadence: Cadence


class RunOutcome(NamedTuple):
    path: Path
    campaign: Campaign
    report: Report
    truncated: int  # games that were cut off

    def summary(self) -> dict[str, object]:
        """For JSON."""
        report = self.report
        return {
            "run": str(self.path.absolute()),
            "steps": report.counters.steps,
            "games": report.counters.games,
            "truncated": self.truncated,
            "seconds": round(report.seconds, 3),
            "steps_per_second": round(report.new_steps / report.seconds, 1),
            "weights": report.fingerprints,
            "evaluation": report.evaluation and report.evaluation.summary(),
            "other_evaluations": {name: tally.summary() for name, tally in report.other_evaluations.items()},
        }

    def text(self) -> str:
        report, campaign, counters = self.report, self.campaign, self.report.counters
        games = f"{counters.games:,} games" + (f" (and {self.truncated:,} cut off)" if self.truncated else "")
        pace = f"in {duration(report.seconds)}, at {report.new_steps / report.seconds:,.0f} steps/s"
        pace += f" on {len(report.fingerprints)} workers" if len(report.fingerprints) > 1 else ""
        lines = [f"Trained to {counters.steps:,} steps and {games} {pace}."]
        if report.evaluation:
            heading = f"Against {campaign.opponent}" if kind_of(campaign).seats(campaign) > 1 else "Evaluation"
            lines.append(f"{heading}: {report.evaluation.sentence()}.")
        lines += [f"Against {name}: {tally.sentence()}." for name, tally in report.other_evaluations.items()]
        return "\n".join([*lines, f"Run: {self.path}"])


def _resume_hint(run: Path, steps: int) -> str:
    return f"The run is saved at step {steps:,}. Continue with: scrimmage train --resume {shlex.quote(str(run))}"


def _remark(run: Path, report: Report | None) -> str | None:
    if not report:
        return "Stopped with nothing new to save."
    if report.stopped:
        return f"Stopped. {_resume_hint(run, report.counters.steps)}"
    if not report.new_steps:
        return "The campaign's limit was reached before anything was learned; --steps or --minutes sets another."
    return None


def line_up(campaign: Campaign) -> tuple[Campaign, list[Player]]:
    """The campaign with its opponents' full names, and those: its own first, and then the evaluations' others."""
    kind, evaluation = kind_of(campaign), campaign.evaluation
    if kind.seats(campaign) < 2:
        if evaluation.opponents:
            raise InputError(f"{campaign.game} has one seat, so it takes no evaluation.opponents")
        return campaign, []
    players = [Player.parse(name).for_rules(campaign) for name in (campaign.opponent, *evaluation.opponents)]
    try:
        players[0].for_rules(kind.rules_at(campaign, 0))
    except InputError as error:
        raise InputError(f"{error}, where this campaign starts; set curriculum.first_steps=0") from None
    evaluation = evaluation.model_copy(update={"opponents": [player.name for player in players[1:]]})
    named = campaign.model_copy(update={"opponent": players[0].name, "evaluation": evaluation})
    return named, list({player.name: player for player in players}.values())


def services(campaign: Campaign, opponents: Sequence[Player]) -> list[Service]:
    """The actors that a run needs."""
    playing = opponents if campaign.evaluation.games else opponents[:1]
    return [campaign.learner.service, *(player.service for player in playing if player.service)]


@contextlib.asynccontextmanager
async def _arena(campaign: Campaign, opponents: Sequence[Player], fleet: Fleet | None) -> AsyncIterator[Arena]:
    if fleet:
        arena = Arena(fleet, Timeouts.of(campaign), Patience(campaign.patience_seconds))
        async with arena.attended():
            yield arena
    else:
        policies = [campaign, *(player.saved.campaign for player in opponents if player.saved)]
        needs = Needs(sizing.for_training(campaign), [kind_of(one).encoder_name(one) for one in policies])
        needs = Needs(needs.workers) if any(player.simulations for player in opponents) else needs
        async with open_arena(load_deployment(), campaign, services(campaign, opponents), needs) as arena:
            yield arena


async def train(
    campaign: Campaign,
    name: str,
    path: Path | None,
    resume: bool,
    began: float,
    stop: asyncio.Event,
    *,
    shared: SweepShare | None = None,
) -> RunOutcome | None:
    """None if it was stopped with nothing new to save."""
    campaign = references.anchored(references.followed(campaign, path) if resume and path else campaign)
    campaign, opponents = line_up(campaign)

    async def learn(folder: RunFolder) -> Report | None:
        start = folder.resume() if resume else None
        async with contextlib.AsyncExitStack() as stack:
            opening = _arena(campaign, opponents, shared.fleet if shared else None)
            if not (arena := await before(stop.wait(), stack.enter_async_context(opening))):
                return None
            show, cadence = (shared.show, shared.cadence) if shared else (stack.enter_context(Gauge()).show, Cadence())
            since, spent = began + arena.fleet.compile_seconds, start.counters.seconds if shared and start else 0.0
            training = Training(campaign, opponents, folder, arena, since, stop, show, cadence, spent)
            try:
                return await training.run(start)
            except ScrimmageError as error:
                if training.saved and not shared:
                    error.args = (f"{error}. {_resume_hint(folder.path, training.saved.counters.steps)}",)
                raise

    with claim(path, name, campaign, resume) as folder:
        report = await learn(folder)
        if not shared and (remark := _remark(folder.path, report)):
            note(remark)
        if not report:
            return None
        return RunOutcome(
            folder.path, campaign, report, int(sum(row.get("truncated", 0) for row in folder.metrics.rows()))
        )
