"""What each command does, from assembling its services to printing its outcome."""

import asyncio
import contextlib
import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import click
import uvloop

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service, load_deployment, services_named

from ..console import Gauge, duration, note
from ..runs import references
from ..runs.folder import RunFolder, claim
from ..runs.replays import keep_evaluation
from ..services.processes import compile_once, running
from ..signals import run_until_stopped, stop_requests
from ..tasks import before
from ..training.trainer import Report, Training
from ..trials import evaluation
from ..trials.arena import open_arena
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally


def _resume_hint(run: Path, steps: int) -> str:
    return f"The run is saved at step {steps:,}. Continue with: scrimmage train --resume {shlex.quote(str(run))}"


def _print_outcome(outcome: Report, campaign: Campaign, folder: RunFolder, as_json: bool) -> None:
    counters, rate = outcome.counters, outcome.new_steps / outcome.seconds
    truncated = int(sum(row.get("truncated", 0) for row in folder.metrics.rows()))
    if outcome.stopped:
        note(f"Stopped. {_resume_hint(folder.path, counters.steps)}")
    elif not outcome.new_steps:
        note("The campaign's limit was reached before anything was learned; --steps or --minutes sets another.")
    if as_json:
        figures = {
            "run": str(folder.path.absolute()),
            "steps": counters.steps,
            "games": counters.games,
            "truncated": truncated,
            "seconds": round(outcome.seconds, 3),
            "steps_per_second": round(rate, 1),
            "weights": outcome.fingerprints,
            "evaluation": outcome.evaluation and outcome.evaluation.summary(),
        }
        click.echo(json.dumps(figures))
        return
    games = f"{counters.games:,} games" + (f" (and {truncated:,} cut off)" if truncated else "")
    click.echo(
        f"Trained to {counters.steps:,} steps and {games} in {duration(outcome.seconds)}, at {rate:,.0f} steps/s."
    )
    if outcome.evaluation:
        heading = f"Against {campaign.opponent}" if kind_of(campaign).seats(campaign) > 1 else "Evaluation"
        click.echo(f"{heading}: {outcome.evaluation.sentence()}.")
    click.echo(f"Run: {folder.path}")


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


def train(campaign: Campaign, name: str, path: Path | None, resume: bool, began: float, as_json: bool) -> bool:
    """False if the user stopped it."""
    campaign = references.anchored(references.followed(campaign, path) if resume and path else campaign)
    deployment, opponent = load_deployment(), _opponent(campaign)
    campaign = campaign.model_copy(update={"opponent": opponent.name} if opponent else {})

    async def learn(folder: RunFolder, stop: asyncio.Event) -> Report | None:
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

    async def run() -> bool:
        with stop_requests() as stop, claim(path, name, campaign, resume) as folder:
            if not (outcome := await learn(folder, stop)):
                note("Stopped with nothing new to save.")
                return False
            _print_outcome(outcome, campaign, folder, as_json)
            return not outcome.stopped

    return uvloop.run(run())


def evaluate(
    player: str,
    against: str | None,
    chosen: evaluation.Choices,
    games: int,
    seed: int,
    at_once: int | None,
    as_json: bool,
) -> None:
    deployment, named = load_deployment(), [Player.parse(player), Player.parse(against or "random")]
    rules, players = evaluation.line_up(named, chosen)
    if kind_of(rules).seats(rules) > 1:
        against = against or "random"
    elif against:
        raise InputError(f"{rules.game} has one seat, so there is nobody to play --against")
    else:
        players.pop()
    dice, recorded = derive_seed("eval", seed), list[Result]()

    async def play() -> Tally:
        async with open_arena(deployment, rules, [player.service for player in players]) as arena:
            with Gauge() as gauge:

                def show(tally: Tally) -> None:
                    gauge.show(tally.games / games, f"{tally.games:,} of {games:,} games  {tally.brief()}")

                return await evaluation.evaluate(arena, rules, players, games, dice, at_once, show, recorded)

    with evaluation.suggesting_game(named, chosen):
        tally = run_until_stopped(play())
    keep_evaluation(recorded, rules, players)
    if as_json:
        setting = evaluation.rule_values(rules)
        summary = {key: value for key, value in tally.summary().items() if key != "reward"}
        click.echo(json.dumps({"player": player, "against": against, **setting, "seed": seed, **summary}))
    else:
        who = f"{player} against {against}" if against else player
        click.echo(f"{who} {evaluation.setting(rules)}: {tally.sentence()}.")


def serve(names: Sequence[str]) -> None:
    services = services_named(names)
    load_deployment()

    async def keep_up() -> None:
        if services != [Service.ORCHESTRATOR]:
            await compile_once()
        async with running(services, private=False) as children:
            for child in children:
                click.echo(child.announcement)
            click.echo("Ready. Ctrl-C stops.")
            await asyncio.Event().wait()

    with contextlib.suppress(KeyboardInterrupt):  # the only way to end
        run_until_stopped(keep_up())
