"""The commands that train, and that show what can be trained."""

import json
import sys
import time
from pathlib import Path

import click

from .options import INTERRUPTED, SEED, json_option, plugin_option, set_option


@click.command()
@click.argument("campaign", required=False)
@click.option("--resume", type=click.Path(path_type=Path), metavar="DIR", help="Continue this run instead.")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="The new run's folder.  [default: in runs/]"
)
@click.option("--seed", type=SEED, metavar="N", help="Replace the campaign's seed.")
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop at this many decisions, counting resumes.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), metavar="M", help="Stop after this much wall time.")
@set_option
@plugin_option
@json_option
def train(
    campaign: str | None,
    resume: Path | None,
    out: Path | None,
    seed: int | None,
    steps: int | None,
    minutes: float | None,
    changes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train an agent. CAMPAIGN is a TOML file, or a name that `scrimmage campaign` lists."""
    began = time.monotonic()
    if (campaign is None) == (resume is None):
        raise click.UsageError("give either a CAMPAIGN or --resume DIR")
    if resume and (out or changes or seed is not None):
        raise click.UsageError("--resume takes only --steps, --minutes and --json")
    from ..runs import campaigns
    from ..signals import run_stoppable
    from ..training import runner

    chosen = campaigns.of_run(resume, examine=True) if resume else campaigns.load(str(campaign), changes, seed)
    chosen = campaigns.with_stopping_rule(chosen, steps, minutes)
    name, path = campaigns.stem(campaign or ""), resume or out
    outcome = run_stoppable(lambda stop: runner.train(chosen, name, path, resume is not None, began, stop))
    if outcome:
        click.echo(json.dumps(outcome.summary()) if as_json else outcome.text())
    sys.exit(0 if outcome and not outcome.report.stopped else INTERRUPTED)


@click.command()
@click.argument("name", required=False)
@set_option
@plugin_option
def campaign(name: str | None, changes: tuple[str, ...]) -> None:
    """List the built-in campaigns, or print one as commented TOML."""
    from ..runs import campaigns

    click.echo(campaigns.to_toml(campaigns.load(name, changes)) if name else campaigns.listing(), nl=False)


COMMANDS = [train, campaign]
