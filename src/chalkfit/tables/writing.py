"""Columns as CSV text that is safe to open in a spreadsheet."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from chalkfit.tables.spelling import guard_formulas, is_number


def csv_text(columns: Mapping[str, Iterable[Any]], comments: Sequence[str] = ()) -> str:
    """A CSV file at full precision, with comment lines on top. NaN, None and the ends of short columns are empty."""
    lines = [
        guard_formulas(f"# {line}".rstrip()).replace('"', "”")
        for text in comments
        for line in text.splitlines() or [""]
    ]
    lines.append(",".join(map(_text, columns)))
    cells = map(_cells, columns.values())
    lines += (",".join(row) or '""' for row in zip_longest(*cells, fillvalue=""))
    return "\n".join(lines) + "\n"


def csv_bytes(text: str) -> bytes:
    """With a byte-order mark, without which Excel reads µ as two other letters."""
    return text.encode("utf-8-sig", errors="replace")  # A file's name may hold bytes that are no text.


def _cells(values: Iterable[Any]) -> Iterable[str]:
    if not isinstance(values, np.ndarray):
        return map(_cell, values)
    if values.dtype == np.float64:  # Most of a long table, so it takes the short way.
        return ["" if text == "nan" else text for text in map(repr, values.tolist())]
    return map(lru_cache(maxsize=None, typed=True)(_cell), values.tolist())


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, int | np.integer | np.bool_):
        return str(value)
    return "" if value is None else _text(str(value))


def _text(text: str) -> str:
    if not is_number(text) or "," in text:
        text = guard_formulas(text)
    if text.lstrip().startswith(("#", "`", "sep=")) or any(char in text for char in ',;|"\t\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text
