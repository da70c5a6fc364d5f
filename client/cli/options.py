"""The options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scrimmage import plugins
from scrimmage.games.registry import CHOICES, RULE_OPTIONS, SHOWPIECE

INTERRUPTED = 130
SEED = click.IntRange(0, 2**63 - 1)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
set_option = click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key of the campaign.")
plugin_option = click.option(
    "--plugin",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    expose_value=False,
    callback=lambda context, option, paths: plugins.use(*paths),
    help="Load a file that registers bots, rewards, networks or environments.",
)


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `rules`: those of its options that were used, by their keys in a campaign."""

    @functools.wraps(command)
    def gathering(changes: tuple[str, ...], **options: Any) -> None:
        from ..runs.campaigns import with_changes

        given = {key: value for key in ("game", *RULE_OPTIONS) if (value := options.pop(key)) is not None}
        command(rules=with_changes(given, changes), **options)

    decorators = [
        click.option("--game", metavar="GAME", help=f"{CHOICES}.  [default: the first run's, or {SHOWPIECE}]")
    ]
    for key, (values, text) in RULE_OPTIONS.items():
        flag = f"--{key}" if values else f"--{key}/--no-{key}"
        decorators.append(
            click.option(flag, type=click.Choice(values, False) if values else None, default=None, help=text)
        )
    decorators.append(
        click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change another of its rules.")
    )
    return functools.reduce(lambda function, decorator: decorator(function), reversed(decorators), gathering)
