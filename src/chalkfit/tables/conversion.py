"""From a column's cells to numbers, under the conventions of its file."""

import re
from collections import Counter
from enum import IntEnum
from functools import cached_property
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.spelling import Number, is_number, read_number

# Either an array of numbers, or an array of objects that are each text or a number.
Cells = NDArray

# A decimal mark that cannot be a thousands separator, or two marks in one number, in lines of cells.
_TELLING_MARK = re.compile(r"[.,](?!\d{3} *$)|^[^\d\n]{0,4}(?:0|\d{4,20}|)[.,]", re.MULTILINE)
_PLAIN_DECIMAL = r"-?(?![1-9]\d{0,2}MARK\d{3}$)\d+MARK\d+(?:[eE][+-]?\d+)?"
# How many cells of a column are asked whether it holds numbers, and then which decimal mark it has.
_WITNESSES = 50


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
        rows, texts = np.flatnonzero(is_text), cells[is_text].tolist()
        bare = None if self._marker_values else _bare_numbers(texts)
        if bare is None:
            texts = list(map(str.strip, texts))
            present = ~np.fromiter(map(self.markers.__contains__, texts), bool, len(texts))
            rows, texts = rows[present], list(compress(texts, present.tolist()))
            bare = _bare_numbers(texts)
        if bare is None:
            values[rows], marks[rows], faults[rows] = self._mixed_numbers(texts)
        else:
            values[rows] = bare
        with np.errstate(over="ignore"):
            # In the column's own precision, or a float32 -999.9 would not match.
            marked = np.array(self._marker_values, cells.dtype if cells.dtype.kind == "f" else float)
        missing = (np.isnan(values) & (faults == Fault.NONE)) | (np.isin(values, marked) & (marks == 0))
        values[missing] = np.nan
        faults[np.isinf(values)] = Fault.INFINITE
        return Converted(values, marks, missing, faults)

    def _mixed_numbers(self, texts: list[str]) -> Floats:
        """The values, marks and faults of texts, of which the plain decimals are converted in bulk."""
        mark = max(".,", key="".join(texts[:1000]).count)
        plain = re.compile(_PLAIN_DECIMAL.replace("MARK", re.escape(mark)), re.ASCII)
        is_plain = np.fromiter(map(bool, map(plain.fullmatch, texts)), bool, len(texts))
        decimals, others = list(compress(texts, is_plain.tolist())), list(compress(texts, (~is_plain).tolist()))
        outcomes = np.zeros((len(texts), 3))
        counts = Counter(others)
        if decimals:
            values = np.array([float(text.replace(",", ".")) for text in decimals])
            # The largest stands for them all, as evidence and in its verdict.
            largest = decimals[np.argmax(np.abs(values))]
            counts[largest] = len(decimals)
        read = self._read(counts)
        if decimals:
            outcomes[is_plain] = read[largest]
            outcomes[is_plain, 0] = np.nan if read[largest][2] else values
        outcomes[~is_plain] = np.fromiter(map(read.__getitem__, others), (float, 3), len(others))
        return outcomes.T

    def _read(self, counts: Counter[str]) -> dict[str, tuple[float, int, int]]:
        """The value, mark and fault of each distinct text of a column."""
        numbers = {text: read_number(text) for text in counts}
        own = _evidence(numbers, counts)
        comma, settled = self._convention(numbers, own) if own.ambiguous else (own.comma > own.point, "")

        def outcome(text: str, number: Number | None) -> tuple[float, int, int]:
            if number is None:
                infinite = text.lstrip("+-−").lower() in ("inf", "infinity", "∞")
                return np.nan, 0, Fault.INFINITE if infinite else Fault.TEXT
            value = number.with_comma if comma else number.with_point
            if value is None:
                return np.nan, 0, Fault.OTHER_DECIMAL_MARK
            if _is_ambiguous(number) and _mark(number) not in settled:
                return np.nan, 0, Fault.AMBIGUOUS
            return value, number.mark, Fault.NONE

        return {text: outcome(text, number) for text, number in numbers.items()}

    def _convention(self, numbers: dict[str, Number | None], own: Evidence) -> tuple[bool, str]:
        """Whether a column has decimal commas, and the marks of those among 1.234 and 1,234 that this settles."""
        evidence = own if own.point or own.comma else self._file_evidence
        comma = evidence.comma > evidence.point
        if evidence.point and evidence.comma:
            return comma, "." if evidence is own and not comma else ""
        texts = [text for text, number in numbers.items() if number]
        # A column that holds 5678 does not group its thousands.
        ungrouped = any(re.match(r"[^\d.,]*\d{4}", text) for text in texts)
        if not evidence.point and not evidence.comma:
            # With nothing to go by, 1.234 is what it is in science, unless semicolons hint at a decimal comma.
            if self.separator != ";":
                return False, "."
            marks = "".join({_mark(number) for number in numbers.values() if number and _is_ambiguous(number)})
            return marks == ",", marks if ungrouped and len(marks) == 1 else ""
        if any(text.count(".") + text.count(",") > 1 for text in texts):
            return comma, ".,"
        doubts_thousands = (
            ungrouped
            # One 0,5 among 1.234 and 2.345 is a slip of the finger.
            or 0 < own.point + own.comma < own.ambiguous
            # Decimal commas are unusual without semicolons or tabs, so another column's "1,2" may be a list.
            or (comma and self.separator not in (";", "\t"))
        )
        decimal = "," if comma else "."
        return comma, decimal if doubts_thousands else ".,"

    @cached_property
    def _file_evidence(self) -> Evidence:
        point = comma = 0
        for cells in self.columns:
            texts = [text for cell in cells[_is_text(cells)].tolist() if (text := cell.strip()) not in self.markers]
            sample = texts[:: len(texts) // _WITNESSES + 1]
            # A "1,2" among notes says nothing about how numbers are written.
            if 2 * sum(map(is_number, sample)) > len(sample):
                counts = Counter(islice(filter(_TELLING_MARK.search, texts), _WITNESSES))
                found = _evidence({text: read_number(text) for text in counts}, counts)
                point, comma = point + found.point, comma + found.comma
        return Evidence(point, comma, 0)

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


def _bare_numbers(texts: list[str]) -> Floats | None:
    """The fast path: bare numbers, among which one shows the decimal mark, or none has any."""
    joined = "\n".join(texts)
    if not joined.isascii() or joined.encode().translate(None, b"0123456789+-eE.,\n"):
        return None
    if "." in joined and "," in joined:
        return None
    if ("." in joined or "," in joined) and not _TELLING_MARK.search(joined):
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


def _mark(ambiguous: Number) -> str:
    """The mark that an ambiguous number holds: the one that, as a decimal mark, makes it small."""
    return "." if abs(ambiguous.with_point or 0) < abs(ambiguous.with_comma or 0) else ","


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
