"""Two parameters at a time: contours, and the corner plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import OptionError, counted, listing
from chalkfit.figures.canvas import BLUE, INK, ORANGE, ROUND_STEPS, SMALL, finish, new_plot, one_panel, tidy
from chalkfit.figures.density import surface, surface_on_grid
from chalkfit.figures.labels import letters_in, width_of
from chalkfit.figures.legends import add_legend
from chalkfit.figures.marginals import GAUSSIAN, draw_marginal, scale_of
from chalkfit.figures.quantities import Names, choose, has_gaussian, label_axes, labels_of
from chalkfit.figures.scales import Scale
from chalkfit.inference.grids.grid import Grid, require_masses
from chalkfit.prediction.draws import gaussian_of, range_of
from chalkfit.results import Result
from chalkfit.rounding import percent

MASSES = (0.68, 0.95)
DIVERGENCE: dict[str, Any] = {"color": INK, "marker": "x", "markersize": 3.5, "markeredgewidth": 0.8, "linestyle": ""}
_SHADES = 8
_MOST_DIVERGENCES = 300  # More crosses would hide the contours.
_BY_DEFAULT, _MOST = 6, 12  # quantities in a corner plot, whose panels grow as the square of their number
_POINTS_OF_AN_ELLIPSE = 121
_FINER_TICKS = 10
_LETTERS_A_LINE = 1.8  # the height of a label
_OVERHANG = 0.3  # letters by which a label may reach into the gap between panels


def contours(
    result: Result, x: str, y: str, *, masses: Sequence[float] = MASSES, gaussian: bool = True, ax: Axes | None = None
) -> Figure:
    """The joint posterior of two quantities: its density, the contours that hold `masses`, and the Gaussian's.

    Args:
        result: A fit, from `chalkfit.fit`.
        x: The quantity along the horizontal axis, such as "a" or "IC50[parent]".
        y: The quantity along the vertical axis.
        masses: The share of the probability that each contour holds, between 0 and 1.
        gaussian: Whether to add the ellipses of the Gaussian approximation. A fit without draws always has them.
        ax: The axes to draw on. By default a new figure is made.
    """
    names, _ = choose(result, [x, y], by_default=2, most=len(result.estimates))
    if len(names) != 2:
        raise OptionError(f"Contours are for two different quantities, not {listing(names, most=4)}. Name one level.")
    require_masses(masses, may_be_empty=False)
    panel = one_panel(ax, height=4.2, width=4.8)
    grid = result.grid
    scales = [scale_of(result, name) for name in names]
    scales[0].apply(panel, "x", margin=0)
    scales[1].apply(panel, "y", margin=0)
    _draw_pair(panel, result, grid, names, scales, masses, gaussian)
    x_label, y_label = labels_of(result, names, width=42)
    panel.set(xlabel=x_label, ylabel=y_label)
    add_legend(panel, _legend(result, names, masses, gaussian), ax is None)
    caption = f"The joint posterior of {names[0]} and {names[1]}. {_explanation(result, grid, names, masses, gaussian)}"
    return finish(panel, caption, result, ax is None)


def corner(result: Result, names: Names = None, *, gaussian: bool = True) -> Figure:
    """Each parameter's posterior and that of each pair, with divergences marked.

    Args:
        result: A fit, from `chalkfit.fit`.
        names: Up to 12 quantities. A name without brackets stands for all of its levels. By default six parameters.
        gaussian: Whether to add the Gaussian approximation, dashed. A fit without draws shows only that.
    """
    chosen, omitted = choose(result, names, _BY_DEFAULT, _MOST)
    count = len(chosen)
    grid = result.grid
    scales = [scale_of(result, name) for name in chosen]
    plot, cells, panel_width, panel_height = _lay_out_corner(count, has_warning=result.status == "fail")
    letters = letters_in(panel_width, SMALL - 1)
    lowest: list[Axis] = []
    leftmost: list[Axis] = []
    for row in range(count):
        for column in range(row + 1):
            ax = tidy(plot.add_subplot(cells[row, column]))
            scales[column].apply_within(ax, letters, margin=0)
            if column == row:
                draw_marginal(ax, result, grid, chosen[row], scales[row], gaussian)
            else:
                scales[row].apply(ax, "y", margin=0, ticks=4 if count > 2 else 5)
                pair = [chosen[column], chosen[row]]
                _draw_pair(ax, result, grid, pair, [scales[column], scales[row]], MASSES, gaussian)
            is_lowest, is_leftmost = row == count - 1, column == 0
            ax.tick_params(labelbottom=is_lowest, labelleft=is_leftmost, labelsize=SMALL - 1)
            ax.xaxis.set_label_coords(0.5, -0.3 / panel_height)
            ax.yaxis.set_label_coords(-0.55 / panel_width, 0.5)
            _keep_clear_of_neighbours(ax.xaxis, letters)
            lowest += [ax.xaxis] if is_lowest else []
            if column < row:
                _keep_clear_of_neighbours(ax.yaxis, letters)
                leftmost += [ax.yaxis] if is_leftmost else []
    label_axes(result, chosen, lowest, letters_in(panel_width, SMALL + 1))
    label_axes(result, chosen[1:], leftmost, letters_in(panel_height, SMALL + 1))
    masses = MASSES if count > 1 else ()
    entries = _legend(result, chosen, masses, gaussian)
    plot.legend(entries.values(), entries, loc="upper right", frameon=False, fontsize=SMALL)
    caption = f"Each parameter's posterior, darker within its {percent(result.level)} interval"
    if count > 1:
        caption += ", and that of each pair"
    caption += f". {_explanation(result, grid, chosen, masses, gaussian)}{omitted}"
    return finish(ax, caption, result)


def _lay_out_corner(count: int, has_warning: bool) -> tuple[Figure, GridSpec, float, float]:
    """The figure, its cells, and a panel's width and height in inches.

    Matplotlib's own layout would take longer than all the drawing.
    """
    gap, left, right = 0.1, 1.1, 0.25
    bottom = 1.1 if has_warning else 0.85
    if count == 1:  # A lone density needs no labels on its left, and has the legend above it.
        left = right = (left + right) / 2
        panel_width, panel_height, top = 3.7, 2.2, 0.6
    else:
        panel_width = panel_height = max(1.2, 4.0 / count)
        top = 0.15
    end_of_panels = left + count * (panel_width + gap) - gap
    width = end_of_panels + right
    height = bottom + count * (panel_height + gap) - gap + top
    plot = new_plot(height, width, is_laid_out=True)
    box = {"left": left / width, "right": end_of_panels / width, "bottom": bottom / height, "top": 1 - top / height}
    cells = plot.add_gridspec(count, count, wspace=gap / panel_width, hspace=gap / panel_height, **box)
    return plot, cells, panel_width, panel_height


def _keep_clear_of_neighbours(axis: Axis, letters: float) -> None:
    """Drops the ticks whose labels would reach past the edge of the panel, which is so many letters long."""
    ticks = _clear_ticks(axis, np.array(axis.get_majorticklocs()), letters)
    if len(ticks) < 2:  # One tick would give no scale.
        finer = MaxNLocator(_FINER_TICKS, steps=ROUND_STEPS).tick_values(*axis.get_view_interval())
        if len(inner := _clear_ticks(axis, np.array(finer), letters)) > 1:
            ticks = inner[[0, -1]]
    axis.set_ticks(ticks)
    axis.offsetText.set_visible(False)


def _clear_ticks(axis: Axis, ticks: Floats, letters: float) -> Floats:
    transform = axis.get_transform()
    low, high = transform.transform(np.array(axis.get_view_interval()))
    places = (transform.transform(ticks) - low) / (high - low)
    labels = axis.get_major_formatter().format_ticks(list(ticks))
    sizes = np.array([width_of(label) if isinstance(axis, XAxis) else _LETTERS_A_LINE for label in labels])
    return ticks[np.minimum(places, 1 - places) * letters >= np.maximum(sizes / 2 - _OVERHANG, 0)]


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
        _draw_posterior(ax, result, grid, names, scales, masses)
    if (gaussian or not result.draws) and has_gaussian(result, *names):
        _draw_ellipses(ax, result, names, masses)


def _draw_posterior(
    ax: Axes, result: Result, grid: Grid | None, names: Sequence[str], scales: Sequence[Scale], masses: Sequence[float]
) -> None:
    draws = [result.draws[name].ravel() for name in names]
    if grid and all(name in grid.axes for name in names):
        found = surface_on_grid(grid, names, scales, masses)
    else:
        found = surface(draws, scales, [range_of(result, name) for name in names], masses)
    # Squares put more shades into the tails. The last ends just above the peak, so that the peak is filled too.
    shares = np.linspace(0, 1, _SHADES + 1)[1:] ** 2
    heights = 1.001 * found.density.max() * shares
    shades = [to_rgba(BLUE, alpha=0.06 + 0.7 * share**0.8) for share in shares[:-1]]
    ax.contourf(found.x, found.y, found.density, heights, colors=shades)
    ax.contour(found.x, found.y, found.density, np.unique(found.heights), colors=BLUE, linewidths=1.1)
    if len(diverged := divergences(result)[:_MOST_DIVERGENCES]):
        # One that lies beyond the axes is put on their edge.
        places = [np.clip(values[diverged], scale.low, scale.high) for values, scale in zip(draws, scales, strict=True)]
        ax.plot(*places, clip_on=False, **DIVERGENCE)


def _draw_ellipses(ax: Axes, result: Result, names: Sequence[str], masses: Sequence[float]) -> None:
    centre, root = gaussian_of(result, names)
    angles = np.linspace(0, 2 * np.pi, _POINTS_OF_AN_ELLIPSE)
    for mass in masses:
        radius = np.sqrt(-2 * np.log1p(-mass))
        ring = centre[:, None] + radius * root @ [np.cos(angles), np.sin(angles)]
        ax.plot(*ring, **GAUSSIAN)
        if not result.draws:
            ax.fill(*ring, color=ORANGE, alpha=0.15, linewidth=0)


def divergences(result: Result) -> Ints:
    """Their places among all draws."""
    return np.flatnonzero(result.sampler_statistics.get("diverging", []))


def _shows_gaussian(result: Result, names: Sequence[str], gaussian: bool) -> bool:
    return (gaussian or not result.draws) and any(has_gaussian(result, name) for name in names)


def _legend(result: Result, names: Sequence[str], masses: Sequence[float], gaussian: bool) -> dict[str, Any]:
    entries = {}
    held = f", {listing(map(percent, masses))}" if len(masses) else ""
    if result.draws:
        entries[f"posterior{held}"] = Line2D([], [], color=BLUE)
    if _shows_gaussian(result, names, gaussian):
        label = "Gaussian approximation" if result.draws else f"Gaussian approximation{held}"
        entries[label] = Line2D([], [], **GAUSSIAN)
    if len(masses) and (count := len(divergences(result))):
        entries[counted(count, "divergence")] = Line2D([], [], **DIVERGENCE)
    return entries


def _explanation(
    result: Result, grid: Grid | None, names: Sequence[str], masses: Sequence[float], gaussian: bool
) -> str:
    found = []
    if len(masses):
        found.append(f"The contours hold {listing(map(percent, masses))} of the probability.")
    if not result.draws:
        return " ".join([*found, "This is the Gaussian approximation at the mode: the fit has no draws."])
    is_exact = grid and all(name in grid.axes for name in names)
    found.append("The density is that on the grid." if is_exact else "The density is smoothed from the draws.")
    if _shows_gaussian(result, names, gaussian):
        found.append("Where the dashed Gaussian approximation departs from it, error bars at the mode mislead.")
    if len(masses) and len(divergences(result)):
        found.append("Crosses mark divergences: where they gather, the sampler could not follow the posterior.")
    return " ".join(found)
