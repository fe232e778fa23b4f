"""Columns of clock times, durations and dates, and the words by which a model reads them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.errors import DataError
from chalkfit.language.columns import TIME_SYMBOLS
from chalkfit.tables import Column, Table
from chalkfit.tables.reshaping.calendar import calendar_of
from chalkfit.tables.reshaping.midnight import series_starts
from chalkfit.tables.reshaping.times import Times, read_times
from chalkfit.tables.time_spelling import DAY, HOUR, MINUTE, read_amounts, read_clock, read_dated, seconds_in
from chalkfit.tables.units import split_header

TimeKind = Literal["times", "dates"]

# For each unit, the longest span in seconds that people still give in it.
_LONGEST_SPANS = {"seconds": 3 * MINUTE, "minutes": 3 * HOUR, "hours": 5 * DAY, "days": np.inf}
_CELLS_GLANCED_AT = 30
# The readings of so many columns tell which rows were measured.
_COLUMNS_ASKED = 50


@dataclass(frozen=True)
class TimeColumn:
    words: str  # what follows the header in a `data` line, such as "in hours"
    numbers: Column  # its header ends in the unit
    notes: Sequence[str]


def is_time(text: str) -> bool:
    """A clock time or a duration, also in the brackets of a title such as "Cycle 2 (0 h 15 min)"."""
    inside = split_header(text)[1] if text.endswith(")") else text
    return read_clock(inside) is not None or read_amounts(inside) is not None


def time_kind(column: Column) -> TimeKind | None:
    """None for numbers, even if each has "min" behind it: a model reads those as they are."""
    rows = np.flatnonzero(~column.missing)
    rows = rows[:: len(rows) // _CELLS_GLANCED_AT + 1]
    texts = [column.text_at(row) for row in rows[np.isnan(column.readable()[0][rows])]]
    dates = sum(read_dated(text) is not None for text in texts)
    # Beside "1 h 30 min", "2 h" is a time too.
    times = sum(is_time(column.text_at(row)) for row in rows) if any(map(is_time, texts)) else 0
    if 2 * (dates + times) <= len(rows):
        return None
    # A workbook's durations turn into dates at 24 h.
    return "times" if times else "dates"


def read_time_column(table: Table, column: Column, form: str = "") -> TimeColumn:
    """In a unit that suits its span. `form` is a model's short name for what the cells leave open, such as "dmy".

    Raises DataError where the cells can be read in two ways.
    """
    forms = frozenset([form] if form else [])
    name, stated_unit = split_header(column.header)
    is_measured, calendar = _measured_rows(table, column), calendar_of(table, ())

    def read(symbol: str, forms: frozenset[str]) -> Times:
        header = f"{name if column.header.endswith((')', ']')) else column.header} ({symbol})"
        return read_times(column, header, symbol, forms, is_measured, lambda: series_starts(table, ()), calendar)

    # Under "Time (min)", 1:30 is a minute and a half.
    is_in_minutes = not form and (seconds_in(column.unit or stated_unit) or HOUR) < HOUR and _has_two_parts(column)
    forms = frozenset(["ms"]) if is_in_minutes else forms
    times, word = read("h", forms), "hours"
    hours = times.column.readable()[0][is_measured]
    hours = hours[np.isfinite(hours)]
    span = HOUR * float(np.ptp(hours)) if len(hours) else 0
    is_whole_days = times.has_dates and not (hours % (DAY / HOUR)).any()
    better = "days" if is_whole_days else next(unit for unit, longest in _LONGEST_SPANS.items() if span <= longest)
    if better != word:
        with suppress(DataError):  # 1:30 is taken for h:mm only in hours.
            times, word = read(TIME_SYMBOLS[better], forms), better
    return TimeColumn(f'as "mm:ss" in {word}' if is_in_minutes else f"in {word}", times.column, times.notes)


def _has_two_parts(column: Column) -> bool:
    texts = (column.text_at(row) for row in range(min(len(column), _CELLS_GLANCED_AT)))
    return any(clock.from_hours != clock.from_minutes for text in texts if (clock := read_clock(text)))


def _measured_rows(table: Table, times: Column) -> Bools:
    """An aborted run ends in times that have no readings."""
    others = [column for column in table.columns[-_COLUMNS_ASKED:] if column.header != times.header]
    found = np.any([np.zeros(len(table), bool), *(np.isfinite(column.readable()[0]) for column in others)], axis=0)
    return found if found.any() else ~found
