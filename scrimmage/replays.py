"""A replay: one JSON file with all that is needed to play a game again."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .errors import InputError
from .settings.campaign import Size
from .settings.validation import Settings, validate

FORMAT = 1
RULES = 1  # goes up whenever the same seed and actions would give another game
MAX_ACTIONS = 10_000
MAX_BYTES = 1 << 18
REPLAYS = "replays"  # the folder within a run, and within the folder of runs

Unsigned = Annotated[int, Field(ge=0, lt=2**64)]


class Contestant(Settings):
    name: str = Field(max_length=4096)
    policy: str | None = Field(default=None, max_length=4096)
    """Of a learned player: "champion", or a path that starts with a dot, from the folder that holds `replays`."""
    steps: Unsigned | None = None
    """How far it had been trained."""


class Replay(Settings):
    """Pairs are home then away or, in rock-paper-scissors, the first player then the second."""

    format: int = Field(default=FORMAT, ge=1)
    rules: int = RULES
    game: Literal["bloodbowl", "rps"]
    size: Size | None = None
    seed: Unsigned = 0
    number: Unsigned = 0
    raw_mask: bool = False
    ask_forced: bool = False
    players: list[Contestant] = Field(min_length=2, max_length=2)
    score: list[Unsigned] = Field(min_length=2, max_length=2)
    truncated: bool = False
    actions: list[Annotated[int, Field(ge=0, lt=2**16)]] = Field(max_length=MAX_ACTIONS)

    @model_validator(mode="after")
    def _needs_size(self) -> Self:
        if self.game == "bloodbowl" and self.size is None:
            raise ValueError("a Blood Bowl replay needs a size")
        return self

    def encode(self) -> bytes:
        return json.dumps(self.model_dump(exclude_none=True), separators=(",", ":")).encode() + b"\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError("it is over the limit of 256 KiB")
            values = json.loads(data)
            written_as, rules = int(values["format"]), int(values["rules"])
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} is damaged or not a replay ({cause})") from None
        if written_as > FORMAT:
            raise InputError(f"{path} has format {written_as}, from a newer Scrimmage; this one reads up to {FORMAT}")
        if rules != RULES:
            raise InputError(f"{path} was played by version {rules} of the rules; this Scrimmage has version {RULES}")
        try:
            return validate(cls, values, f"{path} is damaged")
        except InputError as error:
            raise InputError(f"{error!s:.500}") from None  # it quotes the wrong value, which may be every action
