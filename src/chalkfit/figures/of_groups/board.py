"""Many small cells on one pair of axes, in inches from the top left. Axes of their own would take minutes to draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from chalkfit.arrays import Floats
from chalkfit.batch.fits import FitsResult
from chalkfit.errors import OptionError, counted
from chalkfit.figures.canvas import INK, SMALL, new_plot, root_of
from chalkfit.figures.labels import letters_in, literal
from chalkfit.figures.legends import legend_columns
from chalkfit.figures.of_groups.plates import PlateLayout
from chalkfit.tables.areas import column_letters

# In inches. A4 and Letter paper both hold a figure of this size at full scale, with its caption.
PAGE_WIDTH, PAGE_HEIGHT = 7.0, 8.4
NARROWEST_PAGE = 4.6
TINY = 7.5  # points: the least that journals accept, with a little to spare
LINE = 0.17  # inches, for a line of small text
PLATE_MARGIN = 0.3  # for the letters of rows and the numbers of columns
_ROOM_FOR_A_NUMBER = 0.17
_LEGEND_ROW = 0.2


@dataclass(frozen=True)
class Boxes:
    """Cells of one size."""

    corners: Floats  # the top left of each
    width: float
    height: float

    def at(self, across: float, down: float) -> Floats:
        """A point in each, as shares of its size."""
        return self.corners + np.array([across * self.width, down * self.height])

    def draw(self, ax: Axes, which: Any = slice(None), **style: Any) -> None:
        outlines = np.stack([self.at(*corner) for corner in ((0, 0), (1, 0), (1, 1), (0, 1))], axis=1)
        ax.add_collection(PolyCollection(list(outlines[which]), clip_on=False, **style), autolim=False)


def new_board(height: float, width: float = PAGE_WIDTH) -> Axes:
    ax = new_plot(height, width, is_laid_out=True).add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    ax.set_axis_off()
    return ax


def inset(board: Axes, left: float, top: float, width: float, height: float) -> Axes:
    """Ordinary axes at a place on the board."""
    figure = root_of(board)
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def write(board: Axes, x: float, y: float, text: str, size: float = SMALL, **style: Any) -> None:
    """Centred, unless the style says otherwise."""
    board.text(x, y, text, **{"fontsize": size, "color": INK, "ha": "center", "va": "center", **style})


def write_heading(board: Axes, heading: str, width: float) -> None:
    """It takes the room of two lines."""
    write(board, width / 2, LINE, literal(heading, letters_in(width - 2 * LINE, SMALL)), linespacing=1.1)


def lay_out_plate(board: Axes, plate: PlateLayout, left: float, top: float, width: float, height: float) -> Boxes:
    """Names the rows and columns, and outlines every place. Returns the boxes of its wells, each of this size."""
    size = SMALL if min(width, height) > _ROOM_FOR_A_NUMBER * 1.5 else TINY
    for n, column in list(enumerate(plate.columns))[:: math.ceil(_ROOM_FOR_A_NUMBER / width)]:
        write(board, left + (n + 0.5) * width, top - 0.03, str(column), size, va="bottom")
    for n, row in enumerate(plate.rows):
        write(board, left - 0.05, top + (n + 0.5) * height, column_letters(row + 1), size, ha="right")
    down, across = top + height * np.arange(len(plate.rows) + 1), left + width * np.arange(len(plate.columns) + 1)
    board.hlines(down, across[0], across[-1], color="#dddddd", linewidth=0.4, zorder=0.5)
    board.vlines(across, down[0], down[-1], color="#dddddd", linewidth=0.4, zorder=0.5)
    steps = np.array([(column - plate.columns[0], row - plate.rows[0]) for row, column in plate.wells.values()])
    return Boxes(np.array([left, top]) + steps * np.array([width, height]), width, height)


def legend_height(labels: Sequence[str], room: float) -> float:
    """In inches, as is the `room` across."""
    return _LEGEND_ROW * math.ceil(len(labels) / _legend_columns(labels, room)) + 0.1 if labels else 0


def place_legend(board: Axes, entries: Mapping[str, Any], left: float, top: float, room: float) -> None:
    """The labels must be escaped already."""
    if entries:
        board.legend(
            list(entries.values()),
            list(entries),
            loc="upper center",
            bbox_to_anchor=(left + room / 2, top + 0.04),
            bbox_transform=board.transData,
            ncols=_legend_columns(list(entries), room),
            frameon=False,
            fontsize=SMALL,
            borderaxespad=0,
            handlelength=1.5,
            columnspacing=1.3,
        )


def _legend_columns(labels: Sequence[str], room: float) -> int:
    return len(legend_columns(labels, letters_in(room, SMALL)))


def require_groups(fits: object) -> None:
    if not isinstance(fits, FitsResult):
        raise OptionError('This figure is of many fits. Give it what chalkfit.fit returns with by, as in by="well".')


def require_page(page: int, count: int) -> None:
    if not (isinstance(page, int | np.integer) and 1 <= page <= count):
        raise OptionError(f"There is no page {page!r}: this figure has {counted(count, 'page')}, counted from 1.")
