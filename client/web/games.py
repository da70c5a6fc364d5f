"""People's games. The server holds each one's seat in the trial, so the page can come and go."""

import asyncio
import contextlib
import functools
import logging
import math
import secrets

from scrimmage.bloodbowl.presentation.playback import Playback
from scrimmage.bloodbowl.state import Prompt
from scrimmage.errors import ScrimmageError
from scrimmage.games.kind import Games
from scrimmage.replays import MAX_ACTIONS, Contestant
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service

from .. import clock
from ..console import note
from ..runs.replays import contestant, keep_latest, replay_under
from ..services.liveness import Timeouts
from ..trials.params import trial_params
from ..trials.players import Player
from . import Json, choices, frames
from .boards import BloodBowlBoard, Board, RpsBoard
from .errors import BusyError, MissingError, StaleError
from .library import Library
from .seat import ClientActor
from .services import Services

MAX_GAMES = 8
POLL_SECONDS = 2  # that a request waits for the person's next prompt
PERSON = "You"

log = logging.getLogger(__name__)


@functools.cache
def warm_up() -> None:
    """Load or compile all that a game of Blood Bowl calls, by playing up to the first step of one."""
    playback = Playback(3, 0, 0, ask_forced=True)
    while playback.game[0]["prompt"] != Prompt.ACTION:
        g = playback.game[0]
        playback.play(int(g["legal"][1 if g["prompt"] == Prompt.TURN else 0]))
    frames.frame(playback.play(choices.prompt(playback.game)["squares"][0]["plan"][0])[0])


class LiveGame:
    """The person is the trial's first actor. The game's number is their side, as even games put that actor at home."""

    def __init__(self, rules: Campaign, side: int, opponent: Player, library: Library, services: Services) -> None:
        self.key, self.visited = secrets.token_urlsafe(9), clock.now()
        self._rules, self._side, self._opponent, self._library = rules, side, opponent, library
        self._size: int | None = getattr(rules, "size", None)
        self._seed = secrets.randbits(64)
        self._players = [Contestant(name=PERSON), contestant(opponent, library.root)][:: -1 if side else 1]
        paths = getattr(rules, "pathfinding", False)
        self._board: Board = RpsBoard() if self._size is None else BloodBowlBoard(self._size, self._seed, side, paths)
        self._actor, self._settled = ClientActor(), asyncio.Event()
        self._status, self._failure, self._replay = "starting", "", ""
        self.task = asyncio.create_task(self._run(services))

    async def _run(self, services: Services) -> None:
        try:
            fleet = await services.having(self._opponent.service)
            with self._opponent.seated(fleet, Timeouts.of(self._rules)) as seating:
                theirs, games = await seating(0), Games(self._seed, self._side, 1, told=True)
                environment = secrets.choice(fleet.addresses[Service.ENVIRONMENT])
                seats = [theirs._replace(implementation="", run=None), theirs]
                params = trial_params(self._rules, games, seats, environment, "")
                alive = Timeouts(self._rules.timeout_seconds, math.inf)  # the person takes their time
                async with fleet.peer(theirs.address).answering(alive), fleet.peer(environment).answering(alive):
                    await self._actor.play(fleet, params, self._observe)
            self._keep()
            self._status = "over"
        except ScrimmageError as error:
            self._status, self._failure = "failed", self._library.worded(error)
        except Exception as error:
            log.exception("a game failed")
            self._status, self._failure = "failed", repr(error)
        finally:
            self._settled.set()

    def _observe(self, observation: bytes, last: bool) -> None:
        answer = self._board.observe(observation)
        self._status = "asking" if answer is None and not last else "waiting"
        if self._status == "asking":
            self._settled.set()
        elif answer is not None and not last:
            self._actor.answer(answer)

    def _keep(self) -> None:
        actions, score = self._board.actions, self._board.frames[-1]["score"]
        if len(actions) <= MAX_ACTIONS:
            played = {"seed": self._seed, "number": self._side, "players": self._players}
            replay = replay_under(self._rules, played | {"score": score, "actions": actions})
            try:
                self._replay = self._library.name(keep_latest(self._library.root, "play", replay))
            except ScrimmageError as error:
                note(f"The game's replay was not kept: {error}")

    def summary(self) -> Json:
        return {
            "key": self.key,
            "game": self._rules.game,
            "size": self._size,
            "opponent": self._players[1 - self._side].name,
            "side": self._side,
            "status": self._status,
        }

    async def state(self, since: int) -> Json:
        """With the frames from `since` on, once the person is asked, the game has ended, or a moment has passed."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), POLL_SECONDS if since else 0.01)
        return self.summary() | {
            "setting": frames.setting(self._size, [player.name for player in self._players]),
            "target": getattr(self._rules, "target_score", None),
            "frames": self._board.frames[since:],
            "move": len(self._board.frames) - 1,
            "prompt": self._board.prompt() if self._status == "asking" else None,
            "failure": self._failure,
            "replay": self._replay,
        }

    def _check_asked(self, move: int) -> None:
        if self._status != "asking" or move != len(self._board.frames) - 1:
            raise StaleError("the game has moved on since that was chosen")

    def preview(self, move: int, action: int) -> Json:
        self._check_asked(move)
        return self._board.preview(action)

    def order(self, move: int, plan: list[int]) -> None:
        self._check_asked(move)
        self._actor.answer(self._board.order(plan))
        self._status = "waiting"
        self._settled.clear()


class Lobby:
    def __init__(self, library: Library, services: Services, abandon_seconds: float) -> None:
        self._library, self._services, self.abandon_seconds = library, services, abandon_seconds
        self._games: dict[str, LiveGame] = {}

    async def begin(self, rules: Campaign, side: int, opponent: Player) -> LiveGame:
        if rules.game == "bloodbowl":
            await asyncio.to_thread(warm_up)
        if len(self._games) >= MAX_GAMES:
            if not (ended := [game for game in self._games.values() if game.task.done()]):
                raise BusyError(f"{MAX_GAMES} games are in progress, which is the limit; finish or leave one")
            del self._games[min(ended, key=lambda game: game.visited).key]
        game = LiveGame(rules, side if rules.game == "bloodbowl" else 0, opponent, self._library, self._services)
        self._games[game.key] = game
        return game

    def in_progress(self) -> list[Json]:
        return [game.summary() for game in self._games.values() if not game.task.done()]

    def visit(self, key: str) -> LiveGame:
        if not (game := self._games.get(key)):
            raise MissingError("that game is gone: it was left or abandoned, or the server was restarted")
        game.visited = clock.now()
        return game

    async def end(self, *keys: str) -> None:
        tasks = [self._games.pop(key).task for key in keys]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def sweep(self) -> None:
        """End the games that no page asks about, for ever."""
        while True:
            await asyncio.sleep(min(1, self.abandon_seconds))
            limit = clock.now() - self.abandon_seconds
            await self.end(*(key for key, game in self._games.items() if game.visited < limit))

    async def aclose(self) -> None:
        await self.end(*self._games)
