"""A replay: one JSON file with all that is needed to play a game again."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from .errors import InputError
from .games.registry import find, is_game, kind_of
from .settings.validation import Settings, validate

if TYPE_CHECKING:
    from .protocol.pb.campaign_pb2 import Result
    from .settings.campaign import Campaign

FORMAT = 1
RULES = 1  # goes up whenever the same seed and actions would give another game
MAX_ACTIONS = 10_000
MAX_BYTES = 4 << 20
REPLAYS = "replays"  # the folder within a run, and within the folder of runs
PLAYED = "play"  # begins the name of a game that a person has played

Unsigned = Annotated[int, Field(ge=0, lt=2**64)]


class Contestant(Settings):
    name: str = Field(max_length=4096)
    policy: str | None = Field(default=None, max_length=4096)
    """Of a learned player: "champion", or a path that starts with a dot, from the folder that holds `replays`."""
    steps: Unsigned | None = None
    """How far it had been trained."""


class Replay(Settings):
    """Each kind of game adds its own keys."""

    format: int = Field(default=FORMAT, ge=1)
    rules: int = RULES
    game: str
    seed: Unsigned = 0
    number: Unsigned = 0
    players: list[Contestant] = Field(min_length=2, max_length=2)
    score: list[Unsigned] = Field(min_length=2, max_length=2)
    truncated: bool = False
    actions: list[Annotated[int, Field(ge=0, lt=2**16)]] = Field(max_length=MAX_ACTIONS)

    def encode(self) -> bytes:
        return json.dumps(self.model_dump(exclude_none=True), separators=(",", ":")).encode() + b"\n"

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Replay":
        """Of the class that its game has."""
        try:
            with Path(path).open("rb") as file:
                return cls.decode(file.read(MAX_BYTES + 1), str(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    @classmethod
    def decode(cls, data: bytes, path: str) -> "Replay":
        """`path` says where it is from."""
        try:
            if len(data) > MAX_BYTES:
                raise ValueError("it is over the limit of 4 MiB")
            values = json.loads(data)
            written_as, rules = int(values["format"]), int(values["rules"])
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} is damaged or not a replay ({cause})") from None
        if written_as > FORMAT:
            raise InputError(f"{path} has format {written_as}, from a newer Scrimmage; this one reads up to {FORMAT}")
        if rules != RULES:
            raise InputError(f"{path} was played by version {rules} of the rules; this Scrimmage has version {RULES}")
        if not isinstance(game := values.get("game"), str) or not is_game(game):
            raise InputError(f"{path} is damaged: its game cannot be {game!r:.100}")
        try:
            return validate(find(game).replay_class(), values, f"{path} is damaged")
        except InputError as error:
            raise InputError(f"{error!s:.500}") from None  # it quotes the wrong value, which may be every action


def replay_under(rules: "Campaign", values: dict[str, Any]) -> Replay:
    """With each of the rules that the game's replays record."""
    replay = kind_of(rules).replay_class()
    return replay.model_validate(rules.model_dump(include=set(replay.model_fields)) | values)


def replay_of(result: "Result", rules: "Campaign", players: Sequence[Contestant]) -> Replay:
    """`players` are in the trial's order."""
    kind = kind_of(rules)
    own, order = kind.replay_values(rules, result), -1 if kind.is_flipped(rules, result.game) else 1
    values = own | {"score": own["score"][::order]}
    recorded = {"rules": result.recording.rules, "seed": result.recording.seed, "truncated": result.truncated}
    return replay_under(rules, values | recorded | {"number": result.game, "players": list(players)[::order]})
