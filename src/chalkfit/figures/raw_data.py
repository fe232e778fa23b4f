"""A table before any model: scatter plots and ECDFs."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import OptionError
from chalkfit.exploration.side_by_side import Across
from chalkfit.exploration.summary import NO_GROUP, ExplorationResult, groups_of
from chalkfit.exploration.wide import Wide, X, Y
from chalkfit.figures.canvas import BLUE, COLOURS, GREY, INK, add_legend, finish, literal, one_panel, panels, with_unit
from chalkfit.figures.curves_of_wells import draw_lines, draw_plate
from chalkfit.figures.ecdfs import confidence_band, ecdf_at, steps_of
from chalkfit.figures.points import MOST_MARKS, draw_points, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import style_of
from chalkfit.rounding import percent
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.files import FILE

_MOST_GROUPS = 12  # six colours, each with two markers or dashes
_MOST_BANDS = 4  # More that overlap cannot be told apart.
_MOST_COLUMNS_IN_PAIRS, _MOST_PARTNERS, _MOST_ECDFS = 4, 9, 12  # These keep a figure to about a page.
_BAND_ALPHA = 0.18
_DASHES = ("-", "--")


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
        if along and found.long.table.has(along) and Y in found.long.measured:
            return _stacked_readings(found, along, ax)
    pairs = _pairs(found, x, y)
    axes = _axes(len(pairs), ax, height_alone=4.0)
    is_alone = len(axes) == 1
    groups = _groups(found)
    entries: dict[str, Any] = {}
    for n, name in enumerate(groups):
        if name:
            colour, marker = _style(n)
            entries[name] = Line2D([], [], linestyle="", color=colour, marker=marker)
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
            draw_points(panel, across[rows], up[rows], *_style(n), sides[rows])
        panel.set_xlabel(literal(_title(found, x_header), width=60 if is_alone else 28))
        panel.set_ylabel(literal(_title(found, y_header), width=40 if is_alone else 28))
        entries |= limit_entries(sides)
    add_legend(axes[0], entries, ax is None, found.by)
    caption = f"{pairs[0][1]} against {pairs[0][0]}." if is_alone else "Each pair of columns."
    if x is None and y is None and len(found.measured) > _MOST_COLUMNS_IN_PAIRS:
        caption += (
            f" Shown are {_MOST_COLUMNS_IN_PAIRS} of the {len(found.measured):,}; choose others with --x and --y."
        )
    if max(map(len, groups.values())) > MOST_MARKS:
        caption += " Shading shows the density of the rows."
    return finish(axes[0], caption, is_own=ax is None)


def _stacked_readings(found: ExplorationResult, along: str, ax: Axes | None) -> Figure:
    """Every stacked column against x: each well as a line, and other columns as points."""
    assert found.wide
    wide, long = found.wide, _by_stacked_headers(found)
    x, x_marks = long.numeric(along).measurements()
    y, y_marks = long.numeric(Y).measurements()
    is_shown = np.isfinite(x) & np.isfinite(y) & (x_marks == 0)
    curves = _curves(long, wide, x, is_shown)
    titles = _title(long, along), _title(long, Y)
    if wide.across is Across.WELLS and long.by == wide.by and len(long.groups) > _MOST_GROUPS and curves:
        panel = one_panel(ax, height=4.4)
        wells = long.table.column(wide.by)
        caption = draw_plate(panel, [(wells.text_at(rows[0]), x[rows], y[rows]) for rows in curves], titles[0])
        return finish(panel, caption, is_own=ax is None)

    panel = one_panel(ax, height=4.0)
    Scale.of(x[is_shown]).apply(panel, "x")
    Scale.of(y[is_shown], False).apply(panel, "y")
    entries: dict[str, Any] = {}
    for n, (name, rows) in enumerate(_groups(long).items()):
        colour, marker = (GREY, ".") if name == NO_GROUP else _style(n)
        is_own = np.zeros(len(x), bool)
        is_own[rows] = True
        if curves:
            lines = [np.column_stack([x[own], y[own]]) for curve in curves if len(own := curve[is_own[curve]])]
            draw_lines(panel, lines, colour, _dashes(n), of_all=len(curves))
            entry = Line2D([], [], color=colour, linestyle=_dashes(n))
        else:
            rows = rows[is_shown[rows]]
            draw_points(panel, x[rows], y[rows], colour, marker, y_marks[rows].astype(np.intp))
            entry = Line2D([], [], linestyle="", color=colour, marker=marker)
        entries |= {name: entry} if name else {}
    entries |= {} if curves else limit_entries(y_marks.astype(np.intp))
    panel.set(xlabel=literal(titles[0]), ylabel=literal(titles[1], width=40))
    add_legend(panel, entries, ax is None, long.by)
    caption = f"The readings of {wide.description}, against {titles[0]}."
    return finish(
        panel,
        f"{caption} Each line is one {wide.by if wide.by != X else 'row'}." if curves else caption,
        is_own=ax is None,
    )


def _by_stacked_headers(found: ExplorationResult) -> ExplorationResult:
    """The stacked table. Unless the user splits it otherwise, a few conditions or replicates each have a colour."""
    wide, long = found.wide, found.long
    if wide is None or long.by or wide.by == X or not 1 < len(wide.labels) <= _MOST_GROUPS:
        return replace(long, wide=wide)
    return replace(long, wide=wide, by=wide.by, groups=groups_of(long.table.column(wide.by)))


def _curves(long: ExplorationResult, wide: Wide, x: Floats, is_shown: Bools) -> list[Ints]:
    """The rows of each series of readings, in the order of x. Empty where points show them better."""
    table = long.table
    series = table.row_numbers if wide.by == X else repeats_in(table.column(wide.by), np.arange(len(table))).codes
    if table.has(FILE):
        series = series + (series.max() + 1) * repeats_in(table.column(FILE), np.arange(len(table))).codes
    rows = np.flatnonzero(is_shown)
    rows = rows[np.lexsort((x[rows], series[rows]))]
    is_new = np.diff(series[rows]) != 0
    has_ties = bool((np.diff(x[rows])[~is_new] == 0).any())
    curves = np.split(rows, np.flatnonzero(is_new) + 1)
    is_many = wide.across is Across.WELLS or len(curves) > _MOST_GROUPS
    return curves if is_many and not has_ties and len(rows) >= 2 * len(curves) else []


def _checked(found: ExplorationResult, header: str) -> str:
    """As the table spells it. Raises DataError unless it holds numbers or times."""
    found.numeric(header)
    return found.table.column(header).header


def _title(found: ExplorationResult, header: str) -> str:
    column = found.numeric(header)
    name = column.header
    if found.wide and not found.stacked and header == Y:
        name = next((table.title for table in found.table.found if table.is_read), "") or "reading"
    return with_unit(name, column.unit)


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
        found, column = _by_stacked_headers(found), Y
    headers = found.foremost(_MOST_ECDFS) if column is None else [_checked(found, column)]
    if not headers:
        raise OptionError(f"{found.source} has no column of numbers to draw. Check its cells with chalkfit explore.")
    axes = _axes(len(headers), ax, height_alone=3.8)
    is_alone = len(axes) == 1
    groups = _groups(found)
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
        panel.set(xlabel=literal(_title(found, header), width=60 if is_alone else 28), ylabel="ECDF")
    entries: dict[str, Any] = {
        name or "data": Line2D([], [], color=_style(n)[0], linestyle=_dashes(n)) for n, name in enumerate(groups)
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
    add_legend(axes[0], entries, ax is None, found.by)
    return finish(axes[0], caption, is_own=ax is None)


def _draw_ecdf(ax: Axes, values: Floats, sides: Ints, group: int, confidence: float | None) -> None:
    """With a band, if its confidence is given."""
    colour = _style(group)[0]
    x = steps_of(values)
    # The line rises from zero, unless rows below a limit leave its start unknown.
    start = np.nan if (sides < 0).any() else 0
    shares = np.append(start, ecdf_at(x, values, sides))
    x = np.append(x[0], x)
    ax.step(x, shares, where="post", color=colour, linewidth=1.2, linestyle=_dashes(group))
    if confidence is not None:
        # The true ECDF lies between those with every limit's value as high, and as low, as it could be.
        least = ecdf_at(x, np.where(sides > 0, np.inf, values))
        most = ecdf_at(x, np.where(sides < 0, -np.inf, values))
        low, _ = confidence_band(least, len(values), confidence)
        _, high = confidence_band(most, len(values), confidence)
        ax.fill_between(x, low, high, step="post", color=colour, alpha=_BAND_ALPHA, linewidth=0)


def _groups(found: ExplorationResult) -> dict[str, Ints]:
    """Those past the last that can be told apart are pooled."""
    items = list(found.groups.items())
    if len(items) <= _MOST_GROUPS + 1:
        return dict(items)
    rest = items[_MOST_GROUPS:]
    return dict(items[:_MOST_GROUPS]) | {f"{len(rest):,} more": np.concatenate([rows for _, rows in rest])}


def _style(group: int) -> tuple[str, str]:
    return style_of(group) if group < _MOST_GROUPS else (GREY, ".")


def _dashes(group: int) -> Any:
    return _DASHES[group // len(COLOURS) % 2]
