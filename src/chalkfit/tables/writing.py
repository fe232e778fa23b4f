"""Columns as CSV text that is safe to open in a spreadsheet."""

import math
from collections.abc import Iterable, Mapping, Sequence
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
    cells = [map(_cell, values.tolist() if isinstance(values, np.ndarray) else values) for values in columns.values()]
    lines += (",".join(row) or '""' for row in zip_longest(*cells, fillvalue=""))
    return "\n".join(lines) + "\n"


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
