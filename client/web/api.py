"""The requests that the page makes."""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from scrimmage.bloodbowl.campaign import Size
from scrimmage.errors import InputError
from scrimmage.games.kind import Values
from scrimmage.games.registry import find
from scrimmage.settings.validation import Settings

from ..runs.campaigns import to_toml
from . import choices, frames
from .boards import BloodBowlBoard
from .catalogue import Catalogue
from .charts import overview
from .comparison import Comparison
from .episode_board import EpisodeBoard
from .errors import BusyError
from .hints import hint
from .insights import insights
from .library import Library, bots
from .lineups import two_sided
from .lobby import Lobby
from .matches import play_match
from .services import Services

MAX_JOBS = 6  # replays being opened, inspected or drawn, matches being played, and hints and pictures being made
MAX_PLAN, MAX_COMPARED = 1024, 100
PROGRAM = "SCRIMMAGE_PROGRAM"  # the variable in which run.sh names itself
FIRST_CAMPAIGN = "botbowl-3"

Move = Annotated[int, Query(ge=0)]


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()  # as ASCII, which any file's name survives


class Jobs:
    def __init__(self) -> None:
        self._running = list[None]()  # which threads can change safely

    @contextlib.contextmanager
    def __call__(self) -> Iterator[None]:
        if len(self._running) >= MAX_JOBS:
            raise BusyError(f"the server is at its limit of {MAX_JOBS} replays, matches and hints at once; try again")
        self._running.append(None)
        try:
            yield
        finally:
            self._running.pop()


class _Rules(Settings):
    game: str
    size: Size | None = None

    def options(self) -> Values:
        return self.model_dump(include=set(find(self.game).rule_keys), exclude_none=True)


class NewMatch(_Rules):
    home: str
    away: str


class NewGame(_Rules):
    opponent: str
    side: int = Field(default=0, ge=0, lt=2**16)


class NewComparison(Settings):
    runs: list[str] = Field(min_length=1, max_length=MAX_COMPARED)
    against: str
    size: Size | None = None
    games: int = Field(ge=2, le=10_000)


class Order(Settings):
    move: int
    plan: list[int] = Field(min_length=1, max_length=MAX_PLAN)


def _first_command(runs: Path) -> str:
    """As this server was started, so that it works in any terminal."""
    program = os.environ.get(PROGRAM) or shutil.which(sys.argv[0])
    start = [os.path.abspath(program)] if program else [sys.executable, "-m", "scrimmage.client"]  # noqa: PTH100
    return shlex.join([*start, "train", FIRST_CAMPAIGN, "--out", str(runs / FIRST_CAMPAIGN)])


def comparing(library: Library, catalogue: Catalogue, comparison: Comparison) -> APIRouter:
    router, about = APIRouter(), {"folder": str(library.root), "command": _first_command(library.root), "bots": bots()}

    @router.get("/runs")
    def runs() -> Response:
        return Reply(catalogue.listing() | about)

    @router.get("/run")
    def run(name: str) -> Response:
        entry = catalogue.entry(name)
        return Reply(entry if "damage" in entry else entry | {"settings": to_toml(catalogue.report(name).run.campaign)})

    @router.get("/charts")
    def curves(run: Annotated[list[str], Query(max_length=MAX_COMPARED)]) -> Response:
        return Reply(overview([catalogue.report(name) for name in run]))

    @router.get("/comparison")
    async def progress() -> Response:
        return Reply(comparison.state)

    @router.post("/comparison")
    async def compare(wanted: NewComparison) -> Response:
        chosen = {"size": wanted.size} if wanted.size else {}
        comparison.begin(list(dict.fromkeys(wanted.runs)), wanted.against, chosen, wanted.games)
        return Reply(comparison.state)

    @router.delete("/comparison")
    async def stop() -> Response:
        await comparison.aclose()
        return Reply(comparison.state)

    return router


def watching(library: Library, services: Services, job: Jobs) -> APIRouter:
    router = APIRouter()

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
            line = await asyncio.to_thread(two_sided, library, wanted.options(), [wanted.home, wanted.away])
            return Reply({"replay": await play_match(library, services, line), "warnings": line.warnings})

    return router


def playing(lobby: Lobby, services: Services, job: Jobs) -> APIRouter:
    """Every handler is a coroutine, so that only the event loop changes a game."""
    router = APIRouter()

    def drawn(key: str) -> EpisodeBoard:
        if not isinstance(board := lobby.visit(key).board, EpisodeBoard):
            raise InputError("only a PettingZoo game has a picture of its own")
        return board

    @router.get("/games")
    async def games() -> Response:
        return Reply(lobby.unfinished())

    @router.post("/games")
    async def begin(wanted: NewGame) -> Response:
        return Reply(await lobby.begin(wanted.options(), wanted.side, wanted.opponent))

    @router.get("/games/{key}")
    async def state(key: str, since: Move = 0) -> Response:
        return Reply(await lobby.state(key, since))

    @router.get("/games/{key}/preview")
    async def preview(key: str, move: Move, action: int) -> Response:
        (game := lobby.visit(key)).check_asked(move)
        if not isinstance(game.board, BloodBowlBoard):
            raise InputError("only Blood Bowl has previews")
        return Reply(choices.preview(game.board.game, action))

    @router.get("/games/{key}/hint")
    async def advice(key: str, move: Move) -> Response:
        with job():
            return Reply(await hint(services, lobby.visit(key), move))

    @router.get("/games/{key}/picture")
    async def picture(key: str, move: Move) -> Response:
        with job():
            return Response(await asyncio.to_thread(drawn(key).png, move), media_type="image/png")

    @router.get("/games/{key}/spots")
    async def spots(key: str, move: Move) -> Response:
        lobby.visit(key).check_asked(move)
        with job():
            return Reply(await asyncio.to_thread(drawn(key).spots, move, drawn(key).options()))

    @router.post("/games/{key}/orders")
    async def order(key: str, given: Order) -> Response:
        lobby.visit(key).order(given.move, given.plan)
        return Reply({})

    @router.post("/games/{key}/resume")
    async def resume(key: str) -> Response:
        return Reply(await lobby.resume(key))

    @router.post("/games/{key}/leave")
    async def leave(key: str) -> Response:
        await lobby.put_aside(key)
        return Reply({})

    @router.delete("/games/{key}")
    async def delete(key: str) -> Response:
        await lobby.delete(key)
        return Reply({})

    return router
