"""People's games: starting one, putting it aside, and taking it up again."""

import asyncio
import secrets

from scrimmage.errors import InputError
from scrimmage.games.kind import Values

from .. import clock
from ..trials.evaluation import rule_values
from . import Json
from .boards import Board
from .errors import BusyError, MissingError, StaleError
from .games import LiveGame, summary
from .library import Library
from .lineups import LineUp, for_a_person, new_board, sides, two_sided
from .services import Services
from .unfinished import Shelf, Unfinished

MAX_GAMES = 8  # with a trial each
MAX_UNFINISHED = 100
ASIDE = "aside"  # the status of an unfinished game that has no trial


class Lobby:
    def __init__(self, library: Library, services: Services, abandon_seconds: float) -> None:
        self._library, self._services, self.abandon_seconds = library, services, abandon_seconds
        self._games: dict[str, LiveGame] = {}
        self._shelf, self._changing = Shelf(library), asyncio.Lock()

    def _prepare(self, saved: Unfinished) -> tuple[LineUp, Board]:
        line = two_sided(self._library, saved.options, [saved.opponent])
        line = line._replace(rules=for_a_person(line.rules))
        if saved.side >= (count := sides(line.rules)):
            raise InputError(f"side cannot be {saved.side}; {line.rules.game} lets a person take 0 to {count - 1}")
        board = new_board(line.rules, saved.seed, saved.side)
        try:
            board.restore(saved.actions)
        except InputError as error:
            board.close()
            raise InputError(f"the saved game is damaged: {error}") from None
        return line, board

    async def _start(self, key: str, saved: Unfinished) -> Json:
        others = [game for game in self._games.values() if game.key != key]
        ended = sorted((game for game in others if game.task.done()), key=lambda game: game.visited)
        if len(others) - len(ended) >= MAX_GAMES:
            raise BusyError(f"{MAX_GAMES} games are in progress, which is the limit; finish or leave one")
        line, board = await asyncio.to_thread(self._prepare, saved)
        if len(others) >= MAX_GAMES:
            del self._games[ended[0].key]
        saved = saved.model_copy(update={"options": rule_values(line.rules)})
        self._games[key] = LiveGame(key, saved, line, board, self._library, self._shelf, self._services)
        return self._games[key].summary()

    async def begin(self, options: Values, side: int, opponent: str) -> Json:
        async with self._changing:
            if len(self._shelf.listing()) >= MAX_UNFINISHED:
                raise BusyError(f"{MAX_UNFINISHED} games are unfinished, which is the limit; finish or delete one")
            saved = Unfinished(options=options, opponent=opponent, side=side, seed=secrets.randbits(64))
            return await self._start(secrets.token_urlsafe(9), saved)

    async def resume(self, key: str) -> Json:
        """Give the game a trial again, if it was put aside or broke off."""
        async with self._changing:
            if (game := self._games.get(key)) and (game.is_over or not game.task.done()):
                return self.visit(key).summary()
            return await self._start(key, self._saved(key))

    def _saved(self, key: str) -> Unfinished:
        if key not in self._shelf.listing():
            raise MissingError("that game is gone: it was finished or deleted")
        return self._shelf.read(key)

    def _listed(self, key: str) -> Json:
        try:
            return self._games[key].summary() if key in self._games else summary(key, self._shelf.read(key), ASIDE)
        except InputError as error:
            return {"key": key, "damage": self._library.worded(error)}

    def unfinished(self) -> list[Json]:
        return [self._listed(key) for key in self._shelf.listing()[:MAX_UNFINISHED]]

    def visit(self, key: str) -> LiveGame:
        if not (game := self._games.get(key)):
            self._saved(key)
            raise StaleError("the game was put aside")
        game.visited = clock.now()
        return game

    async def state(self, key: str, since: int) -> Json:
        if key in self._games:
            state = await self.visit(key).state(since)
            if key in self._games:
                return state | {"abandon_seconds": self.abandon_seconds}
        return summary(key, self._saved(key), ASIDE) | {"frames": [], "abandon_seconds": self.abandon_seconds}

    async def _stop(self, keys: list[str]) -> None:
        tasks = [self._games.pop(key).task for key in keys if key in self._games]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def put_aside(self, key: str) -> None:
        async with self._changing:
            await self._stop([key])

    async def delete(self, key: str) -> None:
        async with self._changing:
            await self._stop([key])
            if key in self._shelf.listing():
                self._shelf.drop(key)

    async def sweep(self) -> None:
        """Put aside the games that no page asks about, for ever."""
        while True:
            await asyncio.sleep(min(1, self.abandon_seconds))
            async with self._changing:
                limit = clock.now() - self.abandon_seconds
                await self._stop([key for key, game in self._games.items() if game.visited < limit])

    async def aclose(self) -> None:
        await self._stop(list(self._games))
