"""The commands of `scrimmage` that are Blood Bowl's own."""

import asyncio
import contextlib
import ipaddress
import os
import signal
import socket
from pathlib import Path

import click

from scrimmage import plugins
from scrimmage.errors import InputError, ScrimmageError

BOT_BOWL_SIZE = 11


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


def _listen(bind: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(bind).version == 6 else socket.AF_INET
    except ValueError:
        raise InputError(f"--bind takes an IP address, not {bind!r}") from None
    try:
        return socket.create_server((bind, port), family=family)
    except OSError as error:
        raise ScrimmageError(f"cannot listen on {bind}, port {port}: {os.strerror(error.errno or 0)}") from None


@click.command()
@click.argument("player")
@click.option("--port", type=click.IntRange(0, 65535), default=5100, metavar="N", show_default=True)
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="Listen here instead of on loopback.")
@click.option("--name", default="Scrimmage", metavar="TEXT", show_default=True, help="Given if the organiser asks.")
@click.option("--token", default="32", metavar="TEXT", show_default=True, help="What the organiser expects in answers.")
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, metavar="N", show_default=True)
@click.option(
    "--plugin", "files", multiple=True, metavar="FILE.py", help="Load a file that registers its bot or network."
)
def entry(player: str, port: int, bind: str, name: str, token: str, seed: int, files: tuple[str, ...]) -> None:
    """Serve a Bot Bowl entry until Ctrl-C.

    PLAYER is a run folder, a checkpoint file, random, heuristic or champion. search:champion is the strongest.
    """
    # An organiser waits one second for the port, so it is opened first. A request then waits in its queue.
    with _listen(bind, port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(f"Listening on {bind}, port {listener.getsockname()[1]}", flush=True)
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # one position at a time gains nothing from more
        from .interop.agent import Competitor
        from .interop.entry import EntryServer

        plugins.use(*files)
        competitor = Competitor(player, seed)
        with contextlib.suppress(InputError):  # a network for another size alone is prepared by its first game
            competitor.prepare(BOT_BOWL_SIZE)

        async def serve() -> None:
            serving = asyncio.create_task(EntryServer(competitor, name, token).serve(listener))
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:  # so that a stop breaks into no answer
                    asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
            click.echo(f"{player} is ready to play.", err=True)
            with contextlib.suppress(asyncio.CancelledError):
                await serving

        asyncio.run(serve())
