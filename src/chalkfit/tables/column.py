"""One column of a table, as numbers or as labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError, listing
from chalkfit.tables.advice import censoring_advice, explain_cell, limit_side
from chalkfit.tables.conversion import Converted, is_text
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import Places
from chalkfit.tables.sheet import Settled, Sheet
from chalkfit.tables.spelling import MISSING, label, quoted
from chalkfit.tables.strays import Stray
from chalkfit.tables.units import first_unit, split_quantity

# Enough to find a unit behind the numbers, if they have one.
_CELLS_GLANCED_AT = 20


@dataclass(frozen=True, eq=False)
class Column:
    """Every array that a column returns is the caller's own copy.

    Where a method takes a `name`, it is what the model calls the column, for the remedies in messages.
    """

    heading: Heading
    _sheet: Sheet = field(repr=False)
    _index: int = field(repr=False)
    _rows: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def header(self) -> str:
        return self.heading.name

    @property
    def unit(self) -> str:
        """From a row of units, or from behind the numbers."""
        return self.heading.unit or self._unit_in_cells

    @property
    def markers(self) -> frozenset[str]:
        """The spellings of a missing cell."""
        return self._sheet.markers

    @property
    def places(self) -> Places:
        return self._sheet.places[self._index].take(self._rows)

    @property
    def strays_in_sheet(self) -> Mapping[int, Stray]:
        return self._sheet.strays(self._index)

    @property
    def most_repeats(self) -> int:
        """In how many rows one cell of the file stands, at most."""
        return int(np.bincount(self._rows[~self.missing]).max(initial=0))

    @property
    def missing(self) -> Bools:
        return self._converted.missing[self._rows]

    @property
    def is_numeric(self) -> bool:
        """Whether `measurements` would succeed."""
        return not len(self._faulty) and not len(self._strays)

    def numbers(self, name: str | None = None) -> Floats:
        """The values, NaN where missing."""
        values, marks = self.measurements(name)
        if marks.any():
            row = int(np.flatnonzero(marks)[0])
            raise DataError(
                f"{self.place(row)}: {quoted(self.text_at(row))} is a limit, not a measurement. Only a column on the "
                "left of a ~ may hold limits. Replace it with a number, or leave the row out with --where."
            )
        return values

    def measurements(self, name: str | None = None) -> tuple[Floats, NDArray[np.int8]]:
        """The values, and marks: -1 where a cell such as <0.05 gives an upper limit, +1 for >100, otherwise 0."""
        if not self.is_numeric:
            raise DataError(self._complaint(name))
        return self.readable()

    def readable(self) -> tuple[Floats, NDArray[np.int8]]:
        """As `measurements`, but with NaN for the cells that cannot be read."""
        return self._converted.values[self._rows], self._converted.marks[self._rows]

    def labels(self) -> NDArray[np.object_]:
        """The cells as text, empty where missing."""
        return np.where(self.missing, "", self._texts)

    def texts(self) -> NDArray[np.object_]:
        """The cells as text, also where that is a marker such as NA."""
        return self._texts.copy()

    def text_at(self, row: int | np.integer) -> str:
        return label(self._sheet.columns[self._index][self._rows[row]])

    def holds(self, text: str) -> Bools:
        """Whether each cell has this text. A frame's NaN may have been any marker of a missing cell."""
        if text not in MISSING:
            return self._texts == text
        is_nan = ~is_text(self._sheet.columns[self._index][self._rows]) & self.missing
        return (self._texts == text) | is_nan

    def labels_only_first_rows(self) -> bool:
        """Whether it seems to name each block of rows once, in the block's first row, as a note column would not."""
        named = np.flatnonzero(~self.missing)
        is_last_column = self._index == len(self._sheet.columns) - 1
        if len(named) < 2 or named[0] or is_last_column:
            return False
        has_blanks_after_each = (np.diff(named, append=len(self)) > 1).all()
        return bool(has_blanks_after_each and len(set(self._texts[named])) == len(named))

    def require_filled(self) -> None:
        if self.missing.any():
            raise DataError(f"{self.place(int(self.missing.argmax()))} is empty. Fill it in, or delete the row.")

    def place(self, row: int) -> str:
        return self._sheet.places[self._index].describe(self._rows[row])

    def settled(self, strays: Mapping[int, Stray] | None = None) -> Settled:
        """Its cells, apart from their sheet. `strays`, by their positions in the sheet, replace its own."""
        strays = self.strays_in_sheet if strays is None else strays
        stray_rows = np.flatnonzero(np.isin(self._rows, list(strays))).tolist()
        return Settled(
            self._sheet.columns[self._index][self._rows],
            Converted._make(array[self._rows] for array in self._converted),
            {row: strays[int(self._rows[row])] for row in stray_rows},
            self.places,
        )

    def notes(self, name: str | None = None) -> list[str]:
        """What a user should know of how the column was read as numbers."""
        notes = []
        if len(chosen := np.flatnonzero(self._converted.chosen[self._rows])):
            text, value = self.text_at(chosen[0]), self._converted.values[self._rows[chosen[0]]]
            role = "thousands" if abs(value) >= 1000 else "decimals"
            notes.append(
                f"In the column {quoted(self.header)}, {quoted(text)} is read as {value:g}: the mark is taken to be "
                f"for {role}. If it is not, save the numbers without thousands separators, or with a fourth decimal."
            )
        if self._unit_in_cells == "%" and not self.heading.unit:
            row = next(row for row in np.flatnonzero(~self.missing) if split_quantity(self.text_at(row))[1])
            value = self._converted.values[self._rows[row]]
            notes.append(f"In the column {quoted(self.header)}, {quoted(self.text_at(row))} is read as {value:g}.")
        for marker in sorted(filter(limit_side, self._sheet.markers - MISSING)):
            if count := np.count_nonzero(self.missing & (self._texts == marker)):
                advice = censoring_advice(self._name(name), marker)
                notes.append(
                    f"--missing leaves out {quoted(marker)} in {count:,} of the cells of {quoted(self.header)}. "
                    f"If they are beyond a limit, that biases the estimates; {advice}"
                )
        return notes

    @property
    def _converted(self) -> Converted:
        return self._sheet.converted(self._index)

    @cached_property
    def _unit_in_cells(self) -> str:
        if self._sheet.columns[self._index].dtype != object:
            return ""
        rows = np.flatnonzero(np.isfinite(self._converted.values[self._rows]))[:_CELLS_GLANCED_AT]
        return first_unit([self.text_at(row) for row in rows])

    @cached_property
    def _texts(self) -> NDArray[np.object_]:
        cells = self._sheet.columns[self._index]
        if len(cells) < len(self):  # They repeat.
            return np.array([label(cell) for cell in cells], object)[self._rows]
        return np.array([label(cell) for cell in cells[self._rows]], object)

    def _name(self, name: str | None) -> str:
        return name or (self.header if self.header.isidentifier() else "y")

    @cached_property
    def _faulty(self) -> Ints:
        return np.flatnonzero(self._converted.faults[self._rows])

    @cached_property
    def _strays(self) -> Ints:
        is_stray = np.isin(self._rows, list(self.strays_in_sheet))
        is_filled = ~self.missing
        # Summary rows that were selected on their own are what the user wants to fit.
        if is_stray[is_filled].all():
            return np.zeros(0, np.intp)
        return np.flatnonzero(is_stray & is_filled)

    def _complaint(self, name: str | None) -> str:
        row = int(min([*self._strays[:1], *self._faulty[:1]]))
        explanation = self._explain_stray(row) if row in self._strays[:1] else self._explain_fault(row, name)
        complaint = f"{self.place(row)}: {quoted(self.text_at(row))} {explanation}"
        area = self._sheet.places[self._index].area_without(self._rows[row])
        return f"{complaint} If the table ends before this, add --range {area}." if area else complaint

    def _explain_stray(self, row: int) -> str:
        stray = self.strays_in_sheet[int(self._rows[row])]
        explanation = (
            f"is in {stray.description}, which would count as one more measurement. "
            f"Delete the row or, if it is a measurement, {stray.if_measured}."
        )
        places = self._sheet.places[self._index]
        lines = list(dict.fromkeys(places.line_name(cell) for cell in self._rows[self._strays]))
        return f"{explanation} The rows in doubt are {listing(lines)}." if len(lines) > 1 else explanation

    def _explain_fault(self, row: int, name: str | None) -> str:
        text, fault = self.text_at(row), self._converted.faults[self._rows[row]]
        is_all_text = len(self._faulty) == np.count_nonzero(~self.missing)
        places, cell = self._sheet.places[self._index], self._rows[row]
        # The labels of stacked columns are headers, and have no row.
        if places.along[cell] and text == places.origin_of(cell).header:
            explanation = "repeats the header. Choose one of the tables with --range."
        else:
            labels = list(dict.fromkeys(map(self.text_at, self._faulty))) if is_all_text else []
            explanation = explain_cell(text, fault, self._name(name), labels)
        if len(self._faulty) == 1:
            return explanation
        return f"{explanation} The column has {len(self._faulty):,} cells that cannot be read."
