"""From the cells below a header to a table: empty rows and columns, comments, ditto marks and closing notes."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.errors import DataError, listing
from chalkfit.tables.capacity import FOOT_ROWS
from chalkfit.tables.conversion import Cells
from chalkfit.tables.header import Row
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import quoted
from chalkfit.tables.strays.comments import find_comments
from chalkfit.tables.table import Table

_DITTO_SIGNS = ('"', '""', "''", "“", "”", "„", "〃", '-"-', "-„-", "-||-", "-//-", "^", "↓")
_DITTO_MARKS = frozenset([*_DITTO_SIGNS, "ditto", "Ditto", "do.", "idem"])


class DataBlock(NamedTuple):
    """What stands below a header."""

    grid: Cells  # rows × columns
    row_numbers: Ints
    separator: str | None = None
    is_copy: Bools | None = None  # for each cell: whether it repeats a number that it is merged with
    hidden: Sequence[range] = ()  # the numbers of the rows that a spreadsheet does not show


def no_header(source: str, rows: Sequence[Row]) -> DataError:
    first = next((row for row in rows if row.texts), None)
    if first is None:
        return DataError(f"{source} is empty. It needs a header row with the data below it.")
    return DataError(
        f"{source} has no header: row {first.number} starts with {quoted(next(iter(first.texts.values())))} and "
        "looks like data. Add a row above the data that gives each column a name which is not a number."
    )


def filled(cells: Cells) -> Bools:
    return np.fromiter(map(bool, map(str.strip, map(str, cells.tolist()))), bool, len(cells))


def is_note(row: Row) -> bool:
    """Whether a row at the foot of a file is a remark or a rule, with no measurement in it."""
    texts = list(row.texts.values())
    if row.has_number or any(re.match(r"[<>-]?\d\S*$", text) for text in texts):
        return False
    return bool(re.match(r"# |[-=`*_]{3}|[^\d\s<>]\S*\s+\S+\s+\S|[^\W\d][\w ]*: ", " ".join(texts)))


def lay_out(source: str, head: Sequence[Row], header: Row, body: DataBlock, markers: frozenset[str]) -> Table:
    """`head` holds the file's first rows."""
    body, notes = _without_comments(body, min(header.texts, default=0))
    grid = body.grid
    occupied = _occupied_rows(grid)
    end = _end_of_data(grid, occupied)
    if not end:
        raise DataError(f"{source} has a header in row {header.number} but no data below it.")
    indices = [index for index in range(grid.shape[1]) if index in header.texts or filled(grid[:end, index]).any()]
    # In a single column, an empty line is how a spreadsheet saves an empty cell.
    kept = np.arange(np.argmax(occupied), end) if len(indices) == 1 else np.flatnonzero(occupied[:end])
    columns, row_numbers = [grid[kept, index] for index in indices], body.row_numbers[kept]
    headers = [header.texts.get(index, f"column {index + 1}") for index in indices]

    for name, cells in zip(headers, columns, strict=True):
        if _fill_in_dittos(cells):
            notes.append(f"In the column {quoted(name)}, a ditto mark is read as the cell above it.")
    if len(hidden := _hidden_among(row_numbers, body.hidden)):
        notes.append(f"The sheet hides {_rows(hidden)}. Hidden rows count too: delete those that should not.")
    copies = {}
    if body.is_copy is not None:
        copies = {n: rows for n, index in enumerate(indices) if len(rows := np.flatnonzero(body.is_copy[kept, index]))}
    after_gap = ~occupied[np.maximum(kept - 1, 0)]
    sheet = Sheet(source, columns, row_numbers, markers, body.separator, after_gap, copies)
    nearby = {name: row.number for row in reversed(head) if not row.has_number for name in row.names}
    return Table.of(sheet, headers, notes, nearby)


def _without_comments(body: DataBlock, first_named: int) -> tuple[DataBlock, list[str]]:
    first_column = 0 if first_named and filled(body.grid[:, 0]).any() else first_named
    remarks, commented_out = find_comments(body.grid[:, first_column:])
    if not remarks and not commented_out:
        return body, []
    kept = np.delete(np.arange(len(body.grid)), remarks + commented_out)
    is_copy = None if body.is_copy is None else body.is_copy[kept]
    rest = body._replace(grid=body.grid[kept], row_numbers=body.row_numbers[kept], is_copy=is_copy)
    if not commented_out:
        return rest, []
    return rest, [f"Left out, as commented out: {_rows(body.row_numbers[commented_out])}."]


def _fill_in_dittos(cells: Cells) -> bool:
    """Whether there were any. With nothing above it, a " is text like any other, such as the unit of an angle."""
    texts = cells.tolist()
    if _DITTO_MARKS.isdisjoint(texts) or texts[0] in _DITTO_MARKS:
        return False
    for row, text in enumerate(texts):
        if text in _DITTO_MARKS:
            cells[row] = cells[row - 1]
    return True


def _hidden_among(row_numbers: Ints, hidden: Sequence[range]) -> Ints:
    ends = np.searchsorted(row_numbers, [[rows.start, rows.stop] for rows in hidden])
    return np.concatenate([row_numbers[:0], *(row_numbers[first:last] for first, last in ends)])


def _rows(numbers: Ints) -> str:
    return f"row {numbers[0]}" if len(numbers) == 1 else f"rows {listing(map(str, numbers))}"


def _occupied_rows(grid: Cells) -> Bools:
    occupied = np.zeros(len(grid), bool)
    for cells in grid.T:
        undecided = np.flatnonzero(~occupied)
        occupied[undecided] = filled(cells[undecided])
    return occupied


def _end_of_data(grid: Cells, occupied: Bools) -> int:
    """One past the last row of data. Notes count as such only after an empty row, or as a closing rule."""
    rows = np.flatnonzero(occupied)[-FOOT_ROWS:].tolist()
    end = rows[-1] + 1 if rows else 0
    for above, index in reversed(list(pairwise(rows))):
        row = Row(index, grid[index].tolist())
        if not is_note(row):
            break
        is_rule = index == end - 1 and not any(map(str.isalnum, "".join(row.texts.values())))
        if (index > above + 1 or is_rule) and Row(above, grid[above].tolist()).has_number:
            return above + 1
    return end
