"""Recorded games: a folder of `eval --record`, replay files, or any Minari dataset of a Gymnasium environment.

Opening one runs no code that it names.
"""

import collections
import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from .errors import InputError
from .games.archive import Archive
from .games.registry import find, kind_of, parse_campaign
from .learning.episodes import Episode, Step
from .protocol.pb.campaign_pb2 import Result
from .replays import MAX_BYTES, PLAYED, REPLAYS, Contestant, Replay, replay_of
from .settings.campaign import Campaign
from .settings.validation import Count, Settings, read_text, validate

FORMAT = 1
DESCRIPTION, GAMES, MINARI = "dataset.json", "games.jsonl", Path("data", "metadata.json")
_HARMLESS_WRAPPERS = ("RecordEpisodeStatistics", "RecordVideo")


class DatasetPlayer(Settings):
    """A player whose games a dataset holds."""

    name: str
    digest: str | None = None
    """Of a trained player's weights, or of a plug-in's code."""
    learner: dict[str, Any] = Field(default={})
    """Its [learner] table, with the temperature at which it played."""


class Description(Settings):
    format: int = FORMAT
    version: str
    """Scrimmage's."""
    rules: dict[str, Any]
    players: list[DatasetPlayer] = Field(min_length=1, max_length=2)
    seed: int
    games: Count | None = None
    """None until the recording has ended."""


class ReplayArchive(Archive):
    """A line for each game, which holds what its replay file would."""

    def __init__(self, rules: Campaign, folder: Path, players: Sequence[Contestant] = ()) -> None:
        self._rules, self._path, self._players = rules, folder / GAMES, players

    def create(self, seed: int, author: str) -> None:
        self._file = self._path.open("xb")

    def add(self, result: Result) -> None:
        self._file.write(replay_of(result, self._rules, self._players).encode())

    def close(self) -> None:
        self._file.close()

    def _replays(self) -> Iterator[Replay]:
        try:
            with self._path.open("rb") as file:
                for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES + 1), b""), 1):
                    is_cut = len(line) <= MAX_BYTES and not line.endswith((b"\n", b"]}"))  # by a kill
                    if line.strip() and not is_cut:
                        replay = Replay.decode(line, where := f"{self._path}, line {number},")
                        if replay.game != self._rules.game:
                            raise InputError(f"{where} is a game of {replay.game}, not of {self._rules.game}")
                        yield replay
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror}") from None

    def episodes(self) -> Iterator[Episode]:
        return kind_of(self._rules).episodes(self._rules, self._replays())


def archive(rules: Campaign, folder: Path, players: Sequence[Contestant] = ()) -> Archive:
    kind = kind_of(rules)
    return kind.archive(rules, folder) if kind.transcribes else ReplayArchive(rules, folder, players)


class Dataset:
    """Nothing is read until it is asked for, and then a few games at a time. Iterating gives every `Step`."""

    def __init__(
        self,
        rules: Campaign,
        players: Sequence[DatasetPlayer],
        games: int | None,
        read: Callable[[Campaign], Iterator[Episode]],
    ) -> None:
        self.rules, self.players, self.games, self._read = rules, players, games, read

    def episodes(self, player: int | None = None, rules: Campaign | None = None) -> Iterator[Episode]:
        """Of both players, or of 0 (the one who was evaluated, or the person) or 1 (the opponent).

        Where rewards are rebuilt from the games, those of `rules` replace the defaults.
        """
        if player not in (None, *range(seats := kind_of(self.rules).seats(self.rules))):
            raise InputError(f"player cannot be {player!r}: {self.rules.game} has only {['0', '0 and 1'][seats - 1]}")
        return (episode for episode in self._read(rules or self.rules) if player in (None, episode.player))

    def steps(self, player: int | None = None) -> Iterator[Step]:
        return (step for episode in self.episodes(player) for step in episode)

    def __iter__(self) -> Iterator[Step]:
        return self.steps()


def _object(text: str | bytes, path: Path) -> dict[str, Any]:
    try:
        if isinstance(values := json.loads(text), dict):
            return values
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    raise InputError(f"{path} is damaged (it holds no JSON object)")


def _recorded(folder: Path) -> Dataset:
    values = _object(read_text(path := folder / DESCRIPTION), path)
    if isinstance(written_as := values.get("format"), int) and written_as > FORMAT:
        raise InputError(f"{path} has format {written_as}, from a newer Scrimmage; this one reads up to {FORMAT}")
    about = validate(Description, values, f"{path} is damaged")
    rules = parse_campaign(about.rules, str(path))

    def read(rules: Campaign) -> Iterator[Episode]:
        games, latest = 0, None
        for episode in archive(rules, folder).episodes():
            games, latest = games + (episode.game != latest), episode.game
            yield episode
        if games < (about.games or 0):
            raise InputError(
                f"{folder} has only {games:,} of its {about.games:,} games; to use those, lower `games` in {path}"
            )

    return Dataset(rules, about.players, about.games, read)


def _foreign(folder: Path) -> Dataset:
    """Only the id and the keywords of its environment count, and never the entry point."""
    import gymnasium

    metadata = _object((path := folder / MINARI).read_bytes(), path)
    if "env_spec" not in metadata:
        raise InputError(f"{folder} does not say which environment it is of")
    spec = _object(metadata["env_spec"], path)
    try:
        options = {key: value for key, value in spec["kwargs"].items() if key != "render_mode" and value is not None}
        wrappers = [one["name"] for one in spec["additional_wrappers"] if one["name"] not in _HARMLESS_WRAPPERS]
        game, games = f"gymnasium:{spec['id']}", int(metadata["total_episodes"])
        usual = getattr(gymnasium.registry.get(spec["id"]), "max_episode_steps", None)
        if (limit := spec.get("max_episode_steps")) not in (None, usual):
            options["max_episode_steps"] = limit
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error})") from None
    if wrappers:
        raise InputError(f"{folder} was recorded through the wrapper {wrappers[0]}, which {game} does not have here")
    rules = parse_campaign({"game": game, "options": options}, str(path))
    player = DatasetPlayer(name=str(metadata.get("algorithm_name", folder.name)))
    return Dataset(rules, [player], games, lambda rules: archive(rules, folder).episodes())


def _replay_files(path: Path) -> list[Path]:
    """Of a folder: those that people have played, if there are any."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    if (path / DESCRIPTION).exists() or (path / MINARI).exists():
        raise InputError(f"{path} is a whole dataset, so it cannot be named together with others")
    folder = path / REPLAYS if (path / REPLAYS).is_dir() else path
    if not (files := sorted(folder.glob(f"{PLAYED}-*.json")) or sorted(folder.glob("*.json"))):
        raise InputError(f"{path} is not a dataset: it has no {DESCRIPTION}, no {MINARI} and no replays")
    return files


def _replayed(paths: Sequence[Path], game: str | None) -> Dataset:
    """Its rules are those that most of the games have."""
    files: dict[str, list[Path]] = collections.defaultdict(list)  # by their rules, as JSON
    for file in (file for path in paths for file in _replay_files(path)):
        replay = Replay.read(file)
        if not game or replay.game.lower() == game.strip().lower():
            keys = set(find(replay.game).rule_keys)
            files[replay.model_dump_json(include=keys)].append(file)
    if len(games := sorted({json.loads(rules)["game"] for rules in files})) != 1:
        problem = f"are of {' and '.join(games)}; choose one game" if games else f"include no game of {game}"
        raise InputError(f"the replays {problem}")
    rules = parse_campaign(json.loads(max(files, key=lambda rules: len(files[rules]))), "the replays")
    every, kind = [file for same in files.values() for file in same], kind_of(rules)

    def read(rules: Campaign) -> Iterator[Episode]:
        """A replay's own number tells no game from another: on the page, it is the person's side."""
        for number, file in enumerate(every):
            yield from (dataclasses.replace(one, game=number) for one in kind.episodes(rules, [Replay.read(file)]))

    return Dataset(rules, [], len(every), read)


def load(*paths: str | os.PathLike[str], game: str | None = None) -> Dataset:
    """One dataset's folder, or any replay files and folders of them. `game` chooses among replays of several games."""
    found = [Path(os.path.expanduser(path)) for path in paths]  # noqa: PTH111 (pathlib raises for an unknown user)
    if not found:
        raise InputError("name a dataset, or some replays")
    if len(found) == 1 and (part := found[0]).name in (DESCRIPTION, GAMES, MINARI.parent.name) and part.exists():
        found = [part.parent] if any((part.parent / mark).is_file() for mark in (DESCRIPTION, MINARI)) else found
    for mark, opener in ((DESCRIPTION, _recorded), (MINARI, _foreign)):
        if len(found) == 1 and (found[0] / mark).is_file():
            dataset = opener(found[0])
            if game and game.strip().lower() != dataset.rules.game.lower():
                raise InputError(f"{found[0]} has games of {dataset.rules.game}, not of {game}")
            return dataset
    return _replayed(found, game)
