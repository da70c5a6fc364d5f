"""The commands that measure one player, and that make something of his games or his policy."""

import json
from pathlib import Path
from typing import Any

import click

from .options import SEED, json_option, plugin_option, rule_options, set_option

_PATH = click.Path(path_type=Path)


@click.command("eval")
@click.argument("player")
@click.option("--against", metavar="PLAYER", help="In a game with two seats.  [default: random]")
@rule_options
@click.option("--games", type=click.IntRange(1, 1_000_000), default=400, metavar="N", show_default=True)
@click.option("--seed", type=SEED, default=0, metavar="N", show_default=True)
@click.option("--temperature", type=float, metavar="T", help="At which PLAYER samples.  [default: its campaign's]")
@click.option("--stats", is_flag=True, help="Break the result down, and write a row for each game.")
@click.option("--keep-lost", is_flag=True, help="With the statistics, keep the replays of the lost games.")
@click.option("--out", type=_PATH, metavar="DIR", help="A new folder for the statistics.  [default: stats]")
@click.option("--record", type=_PATH, metavar="DIR", help="Keep every game as a dataset, in this new folder.")
@click.option("--concurrency", type=click.IntRange(1, 4096), metavar="N", help="Games at once; changes no result.")
@click.option("--timeout", type=float, metavar="S", help="The longest wait for a tick's actions.  [default: 600]")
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
    **options: Any,
) -> None:
    """Play seeded games, half on each side, and learn nothing.

    PLAYER is a run folder, a checkpoint file, random, heuristic, champion or grpc://HOST:PORT/IMPLEMENTATION.
    search:PLAYER is a trained player that looks ahead, in a game with a forward model.
    """
    from ..experiments import contest
    from ..signals import run_until_stopped

    result = run_until_stopped(contest.evaluate(player, against, rules, games, seed, concurrency, **options))
    click.echo(json.dumps(result.summary()) if as_json else result.text())


@click.command()
@click.argument("dataset", nargs=-1, required=True, type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="The new run's folder.  [default: in runs/]")
@click.option(
    "--player",
    type=click.Choice(["first", "second", "both"], False),
    default="first",
    help="The one who was evaluated or the person, or the opponent.  [default: first]",
)
@click.option("--game", metavar="GAME", help="Among replays of several games.")
@click.option("--games", type=click.IntRange(2), metavar="N", help="Read only the first so many.")
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="Passes over the decisions.  [default: 8]")
@click.option("--campaign", metavar="CAMPAIGN", help="Take its network, so that it can start from the clone.")
@set_option
@click.option("--seed", type=SEED, default=0, metavar="N", show_default=True)
@plugin_option
@json_option
def imitate(dataset: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Clone a policy from recorded games, into a run folder.

    DATASET is a folder of `eval --record`, a Minari dataset, or replays, such as the games that you have played.
    """
    from ..data import imitation
    from ..signals import run_until_stopped

    given = {key: value for key, value in options.items() if value is not None}
    clone = run_until_stopped(imitation.imitate(dataset, **given))
    click.echo(json.dumps(clone.summary()) if as_json else clone.text())


@click.command()
@click.argument("player")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.onnx", help="[default: its name, here]"
)
@click.option("--agent", type=int, metavar="N", help="For this agent alone, counting from 0.")
@click.option("--temperature", type=float, metavar="T", help="Of its probabilities.  [default: its campaign's]")
@plugin_option
@json_option
def export(player: str, as_json: bool, **options: Any) -> None:
    """Write a policy of a Gymnasium or PettingZoo environment as ONNX.

    PLAYER is a run folder or a checkpoint file.
    """
    from ..data import exporting

    exported = exporting.export(player, **options)
    click.echo(json.dumps(exported.summary()) if as_json else exported.text())


COMMANDS = [evaluate, imitate, export]
