"""Rectangles of cells, named as a spreadsheet names them."""

import re
import sys
from collections.abc import Iterable
from string import ascii_uppercase
from typing import NamedTuple

from chalkfit.errors import OptionError
from chalkfit.tables.spelling import quoted

_CORNER = r"\$?([A-Z]{0,4})\$?([1-9]\d{0,8})?"
_RANGE = re.compile(f"{_CORNER} *: *{_CORNER}", re.IGNORECASE | re.ASCII)
_OPEN_END = sys.maxsize


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends belong to it."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{cell_name(self.top, self.left)}:{cell_name(self.bottom, self.right)}"

    def overlaps(self, other: "Area") -> bool:
        share_rows = self.top <= other.bottom and other.top <= self.bottom
        return share_rows and self.left <= other.right and other.left <= self.right


def enclosing(areas: Iterable[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(min(tops), min(lefts), max(bottoms), max(rights))


def parse_area(text: str) -> Area:
    """From B25:CU386. What is left out is open, as in B25:CU, 25:386 and B:D."""
    match = _RANGE.fullmatch(text.strip()) if isinstance(text, str) else None
    if not match or not any(match.groups()[:2]):
        hint = " A sheet goes after --sheet." if "!" in str(text) else ""
        raise OptionError(f"--range is two corners, such as B25:CU386, not {quoted(str(text))}.{hint}")
    first_letters, first_row, last_letters, last_row = match.groups()
    top, bottom = sorted([int(first_row or 1), int(last_row or _OPEN_END)])
    left, right = sorted([column_number(first_letters) or 1, column_number(last_letters) or _OPEN_END])
    return Area(top, left, bottom, right)


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def column_letters(number: int) -> str:
    letters = ""
    while number:
        number, digit = divmod(number - 1, len(ascii_uppercase))
        letters = ascii_uppercase[digit] + letters
    return letters


def column_number(letters: str) -> int:
    """1 for A, 27 for AA, and 0 for no letters."""
    number = 0
    for letter in letters.upper():
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number
