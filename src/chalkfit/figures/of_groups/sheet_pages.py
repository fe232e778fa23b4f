"""One page of a sheet: panels with titles and ticks or, for a plate with too many wells for those, its grid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from chalkfit.batch.fits import Flag
from chalkfit.figures.canvas import GREY, SMALL
from chalkfit.figures.labels import POINTS_AN_INCH, inches_of, letters_in, literal, tell_apart
from chalkfit.figures.of_fit.arrangement import View
from chalkfit.figures.of_groups.board import (
    LINE,
    NARROWEST_PAGE,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    PLATE_MARGIN,
    TINY,
    Boxes,
    lay_out_plate,
    legend_height,
    new_board,
    place_legend,
    write,
    write_heading,
)
from chalkfit.figures.of_groups.flags import BADGES, badge_entries, draw_badges
from chalkfit.figures.of_groups.plates import Place, PlateLayout
from chalkfit.figures.of_groups.rulers import Ruler, rulers_for
from chalkfit.figures.of_groups.sheet_marks import CellMarks
from chalkfit.figures.of_groups.sketches import Sketches
from chalkfit.figures.scales import Scale

MOST_PANELS_ACROSS, MOST_PANELS_DOWN = 6, 6  # More leave no room for titles and ticks.
_TICKS_ACROSS, _TICKS_UP = 4, 5
_TITLE_SIZE, _MOST_TITLE_LINES = 8, 3
# In inches.
_WIDEST_PANEL, _WIDEST_WELL = 2.6, 0.9
_GAP, _EDGE, _TICK = 0.1, 0.08, 0.035
_TITLE_LINE = 0.135
_AXIS_TITLE = 2 * LINE + 0.04
_KEY_WIDTH, _KEY_HEIGHT = 1.25, 0.95


@dataclass(frozen=True)
class SheetPage:
    """The groups of one page, and what they are drawn on."""

    sketches: Sketches
    flags: Mapping[str, Flag]  # by the name of each group on the page
    y_scales: Sequence[Scale]  # for each
    heading: str

    @cached_property
    def x_ruler(self) -> Ruler:
        (ruler,) = rulers_for([self.sketches.x_scale], _TICKS_ACROSS)
        return ruler._replace(ticks=[]) if self.sketches.view is View.LEVELS or self.is_empty else ruler

    @cached_property
    def y_rulers(self) -> list[Ruler]:
        rulers = zip(rulers_for(self.y_scales, _TICKS_UP), self.flags, strict=True)
        return [
            ruler if self.sketches.traces[name] or (self.shares_y and not self.is_empty) else ruler._replace(ticks=[])
            for ruler, name in rulers
        ]

    @property
    def is_empty(self) -> bool:
        return not any(self.sketches.traces.values())

    @cached_property
    def shares_y(self) -> bool:
        return len(set(self.y_scales)) == 1

    @cached_property
    def marks(self) -> CellMarks:
        marks = CellMarks(self.sketches)
        for cell, (name, y_ruler) in enumerate(zip(self.flags, self.y_rulers, strict=True)):
            marks.add(self.sketches.traces[name], self.x_ruler, y_ruler, cell)
        return marks

    @cached_property
    def entries(self) -> dict[str, Any]:
        centre = "fit" if self.sketches.medians else "best fit"
        centre = "data = fit" if self.sketches.view is View.EXPECTED else centre
        return {**self.marks.entries(centre), **badge_entries(list(self.flags.values()))}

    @property
    def room_for_y_ticks(self) -> float:
        labels = (label for ruler in self.y_rulers for label in _labels(ruler))
        return max((inches_of(label, TINY) for label in labels), default=0) + 2 * _TICK + 0.04


def draw_as_panels(page: SheetPage, places: Sequence[Place], titles: Sequence[str]) -> Axes:
    """`places` count rows and columns from 0."""
    down, across = (max(along) + 1 for along in zip(*places, strict=True))
    left = _AXIS_TITLE + page.room_for_y_ticks
    gap = _GAP if page.shares_y else page.room_for_y_ticks + _GAP / 2
    width = min(_WIDEST_PANEL, (PAGE_WIDTH - left - _EDGE - (across - 1) * gap) / across)
    whole = max(NARROWEST_PAGE, left + across * width + (across - 1) * gap + _EDGE)
    labels = tell_apart(titles, letters_in(width, _TITLE_SIZE), _MOST_TITLE_LINES)
    heading = ": ".join(filter(None, [page.heading, labels.shared]))
    above = _GAP + _TITLE_LINE * max(text.count("\n") + 1 for text in labels.texts)
    head = (2 * LINE if heading else 0) + legend_height(list(page.entries), whole)
    foot = LINE + _AXIS_TITLE
    height = min(0.75 * width, (PAGE_HEIGHT - head - foot) / down - above)
    bottom = head + down * (above + height)

    board = new_board(bottom + foot, whole)
    write_heading(board, heading, whole)
    place_legend(board, page.entries, 0, 2 * LINE if heading else 0, whole)
    corners = [(left + column * (width + gap), head + above + row * (above + height)) for row, column in places]
    boxes = Boxes(np.array(corners), width, height)
    _fill(board, page, boxes)
    for (row, column), (x, y), text, ruler in zip(places, corners, labels.texts, page.y_rulers, strict=True):
        write(board, x + width / 2, y - 0.03, text, _TITLE_SIZE, va="bottom", linespacing=1.1)
        if not any(other[1] == column and other[0] > row for other in places):
            _ticks_below(board, page.x_ruler, x, y + height, width)
        if not page.shares_y or not any(other[0] == row and other[1] < column for other in places):
            _ticks_beside(board, ruler, x, y, height)
    right = boxes.corners[:, 0].max() + width
    _name_axes(board, page, (left, right), (head, bottom), _AXIS_TITLE)
    return board


def draw_as_plate(page: SheetPage, plate: PlateLayout) -> Axes:
    """One well is drawn again, larger, to carry the ticks of all."""
    width = min(_WIDEST_WELL, (PAGE_WIDTH - PLATE_MARGIN - _EDGE) / len(plate.columns))
    whole = max(NARROWEST_PAGE, PLATE_MARGIN + width * len(plate.columns) + _EDGE)
    key_left = _AXIS_TITLE + page.room_for_y_ticks + _EDGE
    legend_left = key_left + _KEY_WIDTH + key_left / 2
    legend_room = whole - legend_left
    head = (2 * LINE if page.heading else 0) + PLATE_MARGIN
    foot = 2 * LINE + max(_KEY_HEIGHT + LINE + _AXIS_TITLE, legend_height(list(page.entries), legend_room))
    height = min(width, (PAGE_HEIGHT - head - foot) / len(plate.rows))
    key_top = head + height * len(plate.rows) + 2 * LINE

    board = new_board(key_top - 2 * LINE + foot, whole)
    write_heading(board, page.heading, whole)
    left = (whole - width * len(plate.columns) + PLATE_MARGIN - _EDGE) / 2
    _fill(board, page, lay_out_plate(board, plate, left, head, width, height))
    place_legend(board, page.entries, legend_left, key_top, legend_room)

    drawn = [name for name in plate.wells if page.sketches.traces[name]] or list(plate.wells)
    example = min(drawn, key=lambda name: page.flags[name] != "ok")
    key = SheetPage(page.sketches, {example: page.flags[example]}, page.y_scales[:1], "")
    _fill(board, key, Boxes(np.array([[key_left, key_top]]), _KEY_WIDTH, _KEY_HEIGHT))
    title = f"Axes of all wells, on {plate.name_of(example)}"
    write(board, key_left + _KEY_WIDTH / 2, key_top - 0.04, title, _TITLE_SIZE, va="bottom")
    _ticks_below(board, key.x_ruler, key_left, key_top + _KEY_HEIGHT, _KEY_WIDTH)
    _ticks_beside(board, key.y_rulers[0], key_left, key_top, _KEY_HEIGHT)
    across, down = (0, legend_left + key_left / 2), (key_top - 1.5 * LINE, key_top + _KEY_HEIGHT + 1.5 * LINE)
    _name_axes(board, key, across, down, _AXIS_TITLE + _EDGE, x_at=key_top + _KEY_HEIGHT)
    return board


def _fill(board: Axes, page: SheetPage, boxes: Boxes) -> None:
    flags = list(page.flags.values())
    tints = [BADGES[flag].tint if flag in BADGES else "white" for flag in flags]
    boxes.draw(board, facecolors=tints, edgecolors=GREY, linewidths=0.4, zorder=1)
    page.marks.draw(board, boxes)
    size = float(np.interp(min(boxes.width, boxes.height), (0.27, 0.8), (6.5, 11)))
    inward = size / 2 / POINTS_AN_INCH + 0.012
    corners = page.marks.emptiest_corners
    places = boxes.corners + corners * np.array([boxes.width, boxes.height]) + (1 - 2 * corners) * inward
    draw_badges(board, places, flags, size)


def _labels(ruler: Ruler) -> list[str]:
    """A power of ten goes with each number. An offset is too long for that, and stands beside the ticks."""
    power = "" if _has_offset(ruler) else ruler.factor.removeprefix("1")
    return [label + power if label.strip("0.") else "0" for _, label in ruler.ticks]


def _has_offset(ruler: Ruler) -> bool:
    return "+" in ruler.factor or "−" in ruler.factor.replace("e−", "e")


def _ticks_below(board: Axes, ruler: Ruler, left: float, y: float, width: float) -> None:
    places = [left + share * width for share, _ in ruler.ticks]
    board.vlines(places, y, y + _TICK, color=GREY, linewidth=0.6)
    free_from = left - _GAP / 3
    for x, label in zip(places, _labels(ruler), strict=True):
        half = inches_of(label, TINY) / 2
        if free_from <= x - half and x + half <= left + width + _GAP / 3:
            write(board, x, y + 1.6 * _TICK, label, TINY, va="top")
            free_from = x + half + _GAP / 2


def _ticks_beside(board: Axes, ruler: Ruler, x: float, top: float, height: float) -> None:
    places = [top + (1 - share) * height for share, _ in ruler.ticks]
    board.hlines(places, x - _TICK, x, color=GREY, linewidth=0.6)
    free_above = math.inf
    for y, label in zip(places, _labels(ruler), strict=True):
        if y < free_above:
            write(board, x - 1.6 * _TICK, y, label, TINY, ha="right")
            free_above = y - 1.1 * TINY / POINTS_AN_INCH
    if ruler.ticks and _has_offset(ruler):
        write(board, x + _TICK, top + _TICK, ruler.factor, TINY, ha="left", va="top")


def _name_axes(
    board: Axes,
    page: SheetPage,
    across: tuple[float, float],
    down: tuple[float, float],
    y_at: float,
    x_at: float | None = None,
) -> None:
    """Each title is centred on its stretch. `y_at` and `x_at` are where the ticks end, and the panels."""
    offset = f" ({page.x_ruler.factor})" if _has_offset(page.x_ruler) else ""
    x_title = literal(page.sketches.x_title + offset, letters_in(across[1] - across[0], SMALL))
    write(board, sum(across) / 2, (down[1] if x_at is None else x_at) + LINE + 0.04, x_title, va="top")
    y_title = literal(page.sketches.y_title, letters_in(down[1] - down[0], SMALL))
    write(board, y_at - 0.02, sum(down) / 2, y_title, rotation=90, ha="right", multialignment="center")
