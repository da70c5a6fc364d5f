"""The commands and their options. Each imports what it needs only when it runs, so that `--help` is instant."""

import functools
import os
import pkgutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import CHOICES, COMMANDS, RULE_OPTIONS, SHOWPIECE

from .stderr import drop_failed_writes

INTERRUPTED = 130
SEED = click.IntRange(0, 2**63 - 1)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
set_option = click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key of the campaign.")


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `rules`: those of its options that were used, by their keys in a campaign."""

    @functools.wraps(command)
    def gathering(changes: tuple[str, ...], **options: Any) -> None:
        from ..runs.campaigns import with_changes

        given = {key: value for key in ("game", *RULE_OPTIONS) if (value := options.pop(key)) is not None}
        command(rules=with_changes(given, changes), **options)

    decorators = [
        click.option("--game", metavar="GAME", help=f"{CHOICES}.  [default: the first run's, or {SHOWPIECE}]")
    ]
    for key, (values, text) in RULE_OPTIONS.items():
        flag = f"--{key}" if values else f"--{key}/--no-{key}"
        decorators.append(
            click.option(flag, type=click.Choice(values, False) if values else None, default=None, help=text)
        )
    decorators.append(
        click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change another of its rules.")
    )
    return functools.reduce(lambda function, decorator: decorator(function), reversed(decorators), gathering)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="scrimmage")
def scrimmage() -> None:
    """Train and evaluate reinforcement-learning agents."""


@scrimmage.command()
@click.argument("campaign", required=False)
@click.option("--resume", type=click.Path(path_type=Path), metavar="DIR", help="Continue this run instead.")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="The new run's folder.  [default: in runs/]"
)
@click.option("--seed", type=SEED, metavar="N", help="Replace the campaign's seed.")
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop at this many decisions, counting resumes.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), metavar="M", help="Stop after this much wall time.")
@set_option
@json_option
def train(
    campaign: str | None,
    resume: Path | None,
    out: Path | None,
    seed: int | None,
    steps: int | None,
    minutes: float | None,
    changes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train an agent. CAMPAIGN is a TOML file, or a name that `scrimmage campaign` lists."""
    began = time.monotonic()
    if (campaign is None) == (resume is None):
        raise click.UsageError("give either a CAMPAIGN or --resume DIR")
    if resume and (out or changes or seed is not None):
        raise click.UsageError("--resume takes only --steps, --minutes and --json")
    from ..runs import campaigns
    from . import commands

    chosen = campaigns.of_run(resume, examine=True) if resume else campaigns.load(str(campaign), changes, seed)
    chosen = campaigns.with_stopping_rule(chosen, steps, minutes)
    finished = commands.train(chosen, campaigns.stem(campaign or ""), resume or out, resume is not None, began, as_json)
    sys.exit(0 if finished else INTERRUPTED)


@scrimmage.command("eval")
@click.argument("player")
@click.option("--against", metavar="PLAYER", help="In a game with two seats.  [default: random]")
@rule_options
@click.option("--games", type=click.IntRange(1, 1_000_000), default=400, metavar="N", show_default=True)
@click.option("--seed", type=SEED, default=0, metavar="N", show_default=True)
@click.option("--concurrency", type=click.IntRange(1, 4096), metavar="N", help="Games at once; changes no result.")
@json_option
def evaluate(
    player: str,
    against: str | None,
    rules: dict[str, object],
    games: int,
    seed: int,
    concurrency: int | None,
    as_json: bool,
) -> None:
    """Play seeded games, half on each side, and learn nothing.

    PLAYER is a run folder, a checkpoint file, random, heuristic, champion or grpc://HOST:PORT/IMPLEMENTATION.
    """
    from . import commands

    commands.evaluate(player, against, rules, games, seed, concurrency, as_json)


@scrimmage.command()
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@rule_options
@click.option(
    "--games", type=click.IntRange(1, 1_000_000), default=100, metavar="N", show_default=True, help="For each pair."
)
@click.option("--seed", type=SEED, default=0, metavar="N", show_default=True)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.png",
    help="The picture.  [default: tournament.png, numbered if that exists]",
)
@json_option
def tournament(
    players: tuple[str, ...],
    rules: dict[str, object],
    games: int,
    seed: int,
    out: Path | None,
    as_json: bool,
) -> None:
    """Play a round robin of 2 to 32 players, and rate them. PLAYER is as for eval."""
    from ..experiments.tournament import run

    run(players, rules, games, seed, out, as_json)


@scrimmage.command()
@click.argument("name", required=False)
@set_option
def campaign(name: str | None, changes: tuple[str, ...]) -> None:
    """List the built-in campaigns, or print one as commented TOML."""
    from ..runs import campaigns

    click.echo(campaigns.to_toml(campaigns.load(name, changes)) if name else campaigns.listing(), nl=False)


@scrimmage.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
def services(names: tuple[str, ...]) -> None:
    """Run services until Ctrl-C: all six, or those named by their folders."""
    from . import commands

    commands.serve(names)


@scrimmage.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def health(names: tuple[str, ...]) -> None:
    """Exit with 0 if the named services answer on this machine."""
    from ..services.health import check

    check(names)


def _add_command(name: str, place: str, summary: str) -> None:
    """One of a game's own, which is imported only when it is run."""

    @scrimmage.command(name, help=summary, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(arguments: tuple[str, ...]) -> None:
        own = pkgutil.resolve_name(place)
        with own.make_context(name, list(arguments), click.get_current_context().parent) as context:
            own.invoke(context)


for _name, (_place, _summary) in COMMANDS.items():
    _add_command(_name, _place, _summary)


@scrimmage.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8080, metavar="N", show_default=True)
@click.option(
    "--runs", type=click.Path(file_okay=False, path_type=Path), default="runs", metavar="DIR", show_default=True
)
@click.option(
    "--abandon-minutes",
    type=click.FloatRange(0.01, 1440),
    default=10,
    metavar="M",
    show_default=True,
    help="End a game that no page has had open for this long.",
)
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="Listen here instead of on loopback.")
def web(port: int, runs: Path, abandon_minutes: float, bind: str) -> None:
    """Serve a page with the runs' curves, replays, and games against the agents."""
    from ..web.server import serve

    serve(bind, port, runs, 60 * abandon_minutes)


@scrimmage.command()
@click.argument("replay", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--start", type=click.IntRange(0), default=0, metavar="N", help="The first move shown.")
@click.option("--end", type=click.IntRange(0), metavar="N", help="The last move shown.  [default: the game's]")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="[default: the replay's name, here]"
)
def gif(replay: Path, start: int, end: int | None, out: Path | None) -> None:
    """Draw a replay as an animated GIF."""
    from scrimmage.games.registry import find
    from scrimmage.replays import Replay

    from ..runs.files import store_output

    if out and out.suffix.lower() != ".gif":
        raise InputError(f"--out {out}: the name must end in .gif")
    played = Replay.read(replay)
    image = find(played.game).gif(played, start, end)
    out = store_output(out, Path(f"{replay.stem}.gif"), image)
    click.echo(f"{out}: {len(image) / 1000:,.0f} kB")


@scrimmage.command("compile")
def compile_engine() -> None:
    """Compile the engine now, instead of on first use, and repair its cache."""
    from ..services.processes import compile_all
    from ..signals import run_until_stopped

    run_until_stopped(compile_all())


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy does no algebra here, and each thread costs memory
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines would only repeat the errors reported here
    drop_failed_writes()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)  # as Ctrl-C, until a command has services to stop
    try:
        scrimmage.main(prog_name="scrimmage", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except (ScrimmageError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(getattr(error, "exit_status", 1))
