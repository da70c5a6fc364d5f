"""The requests that the page makes."""

import asyncio
import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from scrimmage.bloodbowl.campaign import Size
from scrimmage.games.registry import find
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.validation import Settings

from ..trials.evaluation import line_up
from ..trials.players import Player
from . import frames
from .errors import BusyError
from .games import Lobby
from .library import Library
from .matches import insights, play_match
from .services import Services

MAX_JOBS = 6  # replays being opened, inspected or drawn, and matches being played
MAX_PLAN = 32

Move = Annotated[int, Query(ge=0)]


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()  # as ASCII, which any file's name survives


class _Rules(Settings):
    game: Literal["bloodbowl", "rps"]
    size: Size = 11


class NewMatch(_Rules):
    home: str
    away: str


class NewGame(_Rules):
    opponent: str
    side: Literal[0, 1] = 0


class Order(Settings):
    move: int
    plan: list[int] = Field(min_length=1, max_length=MAX_PLAN)


def _line_up(library: Library, wanted: _Rules, names: Sequence[str]) -> tuple[Campaign, list[Player]]:
    chosen = wanted.model_dump(include={"game", "size"} if wanted.game == "bloodbowl" else {"game"})
    return line_up([library.player(name) for name in names], chosen)


def watching(library: Library, services: Services) -> APIRouter:
    router, jobs = APIRouter(), list[None]()

    @contextlib.contextmanager
    def job() -> Iterator[None]:
        if len(jobs) >= MAX_JOBS:
            raise BusyError(f"the server is at its limit of {MAX_JOBS} replays and matches at once; try again")
        jobs.append(None)
        try:
            yield
        finally:
            jobs.pop()

    @router.get("/runs")
    def runs() -> Response:
        return Reply({"folder": str(library.root), "runs": library.runs()})

    @router.get("/run")
    def run(name: str) -> Response:
        return Reply(library.run(name))

    @router.get("/replays")
    def replays(run: str = ".") -> Response:
        return Reply(library.replays(run))

    @router.get("/replay")
    def replay(name: str) -> Response:
        with job():
            return Reply(frames.show(library.replay(name)))

    @router.get("/replay.gif")
    def animation(name: str, start: int = 0, end: int | None = None) -> Response:
        with job():
            played = library.replay(name)
            return Response(find(played.game).gif(played, start, end), media_type="image/gif")

    @router.get("/insights")
    async def inspect(name: str) -> Response:
        with job():
            return Reply(await insights(library, services, name))

    @router.post("/matches")
    async def match(wanted: NewMatch) -> Response:
        with job():
            rules, players = await asyncio.to_thread(_line_up, library, wanted, [wanted.home, wanted.away])
            return Reply({"replay": await play_match(library, services, rules, players)})

    return router


def playing(library: Library, lobby: Lobby) -> APIRouter:
    """Every handler is a coroutine, so that only the event loop touches a game."""
    router = APIRouter()

    @router.get("/games")
    async def games() -> Response:
        return Reply(lobby.in_progress())

    @router.post("/games")
    async def begin(wanted: NewGame) -> Response:
        rules, (opponent,) = await asyncio.to_thread(_line_up, library, wanted, [wanted.opponent])
        rules = rules.model_copy(update={"raw_mask": False}) if rules.game == "bloodbowl" else rules
        return Reply((await lobby.begin(rules, wanted.side, opponent)).summary())

    @router.get("/games/{key}")
    async def state(key: str, since: Move = 0) -> Response:
        return Reply(await lobby.visit(key).state(since) | {"abandon_seconds": lobby.abandon_seconds})

    @router.get("/games/{key}/preview")
    async def preview(key: str, move: Move, action: int) -> Response:
        return Reply(lobby.visit(key).preview(move, action))

    @router.post("/games/{key}/orders")
    async def order(key: str, given: Order) -> Response:
        lobby.visit(key).order(given.move, given.plan)
        return Reply({})

    @router.delete("/games/{key}")
    async def leave(key: str) -> Response:
        await lobby.end(lobby.visit(key).key)
        return Reply({})

    return router
