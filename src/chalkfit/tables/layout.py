"""From the cells below a header to a table: empty rows and columns, notes and summary rows."""

import re
from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.tables.conversion import Cells, Sheet
from chalkfit.tables.header import Row
from chalkfit.tables.spelling import header_key, label, quoted
from chalkfit.tables.table import Table

_FOOTER_ROWS = 30
_TOTAL = r"(?:grand |sub)?totals?|totale|totaal|sum|summe|somme|suma|gesamt|合计|合計|итого"
_CENTRE = r"mean|average|avg|median|mittelwert|moyenne|media|promedio"
_SPREAD = r"sd|sem?|std|st(?:d|andard)?\.? ?(?:dev|deviation|err|error)|var|variance|cv|min|max|n|count"


def no_header(source: str, rows: Sequence[Row]) -> DataError:
    first = next((row for row in rows if row.texts), None)
    if first is None:
        return DataError(f"{source} is empty. It needs a header row with the data below it.")
    return DataError(
        f"{source} has no header: row {first.number} starts with {quoted(next(iter(first.texts.values())))} and "
        "looks like data. Add a row above the data that gives each column a name which is not a number."
    )


def filled(cells: Cells) -> Bools:
    return np.array([not isinstance(cell, str) or cell.strip() != "" for cell in cells.tolist()], bool)


def is_note(row: Row) -> bool:
    """Whether a row at the foot of a file is a remark or a rule, with no measurement in it."""
    text = " ".join(row.texts.values())
    return not row.has_number and bool(re.match(r"# |[-=`*_]{3}|[^\d\s<>]\S*\s+\S+\s+\S|[^\W\d][\w ]*: ", text))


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
    return Table.of(sheet, headers, _summary_rows(sheet, ~occupied[np.maximum(kept - 1, 0)]), nearby)


def _occupied_rows(grid: Cells) -> Bools:
    occupied = np.zeros(len(grid), bool)
    for cells in grid.T:
        undecided = np.flatnonzero(~occupied)
        occupied[undecided] = filled(cells[undecided])
    return occupied


def _end_of_data(grid: Cells, occupied: Bools) -> int:
    """One past the last row of data. Notes count as such only after an empty row, or as a closing rule."""
    rows = np.flatnonzero(occupied)[-_FOOTER_ROWS:].tolist()
    end = rows[-1] + 1 if rows else 0
    for above, index in reversed(list(zip(rows, rows[1:], strict=False))):
        row = Row(index, grid[index].tolist())
        if not is_note(row):
            break
        is_rule = index == end - 1 and not any(map(str.isalnum, "".join(row.texts.values())))
        if (index > above + 1 or is_rule) and Row(above, grid[above].tolist()).has_number:
            return above + 1
    return end


def _summary_rows(sheet: Sheet, after_gap: Bools) -> dict[int, str]:
    """The totals and means at the foot of a table, which would otherwise pass for measurements."""
    size = len(sheet.row_numbers)
    named: dict[int, str] = {}
    for position in range(size - 1, max(size - _FOOTER_ROWS, 1), -1):
        texts = [label(cells[position]) for cells in sheet.columns]
        index = next((index for index, text in enumerate(texts) if text), None)
        if index is None or not _says(texts[index], f"{_TOTAL}|{_CENTRE}|{_SPREAD}"):
            break
        # A label that also occurs further up is a level, such as total as against free protein.
        if (sheet.columns[index][:position] == sheet.columns[index][position]).any():
            break
        named[position] = texts[index]
    if named:
        first = min(named)
        set_apart = after_gap[first] and not after_gap[1:first].any()
        if set_apart or any(
            _says(text, _TOTAL) or (_says(text, _CENTRE) and _sums_up(sheet, position, first, 0.02))
            for position, text in named.items()
        ):
            return {position: f"a summary row ({quoted(text)})" for position, text in named.items()}
    last = size - 1
    if size > 4:
        lacks_label = not label(sheet.columns[0][last]) and all(map(label, sheet.columns[0][-5:last]))
        if (after_gap[last] or lacks_label) and _sums_up(sheet, last, last, 1e-9):
            return {last: "a row that holds the sum or the mean of those above"}
    return {}


def _says(text: str, words: str) -> bool:
    return len(text) < 30 and re.fullmatch(rf"(?:{words})[.:]?(?: ?\(.*\))?", header_key(text)) is not None


def _sums_up(sheet: Sheet, position: int, end: int, tolerance: float) -> bool:
    """Whether most numbers in a row are the sum, mean or median of the rows before `end`."""

    def matches(values: Floats) -> bool:
        above = values[:end][np.isfinite(values[:end])]
        if len(above) < 2 or above.min() == above.max():
            return False
        with np.errstate(all="ignore"):
            # An exact match with the median, or with a whole mean, is too often chance.
            summaries = [above.sum(), above.mean(), np.median(above)]
            if tolerance < 1e-6:
                summaries = summaries[: 1 if values[position] in above or values[position].is_integer() else 2]
            return bool(np.isclose(values[position], summaries, rtol=tolerance, atol=0).any())

    columns = [sheet.converted(index).values for index in range(len(sheet.columns))]
    verdicts = [matches(values) for values in columns if np.isfinite(values[position])]
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)
