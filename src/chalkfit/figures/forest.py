"""Intervals side by side: of a parameter's levels, and of the scores of models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats
from chalkfit.binding.quantity import base_name
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import BLUE, GREY, SMALL, VERMILION, finish, make_room, one_panel, root_of
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend
from chalkfit.figures.quantities import expand
from chalkfit.figures.scales import Scale
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.units import with_unit

if TYPE_CHECKING:
    from chalkfit.comparison.result import ComparisonResult

_MOST_NAMED = 40  # rows that fit on a page with their names
# A crowd of more is as tall as this many rows, and this many of it are named.
_ROWS_OF_A_CROWD, _NAMED_IN_A_CROWD = 20, 15
_MOST_AT_FULL_WEIGHT = 60  # More rows get thinner lines and smaller marks.
_LOG_RANGE = 50  # The highest end over the lowest centre, past which small values are lost on a linear axis.
_SECOND_LINE = 0.13  # inches more for each row, if names take two lines
_THIN, _THICK = 1.1, 3.2  # lines, in points


def intervals(result: Result, names: str | Sequence[str], *, ax: Axes | None = None) -> Figure:
    """The median and interval of each level of a parameter, or of each of several quantities.

    Args:
        result: A fit, from `chalkfit.fit`.
        names: One quantity or several. A name without brackets stands for all of its levels. Past 40 they are sorted
            by size.
        ax: The axes to draw on. By default a new figure is made.
    """
    chosen = expand(list(result.estimates), names)
    bases = list(dict.fromkeys(map(base_name, chosen)))
    estimates = [result.estimates[name] for name in chosen]
    table = np.array([(e.median if result.draws else e.map, e.lower, e.upper) for e in estimates], float)
    if not np.isfinite(table).all(axis=1).any():
        raise OptionError(f"This fit has no interval for {bases[0]}. {result.verdict}")
    is_crowded = len(chosen) > _MOST_NAMED
    if is_crowded:
        order = np.argsort(-table[:, 0])
        table = table[order]
        chosen = [chosen[n] for n in order]

    rows = _ROWS_OF_A_CROWD if is_crowded else len(chosen)
    panel = one_panel(ax, height=1.2 + 0.22 * rows)
    entries = _draw_intervals(panel, result, chosen, table, is_crowded)
    _label_intervals(panel, result, chosen, bases, is_crowded)
    add_legend(panel, entries, ax is None)
    subject = f"level of {bases[0]}" if len(bases) == 1 else "quantity"
    caption = f"The {_centre_name(result)} and interval of each {subject}."
    if is_crowded:
        caption += f" All {len(chosen):,} are shown, by size; a few are named."
    return finish(panel, caption, result, ax is None)


def _centre_name(result: Result) -> str:
    return "median" if result.draws else "mode"


def _draw_intervals(ax: Axes, result: Result, names: list[str], table: Floats, is_crowded: bool) -> dict[str, Line2D]:
    """`table` has a row for each name: the centre and both ends. Returns the legend's entries."""
    centre, lower, upper = table.T
    y = np.arange(len(names))
    is_log = bool(np.nanmin(lower) > 0 and np.nanmax(upper) > _LOG_RANGE * np.nanmin(centre))
    Scale.of(table.ravel(), is_log).apply(ax, "x")
    weight = min(1, _MOST_AT_FULL_WEIGHT / len(names)) ** 0.5
    ax.hlines(y, lower, upper, color=BLUE, linewidth=_THIN * weight, alpha=0.5 if is_crowded else 1)
    entries = {_centre_name(result): Line2D([], [], linestyle="", marker="o", color=BLUE, mfc="white")}
    if result.draws and not is_crowded:
        quartiles = np.quantile([result.draws[name].ravel() for name in names], [0.25, 0.75], axis=1)
        ax.hlines(y, *quartiles, color=BLUE, linewidth=_THICK)
        entries["50% interval"] = Line2D([], [], color=BLUE, linewidth=_THICK)
    kind = "interval" if result.draws else "interval (Gaussian)"
    entries[f"{percent(result.level)} {kind}"] = Line2D([], [], color=BLUE, linewidth=_THIN)
    ax.plot(centre, y, linestyle="", marker="o", ms=5 * weight, color=BLUE, mfc=BLUE if is_crowded else "white")
    if np.nanmin(lower) < 0 < np.nanmax(upper):
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    return entries


def _label_intervals(ax: Axes, result: Result, names: list[str], bases: list[str], is_crowded: bool) -> None:
    """Where all rows are levels of one quantity, the axis names that, and each row only its level."""
    named_count = _NAMED_IN_A_CROWD if is_crowded else len(names)
    named = np.linspace(0, len(names) - 1, named_count).round().astype(int)
    labels = [names[n] for n in named]
    title = "value"
    if len(bases) == 1:
        title = bases[0]
        labels = [label.partition("[")[2].removesuffix("]") or label for label in labels]
        if result.bound:
            model = result.bound.model
            index = next(item.index for item in model.reported if item.name == title)
            ax.set_ylabel(literal(", ".join(model.columns[name].header for name in index), width=25))
    shared = _name_rows(ax, list(named), labels, len(names), has_heading=len(bases) == 1)
    if shared:
        ax.set_title(literal(shared, width=50), fontsize=SMALL, loc="left")
    units = {result.estimates[name].unit for name in names}
    ax.set_xlabel(literal(with_unit(title, units.pop() if len(units) == 1 else "")))


def comparison(compared: "ComparisonResult", *, ax: Axes | None = None) -> Figure:
    """Each model's score against the best, with one and two standard errors of the difference.

    Args:
        compared: A comparison, from `chalkfit.compare`.
        ax: The axes to draw on. By default a new figure is made.
    """
    scores = list(compared.models.values())
    difference, error = np.array([(score.elpd_difference, score.difference_se) for score in scores]).T
    panel = one_panel(ax, height=1.4 + 0.35 * len(scores))
    y = np.arange(len(scores))
    Scale.of(np.concatenate([difference - 2 * error, difference + 2 * error]), False).apply(panel, "x", margin=0.06)
    panel.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    entries = {}
    for multiple, width, label in ((1, _THICK, "± 1 standard error"), (2, _THIN, "± 2 standard errors")):
        panel.hlines(y, difference - multiple * error, difference + multiple * error, color=BLUE, linewidth=width)
        entries[label] = Line2D([], [], color=BLUE, linewidth=width)
    panel.plot(difference, y, linestyle="", marker="o", ms=7, color=BLUE, mfc="white", mew=1.4)
    _name_rows(panel, list(y), list(compared.models), len(scores))
    panel.set_xlabel("score (elpd) against the best model; higher is better")
    if compared.status == "fail":
        panel.set_title("Do not trust this comparison: a fit failed.", color=VERMILION, fontsize=SMALL)
    add_legend(panel, entries, ax is None)
    left_out = compared.left_out
    what = "measurement" if left_out.unit == "measurement" else left_out.singular
    caption = (
        f"Each model's score against the best, leaving out one {what} at a time. "
        "Where a bar reaches zero, these data cannot tell the two apart."
    )
    return finish(panel, caption, is_own=ax is None)


def _name_rows(ax: Axes, places: list[int], names: list[str], count: int, has_heading: bool = False) -> str:
    """Returns the words that were dropped from all the names."""
    labels, shared = tell_apart(names, width=32, lines=2, has_heading=has_heading)
    if any("\n" in label for label in labels):
        make_room(root_of(ax), _SECOND_LINE * len(labels))
    ax.set_yticks(places, labels, fontsize=SMALL)
    ax.set_ylim(count - 0.4 + count / 100, -0.6 - count / 100)
    ax.tick_params(axis="y", length=0)
    return shared
