"""Measurements as marks, however many there are."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba
from matplotlib.lines import Line2D

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.figures.canvas import INK

MOST_MARKS = 20_000  # More merge into a blot, and are slow to draw.
_CELLS_ACROSS, _CELLS_UP = 200, 120
MOST_AS_VECTORS = 1_000  # More are drawn as an image, which keeps SVG and PDF files small.
_MOST_ERROR_BARS = 300  # More would hide the points.
_CROWD = 100  # points, from which on they are fainter or smaller
# Marks shrink with the logarithm of their number: 5 points wide up to 20 of them, and 1.2 from 20,000 on.
_LOG_COUNTS, _SIZES = (1.3, 2.8, 4.3), (5, 2.8, 1.2)
_LIMITS = {-1: ("v", "below a limit"), 1: ("^", "above a limit")}
SIDEWAYS_TRIANGLES = {-1: "<", 1: ">"}  # for limits of what goes along x


def draw_points(
    ax: Axes,
    x: Floats,
    y: Floats,
    colour: str,
    marker: str = "o",
    sides: Ints | None = None,
    errors: Floats | None = None,
    size: float = 1,
    floors: Floats | None = None,
) -> None:
    """The axes must have their scales and ranges. Too many points for marks become a shaded density.

    A row with a finite floor lies between that and its y.
    """
    size *= float(np.interp(np.log10(len(x) + 1), _LOG_COUNTS, _SIZES))
    alpha = 0.85 if len(x) < _CROWD else 0.5
    style: dict[str, Any] = {"linestyle": "", "color": colour, "rasterized": len(x) > MOST_AS_VECTORS, "zorder": 2.2}
    is_measured = np.ones(len(x), bool) if sides is None else sides == 0
    if errors is not None and len(x) <= _MOST_ERROR_BARS:
        ax.vlines(x[is_measured], (y - errors)[is_measured], (y + errors)[is_measured], color=colour, linewidth=0.8)
    if len(x) > MOST_MARKS:
        _draw_cloud(ax, x[is_measured], y[is_measured], colour)
    else:
        ax.plot(x[is_measured], y[is_measured], marker=marker, ms=size, alpha=alpha, mew=0, **style)
    is_between = np.zeros(len(x), bool) if floors is None else np.isfinite(floors)
    if floors is not None and is_between.any():
        _draw_intervals(ax, x[is_between], floors[is_between], y[is_between], colour, size)
    for side, (triangle, _) in _LIMITS.items():
        if sides is not None and len(rows := np.flatnonzero((sides == side) & ~is_between)):
            rows = rows[:: 1 + len(rows) // MOST_MARKS]
            ax.plot(x[rows], y[rows], marker=triangle, ms=size + 1.5, mfc="white", mew=0.9, **style)


def limit_entries(sides: Ints, is_sideways: bool = False) -> dict[str, Any]:
    """For the legend."""
    entries = {}
    for side, (upright, label) in _LIMITS.items():
        if (sides == side).any():
            marker = SIDEWAYS_TRIANGLES[side] if is_sideways else upright
            entries[label] = Line2D([], [], linestyle="", marker=marker, color=INK, mfc="white")
    return entries


def interval_entries(is_between: Bools) -> dict[str, Any]:
    """For the legend."""
    bar = Line2D([], [], linestyle="", marker="|", ms=10, mew=1.6, color=INK)
    return {"between two limits": bar} if is_between.any() else {}


def _draw_intervals(ax: Axes, x: Floats, lows: Floats, highs: Floats, colour: str, size: float) -> None:
    """Bars with a tick at each end, so that a narrow one is still seen and those at one x can be told apart."""
    shown = slice(None, None, 1 + len(x) // MOST_MARKS)
    x, lows, highs = x[shown], lows[shown], highs[shown]
    alpha = 0.6 if len(x) < _CROWD else 0.35
    style: dict[str, Any] = {"color": colour, "alpha": alpha, "rasterized": len(x) > MOST_AS_VECTORS, "zorder": 2.2}
    # On a log axis, a bar from 0 runs off the bottom.
    ax.vlines(x, np.maximum(lows, ax.get_ylim()[0]), highs, linewidth=0.3 * size, **style)
    ax.plot(np.tile(x, 2), np.append(lows, highs), linestyle="", marker="_", ms=size, mew=0.9, **style)


def _draw_cloud(ax: Axes, x: Floats, y: Floats, colour: str) -> None:
    """Points that have a cell to themselves keep their marks, so outliers are not lost."""
    cells, edges = [], []
    for axis, values, count in ((ax.xaxis, x, _CELLS_ACROSS), (ax.yaxis, y, _CELLS_UP)):
        transform = axis.get_transform()
        low, high = transform.transform(np.array(axis.get_view_interval()))
        cells.append(np.floor((transform.transform(values) - low) / (high - low) * count))
        edges.append(transform.inverted().transform(np.linspace(low, high, count + 1)))
    rows = np.flatnonzero((cells[0] >= 0) & (cells[0] < _CELLS_ACROSS) & (cells[1] >= 0) & (cells[1] < _CELLS_UP))
    codes = (cells[1][rows] * _CELLS_ACROSS + cells[0][rows]).astype(int)
    counts = np.bincount(codes, minlength=_CELLS_ACROSS * _CELLS_UP)
    shades = LinearSegmentedColormap.from_list("", [to_rgba(colour, 0.2), to_rgba(colour, 0.65)])
    shaded = np.ma.masked_less(counts, 2).reshape(_CELLS_UP, _CELLS_ACROSS)
    ax.pcolormesh(*edges, shaded, cmap=shades, norm=LogNorm(1, max(counts.max(), 2)), rasterized=True, zorder=0.9)
    alone = rows[counts[codes] == 1]
    size = 2.5 if len(alone) < _CROWD else 1.6
    ax.plot(x[alone], y[alone], linestyle="", marker="o", ms=size, mew=0, color=colour, alpha=0.6, rasterized=True)
