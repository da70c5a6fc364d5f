"""The commands that show runs and games."""

from pathlib import Path

import click

from scrimmage.errors import InputError

from .options import plugin_option


@click.command()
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
    help="Put aside a game that no page has had open for this long. It can be continued.",
)
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="Listen here instead of on loopback.")
@plugin_option
def web(port: int, runs: Path, abandon_minutes: float, bind: str) -> None:
    """Serve a page with the runs' curves, replays, and games against the agents."""
    from ..web.server import serve

    serve(bind, port, runs, 60 * abandon_minutes)


@click.command()
@click.argument("replay", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--start", type=click.IntRange(0), default=0, metavar="N", help="The first move shown.")
@click.option("--end", type=click.IntRange(0), metavar="N", help="The last move shown.  [default: the game's]")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="[default: the replay's name, here]"
)
@plugin_option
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


COMMANDS = [web, gif]
