"""What has been registered in this process, and the wording of its faults."""

import contextlib
import inspect
import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scrimmage.errors import InputError

from .sources import Source

NAME = r"[a-z][a-z0-9_-]{0,63}"
RESERVED = {"bot": ("random", "heuristic", "champion"), "network": ("mlp", "cnn", "scorer", "planner", "tactician")}


class PluginError(InputError):
    """A plug-in has raised an exception, or broken its contract."""


class Offer(NamedTuple):
    """What a service tells of a plug-in that it has."""

    record: str  # as a campaign keeps it
    encoder: str = ""


def changes(recorded: Mapping[str, str], offers: Mapping[str, Offer]) -> list[str]:
    """How the plug-ins that a run recorded differ from those at hand."""
    return [
        f"its {key} has changed: it was {record}, and is {offers[key].record}"
        if key in offers
        else f"its {key} is not loaded: it was {record}"
        for key, record in recorded.items()
        if key not in offers or not is_same(offers[key].record, record)
    ]


def is_same(record: str, other: str) -> bool:
    """A file may be renamed."""
    return record.rpartition(" ")[2] == other.rpartition(" ")[2]


def describe(error: BaseException, *files: str, otherwise: str = "") -> str:
    """With the innermost line of these files that it came through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: {frames[-1].line}" if frames else otherwise
    return f"{type(error).__name__}: {error}" + (f" ({place})" if place else "")


@dataclass(frozen=True)
class Registration:
    kind: str  # "bot", "reward", "network" or "environment"
    name: str
    function: Any
    source: Source | None = None  # None for a built-in one
    only: str = ""  # the kind of game, or the learner, that a built-in one is for
    batched: bool = False
    potential: bool = False
    encoder: str = ""
    line: int = 0  # at which it was registered

    @property
    def key(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def offer(self) -> Offer:
        assert self.source
        return Offer(f"{self.source.name} sha256:{self.source.digest}", self.encoder)

    @property
    def _place(self) -> str:
        return f"{self.source.name}, line {self.line}" if self.source else "built in"

    def fault(self, problem: str) -> PluginError:
        return PluginError(f"the {self.kind} {self.name!r} {problem} ({self._place})")

    def failure(self, error: BaseException) -> PluginError:
        members = vars(self.function).values() if inspect.isclass(self.function) else [self.function]
        files = [member.__code__.co_filename for member in members if hasattr(member, "__code__")]
        cause = describe(error, str(self.source and self.source.path), *files, otherwise=self._place)
        return PluginError(f"the {self.kind} {self.name!r} failed: {cause}")

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """For a block that calls its code."""
        try:
            yield
        except PluginError:
            raise
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error


ENTRIES: dict[tuple[str, str, str], Registration] = {}  # by kind, name and `only`, oldest first


def add(entry: Registration) -> None:
    if entry.source:
        if entry.kind != "environment" and not (isinstance(entry.name, str) and re.fullmatch(NAME, entry.name)):
            raise entry.fault("needs a name of small letters, digits, _ and -, which starts with a letter")
        if entry.name in RESERVED.get(entry.kind, ()):
            raise entry.fault("has the name of a built-in one")
        for other in ENTRIES.values():
            if other.key == entry.key and not (other.source and other.source.is_replaced_by(entry.source)):
                raise entry.fault(
                    f"has the name of {f'one in {other.source.path}' if other.source else 'a built-in one'}"
                )
    ENTRIES.pop(place := (entry.kind, entry.name, entry.only), None)
    ENTRIES[place] = entry
