"""Named columns of equal length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import DataError, listing, nearest
from chalkfit.tables.column import Column
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import header_key, quoted


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    headers: tuple[str, ...]
    notes: tuple[str, ...]  # what a user should know of how the file was read
    _sheet: Sheet = field(repr=False)
    _rows: Ints = field(repr=False)
    # The row numbers of texts near the header, by header key, for when the wrong row was taken for it.
    _nearby: Mapping[str, int] = field(repr=False)
    _columns: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, sheet: Sheet, headers: Sequence[str], notes: Sequence[str] = (), nearby: Mapping[str, int] | None = None
    ) -> "Table":
        return cls(sheet.source, tuple(headers), tuple(notes), sheet, np.arange(len(sheet.row_numbers)), nearby or {})

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def row_numbers(self) -> Ints:
        """As an editor or a spreadsheet numbers them."""
        return self._sheet.row_numbers[self._rows]

    def has(self, header: str) -> bool:
        return bool(self._matches(header))

    def column(self, header: str) -> Column:
        if header not in self._columns:
            matches = self._matches(header)
            if not matches:
                raise DataError(self._not_found(header))
            if len(matches) > 1:
                names = listing(quoted(self.headers[index]) for index in matches)
                raise DataError(
                    f"{self.source} has {len(matches)} columns that match {quoted(header)}: {names}. "
                    "Give each its own header, and spell it exactly in the model."
                )
            index = matches[0]
            self._columns[header] = Column(self.headers[index], self._sheet, index, self._rows)
        return self._columns[header]

    @cached_property
    def counting_column(self) -> Column:
        """1 for the first row, 2 for the next, and so on."""
        counts = np.arange(1, len(self) + 1)
        sheet = Sheet(self.source, [counts.astype(float)], self.row_numbers, self._sheet.markers)
        return Column("row", sheet, 0, counts - 1)

    def take(self, rows: Ints) -> "Table":
        """These rows, which keep their numbers in messages."""
        return replace(self, _rows=self._rows[rows] if len(rows) else self._rows[:0])

    def shares_rows_with(self, other: "Table") -> bool:
        """Whether both are one selection of rows, however each reads the cells."""
        return self._rows is other._rows

    def used_as(self, numbers: Iterable[str], responses: Iterable[str] = (), ends: Iterable[str] = ()) -> "Table":
        """As read by a model that takes the columns `numbers` for numbers, and `responses` for its measurements.

        Among those, `ends` hold the ends of intervals.
        """

        def indices(headers: Iterable[str]) -> set[int]:
            return {index for header in headers for index in self._matches(header)}

        sheet = self._sheet.used_as(indices(numbers), indices(responses), indices(ends))
        return self if sheet is self._sheet else replace(self, _sheet=sheet)

    def with_notes(self, notes: Iterable[str]) -> "Table":
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

    def with_limits(self, header: str, rows: Ints, limits: Floats, mark: int) -> "Table":
        """As if these cells had been typed as limits: <= for the mark -1, and >= for +1."""
        return replace(self, _sheet=self._sheet.with_limits(self.column(header)._index, self._rows[rows], limits, mark))

    def _matches(self, header: str) -> list[int]:
        # The last attempt is for "# x", where the # may be a comment sign or a part of the name.
        for key in (str.strip, header_key, lambda name: header_key(name).lstrip("# ")):
            wanted = key(header)
            if found := [index for index, name in enumerate(self.headers) if key(name) == wanted]:
                return found
        return []

    def _not_found(self, header: str) -> str:
        columns = listing(map(quoted, self.headers), most=30)
        message = f"{self.source} has no column {quoted(header)}. Its columns are {columns}."
        if row := self._nearby.get(header_key(header)):
            return (
                f"{message} Row {row} holds {quoted(header)} but was not taken for the header. "
                "Keep one header row, directly above the data, and delete titles and rows of units."
            )
        # "time" is far from "time (seconds)" letter by letter, yet it is the usual slip.
        longer = (name for name in self.headers if header_key(name).startswith(header_key(header)))
        near = nearest(header, (name for name in self.headers if len(name) < 200)) or next(longer, None)
        return f"{message} Did you mean {quoted(near)}?" if near else message
