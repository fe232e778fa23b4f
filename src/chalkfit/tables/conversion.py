"""From a column's cells to numbers, under the conventions of its file."""

import re
from collections import Counter
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.spelling import Number, read_number

# Either an array of numbers, or an array of objects that are each text or a number.
Cells = NDArray

# How many cells of each other column are asked about the decimal mark.
_WITNESSES = 5000


class Fault(IntEnum):
    NONE = 0
    TEXT = 1
    INFINITE = 2
    AMBIGUOUS = 3
    OTHER_DECIMAL_MARK = 4


class Converted(NamedTuple):
    values: Floats
    marks: NDArray[np.int8]
    missing: Bools
    faults: NDArray[np.int8]


class Evidence(NamedTuple):
    """Counts of the cells that read only with a decimal point, only with a comma, and differently with each."""

    point: int
    comma: int
    ambiguous: int


class Sheet:
    """Every cell that was read. Tables and columns are views of it, so each column is converted once."""

    def __init__(
        self,
        source: str,
        columns: list[Cells],
        row_numbers: Ints,
        markers: frozenset[str],
        separator: str | None = None,
    ) -> None:
        self.source = source
        self.columns = columns
        self.row_numbers = row_numbers
        self.markers = markers
        self.separator = separator
        self._converted: dict[int, Converted] = {}

    def converted(self, index: int) -> Converted:
        if index not in self._converted:
            self._converted[index] = self._convert(self.columns[index])
        return self._converted[index]

    def _convert(self, cells: Cells) -> Converted:
        size = len(cells)
        values, marks, faults = np.full(size, np.nan), np.zeros(size, np.int8), np.zeros(size, np.int8)
        is_text = _is_text(cells)
        values[~is_text] = cells[~is_text]
        texts = list(map(str.strip, cells[is_text].tolist()))
        present = ~np.fromiter(map(self.markers.__contains__, texts), bool, len(texts))
        rows = np.flatnonzero(is_text)[present]
        texts = np.array(texts, object)[present].tolist()
        plain = _plain_numbers(texts)
        if plain is None:
            values[rows], marks[rows], faults[rows] = self._spelled_numbers(texts)
        else:
            values[rows] = plain
        missing = (np.isnan(values) & (faults == Fault.NONE)) | (np.isin(values, self._marker_values) & (marks == 0))
        values[missing] = np.nan
        faults[np.isinf(values)] = Fault.INFINITE
        return Converted(values, marks, missing, faults)

    def _spelled_numbers(self, texts: list[str]) -> tuple[Floats, Floats, Floats]:
        """The value, mark and fault of each text."""
        counts = Counter(texts)
        numbers = {text: read_number(text) for text in counts}
        own = _evidence(numbers, counts)
        comma = own.comma > own.point if own.point or own.comma else self._file_has_decimal_comma
        unsettled = {
            text: number
            for text, number in numbers.items()
            if number and _is_ambiguous(number) and not self._settles(text, comma, own)
        }
        doubts_thousands = own.ambiguous > 0 and _doubts_thousands(numbers, own)

        def outcome(text: str) -> tuple[float, int, int]:
            number = numbers[text]
            if number is None:
                infinite = text.lstrip("+-−").lower() in ("inf", "infinity", "∞")
                return np.nan, 0, Fault.INFINITE if infinite else Fault.TEXT
            value = number.with_comma if comma else number.with_point
            if value is None:
                return np.nan, 0, Fault.OTHER_DECIMAL_MARK
            as_thousands = ("." if comma else ",") in text
            if text in unsettled or (doubts_thousands and as_thousands and _is_ambiguous(number)):
                return np.nan, 0, Fault.AMBIGUOUS
            return value, number.mark, Fault.NONE

        outcomes = np.array([outcome(text) for text in numbers]).reshape(-1, 3)
        position = {text: index for index, text in enumerate(numbers)}
        values, marks, faults = outcomes[np.fromiter(map(position.__getitem__, texts), np.intp, len(texts))].T
        return values, marks, faults

    def _settles(self, text: str, comma: bool | None, own: Evidence) -> bool:
        if own.point and own.comma:
            return not comma and "." in text
        if comma is None:
            # With nothing to go by, 1.234 is what it is in science, unless semicolons hint at a decimal comma.
            return "." in text and self.separator != ";" and not self._file_evidence.comma
        return True

    @cached_property
    def _file_evidence(self) -> Evidence:
        point = comma = 0
        for cells in self.columns:
            sample = cells[:: max(1, len(cells) // _WITNESSES)]
            counts = Counter(text for cell in sample[_is_text(sample)] if (text := cell.strip()) not in self.markers)
            numbers = {text: read_number(text) for text in counts}
            # A "1,2" among notes says nothing about how numbers are written.
            if 2 * sum(counts[text] for text, number in numbers.items() if number) > counts.total():
                found = _evidence(numbers, counts)
                point, comma = point + found.point, comma + found.comma
        return Evidence(point, comma, 0)

    @property
    def _file_has_decimal_comma(self) -> bool | None:
        point, comma, _ = self._file_evidence
        return None if bool(point) == bool(comma) else bool(comma)

    @cached_property
    def _marker_values(self) -> list[float]:
        numbers = filter(None, map(read_number, (text for text in self.markers if not text.isalpha())))
        values = (
            number.with_comma if number.with_point is None else number.with_point
            for number in numbers
            if not number.mark
        )
        return [value for value in values if value is not None]


def _is_text(cells: Cells) -> Bools:
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    return np.fromiter(map(str.__instancecheck__, cells.tolist()), bool, len(cells))


def _plain_numbers(texts: list[str]) -> Floats | None:
    """The fast path: bare numbers, among which one shows the decimal mark, or none has any."""
    joined = "\n".join(texts)
    if not joined.isascii() or joined.encode().translate(None, b"0123456789+-eE.,\n"):
        return None
    if "." in joined and "," in joined:
        return None
    if ("." in joined or "," in joined) and not re.search(r"[.,](?!\d{3}$)|^[+-]?(?:0|\d{4,})?[.,]", joined, re.M):
        return None
    if "," in joined:
        if ",\n" in joined or joined.endswith(","):
            return None
        texts = [text.replace(",", ".") for text in texts]
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None


def _is_ambiguous(number: Number) -> bool:
    return None not in (number.with_point, number.with_comma) and number.with_point != number.with_comma


def _evidence(numbers: dict[str, Number | None], counts: Counter[str]) -> Evidence:
    point = comma = ambiguous = 0
    for text, number in numbers.items():
        if number is None:
            continue
        if number.with_comma is None:
            point += counts[text]
        elif number.with_point is None:
            comma += counts[text]
        elif number.with_point != number.with_comma:
            ambiguous += counts[text]
    return Evidence(point, comma, ambiguous)


def _doubts_thousands(numbers: dict[str, Number | None], own: Evidence) -> bool:
    """Whether a column speaks against reading its 1,234 as a thousand, whatever the file's decimal mark."""
    texts = [text for text, number in numbers.items() if number]
    if any(text.count(".") + text.count(",") > 1 for text in texts):
        return False
    # One stray 0,5 among 1.234 and 2.345 is a slip of the finger, and a column that holds 5678 does not group.
    return 0 < own.point + own.comma < own.ambiguous or any(re.match(r"\W?(?<![.,])\d{4}", text) for text in texts)
