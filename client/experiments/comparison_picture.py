"""A comparison as a figure of a page's width: curves over seeds, the last policies, and which setting beats which."""

import io
import string
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from .comparison import Comparison, GroupResult
from .estimates import Estimate
from .groups import SHARES
from .wording import in_words

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")  # Okabe and Ito's
MARKERS = "os^Dv<>p"  # for print without colour
WIDTH_INCHES, DOTS_PER_INCH, LINE_LETTERS = 7.0, 240, 120
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
    "grid.linewidth": 0.5,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


class _Shown(NamedTuple):
    standing: GroupResult
    letter: str
    colour: str
    marker: str


def _draw_curves(axes: Axes, shown: Mapping[int, _Shown]) -> None:
    for standing, _, colour, marker in shown.values():
        steps, means, low, high = standing.curve
        axes.plot(steps, means, color=colour, marker=marker, markersize=3, linewidth=1.3, clip_on=False)
        if low:
            axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
    if not any(one.standing.curve.steps for one in shown.values()):
        axes.text(0.5, 0.5, "The runs have no evaluations\nat the same steps", ha="center", transform=axes.transAxes)
    axes.set(title="(a) During training: mean", xlabel="Training steps", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid()


def _draw_estimate(axes: Axes, row: float, estimate: Estimate, colour: str, face: str) -> None:
    if estimate.interval:
        axes.plot(estimate.interval, [row, row], color=colour, linewidth=1.3, marker="|", markersize=4)
    axes.plot(estimate.value, row, "o", color=colour, markerfacecolor=face, markersize=4.5)


def _draw_finals(axes: Axes, shown: Mapping[int, _Shown]) -> None:
    for row, (standing, _, colour, _) in enumerate(shown.values()):
        _draw_estimate(axes, row - 0.25, standing.mean, colour, colour)
        _draw_estimate(axes, row, standing.iqm, colour, "white")
        axes.plot(standing.scores, [row + 0.25] * len(standing.scores), "x", color=colour, markersize=3, mew=0.7)
    axes.set_yticks(range(len(shown)), [one.letter for one in shown.values()])
    axes.set(title="(b) At the end: mean \u25cf, IQM \u25cb, seeds \u00d7", ylim=(len(shown) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")


def _draw_pairs(axes: Axes, pairs: Mapping[str, tuple[Estimate, str]]) -> None:
    axes.axvline(0.5, color="0.4", linewidth=0.8, linestyle="--")
    for row, (estimate, colour) in enumerate(pairs.values()):
        _draw_estimate(axes, row, estimate, colour, colour)
    axes.set_yticks(range(len(pairs)), list(pairs))
    axes.set(title="(c) Probability of improvement", xlim=(0, 1.03), ylim=(len(pairs) - 0.5, -0.5))
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    axes.grid(axis="x")


def _draw_key(figure: Figure, comparison: Comparison, shown: Mapping[int, _Shown], names: list[str]) -> None:
    handles = [Line2D([], [], color=one.colour, marker=one.marker, markersize=3) for one in shown.values()]
    title = f"{in_words(comparison.metric)} {comparison.where}. Bands and bars are 95% intervals over seeds."
    if len(shown) < len(comparison.standings):
        title += f" These are the highest {len(shown)} of {len(comparison.standings)} settings."
    columns = 2 if max(map(len, names)) < LINE_LETTERS / 2 - 10 and len(names) > 1 else 1
    title = textwrap.fill(title, LINE_LETTERS)
    figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False, title=title)


def draw(comparison: Comparison, form: str = "png") -> bytes:
    """As "png", "pdf" or "svg"."""
    standings, image = comparison.standings, io.BytesIO()
    highest = sorted(sorted(range(len(standings)), key=lambda place: -standings[place].mean.value)[: len(COLOURS)])
    looks = zip(highest, string.ascii_uppercase, COLOURS, MARKERS, strict=False)
    shown = {place: _Shown(standings[place], *look) for place, *look in looks}
    pairs = {
        f"{shown[pair.one].letter} > {shown[pair.other].letter}": (pair.probability, shown[pair.one].colour)
        for pair in comparison.pairs
        if pair.one in shown and pair.other in shown
    }
    names = [
        textwrap.fill(f"{letter}: {one.group.label} ({len(one.scores)} seed{'s' * (len(one.scores) > 1)})", 100)
        for one, letter, _, _ in shown.values()
    ]
    heights = [0.5 + 0.35 * len(shown), 0.2 + 0.18 * len(pairs)]
    height = max(2.6, sum(heights) + 1) + 0.3 + 0.15 * len(names)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # drawn as a box
        figure = Figure((WIDTH_INCHES, height), DOTS_PER_INCH, layout="constrained")
        grid = figure.add_gridspec(2, 2, width_ratios=(3, 2.2), height_ratios=heights)
        curves, finals = figure.add_subplot(grid[:, 0]), figure.add_subplot(grid[0, 1] if pairs else grid[:, 1])
        _draw_curves(curves, shown)
        _draw_finals(finals, shown)
        if pairs:
            _draw_pairs(figure.add_subplot(grid[1, 1]), pairs)
        curves.set_ylabel(in_words(comparison.metric))
        finals.set_xlabel(in_words(comparison.metric))
        if comparison.metric in SHARES:
            curves.set_ylim(0, 1)
            curves.yaxis.set_major_formatter(PercentFormatter(1))
            finals.xaxis.set_major_formatter(PercentFormatter(1))
        _draw_key(figure, comparison, shown, names)
        figure.savefig(image, format=form)
    return image.getvalue()
