"""Columns whose cells repeat, and so may label groups of rows.

Nobody has vouched for these columns. So no cell is converted, nothing is an error, and the work has a limit.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.tables.column import Column
from chalkfit.tables.conversion import Cells
from chalkfit.tables.spelling import label, read_number
from chalkfit.tables.table import Table

# A few cells tell a column of measurements from one of labels, so that a wide table costs little.
_CELLS_GLANCED_AT = 24
# A table with more columns holds measurements side by side, with any labels before them or after.
_FIRST_COLUMNS, _LAST_COLUMNS = 300, 20
_MOST_READ = 40
# A column that gives fewer rows a companion holds identifiers, measurements or notes.
_LEAST_SHARE_IN_GROUPS = 0.5
# A column that rises from fewer rows to the next numbers blocks of rows, rather than placing each.
_LEAST_SHARE_OF_STEPS = 0.25


class Repeats(NamedTuple):
    codes: Ints  # each row's place among the labels, or -1 if its cell is missing
    labels: list[str]

    def numbers(self) -> Floats | None:
        """Each label's value, if all are numbers."""
        values = np.array([_number(text) for text in self.labels])
        return values if np.isfinite(values).all() else None


def repeats_in(column: Column, rows: Ints) -> Repeats:
    distinct, codes = _factorised(_cells(column, rows))
    places: dict[str, int] = {}
    merged = [-1 if text in column.markers else places.setdefault(text, len(places)) for text in map(label, distinct)]
    return Repeats(np.array(merged, np.intp)[codes], list(places))


def repeating_columns(table: Table, rows: Ints, but: Collection[str]) -> dict[str, Repeats]:
    """By header, those that sort these rows into groups, other than the headers `but`. Text comes before numbers."""
    glanced = [(column, _cells(column, rows[:_CELLS_GLANCED_AT]).tolist()) for column in _other_columns(table, but)]
    likely = [(column, cells) for column, cells in glanced if not _are_measurements(cells)]
    likely.sort(key=lambda pair: math.isfinite(_number(pair[1][0])))
    found = {}
    for column, _ in likely[:_MOST_READ]:
        repeats = repeats_in(column, rows)
        sizes = np.bincount(repeats.codes[repeats.codes >= 0])
        if len(sizes) > 1 and sizes[sizes > 1].sum() >= _LEAST_SHARE_IN_GROUPS * len(rows):
            found[column.header] = repeats
    return found


def rising_columns(table: Table, rows: Ints, but: Collection[str]) -> Iterator[tuple[str, Floats]]:
    """The headers and values of the columns that rise along these rows: a clock, or what they are sorted by."""
    for column in _other_columns(table, but)[:_MOST_READ]:
        first = [_number(cell) for cell in _cells(column, rows[:_CELLS_GLANCED_AT]).tolist()]
        if _rises(np.array(first)) and column.is_numeric:
            values, marks = column.readable()
            if not marks.any() and _rises(values[rows]):
                yield column.header, values[rows]


def _rises(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() and np.mean(steps > 0) >= _LEAST_SHARE_OF_STEPS)


def _other_columns(table: Table, but: Collection[str]) -> list[Column]:
    """Only those that a model could name: with a header."""
    excluded = {table.column(header).header for header in but if table.has(header)}
    count = len(table.headers)
    return [
        table.column_at(position)
        for position, header in enumerate(table.headers)
        if position < _FIRST_COLUMNS or position >= count - _LAST_COLUMNS
        if header.strip() and header not in excluded
    ]


def _cells(column: Column, rows: Ints) -> Cells:
    return column._sheet.columns[column._index][column._rows[rows]]


def _factorised(cells: Cells) -> tuple[list[object], Ints]:
    if cells.dtype != object:
        distinct, codes = np.unique(cells, return_inverse=True)
        return distinct.tolist(), codes
    listed = cells.tolist()
    places = {cell: place for place, cell in enumerate(dict.fromkeys(listed))}
    return list(places), np.fromiter(map(places.__getitem__, listed), np.intp, len(listed))


def _are_measurements(cells: list[object]) -> bool:
    """Whether all differ, and most are numbers with decimals."""
    if len(set(cells)) < len(cells):
        return False
    values = np.array([_number(cell) for cell in cells])
    return bool(2 * np.count_nonzero(values[np.isfinite(values)] % 1) > len(cells))


def _number(cell: object) -> float:
    """Near enough to tell what kind of column it is in; NaN for text."""
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = read_number(cell) if isinstance(cell, str) else None
        return number.readings[0] if number else math.nan
