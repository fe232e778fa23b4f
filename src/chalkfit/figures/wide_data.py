"""A wide table before any model: all its stacked columns against their x."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import OptionError, counted
from chalkfit.exploration.side_by_side import Across
from chalkfit.exploration.summary import NO_GROUP, ExplorationResult, groups_of
from chalkfit.exploration.wide import Wide, X, Y
from chalkfit.figures.canvas import GREY, finish, one_panel
from chalkfit.figures.curves_of_wells import draw_lines, draw_plate
from chalkfit.figures.groups_of_rows import MOST_STYLES, dashes_of, group_style, shown_groups
from chalkfit.figures.labels import literal
from chalkfit.figures.legends import add_legend
from chalkfit.figures.points import draw_points, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.tables import Column, Table
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.wells import WELL, well_name


def stacked_readings(found: ExplorationResult, along: str, ax: Axes | None) -> Figure:
    """Wells, and other columns that are many, are drawn as lines. Split by well, a plate has a square for each."""
    assert found.wide
    wide, long = found.wide, by_stacked_headers(found)
    x, x_marks = long.numeric(along).measurements()
    readings = long.table.column(Y)
    # A few wells that overflow should not hide the plate.
    y, y_marks = readings.readable()
    is_shown = np.isfinite(x) & np.isfinite(y) & (x_marks == 0)
    if not is_shown.any():
        raise OptionError(f"{found.source} has no readings to draw. Check its cells with chalkfit explore.")
    wells = _wells(long.table, wide)
    curves = _curves(long.table, wide, wells, x, is_shown)
    x_title = long.title_of(along)
    panel = one_panel(ax, height=4.2)
    if curves and wells and long.by == wells.header and len(long.groups) > MOST_STYLES:
        caption = draw_plate(panel, [(wells.text_at(rows[0]), x[rows], y[rows]) for rows in curves], x_title)
    else:
        Scale.of(x[is_shown]).apply(panel, "x")
        Scale.of(y[is_shown], False).apply(panel, "y")
        sides = y_marks.astype(np.intp)
        groups = _draw_curves(panel, long, curves, x, y) if curves else _draw_marks(panel, long, is_shown, x, y, sides)
        panel.set(xlabel=literal(x_title), ylabel=literal(long.title_of(Y), width=40))
        named = {name: entry for name, entry in groups.items() if name}
        add_legend(panel, {} if curves else limit_entries(sides), ax is None, named, [long.by])
        caption = f"The readings of {wide.description}, against {x_title}."
        if curves:
            caption += f" Each line is one {'well' if wells else 'row' if wide.by == X else 'column'}."
    if unreadable := np.count_nonzero(np.isnan(y) & ~readings.missing):
        caption += f" Not shown: {counted(int(unreadable), 'cell')} that cannot be read."
    return finish(panel, caption, is_own=ax is None)


def by_stacked_headers(found: ExplorationResult) -> ExplorationResult:
    """The stacked table. Unless the user splits it otherwise, a few conditions or replicates each have a colour."""
    wide, long = found.wide, replace(found.long, wide=found.wide)
    if wide is None or long.by or wide.by == X or not 1 < len(wide.labels) <= MOST_STYLES:
        return long
    return replace(long, by=wide.by, groups=groups_of(long.table.column(wide.by)))


def _draw_curves(ax: Axes, long: ExplorationResult, curves: list[Ints], x: Floats, y: Floats) -> dict[str, Any]:
    """Returns the legend's entries."""
    entries = {}
    for n, (name, rows) in enumerate(shown_groups(long).items()):
        colour = GREY if name == NO_GROUP else group_style(n)[0]
        is_own = np.zeros(len(x), bool)
        is_own[rows] = True
        parts = (curve[is_own[curve]] for curve in curves)
        lines = [np.column_stack([x[part], y[part]]) for part in parts if len(part)]
        draw_lines(ax, lines, colour, dashes_of(n), of_all=len(curves))
        entries[name] = Line2D([], [], color=colour, linestyle=dashes_of(n))
    return entries


def _draw_marks(
    ax: Axes, long: ExplorationResult, is_shown: Bools, x: Floats, y: Floats, sides: Ints
) -> dict[str, Any]:
    """Returns the legend's entries."""
    entries = {}
    for n, (name, group) in enumerate(shown_groups(long).items()):
        colour, marker = group_style(n)
        rows = group[is_shown[group]]
        draw_points(ax, x[rows], y[rows], colour, marker, sides[rows])
        entries[name] = Line2D([], [], linestyle="", color=colour, marker=marker)
    return entries


def _wells(table: Table, wide: Wide) -> Column | None:
    """The column that names them, whether they ran across the page or down it."""
    header = wide.by if wide.across is Across.WELLS else WELL
    if len(table.headings.find(header)) != 1:
        return None
    codes, labels = repeats_in(table.column(header), np.arange(len(table)))
    return table.column(header) if (codes >= 0).all() and all(map(well_name, labels)) else None


def _curves(table: Table, wide: Wide, wells: Column | None, x: Floats, is_shown: Bools) -> list[Ints]:
    """The rows of each series of readings, in the order of x. Empty where points show them better."""
    every_row = np.arange(len(table))
    labels = wells or (None if wide.by == X else table.column(wide.by))
    series = repeats_in(labels, every_row).codes if labels else table.row_numbers
    if table.has(FILE):
        series = series + (series.max() + 1) * repeats_in(table.column(FILE), every_row).codes
    rows = np.flatnonzero(is_shown)
    rows = rows[np.lexsort((x[rows], series[rows]))]
    is_new = np.diff(series[rows]) != 0
    has_ties = bool((np.diff(x[rows])[~is_new] == 0).any())
    curves = np.split(rows, np.flatnonzero(is_new) + 1)
    is_many = wells is not None or len(curves) > MOST_STYLES
    return curves if is_many and not has_ties and len(rows) >= 2 * len(curves) else []
