"""A column of clock times, durations or dates as numbers."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.tables.column import Column
from chalkfit.tables.conversion import CellFault, Converted
from chalkfit.tables.headings import Heading
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.calendar import Calendar
from chalkfit.tables.reshaping.gathering import column_of, whole
from chalkfit.tables.reshaping.midnight import Midnights, days_passed
from chalkfit.tables.spelling import quoted
from chalkfit.tables.time_spelling import (
    DAY,
    HOUR,
    MINUTE,
    Clock,
    Dated,
    day_readings,
    read_amounts,
    read_clock,
    read_dated,
    seconds_in,
)
from chalkfit.tables.units import split_header

_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
# A spreadsheet counts days from one of these, so a duration past 24 h can pass for a date in the weeks after.
_SPREADSHEET_ZEROS = (date(1899, 12, 31).toordinal(), date(1904, 1, 1).toordinal())
_MOST_FALSE_DAYS = 59  # It also believes in 29 February 1900.
_LIMIT = re.compile(r"([<>≤≥]?)=? *(.*)", re.DOTALL)
# As in the title "Cycle 2 (0 h 15 min)".
_IN_BRACKETS = re.compile(r"^[^()]*\(([^()]*)\)$")
_MARKS = {"": 0, "<": -1, "≤": -1, ">": 1, "≥": 1}


class Times(NamedTuple):
    column: Column
    notes: list[str]
    has_dates: bool


def read_times(
    column: Column,
    header: str,
    unit: str,
    forms: frozenset[str],
    is_measured: Bools,
    series_starts: Callable[[], Bools],
    calendar: Calendar | None,
) -> Times:
    """In `unit`, and called `header`. `forms` settle what the cells leave open, such as "ms" for minutes and seconds.

    Only the rows that are measured tell whether a clock passed midnight, and `series_starts` where it was set back.
    """
    per_unit = seconds_in(unit)
    assert per_unit
    cells = whole(column)
    reader = _Reader(cells, forms, per_unit)
    seconds, notes = reader.seconds(), reader.notes
    rows: Ints = column._rows
    if reader.has_clocks:
        midnights = Midnights(forms, reader.has_time_of_day)
        days = days_passed(column, seconds[rows], midnights, is_measured, series_starts)
        if calendar and (days.any() or midnights.are_of_the_day(seconds[rows][is_measured])):
            is_dated = calendar.has_dates
            day_of_row = _Reader(calendar.column, forms, DAY).seconds() / DAY if is_dated else calendar.counted_days()
            measured = np.flatnonzero(is_measured & ~column.missing)
            days = calendar.with_unseen_days(column, days, day_of_row, measured, "clock" in forms)
        if days.any():
            notes.append(f"In the column {quoted(column.header)}, the clock passes midnight, and the count goes on.")
            cells, seconds, rows = column, seconds[rows] + days * DAY, np.arange(len(column))
            reader.marks = reader.marks[column._rows]
    faults = np.where(np.isnan(seconds) & ~cells.missing, CellFault.NO_TIME, CellFault.NONE).astype(np.int8)
    converted = Converted(seconds / per_unit, reader.marks, cells.missing, faults, np.zeros(len(cells), bool))
    settled = cells.settled({})._replace(converted=converted)
    return Times(column_of(Heading.named(header, unit), settled, column.markers, rows), notes, reader.has_dates)


class _Reader:
    """Each distinct text is read once."""

    def __init__(self, column: Column, forms: frozenset[str], per_unit: float) -> None:
        self._column, self._forms, self._per_unit = column, forms, per_unit
        self._codes, labels = repeats_in(column, np.arange(len(column)))
        limits = [match.groups() for text in labels if (match := _LIMIT.fullmatch(text))]
        self._texts = [_IN_BRACKETS.sub(r"\1", text).strip() for _, text in limits]
        self.marks = np.array([*(_MARKS[sign] for sign, _ in limits), 0], np.int8)[self._codes]
        self._clocks = {n: clock for n, text in enumerate(self._texts) if (clock := read_clock(text))}
        rest = [(n, text) for n, text in enumerate(self._texts) if n not in self._clocks]
        self._dates = {n: dated for n, text in rest if (dated := read_dated(text))}
        self._amounts = {n: amount for n, text in rest if (amount := read_amounts(text)) is not None}
        self.has_clocks, self.has_dates = bool(self._clocks), False
        self.has_time_of_day = any(clock.is_time_of_day for clock in self._clocks.values())
        self.notes: list[str] = []

    def seconds(self) -> Floats:
        """NaN for a cell that is missing or cannot be read."""
        by_label = np.full(len(self._texts) + 1, np.nan)
        for found in (self._amounts, self._of_clocks(), self._of_dates()):
            by_label[list(found)] = list(found.values())
        seconds = by_label[self._codes]
        numbers = self._column.readable()[0]
        is_plain = np.isnan(seconds) & np.isfinite(numbers)
        if (is_plain & (numbers != 0)).any():
            seconds[is_plain] = numbers[is_plain] * self._unit_of_numbers(int(np.argmax(is_plain & (numbers != 0))))
        elif not self.has_dates:
            seconds[is_plain] = 0
        return seconds

    def _refuse(self, label: int, problem: str) -> DataError:
        row = int(np.argmax(self._codes == label))
        return DataError(f"{self._column.place(row)}: {quoted(self._column.text_at(row))} {problem}")

    def _unit_of_numbers(self, row: int) -> float:
        """In seconds, from the column's unit or its header."""
        stated = self._column.unit or split_header(self._column.header)[1]
        if not self.has_dates and (found := seconds_in(stated)):
            return found
        if self._clocks or self._dates or self._amounts:
            raise self._refuse(self._codes[row], "is a plain number among times. Write it as they are written.")
        raise self._refuse(
            self._codes[row],
            "is a plain number, and nothing says in which unit: it could be seconds, hours, or days as a spreadsheet "
            "counts them. Leave out the in, and convert it with a formula if need be, such as hours = t / 3600.",
        )

    def _of_clocks(self) -> dict[int, float]:
        open_ones = {n: clock for n, clock in self._clocks.items() if clock.from_hours != clock.from_minutes}
        if not open_ones and self._clocks and self._stated_form() == "ms":
            self._refuse_minutes_taken_for_hours()
        from_minutes = bool(open_ones) and self._starts_with_minutes(open_ones)
        return {n: clock.from_minutes if from_minutes else clock.from_hours for n, clock in self._clocks.items()}

    def _stated_form(self) -> str | None:
        """Which of "hm" and "ms" the model or the header says."""
        if self._forms & {"hm", "ms", "clock"}:
            return "ms" if "ms" in self._forms else "hm"
        said = f"{self._column.header} {self._column.unit}".lower()
        form = re.search(r"\b(h|m)[a-z]* ?: ?(m|s)[a-z]*\b(?! ?:)", re.sub(r"h+:m+:s+", "", said))
        return None if form is None else "ms" if form[1] == "m" else "hm"

    def _refuse_minutes_taken_for_hours(self) -> None:
        """A spreadsheet stores a typed 1:30 as 1:30:00, and so it does the 90:00 of a cell formatted for minutes."""
        label, longest = max(self._clocks.items(), key=lambda pair: pair[1].from_hours)
        if longest.from_hours >= HOUR and not any(clock.from_hours % MINUTE for clock in self._clocks.values()):
            stored = longest.from_hours / self._per_unit
            raise self._refuse(
                label,
                f"could be {stored:g} (hours, minutes and seconds) or {stored / MINUTE:g} (minutes and seconds that a "
                'spreadsheet took for hours and minutes). Write as "h:mm" before the in, which gives the first; for '
                "the second, also divide it by 60 in a formula.",
            )

    def _starts_with_minutes(self, open_ones: dict[int, Clock]) -> bool:
        """Whether 1:30 is a minute and a half."""
        if stated := self._stated_form():
            return stated == "ms"
        label, example = max(open_ones.items(), key=lambda pair: pair[1].from_hours)
        # Some readers write 59:30, and then 1:00:00.
        others = [clock.from_hours for n, clock in self._clocks.items() if n not in open_ones and clock.from_hours]
        if others and example.from_minutes < min(others) < example.from_hours:
            return True
        # Nobody wants a run of under an hour in hours.
        if self._per_unit >= HOUR:
            self.notes.append(
                f"In the column {quoted(self._column.header)}, {quoted(self._texts[label])} is read as h:mm."
            )
            return False
        raise self._refuse(
            label,
            f"could be {example.from_hours / self._per_unit:g} (hours and minutes) or "
            f'{example.from_minutes / self._per_unit:g} (minutes and seconds). Write as "h:mm" or as "mm:ss" before '
            'the in, as in: data t = "Time" as "mm:ss" in minutes',
        )

    def _of_dates(self) -> dict[int, float]:
        if not self._dates:
            return {}
        ordinals = self._ordinals()
        seconds = {n: ordinals[dated.day] * DAY + dated.seconds for n, dated in self._dates.items()}
        has_durations = bool(self._clocks or self._amounts)
        for zero_day in _SPREADSHEET_ZEROS if has_durations else ():
            if all(0 <= ordinal - zero_day <= _MOST_FALSE_DAYS for ordinal in ordinals.values()):
                return {n: value - zero_day * DAY for n, value in seconds.items()}
        first = min(seconds, key=seconds.__getitem__)
        if has_durations:
            raise self._refuse(first, "is a date among times that have none. Give all of them a date, or none.")
        self._refuse_mixed_zones(self._dates[first])
        self.has_dates = True
        self.notes.append(f"The dates in {quoted(self._column.header)} count from the earliest, {self._texts[first]}.")
        # Apart from the day's own seconds, or a date's twelve digits would leave too few for fractions of a second.
        zero = self._dates[first]
        return {
            n: (ordinals[dated.day] - ordinals[zero.day]) * DAY + (dated.seconds - zero.seconds)
            for n, dated in self._dates.items()
        }

    def _refuse_mixed_zones(self, first: Dated) -> None:
        for n, dated in self._dates.items():
            if dated.has_zone != first.has_zone:
                raise self._refuse(n, "and the other dates do not all have a time zone. Give all one, or none.")

    def _ordinals(self) -> dict[str, int]:
        """For each day's text, in the one order of day, month and year that suits them all."""
        labels = {dated.day: n for n, dated in reversed(self._dates.items())}
        readings = {day: _valid(day_readings(day), self._forms) for day in labels}
        open_ones = [found for day, found in readings.items() if len(day_readings(day)) > 1]
        orders = [order for order in _ORDERS if all(order in found for found in open_ones)]
        for day, found in readings.items():
            if not found or not orders:
                raise self._refuse(
                    labels[day], "is no date, or has day and month in another order than the rest. Correct it."
                )
        chosen = [
            {day: found.get(order) or next(iter(found.values())) for day, found in readings.items()} for order in orders
        ]
        spans = [{day: ordinal - min(one.values()) for day, ordinal in one.items()} for one in chosen]
        for order, one, span in zip(orders, chosen, spans, strict=True):
            if span != spans[0]:
                day = next(day for day in reversed(one) if one[day] != chosen[0][day])
                first, second = (f"{date.fromordinal(own[day]):%d %B %Y}".lstrip("0") for own in (chosen[0], one))
                raise self._refuse(
                    labels[day],
                    f'could be {first} or {second}. Write as "{_ORDERS[orders[0]]}" or as "{_ORDERS[order]}" '
                    f"before the in{', beside the as that is there' if self._forms else ''}.",
                )
        return chosen[0]


def _valid(readings: dict[str, tuple[int, int, int]], forms: frozenset[str]) -> dict[str, int]:
    """By order, the day's number in the calendar. An order that the model states rules out the others."""
    stated = forms & readings.keys()
    found = {}
    for order, fields in readings.items():
        with suppress(ValueError):
            if order in stated or not stated:
                found[order] = date(*fields).toordinal()
    return found
