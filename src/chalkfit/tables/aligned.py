"""Columns that are separated by spaces."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from chalkfit.errors import DataError
from chalkfit.tables.capacity import FOOT_ROWS, MAX_CELLS, MAX_COLUMNS, check_size
from chalkfit.tables.dialect import split_words
from chalkfit.tables.header import Row
from chalkfit.tables.layout import is_note
from chalkfit.tables.spelling import is_number, quoted

_COMMENT = re.compile(r"[ \t]*#+\s")


def split_aligned(source: str, header: Row, header_line: str, lines: Sequence[str]) -> tuple[Row, Iterable[list[str]]]:
    """The header and the rows below it. A row with too few or too many words is placed by position, or refused."""
    lines = _without_ornaments(lines)
    # A comment has any number of words, so it takes no part in finding the columns.
    comments = {index: _comment_cells(line, header) for index, line in enumerate(lines) if _COMMENT.match(line)}
    uncommented = ["" if index in comments else line for index, line in enumerate(lines)]
    header, rows = _split(source, header, header_line, uncommented)
    return header, (comments.get(index, cells) for index, cells in enumerate(rows))


def _comment_cells(line: str, header: Row) -> list[str]:
    """The # stays with the first word, as it would where cells are separated by commas."""
    words = split_words(line.lstrip("# \t"))
    if len(words) > len(header.cells) or not words:
        return [line.strip()]
    return [f"# {words[0]}", *words[1:]]


def _split(source: str, header: Row, header_line: str, lines: Sequence[str]) -> tuple[Row, Iterable[list[str]]]:
    counts = np.fromiter((len(split_words(line)) for line in lines), np.intp, len(lines))
    check_size(source, int(counts.max(initial=0)), MAX_COLUMNS, "columns")
    check_size(source, int(counts.sum()), MAX_CELLS, "cells")
    header_line = re.sub(r"^\s*#+", lambda match: " " * len(match[0]), header_line)
    # A header's own spaces: before a unit in brackets, or single ones where columns are two or more apart.
    with_units = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", header_line)
    phrases = re.split(r"\s{2,}|\t", header_line.strip())
    for names in (header.cells, phrases, with_units):
        if np.isin(counts, (0, len(names))).all():
            return Row(header.number, names), map(split_words, lines)
    spans = _spans(header_line, lines)
    if spans:
        rows = [[line[start:end].strip() for start, end in spans] for line in (header_line, *lines)]
        if not any(" " in cell and all(map(is_number, cell.split())) for row in rows[1:] for cell in row):
            return Row(header.number, rows[0]), rows[1:]
    odd = int(np.argmax(~np.isin(counts, (0, len(header.cells)))))
    raise DataError(
        f"{source}, row {header.number + 1 + odd}: {quoted(lines[odd].strip())} has {counts[odd]} cells where the "
        f"header has {len(header.cells)}, and the spaces do not show which belongs to which column. Write NA in empty "
        "cells and put quotes around text with spaces, or separate the columns with commas or tabs."
    )


def _without_ornaments(lines: Sequence[str]) -> list[str]:
    """The lines, with a rule under the header emptied and the notes after the last empty line removed."""
    kept = list(lines)
    if kept and "--" in kept[0] and not kept[0].strip("-=+ \n"):
        kept[0] = ""
    for index in range(len(kept) - 1, max(len(kept) - FOOT_ROWS, 0), -1):
        text = kept[index].strip()
        if text and not is_note(Row(index, [text])):
            break
        if not text and not any(is_number(word) for line in kept[index:] for word in line.split()[-1:]):
            del kept[index:]
    return kept


def _spans(header_line: str, lines: Sequence[str]) -> list[tuple[int, int]]:
    """The stretches between gutters that run through every line, if each has a name over it."""
    if any("\t" in line or '"' in line for line in (header_line, *lines)):
        return []
    # Each line becomes a binary number with a 1 for every character that is no space. Their union shows the gutters.
    inked = 0
    for shape in {re.sub(r"[^0]", "1", line.rstrip().replace("0", "1").replace(" ", "0")) for line in lines}:
        inked |= int(shape[::-1] or "0", 2)
    below = f"{inked:b}"[::-1]
    width = max(len(below), len(header_line))
    either = "".join(
        "x" if mark == "1" or not char.isspace() else " "
        for mark, char in zip(below.ljust(width), header_line.ljust(width), strict=True)
    )
    spans: list[tuple[int, int]] = []
    for match in re.finditer("x+", either):
        start, end = match.span()
        named, has_data = bool(header_line[start:end].strip()), "1" in below[start:end]
        adjoins = bool(spans) and start == spans[-1][1] + 1
        # One space away is the rest of a name, "(s)", or of a label; or this is the end of a name that began there.
        if adjoins and not (named and has_data and "1" in below[slice(*spans[-1])]):
            spans[-1] = (spans[-1][0], end)
        elif named or not spans:
            spans.append((start, end))
        else:
            return []
    # Without room to spare, what looks like alignment can be chance: "1 2" under "a b c".
    return spans if len(spans) > 1 and any("  " in line for line in (header_line, *lines)) else []
