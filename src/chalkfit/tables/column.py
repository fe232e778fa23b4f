"""One column of a table, as numbers or as labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.tables.conversion import Fault, Sheet
from chalkfit.tables.spelling import is_number, label, quoted, read_number


@dataclass(frozen=True, eq=False)
class Column:
    """Every array that a column returns is the caller's own copy."""

    header: str
    _sheet: Sheet = field(repr=False)
    _index: int = field(repr=False)
    _rows: Ints = field(repr=False)
    _summaries: Mapping[int, str] = field(repr=False)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def missing(self) -> Bools:
        return self._sheet.converted(self._index).missing[self._rows]

    @property
    def is_numeric(self) -> bool:
        """Whether `measurements` would succeed."""
        return self._complaint is None

    def numbers(self) -> Floats:
        """The values, NaN where missing."""
        values, marks = self.measurements()
        if marks.any():
            row = int(np.flatnonzero(marks)[0])
            raise DataError(
                f"{self.place(row)}: {quoted(self._text(row))} is a limit, not a measurement. Only a column on the "
                "left of a ~ may hold limits. Replace it with a number, or leave the row out with --where."
            )
        return values

    def measurements(self) -> tuple[Floats, NDArray[np.int8]]:
        """The values, and marks: -1 where a cell such as <0.05 gives an upper limit, +1 for >100, otherwise 0."""
        if self._complaint is not None:
            raise DataError(self._complaint)
        converted = self._sheet.converted(self._index)
        return converted.values[self._rows], converted.marks[self._rows]

    def labels(self) -> NDArray[np.object_]:
        """The cells as text, empty where missing."""
        return self._labels.copy()

    def place(self, row: int) -> str:
        return f"{self._sheet.source}, row {self._sheet.row_numbers[self._rows[row]]}, column {quoted(self.header)}"

    @cached_property
    def _labels(self) -> NDArray[np.object_]:
        cells = self._sheet.columns[self._index][self._rows]
        labels = np.array([label(cell) for cell in cells], object)
        labels[self.missing] = ""
        return labels

    def _text(self, row: int) -> str:
        return label(self._sheet.columns[self._index][self._rows[row]])

    @cached_property
    def _complaint(self) -> str | None:
        converted = self._sheet.converted(self._index)
        faults = converted.faults[self._rows]
        is_summary = np.isin(self._rows, list(self._summaries))
        # Summary rows that were selected on their own are what the user wants to fit.
        summaries = np.flatnonzero(is_summary & ~self.missing & ~is_summary.all())
        faulty = np.flatnonzero(faults)
        if len(summaries) and not (len(faulty) and faulty[0] < summaries[0]):
            row = int(summaries[0])
            return (
                f"{self.place(row)}: {quoted(self._text(row))} is in {self._summaries[int(self._rows[row])]}, which "
                "would count as one more measurement. Delete the row or, if it is a measurement, label it as one."
            )
        if not len(faulty):
            return None
        row = int(faulty[0])
        others = f" The column has {len(faulty):,} cells that cannot be read." if len(faulty) > 1 else ""
        return f"{self.place(row)}: {quoted(self._text(row))} {self._explain(row, faults[row])}{others}"

    def _explain(self, row: int, fault: int) -> str:
        text = self._text(row)
        declare = f"if it stands for a missing value, add --missing {quoted(text)}."
        if fault == Fault.INFINITE:
            return f"is not a finite number. Correct or empty the cell or, {declare}"
        if fault == Fault.OTHER_DECIMAL_MARK:
            return "has another decimal mark than the rest of its column. Use either points or commas throughout."
        if fault == Fault.AMBIGUOUS and (number := read_number(text)):
            small, large = sorted((number.with_point or 0.0, number.with_comma or 0.0), key=abs)
            return (
                f"could be {small:g} or {large:g}, and the file does not settle whether the mark is for decimals or "
                "for thousands. Save the numbers without thousands separators, or with a fourth decimal."
            )
        if text == self.header:
            return "repeats the header. Keep one table in a file, with a column that tells its parts apart."
        if self._rows[row] == 0 and not any(is_number(cells[0]) for cells in self._sheet.columns):
            return (
                "is not a number. If this is a row of units or a second header, delete it: a table has one header "
                f"row. Otherwise correct the cell or, {declare}"
            )
        return f"is not a number. Correct the cell or, {declare}"
