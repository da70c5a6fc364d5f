"""The games that people have not finished. A seed and the actions so far are enough to go on with one."""

import contextlib
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.replays import REPLAYS, RULES, Unsigned
from scrimmage.settings.validation import Settings, read_text, validate

from ..runs.files import replace, writing
from .library import Library, stamp

SUFFIX = ".unfinished"  # not .json, so that nothing takes it for a replay
_KEY = re.compile(r"[\w-]{1,64}", re.ASCII)


class Unfinished(Settings):
    format: Literal[1] = 1
    rules: int = RULES
    options: dict[str, Any]
    """The keys of a campaign that say what game is played."""
    opponent: str
    """As the page names a player."""
    side: int = Field(ge=0, lt=2**16)
    seed: Unsigned
    actions: list[Annotated[int, Field(ge=0, lt=2**16)]] = Field(default=[])
    progress: str = ""
    """In words, for the list."""


class Shelf:
    """Each game is a file. One that cannot be written is held in memory instead."""

    def __init__(self, library: Library) -> None:
        self._library, self._unwritten = library, dict[str, Unfinished]()

    def _path(self, key: str) -> Path:
        return self._library.inside(self._library.root / REPLAYS / f"game-{key}{SUFFIX}")

    def listing(self) -> list[str]:
        """The latest first."""
        paths = sorted((self._library.root / REPLAYS).glob(f"game-*{SUFFIX}"), key=stamp, reverse=True)
        written = (path.stem.removeprefix("game-") for path in paths)
        return list(dict.fromkeys([*reversed(self._unwritten), *filter(_KEY.fullmatch, written)]))

    def read(self, key: str) -> Unfinished:
        if key in self._unwritten:
            return self._unwritten[key]
        path = self._path(key)
        try:
            values = dict(json.loads(read_text(path)))
        except InputError:
            raise
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{path} is damaged: it is not a JSON object") from None
        try:
            game = validate(Unfinished, values, f"{path} is damaged")
        except InputError as error:
            raise InputError(f"{error!s:.300}") from None  # it may quote every action
        if game.rules != RULES:
            raise InputError(f"{path} was played by version {game.rules} of the rules; this Scrimmage has {RULES}")
        return game

    def write(self, key: str, game: Unfinished) -> str:
        """Why it will be lost when the server stops, if it will."""
        try:
            with writing(folder := self._library.root / REPLAYS):
                folder.mkdir(parents=True, exist_ok=True)
                replace(self._path(key), json.dumps(game.model_dump(), separators=(",", ":")).encode())
        except ScrimmageError as error:
            self._unwritten[key] = game
            return self._library.worded(error)
        self._unwritten.pop(key, None)
        return ""

    def drop(self, key: str) -> None:
        self._unwritten.pop(key, None)
        with writing(self._library.root / REPLAYS), contextlib.suppress(InputError):
            if (path := self._path(key)).exists():
                path.unlink()
