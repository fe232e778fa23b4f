"""The cells of a text file."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from chalkfit.errors import DataError
from chalkfit.tables import capacity
from chalkfit.tables.capacity import check_shape, check_size
from chalkfit.tables.finding.page import Page
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.formats.aligned import aligned_cells, cells_of_line
from chalkfit.tables.formats.dialect import SPACES, find_separator
from chalkfit.tables.spelling import COMMENT, is_number

Record = tuple[int, list[str]]  # a row's cells, after the number of the line on which it starts

_BLOCK = 16_384  # characters
# The separator is told from so many lines at each place, or from fewer if they are long.
_LINES_SAMPLED, _CHARACTERS_SAMPLED, _FEWEST_LINES = 60, 100_000, 5
_LAST_CHARACTERS = 500
# Each costs a reading of the text that follows it.
_MOST_OPEN_QUOTES = 200
_OPEN_QUOTE = (
    'a quote (") is not closed, so the cells after it would be lost. '
    "If it is a ditto mark, write out what it stands for. Otherwise close the quote or delete it."
)


def text_page(text: str, source: str, markers: frozenset[str], wanted: Wanted, first_line: int = 1) -> Page:
    """The table is known to start no higher than `first_line`."""
    text = _tidy(text, source)
    check_size(source, text.count("\n") - capacity.HEAD_ROWS, capacity.MAX_ROWS, "rows")
    if stated := re.match(r'"?sep=([^\w\n"])"?[,;\t ]*\n', text, re.IGNORECASE):
        text, separator = text[stated.end() - 1 :], stated[1]
    else:
        separator = find_separator(_sample(text, source, first_line), wanted.spans_columns)
    if separator == SPACES:
        lines = list(_lines(text, source))
        words = _page(source, enumerate(map(cells_of_line, lines, [*lines[1:], ""]), 1))
        rows, faults = aligned_cells(words, lines, markers, wanted)
        page = _page(source, enumerate(rows, 1))
        return replace(page, separator=separator, widths=None, faults=faults)
    check_size(source, text.count(separator), capacity.MAX_CELLS, "cells")
    faults = {}
    page = _page(source, _records(source, _lines(text, source), separator, faults))
    return replace(page, separator=separator, faults=faults)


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


def _lines(text: str, source: str, start: int = 0) -> Iterator[str]:
    """The lines, a block at a time, so that they are never all in memory."""

    def blocks(start: int) -> Iterator[io.StringIO]:
        while start < len(text):
            end = text.find("\n", start + _BLOCK) + 1 or len(text)
            last_line = max(start, text.rfind("\n", start, end - 1) + 1)
            check_size(source, end - last_line - 1, capacity.MAX_LINE_LENGTH, "characters in one line")
            yield io.StringIO(text[start:end], newline="\n")
            start = end

    return chain.from_iterable(blocks(start))


def _sample(text: str, source: str, first_line: int) -> list[str]:
    """Settings can fill the top of a file, so also from its middle and its end."""
    sample = _first_lines(islice(_lines(text, source), first_line - 1, None))
    done = sum(map(len, sample))
    for place in (len(text) // 2, len(text) - _LAST_CHARACTERS) if first_line == 1 else ():
        start = max(done, text.find("\n", max(place, 0)) + 1)
        lines = _first_lines(_lines(text, source, start))
        sample, done = sample + lines, start + sum(map(len, lines))
    return sample


def _first_lines(lines: Iterable[str]) -> list[str]:
    found: list[str] = []
    count = length = 0
    for line in lines:
        found.append(line)
        if line.strip() and not COMMENT.match(line):
            count, length = count + 1, length + len(line)
        if count >= _LINES_SAMPLED or (length > _CHARACTERS_SAMPLED and count > _FEWEST_LINES):
            break
    return found


def _records(source: str, lines: Iterator[str], separator: str, faults: dict[int, str]) -> Iterator[Record]:
    """A line with an open quote is entered in `faults` and split without regard to quotes. It may be no table's."""
    number, width = 1, 0
    # The added line is a row of its own unless an open quote swallows it.
    lines = chain(lines, ["\n"])
    while len(faults) <= _MOST_OPEN_QUOTES:
        taken: list[str] = []
        try:
            for cells in csv.reader(_kept_in(taken, lines), delimiter=separator, skipinitialspace=True):
                if (len(taken) > 1 or len(cells) < width) and _has_open_quote(cells, taken, separator, width):
                    break
                yield number, cells
                number, width = number + len(taken), len(cells) or width
                taken.clear()
            else:
                return
        except csv.Error:
            if len(taken) == 1:
                check_size(source, len(taken[0]), capacity.MAX_CELL_LENGTH, "characters in one cell")
        if not COMMENT.match(taken[0]):
            faults[number] = _OPEN_QUOTE
        yield number, taken[0].rstrip("\n").split(separator)
        number, lines = number + 1, chain(taken[1:], lines)
    raise DataError(f"{source}, row {min(faults)}: {_OPEN_QUOTE}")


def _kept_in(taken: list[str], lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line


def _has_open_quote(cells: list[str], lines: list[str], separator: str, width: int) -> bool:
    # A quote that is a whole cell opens a text that starts with the separator.
    if any(cell.lstrip(" ").startswith(separator) for cell in cells):
        return True
    if len(lines) == 1:
        return False
    is_never_closed = '"' not in lines[-1]
    return is_never_closed or bool(COMMENT.match(lines[0])) or _swallows_rows(cells, separator, width)


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether the later lines of a row are rows of the table themselves, as between two ditto marks."""
    inside_cells = [line for cell in cells for line in cell.split("\n")[1:]]
    whole_lines = separator.join(cells).split("\n")

    def is_row(line: str) -> bool:
        parts = line.split(separator)
        return len(parts) == width and any(map(is_number, parts))

    return any(map(is_row, inside_cells)) or sum(map(is_row, whole_lines)) > 1


def _page(source: str, records: Iterable[Record]) -> Page:
    """Short rows are padded."""
    cells: list[str] = []
    counts, numbers = array("q"), array("q")
    for number, row in records:
        cells += row
        counts.append(len(row))
        numbers.append(number)
    check_size(source, max(map(len, cells), default=0), capacity.MAX_CELL_LENGTH, "characters in one cell")
    widths = np.array(counts, np.intp)
    width = int(widths.max(initial=0))
    check_shape(source, min(int(np.count_nonzero(widths)), capacity.MAX_ROWS), width)
    check_size(source, len(widths) * width, 2 * capacity.MAX_CELLS, "cells, counting those of empty lines")
    grid = np.full((len(widths), width), "", object)
    grid[np.arange(width) < widths[:, None]] = np.array(cells, object)
    return Page(source, grid, np.array(numbers, np.intp), np.arange(1, width + 1), widths=widths)
