"""A table before any model: scatter plots and ECDFs."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import OptionError
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.exploration.wide import Y
from chalkfit.figures.canvas import BLUE, INK, finish, one_panel, panels
from chalkfit.figures.ecdfs import confidence_band, ecdf_at, steps_of
from chalkfit.figures.groups_of_rows import dashes_of, group_style, shown_groups
from chalkfit.figures.labels import literal
from chalkfit.figures.legends import add_legend
from chalkfit.figures.points import MOST_MARKS, draw_points, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.figures.wide_data import by_stacked_headers, stacked_readings
from chalkfit.rounding import percent

_MOST_BANDS = 4  # More that overlap cannot be told apart.
_MOST_COLUMNS_IN_PAIRS, _MOST_PARTNERS, _MOST_ECDFS = 4, 9, 12  # These keep a figure to about a page.
_BAND_ALPHA = 0.18


def scatter(found: ExplorationResult, x: str | None = None, y: str | None = None, *, ax: Axes | None = None) -> Figure:
    """One column against another or, for a wide table, all its stacked columns against their x.

    Args:
        found: A table, from `chalkfit.explore`. Its `by` column gives the colours.
        x: The header of the column along the horizontal axis. By default, the columns of numbers in turn.
        y: The header of the column along the vertical axis, likewise.
        ax: The axes to draw on, which hold only the first pair. By default a new figure has a panel for each.
    """
    if found.wide and found.means_the_stack(y):
        along = x or found.along
        if along and found.long.table.has(along):
            return stacked_readings(found, along, ax)
    pairs = _pairs(found, x, y)
    axes = _axes(len(pairs), ax, height_alone=4.0)
    is_alone = len(axes) == 1
    groups = shown_groups(found)
    entries: dict[str, Any] = {}
    named: dict[str, Any] = {}
    for n, name in enumerate(groups):
        if name:
            colour, marker = group_style(n)
            named[name] = Line2D([], [], linestyle="", color=colour, marker=marker)
    for panel, (x_header, y_header) in zip(axes, pairs, strict=False):
        across, x_marks = found.numeric(x_header).measurements()
        up, y_marks = found.numeric(y_header).measurements()
        sides = y_marks.astype(np.intp)
        # A limit in x is not a place on that axis.
        is_shown = np.isfinite(across) & np.isfinite(up) & (x_marks == 0)
        Scale.of(across[is_shown]).apply(panel, "x", ticks=7 if is_alone else 5)
        Scale.of(up[is_shown], None if (up[is_shown] > 0).all() else False).apply(panel, "y")
        for n, rows in enumerate(groups.values()):
            rows = rows[is_shown[rows]]
            draw_points(panel, across[rows], up[rows], *group_style(n), sides[rows])
        panel.set_xlabel(literal(found.title_of(x_header), width=60 if is_alone else 28))
        panel.set_ylabel(literal(found.title_of(y_header), width=40 if is_alone else 28))
        entries |= limit_entries(sides)
    add_legend(axes[0], entries, ax is None, named, [found.by])
    caption = f"{pairs[0][1]} against {pairs[0][0]}." if is_alone else "Each pair of columns."
    if x is None and y is None and len(found.measured) > _MOST_COLUMNS_IN_PAIRS:
        caption += (
            f" Shown are {_MOST_COLUMNS_IN_PAIRS} of the {len(found.measured):,}; choose others with --x and --y."
        )
    if max(map(len, groups.values())) > MOST_MARKS:
        caption += " Shading shows the density of the rows."
    return finish(axes[0], caption, is_own=ax is None)


def _checked(found: ExplorationResult, header: str) -> str:
    """As the table spells it. Raises DataError unless it holds numbers or times."""
    found.numeric(header)
    return found.table.column(header).header


def _pairs(found: ExplorationResult, x: str | None, y: str | None) -> list[tuple[str, str]]:
    """The headers of each panel's x and y."""
    if x is None and y is None:
        pairs = list(itertools.combinations(found.foremost(_MOST_COLUMNS_IN_PAIRS), 2))
    elif x and y:
        pairs = [(_checked(found, x), _checked(found, y))]
    else:
        given = _checked(found, x or y or "")
        others = [header for header in found.measured if header != given][:_MOST_PARTNERS]
        pairs = [(given, other) if x else (other, given) for other in others]
    if not pairs:
        raise OptionError(f"A scatter plot takes two columns of numbers, and {found.source} has fewer. Draw an ECDF.")
    return pairs


def _axes(count: int, given: Axes | None, height_alone: float) -> list[Axes]:
    if given or count == 1:
        return [one_panel(given, height_alone)]
    return panels(count, most_across=2, height=2.3)[1]


def ecdf(found: ExplorationResult, column: str | None = None, *, ax: Axes | None = None) -> Figure:
    """A column's ECDF with its confidence band.

    Args:
        found: A table, from `chalkfit.explore`. Its `by` column gives the colours, and its `level` the confidence.
        column: The header of the column. By default, up to 12 columns of numbers in turn.
        ax: The axes to draw on, which hold only the first column. By default a new figure has a panel for each.
    """
    if found.wide and column is None and Y in found.long.measured:
        found, column = by_stacked_headers(found), Y
    headers = found.foremost(_MOST_ECDFS) if column is None else [_checked(found, column)]
    if not headers:
        raise OptionError(f"{found.source} has no column of numbers to draw. Check its cells with chalkfit explore.")
    axes = _axes(len(headers), ax, height_alone=3.8)
    is_alone = len(axes) == 1
    groups = shown_groups(found)
    has_bands = len(groups) <= _MOST_BANDS
    has_limits = False
    for panel, header in zip(axes, headers, strict=False):
        values, marks = found.numeric(header).measurements()
        Scale.of(values).apply(panel, "x", ticks=7 if is_alone else 5)
        Scale(0, 1).apply(panel, "y", margin=0.03)
        for n, rows in enumerate(groups.values()):
            rows = rows[np.isfinite(values[rows])]
            if len(rows):
                sides = marks[rows].astype(np.intp)
                _draw_ecdf(panel, values[rows], sides, n, confidence=found.level if has_bands else None)
                has_limits |= bool(sides.any())
        panel.set(xlabel=literal(found.title_of(header), width=60 if is_alone else 28), ylabel="ECDF")
    entries: dict[str, Any] = {}
    named = {
        name or "data": Line2D([], [], color=group_style(n)[0], linestyle=dashes_of(n)) for n, name in enumerate(groups)
    }
    caption = "The share of rows at or below each value (the ECDF)."
    if has_bands:
        entries[f"{percent(found.level)} confidence band"] = Patch(
            color=INK if found.by else BLUE, alpha=_BAND_ALPHA, lw=0
        )
        caption += f" The band holds the whole true distribution with at least {percent(found.level)} confidence."
    if has_limits:
        caption += " Cells that are limits are allowed for by the Kaplan–Meier estimate."
    if column is None and len(found.measured) > _MOST_ECDFS:
        caption += f" Shown are {_MOST_ECDFS} of the {len(found.measured):,} columns."
    add_legend(axes[0], entries, ax is None, named, [found.by])
    return finish(axes[0], caption, is_own=ax is None)


def _draw_ecdf(ax: Axes, values: Floats, sides: Ints, group: int, confidence: float | None) -> None:
    """With a band, if its confidence is given."""
    colour = group_style(group)[0]
    x = steps_of(values)
    # The line rises from zero, unless rows below a limit leave its start unknown.
    start = np.nan if (sides < 0).any() else 0
    shares = np.append(start, ecdf_at(x, values, sides))
    x = np.append(x[0], x)
    ax.step(x, shares, where="post", color=colour, linewidth=1.2, linestyle=dashes_of(group))
    if confidence is not None:
        # The true ECDF lies between those with every limit's value as high, and as low, as it could be.
        least = ecdf_at(x, np.where(sides > 0, np.inf, values))
        most = ecdf_at(x, np.where(sides < 0, -np.inf, values))
        low, _ = confidence_band(least, len(values), confidence)
        _, high = confidence_band(most, len(values), confidence)
        ax.fill_between(x, low, high, step="post", color=colour, alpha=_BAND_ALPHA, linewidth=0)
