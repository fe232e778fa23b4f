"""Every cell that was read. Tables and columns are views of a sheet, so each column is converted once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.conversion import CellFault, Cells, Converted, convert, is_text
from chalkfit.tables.decimal_marks import Convention, Testimony, find_convention, marks_shown
from chalkfit.tables.places import Places
from chalkfit.tables.spelling import label
from chalkfit.tables.strays import Screen, Stray


class Settled(NamedTuple):
    """A column's cells with all that was made of them, so that they read the same in any company."""

    cells: Cells
    converted: Converted
    strays: Mapping[int, Stray]
    places: Places


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: Sequence[Cells]
    places: Sequence[Places]  # for each column
    markers: frozenset[str]  # the spellings of a missing cell
    separator: str | None = None
    # Which rows follow an empty one. None for cells among which no row is a stray, such as those that chalkfit made.
    after_gap: Bools | None = None
    # By column, the rows that only repeat the number above, because their cells are merged with it.
    copies: Mapping[int, Ints] = field(default_factory=dict)
    # What a frame calls its rows, where that is text but no column.
    row_names: Cells | None = None
    # The columns that a model reads as numbers.
    used: frozenset[int] = frozenset()
    # Those that it reads as the ends of intervals.
    ends: frozenset[int] = frozenset()
    # By column, what was settled in another sheet or in a saved fit. Other rows might read differently.
    settled: Mapping[int, tuple[Converted, Mapping[int, Stray]]] = field(default_factory=dict)
    _converted: dict[int, Converted] = field(default_factory=dict, init=False)
    _strays: dict[int, Mapping[int, Stray]] = field(default_factory=dict, init=False)

    @classmethod
    def of_settled(cls, columns: Sequence[Settled], markers: frozenset[str]) -> "Sheet":
        settled = {index: (column.converted, column.strays) for index, column in enumerate(columns)}
        cells, places = [column.cells for column in columns], [column.places for column in columns]
        return cls(cells, places, markers, settled=settled)

    def __len__(self) -> int:
        return len(self.columns[0])

    def converted(self, index: int) -> Converted:
        if index in self.settled:
            return self.settled[index][0]
        if index not in self._converted:
            self._converted[index] = convert(self.columns[index], self.markers, self._convention)
        return self._converted[index]

    def strays(self, index: int) -> Mapping[int, Stray]:
        """By position, the rows whose cell in this column looks like a measurement but seems not to be one."""
        if index in self.settled:
            return self.settled[index][1]
        if self._screen is None:
            return {}
        if index not in self._strays:
            place = index if self.row_names is None else index + 1
            self._strays[index] = self._screen.strays(place, self.converted(index).values)
        return self._strays[index]

    def used_as(self, numbers: set[int], responses: set[int], ends: set[int]) -> "Sheet":
        """A number that is merged over several rows labels each of them, but as a measurement it counts once."""
        is_settled = len(self.settled) == len(self.columns)
        if (is_settled or (numbers <= self.used and ends <= self.ends)) and responses.isdisjoint(self.copies):
            return self
        columns, copies = list(self.columns), dict(self.copies)
        for index in responses & copies.keys():
            columns[index] = columns[index].copy()
            columns[index][copies.pop(index)] = ""
        return replace(self, columns=columns, copies=copies, used=self.used | numbers, ends=self.ends | ends)

    def with_limits(self, index: int, rows: Ints, limits: Floats, mark: int) -> "Sheet":
        texts = [("<=" if mark < 0 else ">=") + label(limit) for limit in limits.tolist()]
        return self._with_cells(index, rows, texts, limits, mark)

    def without_cells(self, index: int, rows: Ints) -> "Sheet":
        return self._with_cells(index, rows, [""] * len(rows), np.full(len(rows), np.nan), 0)

    def _with_cells(self, index: int, rows: Ints, texts: list[str], values: Floats, mark: int) -> "Sheet":
        cells = self.columns[index].astype(object)
        cells[rows] = texts
        converted = Converted._make(array.copy() for array in self.converted(index))
        converted.values[rows], converted.marks[rows], converted.missing[rows] = values, mark, np.isnan(values)
        converted.faults[rows], converted.chosen[rows] = CellFault.NONE, False
        columns = [*self.columns[:index], cells, *self.columns[index + 1 :]]
        return replace(self, columns=columns, settled={**self.settled, index: (converted, self.strays(index))})

    @cached_property
    def _screen(self) -> Screen | None:
        if self.after_gap is None:
            return None
        if self.row_names is None:
            return Screen(self.columns, self.after_gap, self.ends)
        return Screen([self.row_names, *self.columns], self.after_gap, {index + 1 for index in self.ends})

    def _convention(self, counts: Counter[str]) -> Convention:
        return find_convention(counts, self.separator, lambda: self._testimony)

    @cached_property
    def _testimony(self) -> Testimony:
        used: set[str] = set()
        unmistakable: set[str] = set()
        apparent: set[str] = set()
        for index, cells in enumerate(self.columns):
            texts = [text for cell in cells[is_text(cells)].tolist() if (text := cell.strip()) not in self.markers]
            shown, surely_shown = marks_shown(texts)
            apparent |= shown
            unmistakable |= surely_shown
            if index in self.used:
                used |= shown
        return Testimony(frozenset(used), frozenset(unmistakable), frozenset(apparent))
