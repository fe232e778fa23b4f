"""How a text file separates its cells, and on which line its table starts."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chalkfit.tables.capacity import MAX_COLUMNS
from chalkfit.tables.header import Row, find_header
from chalkfit.tables.spelling import COMMENT

SPACES = " "
ONE_COLUMN = "\0"
# In order of trust: a comma or a space is often part of a cell, a tab hardly ever.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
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
    dialects: list[Dialect] = []
    for separator in _SEPARATORS:
        if separator == SPACES and any(dialect.separator == "\t" and _is_regular(dialect) for dialect in dialects):
            break  # The spaces are inside its cells.
        if separator in text or (separator == SPACES and "\t" in text):
            dialects.append(_try(separator, lines, first, markers))
            if 2 * _support(dialects[-1]) > len(lines):
                break
    most = max(map(_support, dialects), default=0)
    if most:
        plausible = [dialect for dialect in dialects if 2 * _support(dialect) >= most]
        return next((one for one in plausible if not any(_is_title(one, other) for other in plausible)), plausible[0])
    single = _try(ONE_COLUMN, lines, first, markers)
    below = [row for row in single.head if row.texts and row is not single.header]
    if 2 * sum(row.has_number for row in below) >= max(1, len(below)):
        return single
    # What is left has no header or no numbers.
    best = max(dialects, key=_split_rows, default=single)
    return best if 2 * _split_rows(best) >= max(1, len(below)) else single


def _is_regular(dialect: Dialect) -> bool:
    """Whether every row is split into as many cells as the header, with several names among those."""
    header = dialect.header
    if header is None or len(header.texts) < 2:
        return False
    return all(len(row.cells) == len(header.cells) for row in dialect.head if row.number > header.number and row.texts)


def _split_rows(dialect: Dialect) -> int:
    # Spaces alone make no table: labels hold them too.
    return sum(len(row.numeric if dialect.separator == SPACES else row.cells) > 1 for row in dialect.head)


def _is_title(dialect: Dialect, other: Dialect) -> bool:
    """Whether a dialect's header is a title: the other has its header lower down, on a line that this cannot split."""
    if dialect.header is None or other.header is None or _support(other) < _support(dialect):
        return False
    lower = other.header.number
    return any(dialect.header.number < row.number == lower and len(row.cells) == 1 for row in dialect.head)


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
    """The rows, marked as prose where a line is spaced like a sentence and the next one is not."""
    following = [*lines[1:], ""]
    if separator == SPACES:
        for number, (line, below) in enumerate(zip(lines, following, strict=False), first):
            words = split_words(line)
            is_prose = "  " not in line and ("  " in below or len(words) != len(split_words(below)))
            yield Row(number, words[: MAX_COLUMNS + 1], is_prose)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            is_prose = (
                f"{separator} " in lines[start] and f"{separator} " not in following[start] and '"' not in lines[start]
            )
            yield Row(first + start, cells[: MAX_COLUMNS + 1], is_prose)
            start = reader.line_num
    except csv.Error:
        # With the wrong separator a cell can be too long. With the right one, the full reading reports it.
        return
