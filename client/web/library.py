"""The folder of runs, as the page sees it. Nothing outside it is read, whatever a name or a link says."""

import os
import re
from pathlib import Path

from scrimmage import champion, plugins, searching
from scrimmage.checkpoint import CHECKPOINTS, checkpoints_of
from scrimmage.errors import InputError
from scrimmage.replays import REPLAYS, Contestant, Replay

from ..runs.replays import contestant, keep_latest
from ..runs.results import opponent_label
from ..trials.players import SCRIPTED, Player
from . import Json
from .errors import MissingError, plainly

MAX_LISTED_REPLAYS = 200
BUILT_IN = (champion.NAME, *SCRIPTED)
RUN_PREFIX = "run:"


def stamp(path: Path) -> tuple[int, int, int]:
    """What changes with a file's content, or with who may read it."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0, 0
    return status.st_mtime_ns, status.st_size, status.st_ctime_ns


def passed_over(newest: Path, steps: int) -> str:
    return f"The checkpoint of step {int(newest.stem):,} is damaged, so the one of step {steps:,} plays."


def bots() -> list[str]:
    """Those of the plug-ins that the operator has loaded."""
    return sorted(key.removeprefix("bot ") for key in plugins.offers() if key.startswith("bot "))


class Library:
    """A name is a path from the folder of runs, with slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def label(self, player: str) -> str:
        """Of a player as a campaign or an evaluation names it."""
        plain, simulations = searching.split(player)
        name = self.name(Path(plain)) if self.root in Path(plain).parents else opponent_label(plain)
        return searching.joined(name, simulations)

    def worded(self, error: Exception) -> str:
        """A message with names in place of this machine's paths."""
        return plainly(error).replace(f"{self.root}{os.sep}", "")

    def inside(self, path: Path) -> Path:
        """A path that leads to a plain file or a folder under the root, or to nothing."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root):
            raise MissingError(f"{path} leads outside the folder of runs")
        if real.exists() and not (real.is_file() or real.is_dir()):
            raise InputError(f"{path} is not a plain file")
        return real

    def keep(self, kind: str, replay: Replay) -> str:
        """Among the folder's own replays. Returns its name."""
        self.inside(self.root / REPLAYS)
        return self.name(keep_latest(self.root, kind, replay))

    def contents(self, folder: Path) -> list[Path]:
        """Unlike a glob, it does not take a folder that cannot be read for an empty one."""
        return list(real.iterdir()) if (real := self.inside(folder)).is_dir() else []

    def checkpoints(self, run: Path) -> list[Path]:
        """Newest first."""
        self.contents(run / CHECKPOINTS)
        files = checkpoints_of(run)
        for file in files:
            self.inside(file).open("rb").close()  # one that may not be read is not damaged
        return files

    def find(self, name: str) -> Path:
        try:
            if (path := self.inside(self.root / name)).exists():
                return path
        except (InputError, PermissionError):
            raise
        except (OSError, ValueError):  # too long, or with a character that no file's name has
            pass
        raise MissingError(f"there is no {name!r} in the folder of runs")

    def replays(self, name: str) -> list[Json]:
        """Those of a run or, for ".", those that belong to no run. The newest first."""
        files = self.contents((self.root if name == "." else self.find(name)) / REPLAYS)  # the root may not exist yet
        paths = sorted((path for path in files if path.suffix == ".json"), key=lambda path: (stamp(path)[0], path))
        return [self._listed(path) for path in paths[::-1][:MAX_LISTED_REPLAYS]]

    def _listed(self, path: Path) -> Json:
        entry = {"name": self.name(path), "kind": path.stem.partition("-")[0]}
        try:
            replay = self._read(path)
        except (InputError, OSError) as error:
            return entry | {"damage": self.worded(error)}
        return entry | replay.model_dump(include={"game", "size", "players", "score"}) | {"time": stamp(path)[0] / 1e9}

    def _renamed(self, entrant: Contestant, home: Path) -> Contestant:
        """A run goes by its name here, as the one in a replay is only the end of that."""
        run = Path(os.path.normpath(home / (entrant.policy or "")))
        if (entrant.policy or "").startswith(".") and self.root in run.parents and os.path.isdir(run):  # noqa: PTH112
            search = re.match(searching.PREFIX, entrant.name)
            return entrant.model_copy(update={"name": (search[0] if search else "") + self.name(run)})
        return entrant

    def _read(self, path: Path) -> Replay:
        replay = Replay.read(self.inside(path))
        return replay.model_copy(update={"players": [self._renamed(one, path.parent.parent) for one in replay.players]})

    def replay(self, name: str) -> Replay:
        return self._read(self.find(name))

    def contestant(self, player: Player) -> Contestant:
        """For a replay that belongs to no run."""
        return self._renamed(contestant(player, self.root), self.root)

    def _saved(self, path: Path) -> tuple[Player, str]:
        files, player = self.checkpoints(path), Player.parse(str(path))
        if files and player.saved and (steps := player.saved.counters.steps) < int(files[0].stem):
            return player, f"{self.name(path)}: {passed_over(files[0], steps)}"
        return player, ""

    def player(self, text: str) -> tuple[Player, str]:
        """With a warning, if one is due. No address and no path of this machine is a player."""
        plain, simulations = searching.split(text)
        if simulations:
            player, warning = self.player(plain)
            return player.with_search(simulations), warning
        if text.startswith(RUN_PREFIX):
            return self._saved(self.find(text.removeprefix(RUN_PREFIX)))
        if text not in (known := [*BUILT_IN, *bots()]):
            raise InputError(f"unknown player {text!r}: it is not {', '.join(known)} or {RUN_PREFIX}NAME")
        return Player.parse(text), ""

    def policy(self, replay: str, entrant: Contestant) -> Player:
        """The learned player of a replay, as it is now."""
        if entrant.policy == champion.NAME:
            return Player.parse(champion.NAME)
        home = self.find(replay).parent.parent
        return self._saved(self.find(os.path.relpath(home / (entrant.policy or "."), self.root)))[0]
