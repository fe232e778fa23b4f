"""Named columns of equal length."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import DataError, listing, nearest
from chalkfit.tables.column import Column
from chalkfit.tables.headings import Heading, Headings
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import header_key, quoted
from chalkfit.tables.strays.outline import stem

# More names than this fill a screen.
_MOST_HEADERS_LISTED = 30
_LONGEST_SUGGESTION = 200


class FoundTable(NamedTuple):
    """A table in a file, as the user is told of it."""

    sheet: str | None  # None unless the file has several
    area: str  # such as B25:CU386; empty where a sheet is one table
    title: str
    headers: tuple[str, ...]
    rows: int
    is_read: bool = False


class _View(NamedTuple):
    """Which of a sheet's rows the table's rows are. They may repeat, so stacking and joining copy no other column."""

    sheet: Sheet
    rows: Ints


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    headings: Headings = field(repr=False)
    _views: tuple[_View, ...] = field(repr=False)
    _slots: tuple[tuple[int, int], ...] = field(repr=False)  # for each column: its view, and its index in that sheet
    notes: tuple[str, ...] = ()  # what a user should know of how the file was read
    account: tuple[str, ...] = ()  # sentences on which cells were read, and how they were reshaped
    found: tuple[FoundTable, ...] = field(default=(), repr=False)  # every table that the file holds
    # By header key, a sentence on where the file holds a name that was wanted and is not among the headers.
    hints: Mapping[str, str] = field(default_factory=dict, repr=False)
    dated: tuple[str, ...] = ()  # the headers of the times that count from this table's earliest date
    is_of_several_files: bool = False
    is_reshaped: bool = False  # whether it already has the shape that its model asks for
    _columns: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, source: str, sheet: Sheet, headings: Iterable[Heading]) -> "Table":
        slots = tuple((0, index) for index in range(len(sheet.columns)))
        return cls(source, Headings(headings), (_View(sheet, np.arange(len(sheet))),), slots)

    def with_columns(self, columns: Sequence[Column]) -> "Table":
        """These in place of its own. They may come from any table, and are all of one length."""
        numbers: dict[tuple[int, int], int] = {}
        views: list[_View] = []
        slots = []
        for column in columns:
            key = id(column._sheet), id(column._rows)
            if key not in numbers:
                numbers[key] = len(views)
                views.append(_View(column._sheet, column._rows))
            slots.append((numbers[key], column._index))
        headings = Headings(column.heading for column in columns)
        return replace(self, headings=headings, _views=tuple(views), _slots=tuple(slots))

    def __len__(self) -> int:
        return len(self._views[0].rows)

    @property
    def headers(self) -> tuple[str, ...]:
        return self.headings.names

    @property
    def as_found(self) -> FoundTable | None:
        """Which of its file's tables it is."""
        return next((found for found in self.found if found.is_read), None)

    @property
    def told(self) -> list[str]:
        """The account as one note, if there is any."""
        return [" ".join(self.account)] if self.account else []

    @property
    def row_numbers(self) -> Ints:
        """As an editor or a spreadsheet numbers them. They repeat where columns or files are stacked."""
        sheet, rows = self._views[0]
        return sheet.places[0].along[rows]

    def has(self, header: str) -> bool:
        return bool(self.headings.find(header))

    def nearest_header(self, text: str) -> str | None:
        """The one that the text is most likely a slip for."""
        near = nearest(text, (name for name in self.headers if len(name) < _LONGEST_SUGGESTION))
        # "time" is far from "time (seconds)" letter by letter, yet it is the usual slip.
        longer = (name for name in self.headers if header_key(name).startswith(header_key(text)))
        return near or next(longer, None)

    def listed(self, texts: Iterable[str]) -> list[str]:
        """The names in these texts. Commas part them, unless a header has the commas."""
        names = (name.strip() for text in texts for name in ([text] if self.has(text) else text.split(",")))
        return list(dict.fromkeys(names))

    def column(self, header: str) -> Column:
        if header not in self._columns:
            self._columns[header] = self.column_at(self.position(header))
        return self._columns[header]

    def position(self, header: str) -> int:
        matches = self.headings.find(header)
        if len(matches) != 1:
            raise DataError(self._not_one(header, matches) if matches else self._not_found(header))
        return matches[0]

    def column_at(self, position: int) -> Column:
        view, index = self._slots[position]
        sheet, rows = self._views[view]
        return Column(self.headings[position], sheet, index, rows)

    @property
    def columns(self) -> list[Column]:
        return [self.column_at(position) for position in range(len(self._slots))]

    @cached_property
    def counting_column(self) -> Column:
        """1 for the first row, 2 for the next, and so on."""
        counts = np.arange(1, len(self) + 1)
        places = Places((CellOrigin(self.source, "row"),), self.row_numbers)
        sheet = Sheet([counts.astype(float)], [places], self._views[0].sheet.markers)
        return Column(Heading.named("row"), sheet, 0, counts - 1)

    def take(self, rows: Ints) -> "Table":
        """These rows, which keep their places in messages."""
        rows = np.asarray(rows, np.intp)
        return replace(self, _views=tuple(_View(view.sheet, view.rows[rows]) for view in self._views))

    def shares_rows_with(self, other: "Table") -> bool:
        """Whether both are one selection of rows, however each reads the cells."""
        return self._views[0].rows is other._views[0].rows

    def used_as(self, numbers: Iterable[str], responses: Iterable[str] = (), ends: Iterable[str] = ()) -> "Table":
        """As read by a model that takes the columns `numbers` for numbers, and `responses` for its measurements.

        Among those, `ends` hold the ends of intervals.
        """
        roles = [
            {self._slots[position] for header in headers for position in self.headings.find(header)}
            for headers in (numbers, responses, ends)
        ]
        views = []
        for number, (sheet, rows) in enumerate(self._views):
            own = [{index for view, index in slots if view == number} for slots in roles]
            views.append(_View(sheet.used_as(*own), rows))
        is_same = all(new.sheet is old.sheet for new, old in zip(views, self._views, strict=True))
        return self if is_same else replace(self, _views=tuple(views))

    def with_notes(self, notes: Iterable[str]) -> "Table":
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

    def with_account(self, *sentences: str) -> "Table":
        return replace(self, account=(*self.account, *sentences))

    def with_limits(self, header: str, rows: Ints, limits: Floats, mark: int) -> "Table":
        """As if these cells had been typed as limits: <= for the mark -1, and >= for +1."""
        return self._changed(header, lambda sheet, index, own: sheet.with_limits(index, own[rows], limits, mark))

    def without_cells(self, header: str, rows: Ints) -> "Table":
        """As if these cells were empty."""
        return self._changed(header, lambda sheet, index, own: sheet.without_cells(index, own[rows]))

    def _changed(self, header: str, change: Callable[[Sheet, int, Ints], Sheet]) -> "Table":
        """`change` gets the column's sheet, its index there, and the table's rows in it."""
        number, index = self._slots[self.position(header)]
        views = list(self._views)
        sheet, own_rows = views[number]
        views[number] = _View(change(sheet, index, own_rows), own_rows)
        return replace(self, _views=tuple(views))

    def _not_one(self, header: str, matches: list[int]) -> str:
        headings = [self.headings[position] for position in matches]
        problem = f"{self.source} has {len(matches)} columns that match {quoted(header)}"
        areas = list(dict.fromkeys(heading.area for heading in headings))
        if all(areas) and len(areas) == len(headings):
            return f"{problem}, in separate tables. Choose one: {listing((f'--range {a}' for a in areas), last='or')}."
        names = listing((quoted(heading.name) for heading in headings), last="or")
        if len({tuple(map(stem, heading.groups)) for heading in headings}) > 1:  # Another row of the head parts them.
            return f"{problem}. Name one in full: {names}."
        return f"{problem}. Name one in full: {names}. If they are replicates, write columns({quoted(header)})."

    def _not_found(self, header: str) -> str:
        columns = listing(map(quoted, self.headers), most=_MOST_HEADERS_LISTED)
        message = f"{self.source} has no column {quoted(header)}. Its columns are {columns}."
        if hint := self.hints.get(header_key(header)):
            return f"{message} {hint}"
        near = self.nearest_header(header)
        return f"{message} Did you mean {quoted(near)}?" if near else message
