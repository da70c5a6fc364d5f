"""The commands that measure one player."""

import json

import click

from .options import SEED, json_option, plugin_option, rule_options


@click.command("eval")
@click.argument("player")
@click.option("--against", metavar="PLAYER", help="In a game with two seats.  [default: random]")
@rule_options
@click.option("--games", type=click.IntRange(1, 1_000_000), default=400, metavar="N", show_default=True)
@click.option("--seed", type=SEED, default=0, metavar="N", show_default=True)
@click.option("--concurrency", type=click.IntRange(1, 4096), metavar="N", help="Games at once; changes no result.")
@plugin_option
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
    from ..experiments import contest
    from ..signals import run_until_stopped

    result = run_until_stopped(contest.evaluate(player, against, rules, games, seed, concurrency))
    click.echo(json.dumps(result.summary()) if as_json else result.text())


COMMANDS = [evaluate]
