"""Columns that are separated by spaces."""

import re
from collections.abc import Sequence

import numpy as np

from chalkfit.tables.finding.blocks import Block, find_blocks
from chalkfit.tables.finding.page import Page
from chalkfit.tables.finding.survey import PageSurvey, RowKind
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.formats.dialect import SETTING, split_words
from chalkfit.tables.spelling import is_number, quoted

_COMMENT = re.compile(r"[ \t]*#+\s")
_GUTTER = re.compile(r"\s{2,}|\t")
# A comment of more words is one cell, so that it does not widen the page.
_MOST_WORDS_IN_A_REMARK = 200


def cells_of_line(line: str, below: str) -> list[str]:
    """Its words, but a setting's name and its value are one each, and a # stays with the first word."""
    if _COMMENT.match(line):
        first, *others = split_words(line.lstrip("# \t")) or [""]
        return [line.strip()] if len(others) > _MOST_WORDS_IN_A_REMARK else [f"# {first}", *others]
    if "  " in below.strip() and not _GUTTER.search(line.strip()) and not any(map(str.isdigit, below)):
        return [line.strip()]  # A title, spaced like a sentence.
    setting = SETTING.match(line)
    return [setting[1], setting[2].strip()] if setting else split_words(line)


def aligned_cells(
    words: Page, lines: Sequence[str], markers: frozenset[str], wanted: Wanted
) -> tuple[list[list[str]], dict[int, str]]:
    """Each line's cells, and the faults by row. A table's row with too few or too many words is placed by position."""
    assert words.widths is not None
    rows = [cells[:width] for cells, width in zip(words.cells.tolist(), words.widths.tolist(), strict=True)]
    faults: dict[int, str] = {}
    for block in find_blocks(PageSurvey(words, markers), wanted) if words.cells.size else []:
        faults |= _align(block, lines, rows, wanted)
    return rows, faults


def _align(block: Block, lines: Sequence[str], rows: list[list[str]], wanted: Wanted) -> dict[int, str]:
    """Changes the block's `rows`."""
    header, body = block.head.header, block.filled_rows.tolist()
    counts = {len(rows[row]) for row in body}
    if not body:
        return {}
    _gather_remarks(block, lines, rows, max(counts))
    if header is None:
        return {} if len(counts) == 1 else _odd_row(body, lines, rows, len(rows[body[0]]), "the first row")
    header_line = re.sub(r"^\s*#+", lambda match: " " * len(match[0]), lines[header])
    # A header's own spaces: before a unit in brackets, or single ones where columns are two or more apart.
    with_units = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", header_line)
    phrases = _phrases(header_line)
    spaced = {row: _phrases(lines[row]) for row in body} if len(phrases) > 1 and counts != {len(phrases)} else {}
    if {len(cells) for cells in spaced.values()} == {len(phrases)}:
        counts = {len(phrases)}
        for row, cells in spaced.items():
            rows[row] = cells
    for names in (rows[header], phrases, with_units):
        if counts == {len(names)}:
            rows[header] = names
            _drop_misfits(block, lines, rows, len(names))
            return {}
    below = {row: lines[row] for row in (*(row for row in block.head.rows if row > header), *body)}
    if placed := _cut_by_position(header, header_line, below, body):
        for row, cells in placed.items():
            rows[row] = cells
        return {}
    if len(counts) == 1 and not block.head.wanted and (wanted.every or len(body) > 1):  # It is a title.
        rows[header] = [lines[header].strip()]
        return {}
    return _odd_row(body, lines, rows, len(rows[header]), "the header")


def _cut_by_position(header: int, header_line: str, below: dict[int, str], body: list[int]) -> dict[int, list[str]]:
    """The cells of the header and of the lines below it, by row. Empty unless they stand in columns."""
    spans = _spans(header_line, list(below.values()))
    if not spans:
        return {}
    lines = {header: header_line, **below}
    placed = {row: [line[start:end].strip() for start, end in spans] for row, line in lines.items()}
    joins_numbers = any(" " in cell and all(map(is_number, cell.split())) for row in body for cell in placed[row])
    return {} if joins_numbers else placed


def _phrases(line: str) -> list[str]:
    return _GUTTER.split(line.strip())


def _gather_remarks(block: Block, lines: Sequence[str], rows: list[list[str]], width: int) -> None:
    """A comment with more words than a row has cells is no row that was commented out."""
    is_remark = block.survey.rows[block.rows.start : block.stop] == RowKind.REMARK
    for row in (np.flatnonzero(is_remark) + block.rows.start).tolist():
        if len(rows[row]) > width:
            rows[row] = [lines[row].strip()]


def _drop_misfits(block: Block, lines: Sequence[str], rows: list[list[str]], width: int) -> None:
    """Where a further row of the head has too few words, nothing shows which columns they belong to."""
    for row in block.head.rows:
        if len(rows[row]) != width:
            rows[row] = [lines[row].strip()] if row < block.head.top else ["---"]


def _odd_row(body: list[int], lines: Sequence[str], rows: list[list[str]], width: int, whose: str) -> dict[int, str]:
    odd = next(row for row in body if len(rows[row]) != width)
    return {
        odd + 1: f"{quoted(lines[odd].strip())} has {len(rows[odd])} cells where {whose} has {width}, and the spaces "
        "do not show which belongs to which column. Write NA in empty cells and put quotes around text with spaces, "
        "or separate the columns with commas or tabs."
    }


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
