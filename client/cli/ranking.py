"""The command that ranks players."""

import json
from pathlib import Path

import click

from .options import SEED, json_option, plugin_option, rule_options


@click.command()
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
@plugin_option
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
    from ..experiments.tournament import PICTURE, play
    from ..signals import run_until_stopped

    played, picture = run_until_stopped(play(players, rules, games, seed, out or PICTURE)), None
    if not as_json:
        click.echo(played.text())
    try:
        picture = played.draw(out)
    finally:  # the results are worth having without their picture
        if as_json:
            click.echo(json.dumps(played.summary(picture)))
    if not as_json:
        click.echo(f"Picture: {picture}")


COMMANDS = [tournament]
