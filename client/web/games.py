"""A person's game in progress. The server holds its trial, so the page can come and go."""

import asyncio
import contextlib
import logging
import math
import re
import secrets
from collections import deque

import pydantic

from scrimmage import searching
from scrimmage.errors import ScrimmageError
from scrimmage.games.kind import Games
from scrimmage.replays import Contestant
from scrimmage.settings.deployment import Service

from .. import clock
from ..runs.replays import replay_under
from ..services.liveness import Timeouts
from ..trials.params import trial_params
from . import Json
from .boards import Board
from .errors import StaleError
from .library import RUN_PREFIX, Library
from .lineups import LineUp
from .seat import Agent, ClientActor, consulting, holding
from .services import Services
from .unfinished import Shelf, Unfinished

POLL_SECONDS = 2  # that a request waits for the person's next prompt
PERSON = "You"
MINE, THEIRS = SEATS = (0, 1)

log = logging.getLogger(__name__)


def summary(key: str, saved: Unfinished, status: str) -> Json:
    return {
        "key": key,
        "game": saved.options.get("game"),
        "size": saved.options.get("size"),
        "opponent": re.sub(f"^({searching.PREFIX})?{RUN_PREFIX}", r"\1", saved.opponent),
        "side": min(saved.side, 1),  # the person's place in a score
        "progress": saved.progress,
        "status": status,
    }


class LiveGame:
    """The person is the trial's first actor, and the game's number is their side."""

    def __init__(
        self,
        key: str,
        saved: Unfinished,
        line: LineUp,
        board: Board,
        library: Library,
        shelf: Shelf,
        services: Services,
    ) -> None:
        self.key, self.rules, self.board, self.visited = key, line.rules, board, clock.now()
        self.seen: deque[bytes] = deque(maxlen=1000)  # the person's latest observations
        self._saved, self._library, self._shelf = saved, library, shelf
        self._opponent, self._warnings = line.players[0], line.warnings
        theirs = library.contestant(self._opponent)
        self._players = [Contestant(name=PERSON), theirs][:: -1 if saved.side else 1]
        self._orders: asyncio.Queue[list[int]] = asyncio.Queue(1)
        self._settled = asyncio.Event()
        self._status, self._failure, self._replay, self._unkept = "starting", "", "", ""
        self._save()
        self.task = asyncio.create_task(self._run(services))

    @property
    def is_over(self) -> bool:
        return self._status == "over"

    async def _run(self, services: Services) -> None:
        status = "failed"
        try:
            await self._join(services)
            self._keep()
            status = "over"
        except ScrimmageError as error:
            self._failure = self._library.worded(error)
        except Exception as error:
            log.exception("a game failed")
            self._failure = f"the server failed: {error!r}"
        finally:
            if status != "over":
                self._save()
            await asyncio.to_thread(self.board.close)
            self._status = status
            self._settled.set()

    async def _join(self, services: Services) -> None:
        fleet, timeouts = await services.having(self._opponent.service), Timeouts.of(self.rules)
        alive = Timeouts(timeouts.silence, math.inf)  # the person takes their time
        with self._opponent.seated(fleet, timeouts) as seating:
            seat, environment = await seating(0), secrets.choice(fleet.addresses[Service.ENVIRONMENT])
            games = Games(self._saved.seed, self._saved.side, 1)
            params = trial_params(self.rules, games, [seat, seat], environment, "")
            async with (
                fleet.peer(seat.address).answering(alive),
                fleet.peer(environment).answering(alive),
                consulting(fleet, seat.address, params.actors[THEIRS], timeouts) as opponent,
                holding(fleet, params) as actors,
            ):
                await self._play(actors, opponent)

    async def _play(self, actors: list[ClientActor], opponent: Agent) -> None:
        """The trial first catches up with the board. The opponent is shown all of that, and overruled."""
        board, behind = self.board, deque(self.board.actions)
        while (mine := await actors[MINE].observe()) is not None:
            theirs = await actors[THEIRS].observe() or b""
            asked = sorted((slot, seat) for seat in SEATS for slot in board.slots((mine, theirs)[seat]))
            seats = [seat for _, seat in asked for _ in range(board.dimensions)]  # whose each number is
            self.seen.append(mine)
            answer = await opponent.act(theirs)
            if behind:
                actions = [behind.popleft() for _ in seats]
            else:
                self._status = "waiting"
                chosen = deque(await self._ask(mine) if MINE in seats else ()), deque(board.read(answer))
                if len(chosen[THEIRS]) != seats.count(THEIRS):
                    raise ScrimmageError("the opponent's answer does not fit the game")
                board.play(actions := [chosen[seat].popleft() for seat in seats])
            for seat, actor in enumerate(actors):
                actor.answer(board.write([one for one, whose in zip(actions, seats, strict=True) if whose == seat]))

    async def _ask(self, observation: bytes) -> list[int]:
        self.board.check(observation)
        if planned := self.board.planned():
            return planned
        self._save()
        self._status = "asking"
        self._settled.set()
        return await self._orders.get()

    def _save(self) -> None:
        frame = self.board.frames[-1]
        score = " : ".join(f"{points:g}" for points in frame["score"][:: -1 if self._saved.side else 1])
        progress = " · ".join(filter(None, [score, frame.get("clock")]))
        self._saved = self._saved.model_copy(update={"actions": list(self.board.actions), "progress": progress})
        if why := self._shelf.write(self.key, self._saved):
            self._unkept = f"This game can be continued only until the server stops: {why}."
        else:
            self._unkept = ""

    def _keep(self) -> None:
        played = {"seed": self._saved.seed, "number": self._saved.side, "players": self._players}
        played |= {"score": self.board.frames[-1]["score"], "actions": self.board.actions}
        try:
            self._replay = self._library.keep("play", replay_under(self.rules, played))
            self._unkept = ""
        except pydantic.ValidationError:
            self._unkept = "No replay was kept: the game is too long."
        except ScrimmageError as error:
            self._unkept = f"No replay was kept: {self._library.worded(error)}."
        with contextlib.suppress(ScrimmageError):
            self._shelf.drop(self.key)

    def summary(self) -> Json:
        return summary(self.key, self._saved, self._status)

    async def state(self, since: int) -> Json:
        """With the frames from `since` on, once the person is asked, the game has ended, or a moment has passed."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), POLL_SECONDS if since else 0.01)
        return self.summary() | {
            "setting": self.board.setting([player.name for player in self._players]),
            "target": getattr(self.rules, "target_score", None),
            "frames": self.board.frames[since:],
            "move": len(self.board.frames) - 1,
            "prompt": self.board.prompt() if self._status == "asking" else None,
            "failure": self._failure,
            "warnings": [*self._warnings, *filter(None, [self._unkept])],
            "replay": self._replay,
        }

    def check_asked(self, move: int) -> None:
        if self._status != "asking" or move != len(self.board.frames) - 1:
            raise StaleError("the game has moved on since that was chosen")

    def order(self, move: int, plan: list[int]) -> None:
        self.check_asked(move)
        self._orders.put_nowait(self.board.order(plan))
        self._status = "waiting"
        self._settled.clear()
