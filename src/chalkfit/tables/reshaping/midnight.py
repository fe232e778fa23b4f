"""Whether a clock that falls back has passed midnight."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.tables.column import Column
from chalkfit.tables.repeats import repeating_columns
from chalkfit.tables.spelling import quoted
from chalkfit.tables.table import Table
from chalkfit.tables.time_spelling import DAY, HOUR, is_time_or_date

# A step is like the others if it is at most so many times their median.
_USUAL_STEPS = 3
# Rows that fall back more often than this share of their steps are in no order.
_MOST_FALLS = 1 / 3
# A run is timed from near zero, so times that all lie later than this are those of the day.
_EARLIEST_TIME_OF_DAY = 5 * HOUR


class _TwoReadings(Exception):
    def __init__(self, position: int) -> None:
        self.position = position  # of the first time that could be on either day


@dataclass(frozen=True)
class Midnights:
    forms: frozenset[str]
    has_time_of_day: bool  # whether the cells say so, with am or pm

    def are_of_the_day(self, seconds: Floats) -> bool:
        """Whether the times are those on the wall, and not those since a start."""
        seconds = seconds[np.isfinite(seconds)]
        if "duration" in self.forms or not len(seconds) or seconds.max() >= DAY:
            return False
        return "clock" in self.forms or self.has_time_of_day or bool(seconds.min() >= _EARLIEST_TIME_OF_DAY)

    def days(self, seconds: Floats, series_starts: Callable[[], Bools]) -> Ints:
        """How many midnights lie before each time."""
        none = np.zeros(len(seconds), np.intp)
        steps = np.diff(seconds)
        if "duration" in self.forms or not (steps < 0).any() or seconds.max() >= DAY or seconds.min() < 0:
            return none
        longest = _USUAL_STEPS * np.median(steps[steps > 0]) if (steps > 0).any() else 0
        # A series that begins one step after the last is still on the same clock.
        goes_on = ~series_starts()[1:] | ((steps >= 0) & (steps <= longest))
        falls = goes_on & (steps < 0)
        starts = np.flatnonzero(np.append(True, ~goes_on))
        start_of = starts[np.cumsum(np.append(False, ~goes_on))]
        if "clock" not in self.forms:
            is_next_step = falls & (steps + DAY <= longest)
            # Another series would start where the first did, or later.
            is_sure = is_next_step & (seconds[1:] < seconds[start_of[1:]])
            is_of_the_day = self.are_of_the_day(seconds) or is_sure.any()
            is_doubtful = (falls if is_of_the_day else is_next_step) & ~is_sure
            is_in_no_order = falls.sum() > _MOST_FALLS * np.count_nonzero(steps[goes_on])
            if is_in_no_order and (falls & ~is_sure).any():
                is_doubtful, is_sure = falls & _gather_round_midnight(seconds), np.zeros_like(falls)
            if is_doubtful.any():
                raise _TwoReadings(int(np.argmax(is_doubtful)) + 1)
            falls = is_sure
        passed = np.cumsum(np.append(False, falls))
        return passed - passed[start_of]


def days_passed(
    column: Column, seconds: Floats, midnights: Midnights, is_measured: Bools, series_starts: Callable[[], Bools]
) -> Ints:
    rows = np.flatnonzero(is_measured & np.isfinite(seconds))
    days = np.zeros(len(column), np.intp)
    try:
        days[rows] = midnights.days(seconds[rows], lambda: np.diff(np.cumsum(series_starts())[rows], prepend=0) > 0)
    except _TwoReadings as doubt:
        before, row = rows[doubt.position - 1 : doubt.position + 1].tolist()
        raise DataError(
            f"{column.place(row)}: {quoted(column.text_at(row))} follows {quoted(column.text_at(before))}. It could be "
            'on the next day, or the start of another series. Write as "clock" before the in for the first, and '
            'as "duration" for the second.'
        ) from None
    return days


def _gather_round_midnight(seconds: Floats) -> bool:
    """Whether they lie closer together across midnight than across the day."""
    times = np.unique(seconds)
    return bool(np.diff(times).max() > max(DAY / 2, times[0] + DAY - times[-1]))


def series_starts(table: Table, level_headers: Collection[str]) -> Bools:
    """The rows at which a label changes that was steady before: one that the model uses, or any that is text."""
    rows = np.arange(len(table))
    levels = {table.column(header).header for header in level_headers if table.has(header)}
    starts = np.zeros(len(table), bool)
    for header, repeats in repeating_columns(table, rows, but=()).items():
        # A date changes at midnight too.
        is_label = header in levels or (repeats.numbers() is None and not is_time_or_date(repeats.labels[0]))
        changes = np.diff(repeats.codes, prepend=repeats.codes[0]) != 0
        starts[1:] |= changes[1:] & ~changes[:-1] & is_label
    return starts
