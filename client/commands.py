"""What each command does, from assembling its services to printing its outcome."""

import asyncio
import contextlib
import json
import shlex
import signal
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path

import click
import uvloop

from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import LOOPBACK, Address, Deployment, Service, load_deployment
from scrimmage.settings.validation import nearest

from . import evaluation
from .arena import Arena
from .console import Gauge, clock, note
from .faults import Patience
from .fleet import assemble, why_silent
from .params import derive_seed
from .players import Player
from .processes import compile_once, running
from .remote import learner_of
from .run_folder import RunFolder, claim
from .tally import Tally
from .tasks import first, together
from .training import Training

HEALTH_SECONDS = 5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def _stop_requests() -> Iterator[asyncio.Event]:
    """The first Ctrl-C asks for an orderly stop. A second one ends the process, and its services follow."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    heeded = [
        number for number in STOP_SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
    ]

    def request(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    previous = {number: signal.signal(number, request) for number in heeded}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextlib.asynccontextmanager
async def _arena(deployment: Deployment, rules: Campaign, services: Sequence[Service | None]) -> AsyncIterator[Arena]:
    async with assemble(deployment, filter(None, services)) as fleet:
        arena = Arena(fleet, rules.timeout_seconds, Patience(rules.patience_seconds))
        async with arena.attended():
            yield arena


def _resume_hint(path: Path, saved: Checkpoint) -> str:
    return f"The run is saved at step {saved.counters.steps:,}. Continue with: scrimmage train --resume {shlex.quote(str(path))}"


async def _train(
    deployment: Deployment, campaign: Campaign, opponent: Player, folder: RunFolder, began: float, as_json: bool
) -> bool:
    start = folder.rewind()
    async with _arena(deployment, campaign, [learner_of(campaign), opponent.service]) as arena:
        began += arena.fleet.compile_seconds
        with _stop_requests() as stop:
            training, tallies = Training(campaign, opponent, folder, arena, began, stop), list[Tally]()
            try:
                with Gauge() as gauge:
                    await training.run(start, gauge)
                    seconds, saved = time.monotonic() - began, training.saved
                    assert saved

                    async def evaluate() -> None:
                        gauge.show(1, f"evaluating over {campaign.evaluation.games:,} games")
                        tallies.append(await training.evaluate(saved))

                    closing = (
                        [first(evaluate(), stop.wait())] if campaign.evaluation.games and not stop.is_set() else []
                    )
                    await together([*closing, training.draw_curves()])
            except ScrimmageError as error:
                raise (
                    type(error)(f"{error}. {_resume_hint(folder.path, training.saved)}") if training.saved else error
                ) from None

    counters, before = saved.counters, start.counters if start else Counters()
    rate = (counters.steps - before.steps) / seconds
    if stop.is_set():
        note(f"Stopped. {_resume_hint(folder.path, saved)}")
    elif counters.steps == before.steps and start:
        note("This run had already reached its limit; give --steps or --minutes to train on.")
    if as_json:
        outcome = {
            "run": str(folder.path.absolute()),
            "steps": counters.steps,
            "games": counters.games,
            "truncated": int(sum(row["truncated"] for row in folder.metrics.rows())),
            "seconds": round(seconds, 3),
            "steps_per_second": round(rate, 1),
            "weights": training.fingerprints,
            "evaluation": tallies[0].summary(campaign.game) if tallies else None,
        }
        click.echo(json.dumps(outcome))
    else:
        click.echo(
            f"Trained to {counters.steps:,} steps and {counters.games:,} games in {clock(seconds)} ({rate:,.0f} steps/s)."
        )
        for tally in tallies:
            click.echo(f"Against {opponent.name}: {tally.sentence(campaign.game)}.")
        click.echo(f"Run: {folder.path}")
    return not stop.is_set()


def train(campaign: Campaign, name: str, path: Path | None, resume: bool, began: float, as_json: bool) -> bool:
    """False if the user stopped it."""
    deployment, opponent = load_deployment(), Player.parse(campaign.opponent)
    opponent.check_plays(campaign)
    campaign = campaign.model_copy(update={"opponent": opponent.name})
    with claim(path, name, campaign, resume) as folder:
        return uvloop.run(_train(deployment, campaign, opponent, folder, began, as_json))


def evaluate(
    player: str, against: str, chosen: Mapping[str, object], games: int, seed: int, at_once: int | None, as_json: bool
) -> None:
    deployment, players = load_deployment(), [Player.parse(player), Player.parse(against)]
    rules = evaluation.rules_for(players, chosen)

    async def play() -> Tally:
        async with _arena(deployment, rules, [player.service for player in players]) as arena:
            with Gauge() as gauge:

                def show(tally: Tally) -> None:
                    gauge.show(tally.games / games, f"{tally.games:,} of {games:,} games  {tally.brief(rules.game)}")

                return await evaluation.evaluate(arena, rules, players, games, derive_seed("eval", seed), at_once, show)

    tally = uvloop.run(play())
    if as_json:
        setting = rules.model_dump(include={"game", "size", "engine", "raw_mask"})
        summary = {key: value for key, value in tally.summary(rules.game).items() if key != "reward"}
        click.echo(json.dumps({"player": player, "against": against, **setting, "seed": seed, **summary}))
    else:
        click.echo(f"{player} against {against}: {tally.sentence(rules.game)}.")


def _services(names: Sequence[str]) -> list[Service]:
    for name in names:
        if name.rstrip("/") not in list(Service):
            raise InputError(f"unknown service {name!r}; the nearest is {str(nearest(name, Service))!r}")
    return list(dict.fromkeys(Service(name.rstrip("/")) for name in names)) or list(Service)


def serve(names: Sequence[str]) -> None:
    services = _services(names)
    load_deployment()
    if services != [Service.ORCHESTRATOR]:
        compile_once()

    async def keep_up() -> None:
        async with running(services, private=False) as children:
            for child in children:
                click.echo(child.announcement)
            click.echo("Ready. Ctrl-C stops.")
            await asyncio.Event().wait()

    async def until_stopped() -> None:
        with _stop_requests() as stop:
            await first(keep_up(), stop.wait())

    uvloop.run(until_stopped())


def check_health(names: Sequence[str]) -> None:
    deployment = load_deployment()
    host = LOOPBACK if deployment.scrimmage_bind.is_unspecified else str(deployment.scrimmage_bind)
    for service in _services(names):
        address = Address(host, deployment.port(service))
        if silence := uvloop.run(why_silent(service, address, deployment, HEALTH_SECONDS)):
            raise ScrimmageError(f"{service} does not answer at {address}: {silence}")
        click.echo(f"{service} answers at {address}")
