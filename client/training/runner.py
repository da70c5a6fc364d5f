"""One run, from claiming its folder and assembling its services to its outcome."""

import asyncio
import contextlib
import shlex
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import load_deployment

from ..console import Gauge, duration, note
from ..runs import references
from ..runs.folder import RunFolder, claim
from ..tasks import before
from ..trials.arena import open_arena
from ..trials.players import Player
from .trainer import Report, Training


class Outcome(NamedTuple):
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
        }

    def text(self) -> str:
        report, campaign, counters = self.report, self.campaign, self.report.counters
        games = f"{counters.games:,} games" + (f" (and {self.truncated:,} cut off)" if self.truncated else "")
        pace = f"in {duration(report.seconds)}, at {report.new_steps / report.seconds:,.0f} steps/s"
        lines = [f"Trained to {counters.steps:,} steps and {games} {pace}."]
        if report.evaluation:
            heading = f"Against {campaign.opponent}" if kind_of(campaign).seats(campaign) > 1 else "Evaluation"
            lines.append(f"{heading}: {report.evaluation.sentence()}.")
        return "\n".join([*lines, f"Run: {self.path}"])


def _resume_hint(run: Path, steps: int) -> str:
    return f"The run is saved at step {steps:,}. Continue with: scrimmage train --resume {shlex.quote(str(run))}"


def _opponent(campaign: Campaign) -> Player | None:
    kind = kind_of(campaign)
    if kind.seats(campaign) < 2:
        return None
    opponent = Player.parse(campaign.opponent).for_rules(campaign)
    try:
        opponent.for_rules(kind.rules_at(campaign, 0))
    except InputError as error:
        raise InputError(f"{error}, where this campaign starts; set curriculum.first_steps=0") from None
    return opponent


async def train(
    campaign: Campaign, name: str, path: Path | None, resume: bool, began: float, stop: asyncio.Event
) -> Outcome | None:
    """None if it was stopped with nothing new to save."""
    campaign = references.anchored(references.followed(campaign, path) if resume and path else campaign)
    deployment, opponent = load_deployment(), _opponent(campaign)
    campaign = campaign.model_copy(update={"opponent": opponent.name} if opponent else {})

    async def learn(folder: RunFolder) -> Report | None:
        start = folder.resume() if resume else None
        async with contextlib.AsyncExitStack() as stack:
            opening = open_arena(
                deployment, campaign, [campaign.learner.service, opponent.service if opponent else None]
            )
            if not (arena := await before(stop.wait(), stack.enter_async_context(opening))):
                return None
            gauge = stack.enter_context(Gauge())
            training = Training(campaign, opponent, folder, arena, began + arena.fleet.compile_seconds, stop, gauge)
            try:
                return await training.run(start)
            except ScrimmageError as error:
                if training.saved:
                    error.args = (f"{error}. {_resume_hint(folder.path, training.saved.counters.steps)}",)
                raise

    with claim(path, name, campaign, resume) as folder:
        if not (report := await learn(folder)):
            note("Stopped with nothing new to save.")
            return None
        if report.stopped:
            note(f"Stopped. {_resume_hint(folder.path, report.counters.steps)}")
        elif not report.new_steps:
            note("The campaign's limit was reached before anything was learned; --steps or --minutes sets another.")
        return Outcome(
            folder.path, campaign, report, int(sum(row.get("truncated", 0) for row in folder.metrics.rows()))
        )
