"""Many series of readings as lines: over each other, or each in its place on the plate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from chalkfit.arrays import Floats
from chalkfit.figures.canvas import BLUE, GREY, SMALL
from chalkfit.figures.labels import literal
from chalkfit.tables.areas import column_letters
from chalkfit.tables.wells import well_place

# Lines get thinner and fainter with the logarithm of their number, from 10 to 1,000.
_LOG_COUNTS, _WIDTHS, _ALPHAS = (1, 3), (1.2, 0.4), (0.9, 0.25)
_MOST_AS_VECTORS = 20_000  # points. More are drawn as an image, which keeps SVG and PDF files small.
_FILLED = 0.8  # of a well's square
_MOST_LABELS = 24  # along one side


def draw_lines(ax: Axes, lines: Sequence[Floats], colour: str, dashes: Any = "-", of_all: int = 1) -> None:
    """Each line is an array of points. `of_all` counts the lines of the whole figure."""
    width, alpha = (float(np.interp(np.log10(of_all), _LOG_COUNTS, ends)) for ends in (_WIDTHS, _ALPHAS))
    drawn = LineCollection(lines, colors=colour, linewidths=width, alpha=alpha, linestyles=dashes)
    drawn.set_rasterized(sum(map(len, lines)) > _MOST_AS_VECTORS)
    drawn.set_zorder(1.5 if colour == GREY else 2)
    ax.add_collection(drawn, autolim=False)


def draw_plate(ax: Axes, wells: Sequence[tuple[str, Floats, Floats]], x_title: str) -> str:
    """From each well's name, x and y. Returns the caption."""
    rows, columns = zip(*(well_place(name) for name, _, _ in wells), strict=True)
    all_x, all_y = (np.concatenate([well[axis] for well in wells]) for axis in (1, 2))
    x_ends, y_ends = (all_x.min(), all_x.max()), (all_y.min(), all_y.max())
    within = (-_FILLED / 2, _FILLED / 2)
    lines = [
        np.column_stack([column + np.interp(x, x_ends, within), row - np.interp(y, y_ends, within)])
        for row, column, (_, x, y) in zip(rows, columns, wells, strict=True)
    ]
    draw_lines(ax, lines, BLUE, of_all=len(set(columns)))
    across, down = range(min(columns), max(columns) + 1), range(min(rows), max(rows) + 1)
    step = 1 if len(across) <= _MOST_LABELS else 2
    ax.set_xticks(across[::step], list(map(str, across[::step])))
    ax.set_yticks(down[::step], [column_letters(row + 1) for row in down[::step]])
    ax.set(xlim=(across[0] - 0.5, across[-1] + 0.5), ylim=(down[-1] + 0.5, down[0] - 0.5))
    borders: dict[str, Any] = {"color": GREY, "linewidth": 0.3, "clip_on": False}
    ax.vlines(np.arange(across.start, across.stop + 1) - 0.5, *ax.get_ylim(), **borders)
    ax.hlines(np.arange(down.start, down.stop + 1) - 0.5, *ax.get_xlim(), **borders)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    scales = f"{x_title} from {x_ends[0]:.3g} to {x_ends[1]:.3g}, and readings from {y_ends[0]:.3g} to {y_ends[1]:.3g}"
    ax.set_xlabel(literal(f"In each well: {scales}", width=80), fontsize=SMALL)
    return f"Each well in its place on the plate. All have the same axes: {scales}."
