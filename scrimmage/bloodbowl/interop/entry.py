"""A Bot Bowl entry: botbowl's competition protocol.

Each connection carries one request and its response: the length in ten characters, and then a pickle.
"""

import asyncio
import contextlib
import logging
import socket

from scrimmage.errors import InputError

from ..botbowl_bridge import Foreign, Order
from . import pickles
from .agent import Competitor
from .pickles import Instance

HEADER_BYTES = 10
MAX_MESSAGE_BYTES = 8 << 20  # a whole game on the full pitch takes under 1 MiB
MAX_CONNECTIONS = 32
TRANSFER_SECONDS = 10

_MODEL, _TABLE = "botbowl.core.model", "botbowl.core.table"
_ACTION_TYPES = {name: value for value, name in pickles.MEMBERS["ActionType"].items()}

log = logging.getLogger(__name__)


def _action(game: Foreign, order: Order) -> Instance:
    """The organiser looks a player up by his id, but may keep the square that it is sent."""
    position = player = None
    if order.player_id is not None:
        player = Instance(_MODEL, "Player", {"player_id": order.player_id, "_trajectory": None})
    if order.square is not None:
        x, y = order.square
        crowd = x in (0, game.arena.width - 1) or y in (0, game.arena.height - 1)
        position = Instance(_MODEL, "Square", {"x": x, "y": y, "_out_of_bounds": crowd})
    kind = Instance(_TABLE, "ActionType", _ACTION_TYPES[order.kind])
    return Instance(_MODEL, "Action", {"action_type": kind, "position": position, "player": player})


async def _receive(reader: asyncio.StreamReader) -> bytes:
    header = await reader.readexactly(HEADER_BYTES)
    if not header.strip().isdigit():
        raise InputError(f"the message begins with {header!r}, not with its length")
    if int(header) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message has {int(header):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    return await reader.readexactly(int(header))


class EntryServer:
    """The protocol has no way to report an error, so a request that fails is logged, and its connection closed."""

    def __init__(self, competitor: Competitor, name: str, token: str) -> None:
        self._competitor, self._name, self._token = competitor, name, token
        self._connections: dict[asyncio.StreamWriter, None] = {}  # oldest first

    def _answer(self, request: Foreign) -> object:
        match request.command.name:
            case "ACT":
                return _action(request.game, self._competitor.act(request.game))
            case "NEW_GAME":
                self._competitor.new_game(request.game)
            case "END_GAME":
                self._competitor.end_game()
            case "STATE_NAME":
                return self._name
            case _:
                raise InputError("the request has an unknown command")
        return None

    def respond(self, message: bytes) -> bytes:
        request = pickles.read(message)
        if type(request).__name__ != "Request" or not isinstance(request.request_id, str):
            raise InputError("the message is not a Request")
        fields = {"object": self._answer(request), "token": self._token, "request_id": request.request_id}
        response = pickles.write(Instance(pickles.PROTOCOL_MODULE, "Response", fields))
        return str(len(response)).ljust(HEADER_BYTES).encode() + response

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:  # idle ones must not shut the organiser out
            del self._connections[oldest := next(iter(self._connections))]
            oldest.transport.abort()
        self._connections[writer] = None
        try:
            writer.write(self.respond(await asyncio.wait_for(_receive(reader), TRANSFER_SECONDS)))
            writer.close()
            await asyncio.wait_for(writer.wait_closed(), TRANSFER_SECONDS)
        except asyncio.CancelledError:  # the entry is stopping, and Python 3.11 would print a traceback
            pass
        except TimeoutError:
            log.warning("Dropped a connection whose message took over %d s.", TRANSFER_SECONDS)
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            if getattr(error, "partial", True):  # a mere check that the port is open sends nothing
                log.warning("A connection ended in the middle of a message.")
        except InputError as error:
            log.warning("Refused a request: %s.", error)
        except Exception as error:  # a game's attributes are the sender's to choose
            log.warning("Refused a request that is not as botbowl 1.1.0 makes it: %r.", error)
        finally:
            self._connections.pop(writer, None)
            writer.transport.abort()

    async def serve(self, listener: socket.socket) -> None:
        """Until cancelled."""
        with contextlib.closing(await asyncio.start_server(self._converse, sock=listener)):
            await asyncio.Event().wait()
