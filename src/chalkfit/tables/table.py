"""Named columns of equal length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError, listing, nearest
from chalkfit.tables.column import Column
from chalkfit.tables.conversion import Sheet
from chalkfit.tables.spelling import header_key, quoted


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    headers: tuple[str, ...]
    _sheet: Sheet = field(repr=False)
    _rows: Ints = field(repr=False)
    # Rows of the sheet that sum up the others, each with its description.
    _summaries: Mapping[int, str] = field(repr=False)
    # The row numbers of texts near the header, by header key, for when the wrong row was taken for it.
    _nearby: Mapping[str, int] = field(repr=False)
    _columns: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        headers: Sequence[str],
        summaries: Mapping[int, str] | None = None,
        nearby: Mapping[str, int] | None = None,
    ) -> "Table":
        return cls(
            sheet.source, tuple(headers), sheet, np.arange(len(sheet.row_numbers)), summaries or {}, nearby or {}
        )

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
            self._columns[header] = Column(self.headers[index], self._sheet, index, self._rows, self._summaries)
        return self._columns[header]

    def take(self, rows: Ints) -> "Table":
        """These rows, which keep their numbers in messages."""
        return replace(self, _rows=self._rows[rows] if len(rows) else self._rows[:0])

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
