"""A comparison as text, as JSON and as CSV."""

import csv
import io

from rich.console import Console
from rich.table import Column, Table

from .comparison import Comparison, GroupResult
from .estimates import Estimate
from .wording import in_words, interval_text, value_text


def games_text(comparison: Comparison) -> str:
    """How many are behind each run's score."""
    counts = [count for standing in comparison.standings for count in standing.games]
    played = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    return f"{played} {'games' if comparison.opponent else 'episodes'}"


def _table(comparison: Comparison) -> str:
    headings = ("Seeds", "Steps", "Mean", "95% interval", "IQM", "95% interval")
    table = Table("Setting", *(Column(heading, justify="right") for heading in headings), box=None, pad_edge=False)
    for one in comparison.standings:
        cells = [one.group.label, str(len(one.scores)), f"{one.steps:,.0f}"]
        for estimate in (one.mean, one.iqm):
            cells += [value_text(estimate.value, comparison.metric), interval_text(estimate, comparison.metric)]
        table.add_row(*cells)
    console = Console(width=1000, markup=False, emoji=False, highlight=False, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return captured.get().rstrip("\n")


def text(comparison: Comparison) -> str:
    standings, temperatures = comparison.standings, {one.temperature for one in comparison.standings}
    tempered = f" at temperature {min(temperatures)}" if len(temperatures) == 1 else ""
    parts = [
        f"{in_words(comparison.metric)} {comparison.where}. Each run's last policy played {games_text(comparison)}"
        f"{tempered}.\nIntervals are over seeds, and IQM is the interquartile mean.",
        _table(comparison),
    ]
    if comparison.pairs:
        lines = ["The probability that a run of one setting beats a run of another:"]
        for one, other, (probability, interval), verdict in comparison.pairs:
            spread = f" (95% interval {interval[0]:.2f} to {interval[1]:.2f})" if interval else ""
            names = f"{standings[one].group.label} over {standings[other].group.label}"
            lines.append(f"  {names}: {probability:.2f}{spread}: {verdict}")
        parts.append("\n".join(lines))
    return "\n\n".join(filter(None, [*parts, "\n".join(comparison.remarks)]))


def _group(one: GroupResult) -> dict[str, object]:
    runs = one.group.runs
    return {
        "label": one.group.label,
        "settings": one.group.settings,
        "runs": [str(run.path.absolute()) for run in runs],
        "seeds": [run.campaign.seed for run in runs],
        "scores": one.scores,
        "games": one.games,
        "steps": one.steps,
        "temperature": one.temperature,
        "mean": one.mean.value,
        "interval": one.mean.interval and list(one.mean.interval),
        "iqm": one.iqm.value,
        "iqm_interval": one.iqm.interval and list(one.iqm.interval),
        "curve": one.curve._asdict(),
    }


def summary(comparison: Comparison) -> dict[str, object]:
    """For JSON."""
    labels = [one.group.label for one in comparison.standings]
    pairs = [
        {
            "label": labels[one],
            "over": labels[other],
            "probability": probability,
            "interval": interval and list(interval),
            "verdict": verdict,
        }
        for one, other, (probability, interval), verdict in comparison.pairs
    ]
    return {
        "metric": comparison.metric,
        "against": comparison.opponent or None,
        "rules": comparison.ground.rules,
        "version": comparison.ground.version,
        "groups": [_group(one) for one in comparison.standings],
        "pairs": pairs,
        "remarks": comparison.remarks,
    }


def _as_text(cell: str) -> str:
    """So that no spreadsheet takes it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(comparison: Comparison) -> str:
    """A row for each figure."""
    sheet, standings = io.StringIO(), comparison.standings
    writer = csv.writer(sheet, lineterminator="\n")
    conditions = ("metric", "against", "rules", "temperature", "version")
    writer.writerow(["figure", "label", "over", "seeds", "steps", "value", "low", "high", *conditions])

    def write(figure: str, one: GroupResult, steps: float, estimate: Estimate, over: str = "") -> None:
        numbers = [f"{number:.10g}" for number in (steps, estimate.value, *(estimate.interval or ()))]
        ground = comparison.metric, comparison.opponent, comparison.ground.rules, one.temperature
        cells = [
            figure,
            _as_text(one.group.label),
            _as_text(over),
            len(one.scores),
            *numbers,
            *[""] * (4 - len(numbers)),
        ]
        writer.writerow([*cells, *map(_as_text, (*ground, comparison.ground.version))])

    for one in standings:
        write("mean", one, one.steps, one.mean)
        write("iqm", one, one.steps, one.iqm)
    for pair in comparison.pairs:
        one = standings[pair.one]
        write("probability", one, one.steps, pair.probability, standings[pair.other].group.label)
    for one in standings:
        for place, (steps, mean) in enumerate(zip(one.curve.steps, one.curve.mean, strict=True)):
            interval = (one.curve.low[place], one.curve.high[place]) if one.curve.low else None
            write("curve", one, steps, Estimate(mean, interval))
    return sheet.getvalue()
