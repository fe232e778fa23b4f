"""All the cells of one sheet, before any table is found among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.tables.areas import Area
from chalkfit.tables.conversion import Cells


@dataclass(frozen=True, eq=False)
class Page:
    """Its rows and columns count from 0, and are the file's columns and rows if it is transposed."""

    source: str
    cells: Cells  # rows × columns
    row_numbers: Ints  # in the file, ascending
    column_numbers: Ints
    sheet: str | None = None  # None unless the file has several
    separator: str | None = None
    widths: Ints | None = None  # in a text file, how many cells each row has
    faults: Mapping[int, str] = field(default_factory=dict)  # by row of the file: why its cells cannot be relied on
    merged: Sequence[Area] = ()  # in the file
    hidden: Sequence[range] = ()  # the file's rows that a spreadsheet does not show
    is_transposed: bool = False
    is_chosen: bool = False  # whether the user has said that these cells are the table

    @classmethod
    def of(cls, source: str, cells: Cells) -> "Page":
        height, width = cells.shape
        return cls(source, cells, np.arange(1, height + 1), np.arange(1, width + 1))

    def __len__(self) -> int:
        return len(self.cells)

    def within(self, area: Area) -> "Page":
        rows = _between(self.row_numbers, area.top, area.bottom)
        columns = _between(self.column_numbers, area.left, area.right)
        return replace(
            self,
            cells=self.cells[rows, columns],
            row_numbers=self.row_numbers[rows],
            column_numbers=self.column_numbers[columns],
            widths=None,
            is_chosen=True,
        )

    def turned(self, rows: range) -> "Page":
        """These rows as columns."""
        return replace(
            self,
            cells=self.cells[rows.start : rows.stop].T,
            row_numbers=self.column_numbers,
            column_numbers=self.row_numbers[rows.start : rows.stop],
            widths=None,
            is_transposed=True,
        )

    def area(self, rows: range, columns: range) -> Area:
        """Where these cells stand in the file."""
        top, bottom = self.row_numbers[[rows[0], rows[-1]]].tolist()
        left, right = self.column_numbers[[columns[0], columns[-1]]].tolist()
        return Area(left, top, right, bottom) if self.is_transposed else Area(top, left, bottom, right)

    @cached_property
    def merged_cells(self) -> list[tuple[range, range]]:
        """The rows and the columns of each merged cell whose text is on this page."""
        found = []
        for top, left, bottom, right in self.merged:
            if self.is_transposed:
                top, left, bottom, right = left, top, right, bottom
            rows = range(len(self))[_between(self.row_numbers, top, bottom)]
            columns = range(len(self.column_numbers))[_between(self.column_numbers, left, right)]
            if rows and columns and (self.row_numbers[rows[0]], self.column_numbers[columns[0]]) == (top, left):
                found.append((rows, columns))
        return found


def _between(numbers: Ints, first: int, last: int) -> slice:
    return slice(int(np.searchsorted(numbers, first)), int(np.searchsorted(numbers, last, side="right")))
