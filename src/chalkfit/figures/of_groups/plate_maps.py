"""One estimate as a colour in each well of its plate."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.batch.fits import FitsResult
from chalkfit.errors import OptionError, listing
from chalkfit.figures.canvas import GREY, INK, SMALL, finish
from chalkfit.figures.labels import POINTS_AN_INCH, inches_of, letters_in, literal, tell_apart
from chalkfit.figures.of_groups.board import (
    LINE,
    NARROWEST_PAGE,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    PLATE_MARGIN,
    TINY,
    Boxes,
    inset,
    lay_out_plate,
    legend_height,
    new_board,
    place_legend,
    require_groups,
    require_page,
    write,
)
from chalkfit.figures.of_groups.flags import badge_entries, draw_badges
from chalkfit.figures.of_groups.group_values import GroupValues, values_of
from chalkfit.figures.of_groups.plates import PlateLayout, plates_of
from chalkfit.figures.scales import Scale
from chalkfit.rounding import within

_COLOURS = colormaps["viridis"]  # It keeps its order in grey, and for colour-blind readers.
_LIGHT_FROM = 0.55  # On the colours past this share of the scale, black text is the easier to read.
_HATCHED: dict[str, Any] = {"facecolor": "white", "edgecolor": "#b5b5b5", "hatch": "/////", "linewidth": 0.4}
_TRIANGLES = {-1: ("v", "only an upper limit"), 1: ("^", "only a lower limit")}
_MOST_COLUMNS_SIDE_BY_SIDE = 24
_STEPS_OF_NUMBERS = 10  # along the scale, that the digits in a well should resolve
# In inches.
_WIDEST_WELL, _TALLEST_WELL, _NARROWEST_WITH_A_NUMBER = 0.75, 0.29, 0.42
_EDGE = 0.08
_BAR_LENGTH, _BAR_HEIGHT, _ROOM_FOR_THE_BAR = 3.6, 0.14, 0.78
_MOST_FOOT = 1.5  # for the bar and the legend


def plate_map(fits: FitsResult, name: str, *, page: int = 1, log: bool | None = None) -> Figure:
    """One estimate as a colour in each well, with flagged wells marked. All plates share the scale.

    Args:
        fits: What `chalkfit.fit` returns with `by`, if the groups are wells.
        name: The parameter or derived quantity to show.
        page: Which page to draw, from 1, if there are more plates than fit on one.
        log: Whether the scale of colours is logarithmic. By default it is if the values span a wide ratio.
    """
    require_groups(fits)
    if not (plates := plates_of(fits)):
        raise OptionError(
            f"The groups ({listing(fits, most=4)}) are not the wells of a plate, each named once, such as A1 or B02. "
            "figures.by_group shows an estimate for any groups."
        )
    pages = pages_of_maps(plates)
    require_page(page, len(pages))
    remark = f" Page {page} of {len(pages):,}." if len(pages) > 1 else ""
    return draw_maps(values_of(fits, name), pages[page - 1], log, remark)


def pages_of_maps(plates: Sequence[PlateLayout]) -> list[Sequence[PlateLayout]]:
    across, _, height = _arrangement(plates)
    down = max(1, int((PAGE_HEIGHT - _MOST_FOOT) / _height_of(plates[0], height)))
    return [plates[start : start + across * down] for start in range(0, len(plates), across * down)]


def _arrangement(plates: Sequence[PlateLayout]) -> tuple[int, float, float]:
    """How many plates stand side by side, and the width and the height of a well."""
    rows, columns = len(plates[0].rows), len(plates[0].columns)
    across = 2 if len(plates) > 2 and columns <= _MOST_COLUMNS_SIDE_BY_SIDE else 1
    width = min(_WIDEST_WELL, (PAGE_WIDTH / across - PLATE_MARGIN - _EDGE) / columns)
    tallest = (PAGE_HEIGHT - _MOST_FOOT - _height_of(plates[0], 0)) / rows
    return across, width, min(width, _TALLEST_WELL, tallest)


def _height_of(plate: PlateLayout, well_height: float) -> float:
    return (2 * LINE if plate.title else 0) + PLATE_MARGIN + well_height * len(plate.rows)


def draw_maps(
    found: GroupValues, plates: Sequence[PlateLayout], is_log: bool | None = None, remark: str = ""
) -> Figure:
    """The remark ends the caption."""
    scale = _scale(found, is_log)
    numbers = {name: n for n, name in enumerate(found.names)}
    shown = np.array([numbers[name] for plate in plates for name in plate.wells])
    entries = _entries(found, shown)
    across, width, height = _arrangement(plates)
    one_width, one_height = PLATE_MARGIN + width * len(plates[0].columns) + _EDGE, _height_of(plates[0], height)
    whole = max(NARROWEST_PAGE, across * one_width)
    bottom = math.ceil(len(plates) / across) * one_height
    board = new_board(bottom + _ROOM_FOR_THE_BAR + legend_height(list(entries), whole), whole)

    room = letters_in(one_width - PLATE_MARGIN - 2 * _EDGE, SMALL)
    titles = tell_apart([plate.title for plate in plates], room, lines=1, has_heading=False).texts
    corners = []
    for n, (plate, title) in enumerate(zip(plates, titles, strict=True)):
        row, column = divmod(n, across)
        left = (whole - across * one_width) / 2 + column * one_width + PLATE_MARGIN
        top = row * one_height + _height_of(plate, 0)
        write(board, left, top - PLATE_MARGIN, title, ha="left", va="bottom")
        corners.append(lay_out_plate(board, plate, left, top, width, height).corners)
    _fill_wells(board, Boxes(np.concatenate(corners), width, height), found, shown, scale)
    has_colours = bool(found.is_measured.any())
    bar_top = bottom + LINE
    if has_colours:
        _draw_bar(inset(board, (whole - _BAR_LENGTH) / 2, bar_top, _BAR_LENGTH, _BAR_HEIGHT), found, scale)
    title = literal(found.title if has_colours else f"{found.title}: not measured in any well", lines=1)
    write(board, whole / 2, bar_top + _BAR_HEIGHT + 1.5 * LINE, title, va="top")
    place_legend(board, entries, 0, bottom + _ROOM_FOR_THE_BAR, whole)
    return finish(board, _caption(found, shown, scale) + remark)


class WellColours(NamedTuple):
    """Those of a map, for whoever draws one by other means."""

    scale: Scale
    ramp: list[str]  # evenly spaced along the scale
    fills: list[str | None]  # None for a group whose value was not measured
    inks: list[str]
    texts: list[str]


def well_colours(found: GroupValues) -> WellColours:
    scale = _scale(found, None)
    shares = np.nan_to_num(_shares(scale, found.values)).clip(0, 1)
    pairs = list(zip(shares.tolist(), found.is_measured.tolist(), strict=True))
    return WellColours(
        scale,
        ramp=[to_hex(colour) for colour in _COLOURS(np.linspace(0, 1, _STEPS_OF_NUMBERS))],
        fills=[to_hex(_COLOURS(share)) if is_measured else None for share, is_measured in pairs],
        inks=[_ink(share, is_measured) for share, is_measured in pairs],
        texts=_numbers(found.values, found.sides, found.uppers - found.lowers, scale),
    )


def _ink(share: float, is_coloured: bool) -> str:
    return "white" if is_coloured and share < _LIGHT_FROM else "black"


def _scale(found: GroupValues, is_log: bool | None) -> Scale:
    """It spans a typical interval at least, so that wells which agree do not get opposite colours."""
    scale = found.scale(is_log)
    widths = (found.uppers - found.lowers)[found.is_measured]
    widths = widths[np.isfinite(widths)]
    if scale.is_log or not len(widths) or (lacking := np.median(widths) - (scale.high - scale.low)) <= 0:
        return scale
    low = scale.low - lacking / 2
    return Scale(max(low, 0) if scale.low >= 0 else low, scale.high + lacking / 2)


def _shares(scale: Scale, values: Floats) -> Floats:
    low, high = scale.forward(np.array([scale.low, scale.high]))
    return (scale.forward(values) - low) / (high - low)


def _fill_wells(board: Axes, boxes: Boxes, found: GroupValues, shown: Ints, scale: Scale) -> None:
    values, sides, is_measured = found.values[shown], found.sides[shown], found.is_measured[shown]
    shares = np.nan_to_num(_shares(scale, values)).clip(0, 1)
    boxes.draw(
        board, is_measured, facecolors=_COLOURS(shares[is_measured]), edgecolors="white", linewidths=0.5, gid="values"
    )
    boxes.draw(board, np.isnan(values), **_HATCHED)
    boxes.draw(board, sides != 0, facecolors="white", edgecolors=GREY, linewidths=0.4)
    side = POINTS_AN_INCH * min(boxes.width, boxes.height)
    texts = _texts(values, sides, (found.uppers - found.lowers)[shown], scale, boxes.width)
    for sign, (marker, _) in _TRIANGLES.items():
        places = boxes.at(0.3, 0.26) if texts else boxes.at(0.36, 0.64)
        board.plot(*places[sides == sign].T, ls="", marker=marker, ms=min(6, 0.45 * side), color=INK, mfc="white")
    for (x, y), text, share, is_coloured in zip(boxes.at(0.5, 0.68), texts, shares, is_measured, strict=False):
        if text:
            write(board, x, y, text, TINY, color=_ink(share, is_coloured))
    size = float(np.clip(0.35 * side, 4.8, 9))
    inward = min(size / 2 / POINTS_AN_INCH + 0.05 * boxes.height, boxes.width / 2, boxes.height / 2)
    draw_badges(board, boxes.at(1, 0) + np.array([-inward, inward]), [found.flags[n] for n in shown], size)


def _texts(values: Floats, sides: Ints, intervals: Floats, scale: Scale, room: float) -> list[str]:
    """The number in each well; or none, unless they all fit."""
    if room < _NARROWEST_WITH_A_NUMBER:
        return []
    texts = _numbers(values, sides, intervals, scale)
    return texts if max(inches_of(text, TINY) for text in texts) < room else []


def _numbers(values: Floats, sides: Ints, intervals: Floats, scale: Scale) -> list[str]:
    """Three digits, or more if it takes those to tell wells apart and the interval bears them out."""
    steps = np.fmax(intervals, np.inf if scale.is_log else (scale.high - scale.low) / _STEPS_OF_NUMBERS)
    steps[sides != 0] = np.inf
    return [
        "" if math.isnan(value) else ("", ">", "<")[side] + within(value, step).replace("-", "−")
        for value, side, step in zip(values.tolist(), sides.tolist(), steps.tolist(), strict=True)
    ]


def _draw_bar(ax: Axes, found: GroupValues, scale: Scale) -> None:
    edges = scale.spaced(_COLOURS.N + 1)
    ax.pcolormesh(edges, [0, 1], np.arange(_COLOURS.N)[None], cmap=_COLOURS, rasterized=True)
    scale.apply(ax, "x", margin=0, ticks=5)
    ax.set_yticks([])
    ax.tick_params(labelsize=SMALL, length=3)
    ax.xaxis.get_offset_text().set_fontsize(SMALL)
    measured = found.values[found.is_measured]
    for end, marker, is_passed in ((0.0, "<", measured.min() < scale.low), (1.0, ">", measured.max() > scale.high)):
        if is_passed:
            look: dict[str, Any] = {"marker": marker, "ms": 10, "color": _COLOURS(end), "clip_on": False}
            ax.plot(1.06 * end - 0.03, 0.5, transform=ax.transAxes, **look)


def _entries(found: GroupValues, shown: Ints) -> dict[str, Any]:
    entries: dict[str, Any] = {"no value": Patch(**_HATCHED)} if np.isnan(found.values[shown]).any() else {}
    for side, (marker, label) in _TRIANGLES.items():
        if (found.sides[shown] == side).any():
            entries[label] = Line2D([], [], linestyle="", marker=marker, color=INK, mfc="white")
    return entries | badge_entries([found.flags[n] for n in shown])


def _caption(found: GroupValues, shown: Ints, scale: Scale) -> str:
    sentences = [f"The {found.centre_name} of {found.title} in each well{', on a log scale' if scale.is_log else ''}."]
    if np.isnan(found.values[shown]).any():
        sentences.append("Hatched wells have no value: their fit failed, or did not settle this quantity.")
    if found.sides[shown].any():
        sentences.append("Wells that give only a limit have no colour.")
    measured = shown[found.is_measured[shown]]
    if beyond := [found.names[n] for n in measured[~scale.holds(found.values[measured])]]:
        sentences.append(f"Flagged, and far beyond the ends of the scale: {listing(beyond)}.")
    return " ".join(sentences)
