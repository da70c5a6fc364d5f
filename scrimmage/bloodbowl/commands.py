"""The commands of `scrimmage` that are Blood Bowl's own."""

from pathlib import Path

import click


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def verify(files: tuple[Path, ...]) -> None:
    """Replay botbowl recordings on the native engine, and stop at the first difference."""
    from . import recordings

    total = 0
    for file in files:
        games, decisions = recordings.verify(file)
        total += games
        click.echo(f"{file}: {games:,} games, {decisions:,} decisions")
    click.echo(f"All {total:,} games are identical.")
