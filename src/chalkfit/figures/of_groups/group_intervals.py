"""One estimate with its interval in every group."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints
from chalkfit.batch.fits import FitsResult, Flag
from chalkfit.errors import counted, listing
from chalkfit.figures.canvas import BLUE, GREY, INK, SMALL, WIDTH, finish, tidy
from chalkfit.figures.labels import Labels, inches_of, letters_in, literal, tell_apart
from chalkfit.figures.of_groups.board import (
    LINE,
    PAGE_HEIGHT,
    TINY,
    inset,
    legend_height,
    new_board,
    place_legend,
    require_groups,
    write,
    write_heading,
)
from chalkfit.figures.of_groups.flags import BADGES, badge_entries, draw_badges
from chalkfit.figures.of_groups.group_values import GroupValues, values_of
from chalkfit.figures.points import MOST_AS_VECTORS, SIDEWAYS_TRIANGLES
from chalkfit.figures.scales import Scale
from chalkfit.rounding import percent

_MOST_NAMED = 50  # rows that fit on a page with their names
_MOST_ON_TWO_LINES = 24
_MARGIN = 0.04  # of the range, at each end of the axis
_LIMITS = {-1: "upper limit", 1: "lower limit"}
# In inches.
_ROOM_FOR_NAMES, _ROOM_FOR_BADGES = 2.4, 0.3
_HEIGHT_OF_A_CROWD, _FOOT = 3.4, 0.6
_ROW, _ROW_OF_TWO_LINES = 0.22, 0.32


def by_group(fits: FitsResult, name: str, *, log: bool | None = None) -> Figure:
    """One estimate with its interval in each group, with flagged groups marked. Past 50 they are sorted by size.

    Args:
        fits: What `chalkfit.fit` returns with `by`.
        name: The parameter or derived quantity to show.
        log: Whether its axis is logarithmic. By default it is if the values span a wide ratio.
    """
    require_groups(fits)
    found = values_of(fits, name)
    is_crowded = len(fits) > _MOST_NAMED
    known = np.flatnonzero(np.isfinite(found.values))
    shown = known[np.argsort(-found.values[known], kind="stable")] if is_crowded else np.arange(len(fits))
    lines = 2 if len(fits) <= _MOST_ON_TWO_LINES else 1
    labels = Labels([], "") if is_crowded else tell_apart(found.names, letters_in(_ROOM_FOR_NAMES, TINY + 0.5), lines)
    flags = [found.flags[n] for n in shown]
    entries = _entries(found, fits.level) | badge_entries(flags)

    above = 2 * LINE if labels.shared else 0
    head = above + legend_height(list(entries), WIDTH) + 0.05
    row = _ROW_OF_TWO_LINES if any("\n" in text for text in labels.texts) else _ROW
    height = _HEIGHT_OF_A_CROWD if is_crowded else min(row * (len(fits) + 1), PAGE_HEIGHT - head - _FOOT)
    left = 2 * LINE + max((inches_of(text, TINY + 0.5) for text in labels.texts), default=0) + 0.1
    board = new_board(head + height + _FOOT, WIDTH)
    write_heading(board, labels.shared, WIDTH)
    place_legend(board, entries, 0, above, WIDTH)
    ax = tidy(inset(board, left, head, WIDTH - left - _ROOM_FOR_BADGES, height))
    scale = _scale(found, log)
    scale.apply(ax, "x", _MARGIN, ticks=5)
    _draw_rows(ax, found, shown, scale, is_crowded)
    ax.set_yticks(range(len(labels.texts)), labels.texts, fontsize=TINY + 0.5, linespacing=1)
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel(literal(found.title, letters_in(WIDTH - left - 1, SMALL), lines=1), fontsize=SMALL)
    what = ", ".join(fits.by) + (", by size" if is_crowded else "")
    write(board, LINE, head + height / 2, literal(what, letters_in(height + _FOOT, SMALL), lines=1), rotation=90)
    return finish(board, _caption(fits, found, len(shown), scale))


def _scale(found: GroupValues, is_log: bool | None) -> Scale:
    """Limits are in view too, unless they are far from every measurement."""
    scale = found.scale(is_log, (found.lowers, found.uppers))
    limits = found.values[found.sides != 0]
    if not found.is_measured.any():
        return Scale.of(limits, is_log)
    near = limits[scale.widened(1).holds(limits)]
    return Scale.of(np.array([scale.low, scale.high, *near]), scale.is_log)


def _draw_rows(ax: Axes, found: GroupValues, shown: Ints, scale: Scale, is_crowded: bool) -> None:
    y = np.arange(len(shown))
    ax.set_ylim(len(y) - 0.4 + len(y) / 50, -0.6 - len(y) / 50)
    start, end = ax.get_xlim()
    values, sides, is_measured = found.values[shown], found.sides[shown], found.is_measured[shown]
    flags = [found.flags[n] for n in shown]
    colours = np.array([BADGES[flag].colour if flag in BADGES else BLUE for flag in flags])
    weight = max(0.25, min(1, _MOST_NAMED / max(len(y), 1)) ** 0.5)
    is_image = len(y) > MOST_AS_VECTORS

    def marks(x: Floats, which: Any, **look: Any) -> None:
        ax.plot(x[which].clip(start, end), y[which], linestyle="", rasterized=is_image, clip_on=False, **look)

    lows, highs = (part[shown][is_measured].clip(start, end) for part in (found.lowers, found.uppers))
    bars = {"linewidth": 1.2 * weight, "alpha": 0.6 if is_crowded else 1, "rasterized": is_image, "gid": "intervals"}
    ax.hlines(y[is_measured], lows, highs, colors=list(colours[is_measured]), **bars)  # type: ignore[arg-type]
    is_inside = (start <= values) & (values <= end)
    marks(values, is_measured & is_inside, marker="o", ms=4.5 * weight, color=BLUE, mew=0, gid="values")
    marks(values, is_measured & ~is_inside, marker="*", ms=8, color="black", mew=0)
    for side, marker in SIDEWAYS_TRIANGLES.items():
        # One beyond the axis is left out where the end of the axis would claim more than is known.
        is_true_at_edge = is_inside | (values < start if side < 0 else values > end)
        marks(values, (sides == side) & is_true_at_edge, marker=marker, ms=6 * weight**0.5, color=INK, mfc="white")
        if not is_crowded:
            for n in np.flatnonzero((sides == side) & ~is_true_at_edge):
                _remark(ax, n, f"{'<' if side < 0 else '>'} {values[n]:.3g}")
    if not is_crowded:
        ax.hlines(y, start, end, color="#ececec", linewidth=0.5, zorder=0)
        for n in np.flatnonzero(np.isnan(values)):
            _remark(ax, n, "no value")
    if not scale.is_log and start < 0 < end:
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    if is_crowded:
        _tally_flags(ax, flags, is_image)
    else:
        beside = np.column_stack([np.full(len(y), 1.035), y])
        draw_badges(ax, beside, flags, 8.5, transform=ax.get_yaxis_transform())


def _tally_flags(ax: Axes, flags: list[Flag], is_image: bool) -> None:
    """Badges would cover each other, so each heads a strip in which its rows have a tick."""
    present = [flag for flag in BADGES if flag in flags]
    places = 1.02 + 0.028 * np.arange(len(present))
    draw_badges(ax, np.column_stack([places, np.full(len(places), 1.01)]), present, 8, transform=ax.transAxes)
    for x, flag in zip(places, present, strict=True):
        rows = [n for n, own in enumerate(flags) if own == flag]
        look: dict[str, Any] = {"marker": "_", "ms": 6, "mew": 0.7, "color": BADGES[flag].colour, "clip_on": False}
        ax.plot([x] * len(rows), rows, linestyle="", transform=ax.get_yaxis_transform(), rasterized=is_image, **look)


def _remark(ax: Axes, row: Any, text: str) -> None:
    ax.text(
        0.99, row, text, transform=ax.get_yaxis_transform(), fontsize=TINY, color="#666666", ha="right", va="center"
    )


def _entries(found: GroupValues, mass: float) -> dict[str, Any]:
    entries = {
        found.centre_name: Line2D([], [], linestyle="", marker="o", ms=4.5, color=BLUE),
        f"{percent(mass)} interval": Line2D([], [], color=BLUE, linewidth=1.2),
    }
    for side, marker in SIDEWAYS_TRIANGLES.items():
        if (found.sides == side).any():
            entries[_LIMITS[side]] = Line2D([], [], linestyle="", marker=marker, color=INK, mfc="white")
    return entries


def _caption(fits: FitsResult, found: GroupValues, shown: int, scale: Scale) -> str:
    sentences = [f"The {found.centre_name} and interval of {found.title} for each {listing(fits.by)}."]
    if len(fits) > _MOST_NAMED:
        sentences.append("They are too many to name, and are sorted by size.")
    if lacking := int(np.isnan(found.values).sum()):
        fate = "Left out, with no value" if shown < len(fits) else "With no value"
        sentences.append(f"{fate}: {counted(lacking, 'group')} whose fit failed, or did not settle this quantity.")
    beyond = np.flatnonzero(found.is_measured & ~scale.widened(_MARGIN).holds(found.values))
    if len(beyond):
        sentences.append(f"Stars are flagged groups far off the scale: {listing(found.names[n] for n in beyond)}.")
    return " ".join(sentences)
