"""Whether the mark in 1.234 or 1,234 is for decimals or for thousands."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from chalkfit.tables.spelling import Number, is_number, read_number

_OTHER_MARK = {".": ",", ",": "."}
# Spreadsheets separate cells with semicolons where the comma is taken for decimals.
_USUAL_MARK: dict[str | None, str] = {",": ".", ";": ","}

# A decimal mark that cannot be a thousands separator, or two marks in one number, in lines of cells.
TELLING_MARK = re.compile(r"[.,](?!\d{3} *$)|^[^\d\n]{0,4}(?:0|\d{4,20}|)[.,]", re.MULTILINE)
# What no sample ID (1.1), date (01.02) or list of wells (1,2) has: a sign, 0 before the mark, an exponent, both marks.
_UNMISTAKABLE = re.compile(r"^[-−+]|^0[.,]|\d[eE]|\.\d+,|,\d+\.")
# Enough cells of another column to tell whether it holds numbers, and with which mark.
_CELLS_ASKED = 50

# People type 0 or 1 for a reference among decimals, so one digit says nothing about thousands.
_SMALLEST_TELLING_WHOLE = 10
# The steps of a half-log dilution series (31.623, then 100) stay under this.
_LARGEST_STEP = 4
# Halfway, on a log scale, between the two readings of an ambiguous number.
_HALFWAY = 1000**0.5


class Testimony(NamedTuple):
    """The decimal marks that the other columns of a file show."""

    used: frozenset[str]  # in columns that the model reads as numbers
    unmistakable: frozenset[str]  # in any column, by cells that can only be numbers
    apparent: frozenset[str]  # in any column, by cells that could also be IDs, dates or lists


@dataclass(frozen=True)
class Convention:
    """How one column writes its numbers."""

    decimal_mark: str
    settled: str = ""  # the marks whose role is known, also in a cell that could be read both ways
    is_worth_saying: bool = False  # whether such a cell is read by a choice that its own column does not force

    def value_of(self, number: Number) -> float | None:
        return number.with_comma if self.decimal_mark == "," else number.with_point

    def settles(self, number: Number) -> bool:
        return not number.is_ambiguous or _ambiguous_mark(number) in self.settled


def marks_shown(texts: Sequence[str]) -> tuple[set[str], set[str]]:
    """The decimal marks in a column's filled cells: all of them, and the unmistakable ones."""
    sample = texts[:: len(texts) // _CELLS_ASKED + 1]
    # A "1,2" among notes says nothing about how numbers are written.
    if 2 * sum(map(is_number, sample)) <= len(sample):
        return set(), set()
    return _marks_in(texts), _marks_in(filter(_UNMISTAKABLE.search, texts))


def find_convention(counts: Counter[str], separator: str | None, ask_others: Callable[[], Testimony]) -> Convention:
    """`counts` holds a column's distinct texts. The other columns are asked only if it cannot speak for itself."""
    numbers = {text: number for text in counts if (number := read_number(text))}
    shown: Counter[str] = Counter()
    for text, number in numbers.items():
        if mark := _decimal_mark(number):
            shown[mark] += counts[text]
    column = _Spellings(numbers)
    if shown:
        return _by_own_cells(column, shown)
    if len(column.marks) != 1:
        return Convention(".")

    (mark,) = column.marks
    others = ask_others()
    if _is_for_thousands(mark, column, separator, others):
        return Convention(_OTHER_MARK[mark], mark, is_worth_saying=True)
    if _is_for_decimals(mark, column, separator, others):
        is_plain = mark == "." and not column.hints_at_thousands and (separator == "," or "." in others.used)
        return Convention(mark, mark, is_worth_saying=not is_plain)
    return Convention(mark)


class _Spellings:
    """What the cells of one column suggest."""

    def __init__(self, numbers: dict[str, Number]) -> None:
        ambiguous = {text: number for text, number in numbers.items() if number.is_ambiguous}
        self.marks = set(map(_ambiguous_mark, ambiguous.values()))
        self.as_decimals = [min(map(abs, number.readings)) for number in ambiguous.values()]
        self.ends_in_zero = any(text.endswith("0") for text in ambiguous)
        self.largest_clear = max((abs(n.readings[0]) for n in numbers.values() if not n.is_ambiguous), default=0)
        self.groups_thousands = any(text.count(".") + text.count(",") > 1 for text in numbers)
        self.has_ungrouped_thousands = any(re.match(r"[^\d.,]*\d{4}", text) for text in numbers)

    @property
    def lies_nearer_as_thousands(self) -> bool:
        return self.largest_clear > _HALFWAY * max(self.as_decimals)

    @property
    def hints_at_thousands(self) -> bool:
        """As in 850, 970, 1.120: with decimals, 850 would lie far from the rest, or be written 850.000."""
        if self.largest_clear < _SMALLEST_TELLING_WHOLE:
            return False
        return self.ends_in_zero or self.largest_clear > _LARGEST_STEP * max(self.as_decimals)


def _by_own_cells(column: _Spellings, shown: Counter[str]) -> Convention:
    decimal = max(".,", key=shown.__getitem__)
    other = _OTHER_MARK[decimal]
    if other not in column.marks or other in shown:
        return Convention(decimal, decimal)
    if column.groups_thousands:
        return Convention(decimal, decimal + other)
    # Beside 850.5, a 1,234 is in the thousands. Beside 0.5 it may as well be a slip of the finger.
    if column.largest_clear > _HALFWAY * min(column.as_decimals) and not column.has_ungrouped_thousands:
        return Convention(decimal, decimal + other, is_worth_saying=True)
    return Convention(decimal, decimal)


def _is_for_thousands(mark: str, column: _Spellings, separator: str | None, others: Testimony) -> bool:
    if column.has_ungrouped_thousands or mark == _USUAL_MARK.get(separator):
        return False
    if mark in others.used | others.unmistakable:
        return False
    other = _OTHER_MARK[mark]
    return other in others.used or (other in others.unmistakable and column.hints_at_thousands)


def _is_for_decimals(mark: str, column: _Spellings, separator: str | None, others: Testimony) -> bool:
    other, usual = _OTHER_MARK[mark], _USUAL_MARK.get(separator)
    if other in others.used:
        return False
    if mark in others.used:
        if column.lies_nearer_as_thousands and (column.ends_in_zero or mark != usual):
            return False
        return not (usual == other and column.hints_at_thousands)
    if mark == usual == ",":
        return "." not in others.unmistakable and (mark in others.apparent or column.has_ungrouped_thousands)
    if other in others.unmistakable:
        return False
    if column.hints_at_thousands:
        return mark == usual and column.has_ungrouped_thousands
    if mark in others.unmistakable:
        return True
    # With nothing to go by, 1.234 is what it is in science.
    return mark == "." and usual != "," and "," not in others.apparent


def _marks_in(texts: Iterable[str]) -> set[str]:
    telling = islice(filter(TELLING_MARK.search, texts), _CELLS_ASKED)
    return {mark for text in telling if (number := read_number(text)) and (mark := _decimal_mark(number))}


def _decimal_mark(number: Number) -> str | None:
    """The decimal mark that a number demands, if it can be read in one way only."""
    if number.with_comma is None:
        return "."
    return "," if number.with_point is None else None


def _ambiguous_mark(number: Number) -> str:
    """The mark that an ambiguous number holds: the one that, as a decimal mark, makes it small."""
    with_point, with_comma = number.readings
    return "." if abs(with_point) < abs(with_comma) else ","
