"""Two parameters at a time: contours, and the corner plot."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.errors import OptionError, listing
from chalkfit.figures.canvas import (
    BLUE,
    INK,
    ORANGE,
    SMALL,
    add_legend,
    finish,
    literal,
    new_plot,
    one_panel,
    percent,
    tidy,
)
from chalkfit.figures.density import surface, surface_on_grid
from chalkfit.figures.marginals import GAUSSIAN, draw_marginal, scale_of
from chalkfit.figures.quantities import Names, choose, gaussian_of, has_gaussian, label_of, range_of
from chalkfit.figures.scales import Scale
from chalkfit.inference.grids.grid import Grid, require_masses
from chalkfit.results import Result

MASSES = (0.68, 0.95)
DIVERGENCE: dict[str, Any] = {"color": INK, "marker": "x", "markersize": 3.5, "markeredgewidth": 0.8, "linestyle": ""}
_SHADES = 8
_MOST_DIVERGENCES = 300


def contours(
    result: Result, x: str, y: str, *, masses: Sequence[float] = MASSES, gaussian: bool = True, ax: Axes | None = None
) -> Figure:
    """The joint posterior of two quantities: its density, the contours that hold `masses`, and the Gaussian's."""
    names, _ = choose(result, [x, y], 2, len(result.estimates))
    if len(names) != 2:
        raise OptionError(f"Contours are for two different quantities, not {listing(names, most=4)}. Name one level.")
    require_masses(masses, may_be_empty=False)
    panel, scales, grid = one_panel(ax, 4.2, 4.8), [scale_of(result, name) for name in names], result.grid
    scales[0].apply(panel, "x", 0)
    scales[1].apply(panel, "y", 0)
    _draw_pair(panel, result, grid, names, scales, masses, gaussian)
    panel.set(xlabel=literal(label_of(result, names[0])), ylabel=literal(label_of(result, names[1]), 45))
    add_legend(panel, _legend(result, names, masses, gaussian), ax is None)
    caption = f"The joint posterior of {names[0]} and {names[1]}. {_explanation(result, grid, names, masses, gaussian)}"
    return finish(panel, caption, result, ax is None)


def corner(result: Result, names: Names = None, *, gaussian: bool = True) -> Figure:
    """Each parameter's posterior and that of each pair, with divergences marked. By default up to six of them."""
    chosen, omitted = choose(result, names, most=6, limit=12)
    count, grid, scales = len(chosen), result.grid, [scale_of(result, name) for name in chosen]
    # In inches. Matplotlib's automatic layout would take longer than all the drawing.
    side, gap, left, right = max(1.2, 4.0 / count - 0.3 * (count == 1)), 0.1, 0.95, 0.25
    bottom, top = 0.7 + 0.25 * (result.status == "fail"), 0.6 if count < 2 else 0.15
    width, height = left + count * (side + gap) - gap + right, bottom + count * (side + gap) - gap + top
    if count == 1:
        left, height = (left + right) / 2, height - 1.5
    plot = new_plot(height, width, is_laid_out=True)
    box = {"left": left / width, "right": (left + count * (side + gap) - gap) / width, "bottom": bottom / height}
    cells = plot.add_gridspec(count, count, top=1 - top / height, wspace=gap / side, hspace=gap / side, **box)
    letters, ticks = int(side * 14), 3 if count > 2 else 5
    for row in range(count):
        for column in range(row + 1):
            ax = tidy(plot.add_subplot(cells[row, column]))
            scales[column].apply(ax, "x", 0, ticks)
            if column == row:
                draw_marginal(ax, result, grid, chosen[row], scales[row], gaussian)
            else:
                scales[row].apply(ax, "y", 0, ticks)
                pair = [column, row]
                _draw_pair(ax, result, grid, [chosen[n] for n in pair], [scales[n] for n in pair], MASSES, gaussian)
            ax.tick_params(labelbottom=row == count - 1, labelleft=column == 0, labelsize=SMALL - 1)
            tall = (height - top - bottom + gap) / count - gap
            ax.xaxis.set_label_coords(0.5, -0.3 / tall)
            ax.yaxis.set_label_coords(-0.55 / side, 0.5)
            _fit_between_neighbours(ax.xaxis, label_of(result, chosen[column]) * (row == count - 1), letters)
            if column < row:
                _fit_between_neighbours(ax.yaxis, label_of(result, chosen[row]) * (column == 0), letters)
    entries = _legend(result, chosen, MASSES if count > 1 else (), gaussian)
    plot.legend(entries.values(), entries, loc="upper right", frameon=False, fontsize=SMALL)
    caption = f"Each parameter's posterior, darker within its {percent(result.level)} interval"
    caption += ", and that of each pair. " if count > 1 else ". "
    return finish(
        ax, caption + _explanation(result, grid, chosen, MASSES if count > 1 else (), gaussian) + omitted, result
    )


def _fit_between_neighbours(axis: Axis, label: str, letters: int) -> None:
    """Drops ticks that would run into the next panel's, and moves a power of ten from the corner into the label."""
    ticks, transform = np.array(axis.get_majorticklocs()), axis.get_transform()
    low, high = transform.transform(np.array(axis.get_view_interval()))
    places = (transform.transform(ticks) - low) / (high - low)
    inner = ticks[(places > 0.02) & (places < 0.88)]
    axis.set_ticks(inner if len(inner) > 1 else ticks[(places >= 0) & (places <= 1)])
    formatter = axis.get_major_formatter()
    formatter.set_locs(list(axis.get_majorticklocs()))
    offset = formatter.get_offset()
    is_factor = bool(re.fullmatch(r"1e\D?\d+", offset))
    axis.offsetText.set_visible(False)
    if label:
        axis.set_label_text(literal(f"{label} {'/ ' * is_factor}{offset}", letters), fontsize=SMALL + 1)


def _draw_pair(
    ax: Axes,
    result: Result,
    grid: Grid | None,
    names: Sequence[str],
    scales: Sequence[Scale],
    masses: Sequence[float],
    gaussian: bool,
) -> None:
    if result.draws:
        draws = [result.draws[name].ravel() for name in names]
        if grid and all(name in grid.axes for name in names):
            found = surface_on_grid(grid, names, scales, masses)
        else:
            found = surface(draws, scales, [range_of(result, name) for name in names], masses)
        shares = np.linspace(0, 1, _SHADES + 1)[1:] ** 2
        shades = [to_rgba(BLUE, 0.06 + 0.7 * share**0.8) for share in shares[:-1]]
        ax.contourf(found.x, found.y, found.density, 1.001 * found.density.max() * shares, colors=shades)
        ax.contour(found.x, found.y, found.density, np.unique(found.heights), colors=BLUE, linewidths=1.1)
        if len(diverged := divergences(result)[:_MOST_DIVERGENCES]):
            # One that lies beyond the axes is put on their edge.
            places = [np.clip(values[diverged], s.low, s.high) for values, s in zip(draws, scales, strict=True)]
            ax.plot(*places, clip_on=False, **DIVERGENCE)
    if (gaussian or not result.draws) and has_gaussian(result, *names):
        (centre, root), angles = gaussian_of(result, names), np.linspace(0, 2 * np.pi, 121)
        for mass in masses:
            ring = centre[:, None] + np.sqrt(-2 * np.log1p(-mass)) * root @ [np.cos(angles), np.sin(angles)]
            ax.plot(*ring, **GAUSSIAN)
            if not result.draws:
                ax.fill(*ring, color=ORANGE, alpha=0.15, linewidth=0)


def divergences(result: Result) -> Any:
    """Their places among all draws."""
    return np.flatnonzero(result.sampler_statistics.get("diverging", []))


def _shows_gaussian(result: Result, names: Sequence[str], gaussian: bool) -> bool:
    return (gaussian or not result.draws) and any(has_gaussian(result, name) for name in names)


def _legend(result: Result, names: Sequence[str], masses: Sequence[float], gaussian: bool) -> dict[str, Any]:
    entries, held = {}, f", {listing(map(percent, masses))}" * bool(len(masses))
    if result.draws:
        entries[f"posterior{held}"] = Line2D([], [], color=BLUE)
    if _shows_gaussian(result, names, gaussian):
        entries["Gaussian approximation" + held * (not result.draws)] = Line2D([], [], **GAUSSIAN)
    if len(masses) and (count := len(divergences(result))):
        entries[f"{count:,} divergence{'s' * (count > 1)}"] = Line2D([], [], **DIVERGENCE)
    return entries


def _explanation(
    result: Result, grid: Grid | None, names: Sequence[str], masses: Sequence[float], gaussian: bool
) -> str:
    found = [f"The contours hold {listing(map(percent, masses))} of the probability."] * bool(len(masses))
    if not result.draws:
        return " ".join([*found, "This is the Gaussian approximation at the mode: the fit has no draws."])
    is_exact = grid and all(name in grid.axes for name in names)
    found.append("The density is that on the grid." if is_exact else "The density is smoothed from the draws.")
    if _shows_gaussian(result, names, gaussian):
        found.append("Where the dashed Gaussian approximation departs from it, error bars at the mode mislead.")
    if len(masses) and len(divergences(result)):
        found.append("Crosses mark divergences: where they gather, the sampler could not follow the posterior.")
    return " ".join(found)
