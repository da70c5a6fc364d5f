"""A game between two agents."""

import contextlib
import secrets

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Result

from .. import clock
from ..runs.replays import replay_of
from ..services.faults import Patience
from ..services.liveness import Timeouts
from ..trials.arena import Arena
from ..trials.evaluation import evaluate
from .library import Library
from .lineups import LineUp
from .services import Services

MATCH_SECONDS = 120


async def play_match(library: Library, services: Services, line: LineUp) -> str:
    """The name of its replay. The first player is home."""
    rules, players = line.rules.model_copy(update={"patience_seconds": 0.0}), line.players
    fleet = await services.having(*(player.service for player in players))
    arena, results = Arena(fleet, Timeouts.of(rules), Patience(0)), list[Result]()
    with contextlib.suppress(TimeoutError):
        async with clock.timeout(MATCH_SECONDS), arena.attended():
            await evaluate(arena, rules, players, 1, secrets.randbits(64), recorded=results)
    if not results:
        raise ScrimmageError(f"the game took over {MATCH_SECONDS} s, or too many moves for a replay")
    replay = replay_of(results[0], rules, [library.contestant(player) for player in players])
    return library.keep("match", replay)
