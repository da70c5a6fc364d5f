"""A run's learning curves. Where there are points, they are the A2C tutorial's three."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from scrimmage.games.kind import Scoring

POINTS = 100  # on a curve, at most
MIN_GAMES = 20  # behind a point
_COUNTS = ("wins", "draws", "losses", "episodes")


def smooth(rows: Sequence[Mapping[str, float]], column: str) -> tuple[list[float], list[float]]:
    """Steps and means per game, over runs of rows that hold enough games."""
    counted = ((row, sum(row.get(result, 0) for result in _COUNTS)) for row in rows)
    played = [(row, games) for row, games in counted if column in row and games > 0]
    enough = max(MIN_GAMES, sum(games for _, games in played) / POINTS)
    steps, means, count, total = list[float](), list[float](), 0.0, 0.0
    for row, games in played:
        count, total = count + games, total + games * row[column]
        if count >= enough or (row is played[-1][0] and (count >= MIN_GAMES or not means)):
            steps.append(row["steps"])
            means.append(total / count)
            count = total = 0.0
    return steps, means


def _panels(scoring: Scoring) -> dict[str, dict[str, str]]:
    """By title, the label of each column."""
    if not scoring.winners:
        return {"Return in training": {"mean_return": "return"}, "Steps an episode": {"mean_length": "steps"}}
    name = scoring.points
    return {
        "Reward a game": {"reward": "reward"},
        **({f"{name.capitalize()} a game": {name: "for", f"{name}_against": "against"}} if name else {}),
        "Results": {"win_rate": "win rate", "score": "score (a draw is half)"},
    }


def draw(rows: Sequence[Mapping[str, float]], scoring: Scoring, first_stage: tuple[int, int] | None = None) -> bytes:
    panels = _panels(scoring)
    figure = Figure((4 * len(panels), 3.6))
    figure.subplots_adjust(0.2 / len(panels), 0.14, 0.99, 0.91, 0.25)
    for axes, (title, curves) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for column, label in curves.items():
            axes.plot(*smooth(rows, column), ".-", markersize=3, label=label)
        axes.set(title=title, xlabel="Steps", xlim=(0, None))
        if first_stage:
            size, steps = first_stage
            axes.set_xlim(axes.get_xlim())
            axes.axvspan(0, steps, color="0.9", label=f"trials begun at size {size}")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        if len(curves) > 1:
            axes.legend()
    if scoring.winners:
        figure.axes[-1].set_ylim(0, 1.02)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
