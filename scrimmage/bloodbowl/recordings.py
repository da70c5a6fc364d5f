"""Replaying botbowl's recorded games on this engine, and finding the first difference."""

import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError, ScrimmageError

from .observation import CHANCE, observe
from .rules import engine
from .state import AWAY, HOME, NOBODY, NOWHERE, ROW, Draw, Event, Place, Weather, blank_game

Json = dict[str, Any]

FORMAT = 1
CHECKSUM_SCALE = 2160  # every value of an observation is a multiple of its inverse
CHANCE_TOLERANCE = 1e-4  # on the sum of a layer of float32
_ONLY = np.zeros(1, np.int64)
_OPENERS: dict[str, Callable[..., IO[str]]] = {".xz": lzma.open, ".gz": gzip.open}


class DifferenceError(ScrimmageError):
    """The engine did not do what botbowl did."""


def read(path: Path) -> Iterator[Json]:
    """The games of a JSON Lines file, which may be compressed."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as lines:
            yield from (json.loads(line) for line in lines if line.strip())
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is not a readable recording: {error}") from error


def script_dice(games: Array, values: list[int]) -> None:
    """Fix what the next decision of the first game draws. Further draws are random."""
    games["draws"]["value"][0, : len(values)] = values
    games["scripted"][0] = len(values)


def coordinates(square: int) -> list[int]:
    return [-1, -1] if square == NOWHERE else [square % ROW, square // ROW - 1]


def _observed(games: Array) -> Json:
    """The chance of a path is no multiple of the checksum's unit, so with pathfinding that layer is summed apart."""
    spatial, vector, _ = observe(games)
    apart = {}
    if games["pathfinding"][0]:
        apart, spatial[0, CHANCE] = {"chances": round(float(spatial[0, CHANCE].sum(dtype=float)), 6)}, 0
    whole = (np.rint(values * CHECKSUM_SCALE).astype("<i2") for values in (spatial, vector))
    return {"crc": [zlib.crc32(values.tobytes()) for values in whole], **apart}


def describe(games: Array) -> Json:
    """The first game in the terms of a recorded frame, but with every player."""
    g = games[0]
    players, teams = g["players"][: 2 * g["roster"]].tolist(), g["teams"]
    events = [[Event(event).name, int(p >= g["roster"]), p] for event, p in g["events"][: g["event_count"]].tolist()]
    queue = sorted(
        (arrived, p, side) for p, (_, arrived, side, _, place, *_) in enumerate(players) if place == Place.RESERVES
    )
    over = g["side"] == NOBODY
    return {
        "draws": [
            [Draw(kind).name.lower(), sides, value] for value, sides, kind in g["draws"][: g["draw_count"]].tolist()
        ],
        # botbowl reports each casualty twice
        "events": [event for event in events for _ in range(2 if event[0] == Event.CASUALTY.name else 1)],
        "side": None if over else int(g["side"]),
        "half": int(g["half"]),
        "round": int(g["round"]),
        **{name: teams[name].tolist() for name in ("turn", "score", "rerolls", "bribes")},
        "weather": Weather(g["weather"]).name,
        "ball": [*coordinates(int(g["ball"])), int(g["carried"]), int(g["in_air"])] if g["ball"] != NOWHERE else None,
        "active": None if g["active"] == NOBODY else int(g["active"]),
        "players": [
            [Place(place).name.lower(), *coordinates(square), up, stunned, used, moves]
            for square, _, _, _, place, moves, up, stunned, used in players
        ],
        "reserves": [[p for _, p, owner in queue if owner == side] for side in (HOME, AWAY)],
        "legal": sorted(g["legal"][: g["legal_count"]].tolist()),
        **({"crc": None} if over else _observed(games)),
    }


def _compare(games: Array, frame: Json, players: dict[int, list[Any]]) -> Iterator[str]:
    recorded = frame | {"draws": [draw[:3] for draw in frame["draws"]], "players": [*players.values()]}
    for field, ours in describe(games).items():
        theirs = recorded[field]
        if ours == theirs or (field == "chances" and abs(ours - theirs) < CHANCE_TOLERANCE):
            continue
        if field in ("players", "crc") and ours and theirs and len(ours) == len(theirs):
            i = next(i for i in range(len(ours)) if ours[i] != theirs[i])
            part = i if field == "players" else ("spatial", "vector")[i]
            yield f"field {field}[{part}]: botbowl has {theirs[i]}, the engine has {ours[i]}"
        else:
            yield f"field {field}: botbowl has {theirs}, the engine has {ours}"
    if chances := frame.get("obs", {}).get("chances"):
        shown = observe(games).spatial[0, CHANCE].ravel()
        for cell in np.flatnonzero(abs(shown - chances) > CHANCE_TOLERANCE):
            yield f"field obs.chances[{cell}]: botbowl has {chances[cell]}, the engine has {shown[cell]:.6f}"


def _play(games: Array, decision: Json) -> bool:
    script_dice(games, [draw[2] for draw in decision["draws"]])
    return engine.play(games, _ONLY, np.array([decision["action"]], np.int64)) < 0


def replay(recording: Json) -> Array:
    """Check every frame, and return the game as it then stands. Where botbowl crashed, the engine must play on."""
    if recording["format"] != FORMAT:
        raise ValueError(f"format {recording['format']!r} is not the known one, {FORMAT}")
    games = blank_game(recording["size"], raw_mask=True, pathfinding=bool(recording.get("pathfinding")))
    engine.start(games, _ONLY, np.uint64(0), np.zeros(1, np.uint64))
    players: dict[int, list[Any]] = {}
    for number, frame in enumerate(recording["frames"]):
        if number and not _play(games, frame):
            raise DifferenceError(f"frame {number}, field action: {frame['action']} is not legal in the engine")
        players.update({row[0]: row[1:] for row in frame["players"]})
        for difference in _compare(games, frame, players):
            raise DifferenceError(f"frame {number}, {difference}")
    if recording["crash"] and not _play(games, recording["crash"]):
        raise DifferenceError("the action on which botbowl crashed is not legal in the engine")
    if not recording["crash"] and games["side"][0] != NOBODY:
        raise DifferenceError(f"frame {len(recording['frames'])}: the recording stops before the game ends")
    return games


def verify(path: Path) -> tuple[int, int]:
    """Replay a file's games. Returns how many games and decisions it holds."""
    games = decisions = 0
    for games, recording in enumerate(read(path), 1):
        try:
            replay(recording)
        except DifferenceError as error:
            raise DifferenceError(f"{path}: game {games} (seed {recording.get('seed')}), {error}") from None
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: game {games} is not a recorded game: {error!r}") from error
        decisions += len(recording["frames"]) - 1
    if not games:
        raise InputError(f"{path} holds no games")
    return games, decisions
