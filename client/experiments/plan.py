"""What a sweep is asked for: its seeds, its grid and its search, as campaigns that have all been checked."""

import hashlib
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service

from ..runs import campaigns, references
from ..training import runner
from .groups import settings_of

MAX_RUNS = 1000
CANDIDATES = 20
MAX_NAME = 120  # of a setting, in the name of a folder
LOG_RATIO = 10  # of a range's ends, from which it is searched on a log scale

Setting = Mapping[str, str]  # values by their keys, as `--set` takes them


class Range(NamedTuple):
    low: float
    high: float
    log: bool
    whole: bool


Dimension = Range | list[str]


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        if not (found := re.fullmatch(r"\s*([0-9]{1,18})\s*(?:-\s*([0-9]{1,18})\s*)?", part)):
            raise InputError(f"--seeds {text}: expected seeds and ranges of them, such as 1-5 or 1,2,7-9")
        span = range(int(found[1]), int(found[2] or found[1]) + 1)
        if not 0 < len(span) <= MAX_RUNS - len(seeds):
            raise InputError(f"--seeds {text}: a range goes from low to high, and the limit is {MAX_RUNS:,} seeds")
        seeds += span
    return list(dict.fromkeys(seeds))


def _split(text: str) -> list[str]:
    """At the commas that are outside brackets and double quotes."""
    values, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*"|.', text, re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]


def _by_key(option: str, texts: Sequence[str], form: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not all(split := _split(values)):
            raise InputError(f"{option} {text}: expected {form}")
        if key == "seed" or key in found:
            cause = "seeds are given by --seeds" if key == "seed" else "list all of a key's values in one option"
            raise InputError(f"{option} {text}: {cause}")
        found[key] = split
    return found


def _range(key: str, text: str, default: object) -> Range:
    parts = [part.strip().lower() for part in text.split(":")]
    scale = parts.pop() if parts[-1] in ("log", "linear") else None
    try:
        low, high = map(float, parts)
    except ValueError:
        raise InputError(f"--tune {key}={text}: expected LOW:HIGH, LOW:HIGH:log, LOW:HIGH:linear or A,B") from None
    if not -math.inf < low < high < math.inf or (scale == "log" and low <= 0):
        raise InputError(f"--tune {key}={text}: LOW must be below HIGH, and above 0 on a log scale")
    written_whole = all(part.lstrip("-").isdecimal() for part in parts)
    whole = written_whole if default is None else type(default) is int
    if whole and not (low.is_integer() and high.is_integer()):
        raise InputError(f"--tune {key}={text}: its values are whole numbers")
    return Range(low, high, scale == "log" if scale else 0 < LOG_RATIO * low <= high, whole)


def name_of(setting: Setting, **more: int) -> str:
    """For a folder. Settings that differ get names that differ, even where letter case does not count."""
    plain = ",".join(f"{key}={value}" for key, value in setting.items())
    name = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", plain).lstrip(".-")[:MAX_NAME]
    if name != plain or name != name.lower():
        name += "~" + hashlib.sha256(ascii(plain).encode()).hexdigest()[:6]
    return ",".join(filter(None, [name, *(f"{key}={number}" for key, number in more.items())]))


class SweepPlan:
    """Each of `changes`, `vary` and `tune` is as on the command line. A fault in any is an InputError here."""

    def __init__(
        self,
        campaign: str,
        seeds: Sequence[int],
        vary: Sequence[str] = (),
        tune: Sequence[str] = (),
        changes: Sequence[str] = (),
        steps: int | None = None,
        minutes: float | None = None,
        candidates: int | None = None,
    ) -> None:
        self._name, self._changes, self._limits = campaign, changes, (steps, minutes)
        self.seeds, self.services = list(seeds), dict[Service, None]()
        self.kinds: set[str] = set()
        grid, tuned = _by_key("--vary", vary, "KEY=A,B"), _by_key("--tune", tune, "KEY=LOW:HIGH or KEY=A,B")
        if both := [key for key in tuned if key in grid]:
            raise InputError(f"{both[0]} cannot be both varied and tuned")
        if candidates and not tuned:
            raise InputError("--candidates needs something to --tune")
        self.candidates = (candidates or CANDIDATES) if tuned else 0  # for each setting of the grid
        self.size = math.prod(map(len, grid.values())) * (len(self.seeds) + self.candidates)
        if not 0 < self.size <= MAX_RUNS:
            raise InputError(f"this sweep has {self.size:,} runs; it can have 1 to {MAX_RUNS:,}")
        settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
        self.grid: list[tuple[Setting, Campaign]] = [(setting, self.campaign(setting)) for setting in settings]
        self._check_distinct(self.grid)
        defaults = settings_of(self.grid[0][1])
        self.space: dict[str, Dimension] = {
            key: values if len(values) > 1 else _range(key, values[0], defaults.get(key))
            for key, values in tuned.items()
        }
        for setting, base in self.grid if tuned else ():
            self._check_search(setting, base)

    def campaign(self, setting: Setting) -> Campaign:
        """But for its seed, which is the first."""
        changes = [*self._changes, *(f"{key}={value}" for key, value in setting.items())]
        try:
            loaded = campaigns.with_stopping_rule(campaigns.load(self._name, changes, self.seeds[0]), *self._limits)
            campaign, opponents = runner.line_up(references.anchored(loaded))
        except InputError as error:
            if setting and str(error).startswith("--set"):
                error.args = (f"with {', '.join(changes)}{str(error).removeprefix('--set')}",)
            raise
        if not (campaign.steps or campaign.minutes or campaign.games):
            raise InputError("this campaign may never end; give the sweep --steps or --minutes")
        self.services |= dict.fromkeys(runner.services(campaign, opponents))
        self.kinds.add(kind_of(campaign).name)
        return campaign

    def _check_distinct(self, made: Sequence[tuple[Setting, Campaign]]) -> None:
        seen: dict[str, Setting] = {}
        for setting, campaign in made:
            if (same := seen.setdefault(campaign.model_dump_json(), setting)) is not setting:
                one, other = (", ".join(map("=".join, own.items())) for own in (same, setting))
                cause = "; --steps and --minutes replace every limit" if any(self._limits) and same != setting else ""
                raise InputError(f"{one} and {other} give the same campaign{cause}")

    def _check_search(self, setting: Setting, base: Campaign) -> None:
        if not base.evaluation.games:
            raise InputError("--tune ranks candidates by their evaluations, so evaluation.games cannot be 0")
        for key, dimension in self.space.items():
            if key.partition(".")[0] in ("opponent", "evaluation", *kind_of(base).rule_keys):
                raise InputError(f"--tune {key}: that changes what a candidate is measured against; use --vary")
            ends = dimension if isinstance(dimension, list) else [drawn_text(dimension, end) for end in dimension[:2]]
            self._check_distinct([(own := {**setting, key: end}, self.campaign(own)) for end in ends])


def drawn_text(dimension: Dimension, value: float | str) -> str:
    """Four digits are as much as a search can tell apart, unless its range is narrow."""
    if isinstance(dimension, list) or isinstance(value, str):
        return str(value)
    if dimension.whole:
        return str(int(value))
    magnitude = max(abs(dimension.low), abs(dimension.high)) / (dimension.high - dimension.low)
    return repr(min(max(float(f"{value:.{4 + int(math.log10(2 * magnitude))}g}"), dimension.low), dimension.high))
