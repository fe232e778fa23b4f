"""What kind each cell and each row of a page is."""

import re
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Ints
from chalkfit.tables.capacity import HEAD_ROWS
from chalkfit.tables.conversion import Cells
from chalkfit.tables.finding.page import Page
from chalkfit.tables.spelling import COMMENT, is_number, label
from chalkfit.tables.time_spelling import MONTHS, is_time_or_date
from chalkfit.tables.units import is_row_of_units

# Plain numbers, which are most of a large file, are told from their bytes, so many cells at a time.
_CELLS_AT_A_TIME = 500_000
_DIGIT, _SIGN, _EXPONENT, _OTHER = 1, 2, 4, 8
_TRAITS = np.full(256, _OTHER, np.uint8)
_TRAITS[list(b"0123456789")] = _DIGIT
_TRAITS[list(b"+-.,:%")] = _SIGN
_TRAITS[list(b"eE")] = _EXPONENT
_TRAITS[list(b"\0")] = 0

# As in ">>>>>Begin Spectral Data<<<<<", "***End_of_Header***", "[Data]" and "~End".
_MARKER_LINE = re.compile(r"([-=*_<>$+])\1.*[^\W\d]|\[[^\]]*\]$|~[^\W\d]")
_RULE = re.compile(r"[+|]?[-=_]{3}[-=_+| ]*$|```")
_SIGNS_THAT_OPEN_THOSE = tuple("#`-=*_<>$+[~|")
# Beside other cells, these open no comment.
_HASHED_LABEL = re.compile(r"#\w+$")
_HASHED_HEADER = re.compile(r"#$|# of ")
# Of all that starts with a letter, only these can be a value. Most labels are then told at a glance.
_OPENINGS_OF_VALUES = frozenset({"tru", "fal", *MONTHS})
# So many rows at each of two places show what a block's columns hold.
_ROWS_SAMPLED = 50


class CellKind(IntEnum):
    BLANK = 0
    NUMBER = 1  # or a time, a date or a percentage
    MISSING = 2
    TEXT = 3


class RowKind(IntEnum):
    EMPTY = 0
    RULE = 1
    MARKER = 2
    REMARK = 3
    WORDS = 4  # no number among them
    NUMBERS = 5


class Shape(NamedTuple):
    """For each column of some rows, how many of its cells are of each kind."""

    filled: Ints
    numbers: Ints
    words: Ints

    @property
    def used(self) -> Bools:
        return self.filled > 0

    @property
    def numeric(self) -> Bools:
        return (self.numbers > 0) & (self.numbers >= self.words)

    @property
    def worded(self) -> Bools:
        return (self.words > 0) & (self.numbers == 0)

    def with_more(self, other: "Shape") -> "Shape":
        return Shape(self.filled + other.filled, self.numbers + other.numbers, self.words + other.words)


class PageSurvey:
    def __init__(self, page: Page, markers: frozenset[str]) -> None:
        self.page, self.markers = page, markers
        self.kinds = _kinds(page.cells, markers)
        is_filled = self.kinds != CellKind.BLANK
        self.filled = is_filled.sum(axis=1)
        self.first = is_filled.argmax(axis=1)  # the column of each row's first filled cell
        self.is_labelled = self.kinds[np.arange(len(page)), self.first] == CellKind.TEXT
        self.rows = self._row_kinds()
        self._mark_heads_with_numbers()

    def __len__(self) -> int:
        return len(self.page)

    def texts(self, row: int, kind: CellKind | None = None) -> dict[int, str]:
        """By column, the row's filled cells, or those of one kind."""
        columns = np.flatnonzero(self.kinds[row] == kind if kind else self.kinds[row]).tolist()
        return {column: label(self.page.cells[row, column]) for column in columns}

    def first_text(self, row: int) -> str:
        return label(self.page.cells[row, self.first[row]])

    def column_texts(self, column: int, rows: range) -> list[str]:
        """Its first cells in these rows."""
        return [label(cell) for cell in self.page.cells[rows.start : rows.stop, column][:_ROWS_SAMPLED].tolist()]

    def outline(self, row: int) -> tuple[bytes, object, dict[int, str]]:
        """The kinds of its cells, its first cell, and its words. This is asked of many rows, so it avoids NumPy."""
        kinds, cells = self.kinds[row].tobytes(), self.page.cells[row].tolist()
        words = {column: cells[column] for column, kind in enumerate(kinds) if kind == CellKind.TEXT}
        return kinds, cells[self.first[row]], words

    def sample(self, rows: range) -> Ints:
        """Some from the top and some from the middle, of those that may hold data."""
        middle = rows.start + len(rows) // 2
        sampled = np.array(sorted({*rows[:_ROWS_SAMPLED], *range(middle, rows.stop)[:_ROWS_SAMPLED]}), np.intp)
        return sampled[self.rows[sampled] >= RowKind.WORDS]

    def shape(self, rows: range) -> Shape:
        kinds = self.kinds[self.sample(rows)]
        return Shape(*(mask.sum(axis=0) for mask in (kinds > 0, kinds == CellKind.NUMBER, kinds == CellKind.TEXT)))

    def reach(self, run: range) -> range:
        """The run, with the numbers that follow it across empty rows. One or two rows show little of a table."""
        stop = run.stop
        for row in range(run.stop, min(run.start + _ROWS_SAMPLED, len(self))):
            if self.rows[row] == RowKind.NUMBERS:
                stop = row + 1
            elif self.rows[row] != RowKind.EMPTY and not (self.kinds[row] == CellKind.MISSING).any():
                break
        return range(run.start, stop)

    def count_numbers(self, rows: range) -> int:
        return int(np.count_nonzero(self.kinds[rows.start : rows.stop] == CellKind.NUMBER))

    @cached_property
    def is_pair(self) -> Bools:
        """For each row: whether it is as short as a setting, with a name and a value or a value alone."""
        is_lone = (self.filled == 1) & (self.filled.max(initial=0) > 1)
        return (self.is_labelled & (self.filled <= 2)) | is_lone

    @cached_property
    def runs(self) -> list[range]:
        """The stretches of rows with numbers. Those that may be settings make their own."""
        classes = (self.rows == RowKind.NUMBERS) * (1 + self.is_pair)
        edges = np.flatnonzero(np.diff(classes, prepend=0, append=0))
        is_run = classes[edges[:-1]] > 0
        return list(map(range, edges[:-1][is_run].tolist(), edges[1:][is_run].tolist()))

    def _row_kinds(self) -> NDArray[np.int8]:
        has_number = (self.kinds == CellKind.NUMBER).any(axis=1)
        rows = np.select([has_number, self.filled > 0], [RowKind.NUMBERS, RowKind.WORDS], RowKind.EMPTY)
        labelled = np.flatnonzero(self.is_labelled)
        openings = self.page.cells[labelled, self.first[labelled]].tolist()
        for row, opening in zip(labelled.tolist(), openings, strict=True):
            if opening.lstrip().startswith(_SIGNS_THAT_OPEN_THOSE):
                rows[row] = self._kind_by_opening(row, opening.strip(), RowKind(rows[row]))
        return rows.astype(np.int8)

    def _mark_heads_with_numbers(self) -> None:
        """Oscilloscopes number their channels above a row of units, or put settings into that row."""
        has_numbers = self.rows == RowKind.NUMBERS
        opens_a_run = has_numbers & self.is_labelled & ~np.append(False, has_numbers[:-1])
        for row in np.flatnonzero(opens_a_run[:-1])[:HEAD_ROWS].tolist():
            units = row if has_numbers[row + 1] else row + 1
            if units + 1 < len(self) and has_numbers[units + 1] and not self.is_labelled[units + 1]:
                over_numbers = self.kinds[units + 1] == CellKind.NUMBER
                texts = [text for column, text in self.texts(units, CellKind.TEXT).items() if over_numbers[column]]
                covers = self.filled[row] >= len(texts) == over_numbers.sum() > 1
                # The first column may be an index, and single letters are as likely the names of quantities.
                if covers and is_row_of_units(texts[1:]) and max(map(len, texts[1:])) > 1:
                    self.rows[row] = RowKind.WORDS

    def _kind_by_opening(self, row: int, opening: str, otherwise: RowKind) -> RowKind:
        if opening.startswith("#"):
            is_label = _HASHED_LABEL.match(opening) and otherwise == RowKind.NUMBERS
            is_cell = self.filled[row] > 1 and (is_label or _HASHED_HEADER.match(opening))
            return RowKind.REMARK if COMMENT.match(opening) and not is_cell else otherwise
        if otherwise == RowKind.NUMBERS:
            return otherwise
        line = " ".join(self.texts(row).values())
        if _RULE.match(line):
            return RowKind.RULE
        return RowKind.MARKER if _MARKER_LINE.match(line) else otherwise


def _kinds(cells: Cells, markers: frozenset[str]) -> NDArray[np.int8]:
    kinds = np.zeros(cells.shape, np.int8)
    step = _CELLS_AT_A_TIME // max(cells.shape[1], 1) + 1
    for start in range(0, len(cells), step):
        part = cells[start : start + step]
        kinds[start : start + step] = _flat_kinds(part.ravel(), markers).reshape(part.shape)
    return kinds


def _flat_kinds(cells: Cells, markers: frozenset[str]) -> NDArray[np.int8]:
    texts = [cell if type(cell) is str else "0" for cell in cells.tolist()]
    codes = np.frombuffer("\0".join(["", *texts, ""]).encode(errors="replace"), np.uint8)
    starts = np.flatnonzero(codes == 0)[:-1]
    traits = np.bitwise_or.reduceat(_TRAITS[codes], starts)
    # E1 is a well.
    is_plain = (traits & (_DIGIT | _OTHER) == _DIGIT) & (_TRAITS[codes[starts + 1]] != _EXPONENT)
    kinds = np.where(is_plain, CellKind.NUMBER, CellKind.BLANK).astype(np.int8)
    others = np.flatnonzero(~is_plain & (traits > 0))
    other_texts = cells[others].tolist()
    known = {text: _kind_of(text.strip(), markers) for text in set(other_texts)}
    kinds[others] = [known[text] for text in other_texts]
    return kinds


def _kind_of(text: str, markers: frozenset[str]) -> CellKind:
    if not text:
        return CellKind.BLANK
    if text in markers:
        return CellKind.MISSING
    if text[0].isalpha() and text[:3].lower() not in _OPENINGS_OF_VALUES:
        return CellKind.TEXT
    return CellKind.NUMBER if is_value(text) else CellKind.TEXT


def is_value(text: str) -> bool:
    """Whether it is a number, a percentage, a time or a date."""
    return is_number(text.removesuffix("%")) or is_time_or_date(text)
