"""A run's learning curves. Its evaluations lead, and its training games follow."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from scrimmage.games.kind import Scoring
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign

from .results import Series, headline, opponent_label
from .sheets import Row

POINTS = 100  # on a curve, at most
MIN_GAMES = 20  # behind a point
_COUNTS = ("wins", "draws", "losses", "episodes")
_STYLES = ("o-", "--")


def smooth(rows: Sequence[Mapping[str, float]], column: str) -> tuple[list[float], list[float]]:
    """Steps and means per game, over runs of rows that hold enough games."""
    counted = ((row, sum(row.get(result, 0) for result in _COUNTS)) for row in rows)
    played = [(row, games) for row, games in counted if column in row and games > 0]
    enough = max(MIN_GAMES, sum(games for _, games in played) / POINTS)
    steps, means, count, total = list[float](), list[float](), 0.0, 0.0
    for row, games in played:
        count, total = count + games, total + games * row[column]
        if count >= enough or (row is played[-1][0] and count >= MIN_GAMES):
            steps.append(row["steps"])
            means.append(total / count)
            count = total = 0.0
    return steps, means


def _panels(scoring: Scoring) -> dict[str, dict[str, str]]:
    """By title, the label of each column."""
    if not scoring.winners:
        return {"Return": {"mean_return": "return"}, "Steps an episode": {"mean_length": "steps"}}
    name = scoring.points
    return {
        "Results": {"win_rate": "win rate", "score": "score (a draw is half)"},
        **({f"{name.capitalize()} a game": {name: "scored", f"{name}_against": "conceded"}} if name else {}),
        "Reward a game": {"reward": "reward"},
    }


def _legend(axes: Axes, entries: Mapping[str, Artist]) -> None:
    for text in axes.legend(entries.values(), entries, fontsize="small").get_texts():
        text.set_parse_math(False)


def _plot_evaluations(axes: Axes, columns: Mapping[str, str], evaluations: Sequence[Series], banded: str) -> None:
    """A colour for each opponent, and a kind of line for each column."""
    entries: dict[str, Artist] = {}
    for number, series in enumerate(evaluations):
        colour = f"C{number % 10}"
        for (column, label), style in zip(columns.items(), _STYLES, strict=False):
            rows = [row for row in series.curve if column in row]
            axes.plot(*([row[key] for row in rows] for key in ("steps", column)), style, color=colour, ms=3)
            if len(columns) > 1:
                entries[label] = axes.plot([], style, color="0.35" if number else colour, ms=3)[0]
        if banded in columns:
            rows = [row for row in series.curve if "interval_low" in row and "interval_high" in row]
            steps, low, high = ([row[key] for row in rows] for key in ("steps", "interval_low", "interval_high"))
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
    for number, series in enumerate(evaluations if len(evaluations) > 1 else ()):
        name = f"against {opponent_label(series.opponent)}" if series.opponent else "evaluations"
        entries[name if name not in entries else f"{name} ({number + 1})"] = Patch(color=f"C{number % 10}")
    if len(entries) > 1:
        _legend(axes, entries)


def _plot_training(axes: Axes, columns: Mapping[str, str], rows: Sequence[Row], stage: tuple[int, int] | None) -> None:
    entries: dict[str, Artist] = {}
    for (column, label), style in zip(columns.items(), _STYLES, strict=False):
        entries[label] = axes.plot(*smooth(rows, column), style, color="0.35", ms=2)[0]
    if stage:
        entries[f"trials begun at size {stage[0]}"] = axes.axvspan(0, stage[1], color="0.9")
    if len(entries) > 1:
        _legend(axes, entries)


def _captions(campaign: Campaign, evaluations: Sequence[Series]) -> list[str]:
    kind = kind_of(campaign)
    games = "games" if kind.scoring(campaign).winners else "episodes"
    against = f" against {opponent_label(campaign.opponent)}" if kind.seats(campaign) > 1 else ""
    training = f"Training {games}{against}, counted as they end: they include exploration, and lag behind the policy"
    if not evaluations:
        return [training]
    names = " and ".join(dict.fromkeys(opponent_label(series.opponent) for series in evaluations if series.opponent))
    counts = [row["games"] for series in evaluations for row in series.curve]
    played = " to ".join(f"{count:,.0f}" for count in sorted({min(counts), max(counts)}))
    where = f"{f'against {names} ' if names else ''}{kind.setting(campaign)}"
    return [f"Evaluations {where}: {played} {games} each, with the 95% interval over {games}", training]


def draw(campaign: Campaign, rows: Sequence[Row], evaluations: Sequence[Series]) -> bytes:
    """The evaluations, if there are any, above the training games."""
    kind, image = kind_of(campaign), io.BytesIO()
    scoring, captions = kind.scoring(campaign), _captions(campaign, evaluations)
    panels, end = _panels(scoring), max([1, *(row["steps"] for row in rows)])
    figure = Figure((12, 3.6 * len(captions)))
    figure.subplots_adjust(0.055, 0.14 / len(captions), 0.99, 1 - 0.18 / len(captions), 0.2, 0.47)
    grid = figure.subplots(len(captions), len(panels), squeeze=False)
    for line, (caption, all_axes) in enumerate(zip(captions, grid, strict=True)):
        top = 1 - (line + 0.025) / len(captions)
        figure.text(0.01, top, caption, va="top", fontweight="bold", parse_math=False)
        for axes, (title, columns) in zip(all_axes, panels.items(), strict=True):
            if line + 1 < len(captions):
                _plot_evaluations(axes, columns, evaluations, headline(scoring))
            else:
                _plot_training(axes, columns, rows, kind.first_stage(campaign))
            axes.set(xlabel="Steps", xlim=(0, 1.02 * end))
            axes.set_title(title, y=1)  # with a place given, Matplotlib is spared measuring everything
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(alpha=0.3)
        if scoring.winners:
            all_axes[0].set_ylim(0, 1.02)
    figure.savefig(image, format="png")
    return image.getvalue()
