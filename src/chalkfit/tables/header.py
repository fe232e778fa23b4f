"""Which of a file's first rows is the header.

Columns are asked for by name, so a wrong choice here ends in an error, not in wrong numbers. The exception would be to
pass over a row that shares a name with the chosen one, so that is never done.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from chalkfit.tables.spelling import header_key, is_number, label

# An instrument's settings may take a few rows, or several times as many as the table below them. More are a table.
_FEW_DETAILS, _DETAILS_PER_ROW = 3, 5
# So many numbers below a name show it to be a column's.
_ROWS_BELOW_A_NAME = 5


class Row:
    def __init__(self, number: int, cells: Sequence[object], is_prose: bool = False) -> None:
        self.number = number
        self.is_prose = is_prose
        self.cells = cells
        self.texts = {index: text for index, cell in enumerate(cells) if (text := label(cell))}

    @cached_property
    def numeric(self) -> set[int]:
        return {index for index, text in self.texts.items() if is_number(text)}

    @cached_property
    def has_number(self) -> bool:
        return any(map(is_number, self.texts.values()))

    @cached_property
    def names(self) -> set[str]:
        return set(map(header_key, self.texts.values()))

    @property
    def starts_with_number(self) -> bool:
        return is_number(next(iter(self.texts.values())))


class _Section(NamedTuple):
    """A run of rows without numbers, and the run of rows with numbers below it."""

    heads: list[Row]
    body: list[Row]


def find_header(rows: Sequence[Row], markers: frozenset[str]) -> Row | None:
    """The header among rows that are not comments, or None if the data start without one."""
    rows = [row for row in rows if row.texts]
    after_gap = {row.number for above, row in pairwise(rows) if row.number > above.number + 1}
    sections = _sections(rows)
    if not sections:
        widest = max((len(row.texts) for row in rows), default=0)
        return next((row for row in rows if len(row.texts) >= min(2, widest)), None)
    start = 0
    for index in range(1, len(sections)):
        if not _could_be_details(sections[index - 1]):
            break
        if _starts_table(sections[index], sections[start:index], after_gap, markers):
            start = index
    return _choose(sections[start], after_gap, markers)


def _sections(rows: Sequence[Row]) -> list[_Section]:
    sections = [_Section([], [])]
    for row in rows:
        if not row.has_number and sections[-1].body:
            sections.append(_Section([], []))
        (sections[-1].body if row.has_number else sections[-1].heads).append(row)
    return [section for section in sections if section.body]


def _could_be_details(section: _Section) -> bool:
    """Whether the rows are like "Temperature,25", which instruments write above the table."""
    if not section.heads and len(section.body) == 1:
        return True
    return not any(row.starts_with_number for row in section.body)


def _starts_table(section: _Section, above: list[_Section], after_gap: set[int], markers: frozenset[str]) -> bool:
    header = _choose(section, after_gap, markers)
    if header is None or any(text in markers for text in header.texts.values()):
        return False
    if any(header.names & row.names for earlier in above for row in earlier.heads if len(row.texts) > 1):
        return False
    details = [row for earlier in above for row in earlier.body]
    most_details = max(_FEW_DETAILS, _DETAILS_PER_ROW * len(section.body))
    if len(header.texts) < len(section.body[0].numeric) or len(details) > most_details:
        return False
    wider = len(header.texts) > max(len(row.texts) for earlier in above for row in earlier.heads + earlier.body)
    set_apart = any(row.number in after_gap for row in section.heads)
    keyless = len(section.body) > 1 and all(row.starts_with_number for row in section.body)
    return wider or (len(header.texts) > 1 and (set_apart or (keyless and not details[-1].starts_with_number)))


def _choose(section: _Section, after_gap: set[int], markers: frozenset[str]) -> Row | None:
    used = {index for row in section.body for index in row.texts}

    def coverage(row: Row) -> int:
        return len({text for index, text in row.texts.items() if index in used})

    # A row such as "A,NA" is data that happen to hold no number.
    heads = [row for row in section.heads if markers.isdisjoint(row.texts.values()) or row is section.heads[0]]
    best = max(map(coverage, heads), default=0)
    if best < min(2, len(used)) and (mixed := _header_with_numbers(section.body, markers)):
        return mixed
    candidates = [row for row in heads if coverage(row) == best]
    if not candidates:
        return None
    chosen = candidates[0]
    for row in candidates[1:]:
        gap = any(chosen.number < number <= row.number for number in after_gap)
        if (gap or _is_title(chosen, row)) and not chosen.names & row.names:
            chosen = row
    return chosen


def _header_with_numbers(body: list[Row], markers: frozenset[str]) -> Row | None:
    """A header such as "time,0.1,0.5": it has a name above a column of numbers."""
    for position, row in enumerate(body[:-1]):
        below = body[position + 1 : position + 1 + _ROWS_BELOW_A_NAME]
        named = {index for index, text in row.texts.items() if text not in markers} - row.numeric
        if any(all(index in other.numeric for other in below) for index in named):
            return row
        if row.starts_with_number:
            break
    return None


def _is_title(row: Row, below: Row) -> bool:
    """Whether a row reads as prose: "Operator:,Kim", "Run 3, second try" or "Lengths of the spindles"."""
    first = next(iter(row.texts.values()))
    if len(row.texts) == 1:
        return (len(first.split()) > 2 or ":" in first) and next(iter(below.texts.values()))[0].isalpha()
    return row.is_prose or first.endswith((":", "="))
