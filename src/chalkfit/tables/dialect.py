"""How a text file separates its cells, and on which line its table starts."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chalkfit.tables.header import Row, find_header
from chalkfit.tables.limits import MAX_COLUMNS

SPACES = " "
ONE_COLUMN = "\0"
# In order of trust: a comma or a space is often part of a cell, a tab hardly ever.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
# A spreadsheet's error values, such as #N/A and #DIV/0!, are cells.
COMMENT = re.compile(r"[ \t]*#(?!N/A|[A-Z/0]+[!?])|```")
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|((?:[<>≤≥]=? (?=[-.\d]))?[^ \t\n]+)')


class Dialect(NamedTuple):
    separator: str
    head: list[Row]
    header: Row | None


def split_words(line: str) -> list[str]:
    if not any(map(line.__contains__, '"<>≤≥\u00a0\u202f')):
        return line.split()
    return [word or inner.replace('""', '"') for inner, word in _WORD.findall(line)]


def find_dialect(lines: Sequence[str], first: int, stated: str | None, markers: frozenset[str]) -> Dialect:
    """The dialect of a file of which `lines` are the top, from line number `first`."""
    if stated:
        return _try(stated, lines, first, markers)
    text = "".join(line for line in lines if not COMMENT.match(line))
    dialects = []
    for separator in _SEPARATORS:
        if separator in text or (separator == SPACES and "\t" in text):
            dialects.append(_try(separator, lines, first, markers))
            if 2 * _support(dialects[-1]) > len(lines):
                break
    supports = list(map(_support, dialects))
    if any(supports):
        return next(dialect for dialect, count in zip(dialects, supports, strict=True) if 2 * count >= max(supports))
    single = _try(ONE_COLUMN, lines, first, markers)
    below = [row for row in single.head if row.texts and row is not single.header]
    if 2 * sum(row.has_number for row in below) >= max(1, len(below)):
        return single
    for dialect in dialects:
        split = [row for row in dialect.head if len(row.cells) > 1]
        if dialect.separator == SPACES:
            # Spaces alone make no table: labels hold them too.
            split = [row for row in split if len(row.numeric) > 1]
        if 2 * len(split) >= max(1, len(below)):
            return dialect
    return single


def _support(dialect: Dialect) -> int:
    """How many rows with numbers the separator splits, under a header that it also splits."""
    header = dialect.header
    if header is None or len(header.cells) < 2:
        return 0
    if dialect.separator in ("\t", SPACES) and all(
        text[-1] in ",;" for text in list(header.texts.values())[:-1] or "x"
    ):
        return 0
    return sum(row.number > header.number and len(row.cells) > 1 and row.has_number for row in dialect.head)


def _try(separator: str, lines: Sequence[str], first: int, markers: frozenset[str]) -> Dialect:
    comments = {number: line for number, line in enumerate(lines, first) if COMMENT.match(line)}
    uncommented = ["\n" if number in comments else line for number, line in enumerate(lines, first)]
    head = list(_rows(separator, uncommented, first))
    header = find_header(head, markers)
    top = next((row for row in head if row.texts), None)
    above = [number for number in comments if top and number < top.number and comments[number].strip("#-= \t\n")]
    if top and above and (header is None or (header is top and not markers.isdisjoint(top.texts.values()))):
        # NumPy writes its header as a comment, and some names start with #.
        line = comments[above[-1]].strip(" ")
        if separator == SPACES or not re.match(r"#(?: of |\s*[,;\t|])", line):
            line = line.lstrip("# ")
        row = next(_rows(separator, [line], above[-1]), None)
        if row and len(row.numeric) < len(row.texts) and (header is None or len(row.cells) == len(top.cells) > 1):
            fits = len(row.cells) >= len(top.texts)
            header = row if fits else header
    return Dialect(separator, head, header)


def _rows(separator: str, lines: Sequence[str], first: int) -> Iterator[Row]:
    if separator == SPACES:
        for number, line in enumerate(lines, first):
            yield Row(number, split_words(line)[: MAX_COLUMNS + 1])
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if separator == "," and len(cells) > 1 and ", " in lines[start]:
                # The header finder tells prose by the spaces after its commas.
                cells[1] = " " + cells[1]
            yield Row(first + start, cells[: MAX_COLUMNS + 1])
            start = reader.line_num
    except csv.Error:
        # With the wrong separator a cell can be too long. With the right one, the full reading reports it.
        return
