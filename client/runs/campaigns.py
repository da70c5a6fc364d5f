"""Campaigns by name and from files, and the options that change them."""

import contextlib
import copy
import inspect
import re
import textwrap
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from scrimmage.errors import InputError
from scrimmage.games.kind import Values
from scrimmage.games.registry import is_game, kind_of, parse_campaign
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.validation import Settings, lower, nearest, read_text

from ..services import offers
from .built_in import BUILT_IN, FAMILIES

CAMPAIGN_FILE = "campaign.toml"
_PLAYER_KEYS = ("opponent", "start_from")  # whose values may be paths that look like numbers
_PPO_KEYS = ("clip", "epochs", "minibatches")


def listing() -> str:
    described = FAMILIES | {name: description for name, (description, _) in BUILT_IN.items()}
    return "".join(f"{name:<21}{description}\n" for name, description in described.items())


def _read(path: Path) -> Values:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _is_id(name: str) -> bool:
    return ":" in name and is_game(name)


def _named(name: str) -> Values:
    path = Path(name)
    if name.lower() in BUILT_IN or _is_id(name):
        if path.is_file() and path.stat().st_size:  # `scrimmage campaign NAME > NAME` finds an empty one
            raise InputError(f"{name!r} is both a built-in campaign and a file; write ./{name}, or rename the file")
        return {"game": name} if _is_id(name) else copy.deepcopy(BUILT_IN[name.lower()][1])
    if not path.exists():
        near = f"gymnasium:{name}" if re.search(r"-v\d+$", name) else nearest(name, BUILT_IN)
        hint = f"the nearest is {near!r}" if near else "`scrimmage campaign` lists those"
        raise InputError(f"{name!r} is neither a file nor a built-in campaign; {hint}")
    return _read(path)


def stem(name: str) -> str:
    """What to call its runs."""
    return re.split("[:/]", name)[-1].strip() if _is_id(name) else Path(name).stem


def _value(text: str) -> Any:
    """A TOML value; a word needs no quotes, and a number may be written as in Python: .001, 5., 1e5."""
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        return int(number) if (number := float(text)).is_integer() and abs(number) < 2**53 else number
    try:
        return tomllib.loads(f"value = {text.lower() if text.lower() in ('true', 'false') else text}")["value"]
    except (ValueError, RecursionError):
        return text


def with_changes(values: Values, changes: Sequence[str]) -> Values:
    """Each change is KEY=VALUE."""
    values = copy.deepcopy(values)
    for change in changes:
        key, equals, text = (part.strip() for part in change.partition("="))
        *tables, name = key.split(".")
        if not equals or not name:
            raise InputError(f"--set {change}: expected KEY=VALUE")
        table = values
        for part in tables:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise InputError(f"--set {change}: {part} is not a table")
        value = _value(text)
        is_float = tables[:1] == ["options"] and isinstance(value, int) and "." in text  # an environment may mind
        table[name] = (
            text if name in _PLAYER_KEYS and not isinstance(value, str) else float(value) if is_float else value
        )
    return values


def _for_algorithm(learner: Values, before: str, after: object) -> Values:
    """What still holds of a learner's settings when its algorithm changes."""
    if after in (None, before):
        return learner
    return {} if "dqn" in (before, after) else {key: value for key, value in learner.items() if key not in _PPO_KEYS}


def load(name: str, changes: Sequence[str] = (), seed: int | None = None) -> Campaign:
    values = _named(name)
    if changes and not _is_id(name):
        before = parse_campaign(values, name).learner.algorithm  # its own faults are not those of the changes
        wanted = with_changes({}, changes).get("learner")
        after = lower(wanted.get("algorithm")) if isinstance(wanted, dict) else None
        values["learner"] = _for_algorithm(values.get("learner", {}), before, after)
    values = with_changes(values, changes) | ({} if seed is None else {"seed": seed})
    source = "--set" if changes else name
    return offers.recorded(parse_campaign(values | {"plugins": {}}, source, examine=True), source)


def of_run(run: Path, examine: bool = False) -> Campaign:
    if not (path := run / CAMPAIGN_FILE).is_file():
        raise InputError(f"{run} is not a run folder: it has no {CAMPAIGN_FILE}")
    campaign = parse_campaign(_read(path), str(path), examine=examine)
    return offers.recorded(campaign, str(path)) if examine else campaign


def with_stopping_rule(campaign: Campaign, steps: int | None, minutes: float | None) -> Campaign:
    if steps is None and minutes is None:
        return campaign
    rule = {"steps": steps or 0, "minutes": minutes or 0, "games": 0, "target_games": 0}
    return parse_campaign(campaign.model_dump() | rule, "the command line")


def _fill(container: tomlkit.TOMLDocument | Table, settings: Settings, hidden: Collection[str] = ()) -> None:
    fields = {name: field for name, field in type(settings).model_fields.items() if name not in hidden}
    for name, value in (settings.model_extra or {}).items():  # keys that plug-ins give a meaning to
        container.add(name, value)
    for name in sorted(fields, key=lambda name: isinstance(getattr(settings, name), Settings | dict)):
        value, table = getattr(settings, name), tomlkit.table()
        if isinstance(value, Settings):
            table.add(tomlkit.comment(inspect.getdoc(value) or ""))
            _fill(table, value, hidden)
        elif isinstance(value, dict):
            table.add(tomlkit.comment(fields[name].description or ""))
            table.update(value)
        else:
            for line in textwrap.wrap(fields[name].description or "", 110):
                container.add(tomlkit.comment(line))
        container.add(name, table if isinstance(value, Settings | dict) else value)


def to_toml(campaign: Campaign) -> str:
    document = tomlkit.document()
    _fill(
        document,
        campaign,
        [*kind_of(campaign).hidden_keys(campaign), *(() if campaign.plugins else ("plugins", "encoder"))],
    )
    return tomlkit.dumps(document)
