"""Tables in text files."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError
from chalkfit.tables import capacity
from chalkfit.tables.aligned import split_aligned
from chalkfit.tables.capacity import check_shape, check_size
from chalkfit.tables.conversion import Cells
from chalkfit.tables.dialect import ONE_COLUMN, SPACES, find_dialect
from chalkfit.tables.header import Row
from chalkfit.tables.layout import DataBlock, filled, is_note, lay_out, no_header
from chalkfit.tables.spelling import COMMENT, is_number, label, quoted
from chalkfit.tables.table import Table

_BLOCK = 16_384  # characters
# The header search reads no further than this many characters, once it has a few rows.
_HEAD_LENGTH, _FEWEST_HEAD_ROWS = 200_000, 5
# A comment further above the data than so many empty lines is no header.
_MOST_EMPTY_LINES = 10


def read_text(text: str, source: str, markers: frozenset[str]) -> Table:
    text = _tidy(text, source)
    check_size(source, text.count("\n") - capacity.HEAD_ROWS, capacity.MAX_ROWS, "rows")
    stated = re.match(r'"?sep=([^\w\n"])"?[,;\t ]*\n', text, re.IGNORECASE)
    if stated:
        text = text[stated.end() - 1 :]
    first, top = _top_lines(text, source)
    separator, head, header = find_dialect(top, first, stated[1] if stated else None, markers)
    if header is None:
        raise no_header(source, head)
    check_shape(source, 1, len(header.cells))
    lines = islice(_lines(text, source), header.number - 1, None)
    if separator == SPACES:
        check_size(source, text.count("\n") * len(header.cells), capacity.MAX_CELLS, "cells")
        header, rows = split_aligned(source, header, next(lines), list(lines))
        cells, widths, numbers = _gather(source, enumerate(rows, header.number + 1))
    else:
        check_size(source, text.count(separator), capacity.MAX_CELLS, "cells")
        cells, widths, numbers = _gather(source, _records(source, lines, separator, header))
    check_shape(source, len(widths), len(header.cells))
    grid = _grid(source, header, separator, cells, widths, numbers)
    return lay_out(source, head, header, DataBlock(grid, numbers, separator), markers)


def _tidy(text: str, source: str) -> str:
    """One kind of line end, and none of the padding that old instruments and joined files leave."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    if "\0" in text:
        if re.search(r'\0[^\0,;\t\n" ]', text):
            raise DataError(
                f"{source} is not a table in text: it is binary, or UTF-16 without a byte-order mark. "
                "Save it as CSV UTF-8 or as an Excel workbook."
            )
        text = text.replace("\0", "")
    return text


def _lines(text: str, source: str) -> Iterator[str]:
    """The lines, a block at a time, so that they are never all in memory."""

    def blocks() -> Iterator[io.StringIO]:
        start = 0
        while start < len(text):
            end = text.find("\n", start + _BLOCK) + 1 or len(text)
            last_line = max(start, text.rfind("\n", start, end - 1) + 1)
            check_size(source, end - last_line - 1, capacity.MAX_LINE_LENGTH, "characters in one line")
            yield io.StringIO(text[start:end], newline="\n")
            start = end

    return chain.from_iterable(blocks())


def _top_lines(text: str, source: str) -> tuple[int, list[str]]:
    """The first line's number, and the lines to search: from the last opening comment, which may be the header."""
    top: list[str] = []
    first, length = 1, 0
    for number, line in enumerate(_lines(text, source), 1):
        is_opening_comment = not length and COMMENT.match(line) and line.strip("#-= \t\n")
        if is_opening_comment or (not length and len(top) > _MOST_EMPTY_LINES):
            first, top = number, []
        if length or (line.strip() and not COMMENT.match(line)):
            length += len(line)
        top.append(line)
        if len(top) >= capacity.HEAD_ROWS or (length > _HEAD_LENGTH and len(top) > _FEWEST_HEAD_ROWS):
            break
    return first, top


def _records(source: str, lines: Iterator[str], separator: str, header: Row) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, each with the line on which it starts."""
    first = next(lines)
    # The added line is a row of its own unless an open quote swallows it.
    reader = csv.reader(
        chain(["\n" if COMMENT.match(first) else first], lines, ["\n"]), delimiter=separator, skipinitialspace=True
    )
    top, width, done = header.number, len(header.cells), 0
    try:
        cells = next(reader)
        start, done = done, reader.line_num
        for cells in reader:
            start, done = done, reader.line_num
            has_several_lines = done > start + 1
            if has_several_lines and _swallows_rows(cells, separator, width):
                break
            if (has_several_lines or len(cells) < width) and _opens_with_lone_quote(cells, separator):
                break
            yield top + start, cells
    except csv.Error:
        raise DataError(
            f"{source}, row {top + done}: a cell is longer than the limit of {capacity.MAX_CELL_LENGTH:,} characters. "
            'Look for a quote (") that is not closed.'
        ) from None
    if cells:
        raise DataError(
            f'{source}, row {top + start}: a quote (") is not closed, so the cells after it would be lost. '
            "If it is a ditto mark, write out what it stands for. Otherwise close the quote or delete it."
        )


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether the later lines of a row are rows of the table themselves, as between two ditto marks."""
    inside_cells = [line for cell in cells for line in cell.split("\n")[1:]]
    whole_lines = separator.join(cells).split("\n")

    def is_row(line: str) -> bool:
        parts = line.split(separator)
        return len(parts) == width and any(map(is_number, parts))

    return any(map(is_row, inside_cells)) or sum(map(is_row, whole_lines)) > 1


def _opens_with_lone_quote(cells: list[str], separator: str) -> bool:
    """A quote that is a whole cell opens a text that starts with the separator."""
    return any(cell.lstrip(" ").startswith(separator) for cell in cells)


def _gather(source: str, records: Iterable[tuple[int, list[str]]]) -> tuple[Cells, Ints, Ints]:
    """All cells in one array, with the width and the number of each row."""
    cells: list[str] = []
    widths, numbers = array("q"), array("q")
    for number, row in records:
        cells += row
        widths.append(len(row))
        numbers.append(number)
    check_size(source, max(map(len, cells), default=0), capacity.MAX_CELL_LENGTH, "characters in one cell")
    if widths and not widths[-1]:
        del widths[-1], numbers[-1]
    return np.array(cells, object), np.array(widths, np.intp), np.array(numbers, np.intp)


def _grid(source: str, header: Row, separator: str, cells: Cells, widths: Ints, numbers: Ints) -> Cells:
    """Rows × columns, with short rows padded. A row that is too long is refused, since its cells may have shifted."""
    width = len(header.cells)
    starts = np.cumsum(widths) - widths
    grid = np.full((len(widths), width), "", object)
    for index in range(width):
        rows = np.flatnonzero(widths > index)
        grid[rows, index] = cells[starts[rows] + index]
    long = np.flatnonzero(widths > width)
    if not len(long):
        return grid
    # Where rows end in an empty cell anyway, an unquoted 1,5 pushes only that emptiness past the header.
    ends_empty = separator == "," and (
        width - 1 not in header.texts or (~filled(grid[widths == width, -1]) & filled(grid[widths == width, 0])).any()
    )
    for row in long.tolist():
        own = cells[starts[row] : starts[row] + widths[row]].tolist()
        if not "".join(own[width:]).strip() and not (ends_empty and own[width - 1].strip()):
            continue
        if row >= len(widths) - capacity.FOOT_ROWS and not widths[row - 1] and is_note(Row(row, own)):
            continue
        if COMMENT.match(own[0]) and not any(map(is_number, own[1:])):
            continue
        shown = quoted(separator.replace(ONE_COLUMN, "").join(map(label, own)))
        raise DataError(
            f"{source}, row {numbers[row]}: {shown} has {len(own)} cells, but the header in row {header.number} has "
            f"{width}. Give every column a header, and put quotes around a cell that holds {quoted(separator)}."
        )
    return grid
