"""From the cells below a header to a table: empty rows and columns, notes and summary rows."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.errors import DataError
from chalkfit.tables.conversion import Cells, Sheet
from chalkfit.tables.header import Row
from chalkfit.tables.limits import FOOT_ROWS
from chalkfit.tables.spelling import quoted
from chalkfit.tables.summaries import find_summaries
from chalkfit.tables.table import Table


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


def lay_out(
    source: str,
    head: Sequence[Row],
    header: Row,
    grid: Cells,
    row_numbers: Ints,
    markers: frozenset[str],
    separator: str | None = None,
) -> Table:
    """The table for `grid`, the rows × columns below `header`. `head` holds the file's first rows."""
    occupied = _occupied_rows(grid)
    end = _end_of_data(grid, occupied)
    if not end:
        raise DataError(f"{source} has a header in row {header.number} but no data below it.")
    indices = [index for index in range(grid.shape[1]) if index in header.texts or filled(grid[:end, index]).any()]
    # In a single column, an empty line is how a spreadsheet saves an empty cell.
    kept = np.arange(np.argmax(occupied), end) if len(indices) == 1 else np.flatnonzero(occupied[:end])
    sheet = Sheet(source, [grid[kept, index] for index in indices], row_numbers[kept], markers, separator)
    headers = [header.texts.get(index, f"column {index + 1}") for index in indices]
    nearby = {name: row.number for row in reversed(head) if not row.has_number for name in row.names}
    return Table.of(sheet, headers, find_summaries(sheet, ~occupied[np.maximum(kept - 1, 0)]), nearby)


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
