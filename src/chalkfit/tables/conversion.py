"""From a column's cells to numbers."""

import re
from collections import Counter
from collections.abc import Callable
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats
from chalkfit.tables.decimal_marks import TELLING_MARK, Convention
from chalkfit.tables.spelling import read_number
from chalkfit.tables.units import without_shared_unit

# Either an array of numbers, or an array of objects that are each text or a number.
Cells = NDArray
# Finds a column's convention from the counts of its distinct texts.
FindConvention = Callable[[Counter[str]], Convention]

_PLAIN_DECIMAL = r"-?(?![1-9]\d{0,2}MARK\d{3}$)\d+MARK\d+(?:[eE][+-]?\d+)?"
# These tell which mark is worth converting in bulk. A wrong guess costs only time.
_CELLS_SAMPLED = 1000


class CellFault(IntEnum):
    NONE = 0
    TEXT = 1
    INFINITE = 2
    AMBIGUOUS = 3
    OTHER_DECIMAL_MARK = 4
    NO_TIME = 5


class Converted(NamedTuple):
    values: Floats
    marks: NDArray[np.int8]
    missing: Bools
    faults: NDArray[np.int8]
    chosen: Bools  # cells such as 1,234 that were read by a choice which the user should hear of

    @classmethod
    def empty(cls, size: int) -> "Converted":
        marks, faults = np.zeros(size, np.int8), np.zeros(size, np.int8)
        return cls(np.full(size, np.nan), marks, np.zeros(size, bool), faults, np.zeros(size, bool))


class _Outcome(NamedTuple):
    value: float = np.nan
    mark: int = 0
    fault: int = CellFault.NONE
    is_chosen: bool = False


def convert(cells: Cells, markers: frozenset[str], find_convention: FindConvention) -> Converted:
    """`markers` are the spellings of a missing cell."""
    converted = Converted.empty(len(cells))
    values, marks, missing, faults, chosen = converted
    marker_values = _marker_values(markers)
    has_text = is_text(cells)
    values[~has_text] = cells[~has_text]
    rows, texts = np.flatnonzero(has_text), cells[has_text].tolist()
    bare = None if marker_values else _bare_numbers(texts)
    if bare is None:
        texts = list(map(str.strip, texts))
        present = ~np.fromiter(map(markers.__contains__, texts), bool, len(texts))
        rows, texts = rows[present], without_shared_unit(list(compress(texts, present.tolist())))
        bare = _bare_numbers(texts)
    if bare is None:
        values[rows], marks[rows], faults[rows], chosen[rows] = _mixed_numbers(texts, find_convention)
    else:
        values[rows] = bare

    with np.errstate(over="ignore"):
        # In the column's own precision, or a float32 -999.9 would not match.
        marked = np.array(marker_values, cells.dtype if cells.dtype.kind == "f" else float)
    missing[:] = (np.isnan(values) & (faults == CellFault.NONE)) | (np.isin(values, marked) & (marks == 0))
    values[missing] = np.nan
    faults[np.isinf(values)] = CellFault.INFINITE
    return converted


def is_text(cells: Cells) -> Bools:
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    return np.fromiter(map(str.__instancecheck__, cells.tolist()), bool, len(cells))


def _marker_values(markers: frozenset[str]) -> list[float]:
    numbers = filter(None, map(read_number, (text for text in markers if not text.isalpha())))
    return [number.readings[0] for number in numbers if not number.mark]


def _bare_numbers(texts: list[str]) -> Floats | None:
    """The fast path: bare numbers, among which one shows the decimal mark, or none has any."""
    joined = "\n".join(texts)
    if not joined.isascii() or joined.encode().translate(None, b"0123456789+-eE.,\n"):
        return None
    if "." in joined and "," in joined:
        return None
    if ("." in joined or "," in joined) and not TELLING_MARK.search(joined):
        return None
    if "," in joined:
        if ",\n" in joined or joined.endswith(","):
            return None
        texts = [text.replace(",", ".") for text in texts]
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None


def _mixed_numbers(texts: list[str], find_convention: FindConvention) -> Floats:
    """One array for each field of `_Outcome`. The plain decimals among the texts are converted in bulk."""
    mark = max(".,", key="".join(texts[:_CELLS_SAMPLED]).count)
    plain = re.compile(_PLAIN_DECIMAL.replace("MARK", re.escape(mark)), re.ASCII)
    is_plain = np.fromiter(map(bool, map(plain.fullmatch, texts)), bool, len(texts))
    decimals = list(compress(texts, is_plain.tolist()))
    others = list(compress(texts, (~is_plain).tolist()))
    counts = Counter(others)
    if decimals:
        values = np.array([float(text.replace(",", ".")) for text in decimals])
        # The largest stands for them all, as evidence and in its verdict.
        largest = decimals[np.argmax(np.abs(values))]
        counts[largest] = len(decimals)

    convention = find_convention(counts)
    read = {text: _read(text, convention) for text in counts}
    fields = len(_Outcome._fields)
    outcomes = np.zeros((len(texts), fields))
    if decimals:
        outcomes[is_plain] = read[largest]
        outcomes[is_plain, 0] = np.nan if read[largest].fault else values
    outcomes[~is_plain] = np.fromiter(map(read.__getitem__, others), (float, fields), len(others))
    return outcomes.T


def _read(text: str, convention: Convention) -> _Outcome:
    number = read_number(text)
    if number is None:
        is_infinite = text.lstrip("+-−").lower() in ("inf", "infinity", "∞")
        return _Outcome(fault=CellFault.INFINITE if is_infinite else CellFault.TEXT)
    value = convention.value_of(number)
    if value is None:
        return _Outcome(fault=CellFault.OTHER_DECIMAL_MARK)
    if not convention.settles(number):
        return _Outcome(fault=CellFault.AMBIGUOUS)
    return _Outcome(value, number.mark, is_chosen=number.is_ambiguous and convention.is_worth_saying)
