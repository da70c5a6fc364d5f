"""The built-in campaigns, campaign files, and the options that change them."""

import contextlib
import functools
import inspect
import textwrap
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from scrimmage.errors import InputError
from scrimmage.settings.campaign import (
    A2C,
    DQN,
    SIZES,
    BloodBowlCampaign,
    Campaign,
    Curriculum,
    Evaluation,
    League,
    Rewards,
    RpsCampaign,
    parse_campaign,
)
from scrimmage.settings.validation import Settings, nearest, read_text

CAMPAIGN_FILE = "campaign.toml"

_STEPS = {1: 300_000, 3: 600_000, 5: 800_000, 7: 1_000_000, 11: 1_200_000}
_LEAGUE_STEPS = {1: 1_500_000, 3: 5_000_000, 5: 6_000_000, 7: 6_000_000, 11: 10_000_000}
_LEAGUE_FIRST_STEPS = 1_000_000
_TUTORIAL_STEPS = {1: 1_000_000, 3: 10_000_000, 5: 100_000_000, 7: 100_000_000, 11: 100_000_000}


def _a2c_tutorial(size: int) -> Campaign:
    return BloodBowlCampaign(
        size=size,
        steps=_TUTORIAL_STEPS[size],
        trials=1,
        games_per_trial=8,
        raw_mask=True,
        ask_forced=True,
        step_limit=2000,
        evaluation=Evaluation(games=100),
        rewards=Rewards(win=0, potential=0),
        learner=A2C(
            network="cnn",
            hidden=256,
            optimizer="rmsprop",
            learning_rate=0.001,
            half_rate_steps=0,
            steps_per_update=20,
            gamma=0.99,
            gae_lambda=1,
            normalize_advantages=False,
            entropy_coef=0.01,
            value_coef=0.5,
            max_grad_norm=0.05,
        ),
    )


def _league(size: int) -> Campaign:
    steps = _LEAGUE_STEPS[size]
    return BloodBowlCampaign(
        size=size,
        opponent="heuristic",
        steps=steps,
        trials=3,
        games_per_trial=192,
        rewards=Rewards(potential=0.02, knocked_down=-0.05, knocked_out=-0.1, casualty=-0.2, progress=0),
        learner=A2C(
            network="planner",
            hidden=48,
            learning_rate=0.003,
            half_rate_steps=0,
            steps_per_update=12,
            gamma=0.999,
            gae_lambda=0.75,
            clip=0.2,
            minibatches=6,
            entropy_coef=0.05,
            value_coef=1,
        ),
        league=League(snapshot_steps=steps // 12),
        curriculum=Curriculum(first_steps=_LEAGUE_FIRST_STEPS if size > 3 else 0, anneal_steps=steps, shaping=0.2),
    )


def _dqn_tutorial() -> Campaign:
    learner = DQN(
        hidden=24,
        learning_rate=0.00025,
        gamma=0.99,
        batch_size=50,
        replay_size=100_000,
        steps_per_update=1,
        target_sync_steps=1000,
        epsilon_end=0.05,
        epsilon_steps=1000,
    )
    return RpsCampaign(opponent="heuristic", games=1000, trials=1, round_reward=0, learner=learner)


@functools.cache
def built_in() -> dict[str, tuple[str, Campaign]]:
    """By name: a description, and the campaign."""
    return {
        "rps": ("DQN against the heuristic player", RpsCampaign(opponent="heuristic", steps=6000, trials=32)),
        "rps-tutorial": ("the DQN tutorial's network and settings, 1,000 trials", _dqn_tutorial()),
        **{
            f"botbowl-{size}": (f"A2C against random, {size} a side", BloodBowlCampaign(size=size, steps=_STEPS[size]))
            for size in SIZES
        },
        **{
            f"botbowl-{size}-league": (
                f"the champion's recipe: a league with the heuristic, {size} a side",
                _league(size),
            )
            for size in SIZES
        },
        **{
            f"botbowl-{size}-tutorial": (f"the A2C tutorial's network and settings, {size} a side", _a2c_tutorial(size))
            for size in SIZES
        },
    }


def listing() -> str:
    return "".join(f"{name:<21}{description}\n" for name, (description, _) in built_in().items())


def read(path: Path) -> Campaign:
    text = read_text(path)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return parse_campaign(values, str(path))


def load(name: str) -> Campaign:
    path = Path(name)
    if name.lower() in built_in():
        if path.is_file() and path.stat().st_size:  # `scrimmage campaign rps > rps` finds an empty one
            raise InputError(f"{name!r} is both a built-in campaign and a file; write ./{name}, or rename the file")
        return built_in()[name.lower()][1]
    if not path.exists():
        near = nearest(name, built_in())
        hint = f"the nearest is {near!r}" if near else "`scrimmage campaign` lists those"
        raise InputError(f"{name!r} is neither a file nor a built-in campaign; {hint}")
    return read(path)


def of_run(run: Path) -> Campaign:
    if not (run / CAMPAIGN_FILE).is_file():
        raise InputError(f"{run} is not a run folder: it has no {CAMPAIGN_FILE}")
    return read(run / CAMPAIGN_FILE)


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


def changed(campaign: Campaign, changes: Sequence[str], seed: int | None) -> Campaign:
    values = campaign.model_dump()
    for change in changes:
        key, equals, text = change.partition("=")
        *tables, name = key.strip().split(".")
        if not equals or not name:
            raise InputError(f"--set {change}: expected KEY=VALUE")
        table = values
        for part in tables:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise InputError(f"--set {change}: {part} is not a table")
        value, is_text = _value(text.strip()), isinstance(table.get(name), str)
        table[name] = text.strip() if is_text and not isinstance(value, str) else value
    return parse_campaign(values if seed is None else values | {"seed": seed}, "--set")


def with_stopping_rule(campaign: Campaign, steps: int | None, minutes: float | None) -> Campaign:
    if steps is None and minutes is None:
        return campaign
    rule = {"steps": steps or 0, "minutes": minutes or 0, "games": 0}
    return parse_campaign(campaign.model_dump() | rule, "the command line")


def _fill(container: tomlkit.TOMLDocument | Table, settings: Settings) -> None:
    fields = type(settings).model_fields
    for name in sorted(fields, key=lambda name: isinstance(getattr(settings, name), Settings)):
        value = getattr(settings, name)
        if isinstance(value, Settings):
            table = tomlkit.table()
            table.add(tomlkit.comment(inspect.getdoc(value) or ""))
            _fill(table, value)
            container.add(name, table)
        else:
            for line in textwrap.wrap(fields[name].description or "", 110):
                container.add(tomlkit.comment(line))
            container.add(name, value)


def to_toml(campaign: Campaign) -> str:
    document = tomlkit.document()
    _fill(document, campaign)
    return tomlkit.dumps(document)
