"""`scrimmage entry`. An organiser waits one second for the port, so it is opened before anything slow is imported."""

import contextlib
import ipaddress
import os
import socket

from scrimmage.errors import InputError, ScrimmageError

BOT_BOWL_SIZE = 11


def _listen(bind: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(bind).version == 6 else socket.AF_INET
    except ValueError:
        raise InputError(f"--bind takes an IP address, not {bind!r}") from None
    try:
        return socket.create_server((bind, port), family=family)
    except OSError as error:
        raise ScrimmageError(f"cannot listen on {bind}, port {port}: {os.strerror(error.errno or 0)}") from None


def serve(player: str, bind: str, port: int, name: str, token: str, seed: int) -> None:
    """A request that comes while the player loads waits in the listener's queue."""
    with _listen(bind, port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(f"Listening on {bind}, port {listener.getsockname()[1]}", flush=True)
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # one position at a time gains nothing from more
        from scrimmage.bloodbowl.interop.agent import Contestant
        from scrimmage.bloodbowl.interop.entry import Entry

        from ..console import note
        from ..signals import run_until_stopped

        contestant = Contestant(player, seed)
        with contextlib.suppress(InputError):  # a network for another size alone is prepared by its first game
            contestant.prepare(BOT_BOWL_SIZE)
        note(f"{player} is ready to play.")
        run_until_stopped(Entry(contestant, name, token).serve(listener))
