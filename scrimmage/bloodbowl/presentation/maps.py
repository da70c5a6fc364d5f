"""Counts for each square, drawn on pitches."""

import io
import textwrap
import warnings
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from scrimmage.compiled.jit import Array

PITCH_INCHES = 5.5
TITLE_CHARACTERS = 110


def draw(grids: Array, headings: Sequence[str], title: str) -> bytes:
    """`grids` is [pitches, height, width], with the crowd around each. Play goes to the right."""
    (count, height, width), image = grids.shape, io.BytesIO()
    colours = matplotlib.colormaps["YlOrRd"].with_extremes(bad="white")
    scale = PowerNorm(0.5, 0, max(1, grids.max()))  # or one busy square would leave all the others pale
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # drawn as a box
        figure = Figure((count * PITCH_INCHES + 1, PITCH_INCHES * height / width + 1.3), dpi=120, layout="constrained")
        pitches = figure.subplots(1, count, squeeze=False)[0]
        for axes, grid, heading in zip(pitches, grids, headings, strict=True):
            shown = axes.imshow(np.ma.masked_equal(grid, 0), cmap=colours, norm=scale)
            axes.add_patch(Rectangle((0.5, 0.5), width - 2, height - 2, fill=False, color="0.2"))
            axes.vlines([1.5, (width - 1) / 2, width - 2.5], 0.5, height - 1.5, color="0.2", linewidth=0.8)
            axes.set_xticks([1, width - 2], ["own end zone", "scores here"])
            axes.set(title=heading, yticks=[], frame_on=False)
            axes.tick_params(length=0)
        figure.colorbar(shown, ax=pitches, shrink=0.8, label="Times, by square", ticks=MaxNLocator(5, integer=True))
        figure.suptitle(textwrap.fill(title, TITLE_CHARACTERS))
        figure.savefig(image, format="png")
    return image.getvalue()
