"""The names of a plate's wells."""

import re

from chalkfit.tables.areas import column_number

WELL = "well"  # the header of a column of them that the file lacks

# The largest plate in use has 32 rows, A to AF, of 48 wells.
_ROW = "[A-Z]|A[A-F]"
_WELL = re.compile(rf"({_ROW})[ :_-]?0{{0,2}}([1-9]|[1-3]\d|4[0-8])", re.IGNORECASE | re.ASCII)
_ROW_ALONE = re.compile(_ROW, re.IGNORECASE | re.ASCII)


def well_name(text: str) -> str | None:
    """A1 for a1 and A01, and None for what names no well."""
    match = _WELL.fullmatch(text)
    return match[1].upper() + match[2] if match else None


def well_place(text: str) -> tuple[int, int]:
    """How many rows lie above a well, and the number of its column."""
    match = _WELL.fullmatch(text)
    assert match
    return column_number(match[1]) - 1, int(match[2])


def well_in(text: str) -> str | None:
    """Also that in brackets behind a sample's name, as in "Un0001 (A01)"."""
    return well_name(text.rpartition("(")[2][:-1] if text.endswith(")") else text)


def is_plate_row(text: str) -> bool:
    return bool(_ROW_ALONE.fullmatch(text))
