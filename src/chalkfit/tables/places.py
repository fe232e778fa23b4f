"""Where each cell of a column stands in the user's files, however the table was reshaped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.tables.areas import cell_name, column_letters
from chalkfit.tables.spelling import quoted


class Cut(NamedTuple):
    """A place at which the table may have been meant to end."""

    first_beyond: int  # the number of the first row that would be left out
    area: str  # what would be left


class CellOrigin(NamedTuple):
    """One column of a file or, if that is transposed, one row."""

    source: str
    header: str
    number: int = 0  # in the file; 0 where there are no such numbers, as in a frame
    is_row: bool = False
    cuts: tuple[Cut, ...] = ()


@dataclass(frozen=True, eq=False)
class Places:
    origins: tuple[CellOrigin, ...]
    along: Ints  # for each cell, its row in the file; or its column, if its origin is a row
    which: Ints | None = None  # for each cell, its place among the origins. None if there is one.
    names_cells: bool = False  # whether a header alone would make the cell hard to find

    def describe(self, cell: int) -> str:
        origin, along = self.origin_of(cell), int(self.along[cell])
        header = quoted(origin.header)
        if origin.is_row:
            return f"{origin.source}, row {origin.number} ({header}), cell {cell_name(origin.number, along)}"
        if not along:
            return f"{origin.source}, column {header}"
        place = f"{origin.source}, row {along}, column {header}"
        return f"{place}, cell {cell_name(along, origin.number)}" if self.names_cells and origin.number else place

    def describe_row(self, cell: int) -> str:
        """As `describe`, but with no column if the row is enough."""
        origin = self.origin_of(cell)
        is_enough = len(self.origins) == 1 and not origin.is_row
        return f"{origin.source}, row {self.along[cell]}" if is_enough else self.describe(cell)

    def rows_and_cells(self) -> tuple[Ints, list[str | None]]:
        """For each cell its row in the file, or 0 if it has none; and its name, such as C5, where it has one."""
        which = np.zeros(len(self.along), np.intp) if self.which is None else self.which
        numbers = np.array([origin.number for origin in self.origins])[which]
        is_row = np.array([origin.is_row for origin in self.origins])[which]
        rows, columns = np.where(is_row, numbers, self.along), np.where(is_row, self.along, numbers)
        letters = {column: column_letters(column) for column in np.unique(columns).tolist() if column}
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return rows, [f"{letters[column]}{row}" if row and column else None for row, column in pairs]

    def line_name(self, cell: int) -> str:
        """What the file calls the table's row in which the cell stands."""
        along = int(self.along[cell])
        return column_letters(along) if self.origin_of(cell).is_row else str(along)

    def area_without(self, cell: int) -> str | None:
        """The table up to the last empty row before this cell."""
        cuts = [cut for cut in self.origin_of(cell).cuts if cut.first_beyond <= self.along[cell]]
        return cuts[-1].area if cuts else None

    def origin_of(self, cell: int) -> CellOrigin:
        return self.origins[0 if self.which is None else self.which[cell]]

    def take(self, cells: Ints) -> "Places":
        if self.which is None:
            return replace(self, along=self.along[cells])
        kept, which = np.unique(self.which[cells], return_inverse=True)
        return replace(self, origins=tuple(self.origins[n] for n in kept), along=self.along[cells], which=which)


def end_to_end(parts: Sequence[Places], names_cells: bool) -> Places:
    origins: list[CellOrigin] = []
    which = []
    for part in parts:
        own = np.zeros(len(part.along), np.intp) if part.which is None else part.which
        which.append(own + len(origins))
        origins += part.origins
    along = np.concatenate([part.along for part in parts])
    return Places(tuple(origins), along, np.concatenate(which), names_cells or any(p.names_cells for p in parts))
