"""The commands that work on many runs."""

import json
import sys
from pathlib import Path

import click

from .options import INTERRUPTED, json_option, plugin_option, rule_options, set_option

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("campaign")
@click.option("--seeds", default="1-5", metavar="1-5", show_default=True, help="Seeds and ranges, as in 1,2,7-9.")
@click.option("--vary", multiple=True, metavar="KEY=A,B", help="Try each value, with each of any other key's.")
@click.option(
    "--tune",
    multiple=True,
    metavar="KEY=LOW:HIGH",
    help="Search this range, or a list A,B, and then train the winner on the seeds.",
)
@click.option("--candidates", type=click.IntRange(1), metavar="N", help="Runs in a search.  [default: 20]")
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="DIR", help="The sweep's folder.")
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop each run at this many decisions.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), metavar="M", help="Or after this much wall time.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="Runs at once.  [default: fills the machine]")
@set_option
@plugin_option
@json_option
def sweep(
    campaign: str,
    seeds: str,
    vary: tuple[str, ...],
    tune: tuple[str, ...],
    candidates: int | None,
    out: Path,
    steps: int | None,
    minutes: float | None,
    jobs: int | None,
    changes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train many seeds and settings of a campaign.

    The same command resumes a sweep that was stopped or killed, and more seeds or values extend it.
    """
    from ..experiments import sweep as sweeping
    from ..experiments.plan import SweepPlan, parse_seeds
    from ..signals import run_stoppable

    plan = SweepPlan(campaign, parse_seeds(seeds), vary, tune, changes, steps, minutes, candidates)
    swept = run_stoppable(lambda stop: sweeping.sweep(plan, out, stop, jobs))
    click.echo(json.dumps(swept.summary()) if as_json else swept.text())
    sys.exit(INTERRUPTED if swept.stopped else 0 if swept.is_whole else 1)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN_OR_SWEEP...")
@click.option("--against", metavar="PLAYER", help="Measure every run against this player.  [default: their own]")
@rule_options
@click.option("--games", type=click.IntRange(1, 1_000_000), metavar="N", help="Measure every run again, over so many.")
@click.option("--metric", metavar="COLUMN", help="Of the evaluations.  [default: win_rate, or mean_return]")
@click.option(
    "--out",
    type=_FILE,
    metavar="FILE.png",
    help="The picture, which may also be a PDF or an SVG.  [default: compare.png, numbered if that exists]",
)
@click.option("--csv", "sheet", type=_FILE, metavar="FILE.csv", help="Also write every figure as a row.")
@plugin_option
@json_option
def compare(
    paths: tuple[Path, ...],
    against: str | None,
    rules: dict[str, object],
    games: int | None,
    metric: str | None,
    out: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Compare settings over their seeds, with intervals.

    Runs are grouped by the settings in which they differ.
    """
    from ..experiments import comparison, comparison_tables
    from ..experiments import comparison_files as files
    from ..signals import run_until_stopped

    files.check_output("--out", out or files.PICTURE, files.PICTURE_FORMS)
    if sheet:
        files.check_output("--csv", sheet, files.SHEET_FORMS)
    compared, picture = run_until_stopped(comparison.compare(paths, against, rules, games, metric)), None
    try:
        if sheet:
            files.store_sheet(compared, sheet)
        picture = files.store_picture(compared, out)
    finally:  # the figures are worth having without their files
        summary = comparison_tables.summary(compared) | {"picture": picture and str(picture.absolute())}
        click.echo(json.dumps(summary) if as_json else comparison_tables.text(compared))
    if not as_json:
        click.echo(f"\nPicture: {picture}")


COMMANDS = [sweep, compare]
