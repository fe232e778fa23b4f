"""A table before any model: scatter plots and ECDFs."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Ints
from chalkfit.errors import OptionError
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.figures.canvas import BLUE, COLOURS, GREY, INK, add_legend, finish, literal, one_panel, panels, percent
from chalkfit.figures.ecdfs import confidence_band, ecdf_at, steps_of
from chalkfit.figures.points import MOST_MARKS, draw_points, limit_entries
from chalkfit.figures.scales import Scale
from chalkfit.figures.scene import style_of

_MOST_GROUPS = 12
_MOST_COLUMNS_IN_PAIRS, _MOST_ECDFS = 4, 12
_BAND_ALPHA = 0.18
_DASHES = ("-", "--")


def scatter(found: ExplorationResult, x: str | None = None, y: str | None = None, *, ax: Axes | None = None) -> Figure:
    """One column against another. Left out, they are the columns of numbers in turn."""
    headers = found.measured
    if x is None and y is None:
        pairs = list(itertools.combinations(found.foremost(_MOST_COLUMNS_IN_PAIRS), 2))
    else:
        given = found.numeric(x or y or "").header
        others = [found.numeric(y).header] if x and y else [header for header in headers if header != given][:9]
        pairs = [(given, other) if x else (other, given) for other in others]
    if not pairs:
        raise OptionError(f"A scatter plot takes two columns of numbers, and {found.source} has fewer. Draw an ECDF.")
    axes = [one_panel(ax, 4.0)] if ax or len(pairs) == 1 else panels(len(pairs), 2, 2.3)[1]
    groups = _groups(found)
    entries: dict[str, Any] = {}
    for panel, pair in zip(axes, pairs, strict=False):
        (across, x_marks), (up, y_marks) = (found.numeric(header).measurements() for header in pair)
        # A limit in x is not a place on that axis.
        is_shown = np.isfinite(across) & np.isfinite(up) & (x_marks == 0)
        Scale.of(across[is_shown]).apply(panel, "x", ticks=7 if len(axes) == 1 else 5)
        Scale.of(up[is_shown], None if (up[is_shown] > 0).all() else False).apply(panel, "y")
        for n, rows in enumerate(groups.values()):
            rows = rows[is_shown[rows]]
            draw_points(panel, across[rows], up[rows], *_style(n), y_marks[rows].astype(np.intp))
        letters = 60 if len(axes) == 1 else 28
        panel.set(xlabel=literal(pair[0], letters), ylabel=literal(pair[1], min(letters, 40)))
        entries |= limit_entries(y_marks.astype(np.intp))
    marks = {
        name: Line2D([], [], ls="", color=_style(n)[0], marker=_style(n)[1]) for n, name in enumerate(groups) if name
    }
    add_legend(axes[0], marks | entries, ax is None, found.by)
    caption = f"{pairs[0][1]} against {pairs[0][0]}." if len(axes) == 1 else "Each pair of columns."
    if x is None and y is None and len(headers) > _MOST_COLUMNS_IN_PAIRS:
        caption += f" Shown are {_MOST_COLUMNS_IN_PAIRS} of the {len(headers):,}; choose others with --x and --y."
    caption += " Shading shows the density of the rows." * (max(map(len, groups.values())) > MOST_MARKS)
    return finish(axes[0], caption, is_own=ax is None)


def ecdf(found: ExplorationResult, column: str | None = None, *, ax: Axes | None = None) -> Figure:
    """A column's ECDF with its confidence band. Left out, it is each column of numbers in turn."""
    headers = found.foremost(_MOST_ECDFS) if column is None else [found.numeric(column).header]
    if not headers:
        raise OptionError(f"{found.source} has no column of numbers to draw. Check its cells with chalkfit explore.")
    axes = [one_panel(ax)] if ax or len(headers) == 1 else panels(len(headers), 2, 2.3)[1]
    groups, has_limits = _groups(found), False
    has_bands = len(groups) <= 4
    for panel, header in zip(axes, headers, strict=False):
        values, marks = found.numeric(header).measurements()
        scale = Scale.of(values)
        scale.apply(panel, "x", ticks=7 if len(axes) == 1 else 5)
        Scale(0, 1).apply(panel, "y", 0.03)
        for n, rows in enumerate(groups.values()):
            if not len(rows := rows[np.isfinite(values[rows])]):
                continue
            own, sides, colour = values[rows], marks[rows].astype(np.intp), _style(n)[0]
            x = steps_of(own)
            shares = ecdf_at(x, own, sides)
            x, shares = np.append(x[0], x), np.append(np.nan if (sides < 0).any() else 0, shares)
            panel.step(x, shares, where="post", color=colour, linewidth=1.2, linestyle=_dashes(n))
            has_limits |= bool(sides.any())
            if has_bands:
                # Whatever the limits hide lies between their counting as early and as late as they can.
                low = confidence_band(ecdf_at(x, np.where(sides > 0, np.inf, own)), len(own), found.level)[0]
                high = confidence_band(ecdf_at(x, np.where(sides < 0, -np.inf, own)), len(own), found.level)[1]
                panel.fill_between(x, low, high, step="post", color=colour, alpha=_BAND_ALPHA, linewidth=0)
        panel.set(xlabel=literal(header, 60 if len(axes) == 1 else 28), ylabel="ECDF")
    entries: dict[str, Any] = {
        name or "data": Line2D([], [], color=_style(n)[0], linestyle=_dashes(n)) for n, name in enumerate(groups)
    }
    caption = "The share of rows at or below each value (the ECDF)."
    if has_bands:
        entries[f"{percent(found.level)} confidence band"] = Patch(
            color=INK if found.by else BLUE, alpha=_BAND_ALPHA, lw=0
        )
        caption += f" The band holds the whole true distribution with at least {percent(found.level)} confidence."
    caption += " Cells that are limits are allowed for by the Kaplan–Meier estimate." * has_limits
    if column is None and len(found.measured) > _MOST_ECDFS:
        caption += f" Shown are {_MOST_ECDFS} of the {len(found.measured):,} columns."
    add_legend(axes[0], entries, ax is None, found.by)
    return finish(axes[0], caption, is_own=ax is None)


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
