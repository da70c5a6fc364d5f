"""A tournament's ratings beside its cross table."""

import io
import warnings
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .standings import Standing

RATINGS_INCHES = 4.5
LETTER_INCHES = 0.09


def _draw_ratings(axes: Axes, standings: Sequence[Standing]) -> None:
    elo, low, high = np.array([standing.rating for standing in standings]).T
    rows = range(len(standings))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.errorbar(elo, rows, xerr=(elo - low, high - elo), fmt="o", capsize=3)
    axes.set_yticks(rows, [f"{standing.label} ({place})" for place, standing in enumerate(standings, 1)])
    axes.set(title="Rating, with its 95% interval", xlabel="Elo above the mean")
    axes.grid(alpha=0.3)


def _draw_scores(axes: Axes, standings: Sequence[Standing]) -> None:
    scores = np.array([[record.score if record else np.nan for record in row.against] for row in standings])
    axes.imshow(scores, cmap=matplotlib.colormaps["RdBu"].with_extremes(bad="0.75"), vmin=0, vmax=1, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if row != column:
            colour = "white" if abs(score - 0.5) > 0.3 else "black"
            axes.text(column, row, f"{100 * score:.0f}", ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(len(scores)), [str(place) for place in range(1, len(scores) + 1)])
    axes.set(title="Score in % (a draw is half)", xlabel="Against")


def draw(standings: Sequence[Standing], title: str) -> bytes:
    count, image = len(standings), io.BytesIO()
    names, scores = LETTER_INCHES * max(len(standing.label) for standing in standings), max(3.0, 0.36 * count)
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # drawn as a box
        figure = Figure((names + RATINGS_INCHES + scores + 1, max(3.2, 1.3 + 0.33 * count)), layout="constrained")
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=(RATINGS_INCHES, scores))
        _draw_ratings(left, standings)
        _draw_scores(right, standings)
        figure.suptitle(title)
        figure.savefig(image, format="png")
    return image.getvalue()
