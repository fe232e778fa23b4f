"""The days of a clock's times, where a column beside them says so. A clock cannot show a weekend."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.errors import DataError
from chalkfit.tables.column import Column
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.spelling import header_key, quoted
from chalkfit.tables.table import Table
from chalkfit.tables.time_spelling import read_dated

# A date stands near the left, before any readings.
_COLUMNS_SEARCHED = 20
_HEADER = re.compile(r"date|datum|day|tag|jour|fecha")
# A spreadsheet's own count of days stays below this, and a date written as 20260316 does not.
_MOST_DAYS = 100_000


@dataclass(frozen=True)
class Calendar:
    column: Column
    starts: Bools  # the rows at which one of the model's levels begins, with a first day of its own

    @property
    def has_dates(self) -> bool:
        return read_dated(self.column.text_at(0)) is not None

    def counted_days(self) -> Floats:
        """For a column without dates: NaN unless it counts them."""
        numbers = self.column.readable()[0]
        return np.where((numbers == numbers.round()) & (numbers < _MOST_DAYS), numbers, np.nan)

    def with_unseen_days(self, times: Column, days: Ints, day_of_row: Floats, rows: Ints, is_asked_for: bool) -> Ints:
        """`days` are the midnights that the clock shows to have passed in the measured `rows`."""
        rows = rows[~self.column.missing[rows]]
        labels = self.column.labels()[rows]
        goes_on = np.diff(np.cumsum(self.starts)[rows]) == 0
        steps = np.where(labels[1:] == labels[:-1], 0, np.diff(day_of_row[rows]))
        unseen = np.where(goes_on, steps - np.diff(days[rows]), 0)
        if not unseen.any():
            return days
        if np.isnan(unseen).any():
            raise self._refusal(times, rows[1:][np.isnan(unseen)][0], "write full dates there, such as 2026-03-16")
        if not is_asked_for:
            raise self._refusal(times, rows[1:][unseen != 0][0], 'add as "clock" before the in')
        added = np.zeros(len(days), np.intp)
        added[rows[1:]] = unseen.round()
        passed = np.cumsum(added)
        start_of = np.maximum.accumulate(np.where(self.starts, np.arange(len(days)), 0))
        return days + passed - passed[start_of]

    def _refusal(self, times: Column, row: int, remedy: str) -> DataError:
        return DataError(
            f"{times.place(row)}: {quoted(times.text_at(row))} is on {quoted(self.column.text_at(row))}, going by the "
            f"column {quoted(self.column.header)}, and the clock alone does not show how many days have passed. "
            f'To count them, {remedy}. For the time of day alone, write as "duration".'
        )


def calendar_of(table: Table, level_headers: Collection[str]) -> Calendar | None:
    """The table's first column of days, if those differ."""
    every = np.arange(len(table))
    for column in table.columns[:_COLUMNS_SEARCHED]:
        dated = read_dated(column.text_at(0))
        holds_days = not dated.seconds if dated else bool(_HEADER.fullmatch(header_key(column.header)))
        if holds_days and len(repeats_in(column, every).labels) > 1:
            starts = np.zeros(len(table), bool)
            for header in filter(table.has, level_headers):
                starts[1:] |= np.diff(repeats_in(table.column(header), every).codes) != 0
            return Calendar(column, starts)
    return None
