"""The rows of an experiment that is yet to be done, and the ways to make it larger."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Ints, combined, evenly_from
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.expressions import leaves
from chalkfit.language import Model
from chalkfit.language.leaves import AtLevels, MatchesLeaf
from chalkfit.simulation.cells import Cells, cells_in, is_blank, stacked_cells, table_of_cells
from chalkfit.simulation.design import outcome_columns, require_few_rows, setting_columns
from chalkfit.tables import Table, table_of

# Levels of up to so many kinds, such as treated and untreated mice, are added in whole sets.
_MOST_KINDS_IN_A_SET = 6


@dataclass(frozen=True)
class Blueprint:
    """A row either gives a dose or is measured, so that measurements can be repeated without their doses."""

    model: Model
    cells: Cells  # by the model's names. Those of a response only show where it has gaps and limits.
    is_dose: Bools

    @classmethod
    def of(cls, columns: Columns, like: Columns | None = None) -> Blueprint:
        """The same columns mark a dose as in the table that it is `like`."""
        model = columns.model
        cells = cells_in(columns)
        if not model.dose_tables:
            return cls(model, cells, np.zeros(len(columns), bool))
        from chalkfit.simulation.doses import apart_from_doses

        return cls(model, *apart_from_doses(columns, cells, like))

    @classmethod
    def of_fitted(cls, bound: BoundModel) -> Blueprint:
        columns = bound.layout.columns
        rows = bound.layout.rows
        if bound.model.dose_tables:
            from chalkfit.simulation.doses import with_every_dose

            rows = with_every_dose(columns, rows)
        return cls.of(replace(columns, table=columns.table.take(rows)))

    @classmethod
    def of_values(cls, model: Model, cells: Cells, rows: int = 1) -> Blueprint:
        """`rows` counts only if there are no cells."""
        return cls(model, cells, np.zeros(max(map(len, cells.values()), default=rows), bool))

    def __len__(self) -> int:
        return len(self.is_dose)

    @property
    def measurements(self) -> int:
        """How many rows are measured."""
        return int((~self.is_dose).sum())

    @property
    def measured(self) -> Blueprint:
        return self.take(np.flatnonzero(~self.is_dose))

    @property
    def doses(self) -> Blueprint:
        return self.take(np.flatnonzero(self.is_dose))

    def take(self, rows: Ints) -> Blueprint:
        return Blueprint(self.model, {name: cells[rows] for name, cells in self.cells.items()}, self.is_dose[rows])

    def only(self, names: Collection[str]) -> Blueprint:
        return replace(self, cells={name: cells for name, cells in self.cells.items() if name in names})

    def with_cells(self, cells: Cells) -> Blueprint:
        return replace(self, cells=self.cells | cells)

    def followed_by(self, *others: Blueprint) -> Blueprint:
        """A column that one of them lacks is blank there."""
        parts = [self, *others]
        cells = stacked_cells([part.cells for part in parts], list(map(len, parts)))
        return Blueprint(self.model, cells, np.concatenate([part.is_dose for part in parts]))

    def crossed_with(self, other: Blueprint) -> Blueprint:
        """Each measurement with each of the other's rows, whose cells replace its own."""
        measured = self.measured
        require_few_rows(len(measured) * len(other))
        own, theirs = np.divmod(np.arange(len(measured) * len(other)), len(other))
        return self.doses.followed_by(measured.take(own).with_cells(other.take(theirs).cells))

    def repeated(self, replicates: int) -> Blueprint:
        require_few_rows(self.measurements * replicates)
        return self.take(np.repeat(np.arange(len(self)), np.where(self.is_dose, 1, replicates)))

    def sample(self, count: int) -> Blueprint:
        """So many rows, spread over the settings as its own are."""
        settings = setting_columns(self.model)
        order = np.lexsort([self.cells[name] for name in reversed(settings)])
        return self.take(evenly_from(order, count)).only(settings)

    def distinct(self) -> Blueprint:
        """Without replicates. Several responses keep their cells, which say on what rows each is measured."""
        settings = [name for name in setting_columns(self.model) if name in self.cells]
        outcomes = [name for name in outcome_columns(self.model) if name in self.cells]
        gaps = (
            [is_blank(self.cells[name]).astype(np.intp) for name in outcomes] if len(self.model.likelihoods) > 1 else []
        )
        kinds = combined(self.kinds(settings), *gaps, np.where(self.is_dose, np.arange(len(self)), -1))
        firsts = np.sort(np.unique(kinds, return_index=True)[1])
        return self.take(firsts) if gaps else self.take(firsts).only(self.cells.keys() - set(outcomes))

    def kinds(self, names: Iterable[str]) -> Ints:
        """For each row, the number of its combination of cells in these columns, in the order of their first rows."""
        numbers: dict[tuple[str, ...], int] = {}
        keys = zip(self.is_dose, *(self.cells[name].astype(str) for name in names), strict=True)
        return np.array([numbers.setdefault(key[1:], len(numbers)) for key in keys], np.intp)

    def count_of(self, *names: str) -> int:
        """How many combinations of cells its measurements have in these columns."""
        return len(np.unique(self.measured.kinds(names)))

    def is_constant_within(self, name: str, column: str) -> bool:
        """Whether the measurements of each level of `column` have one value of `name`."""
        return self.count_of(column, name) == self.count_of(column)

    def sets_of_levels(self, column: str) -> tuple[list[Ints], int]:
        """The rows of each level, with levels of different kinds taking turns; and how many make a balanced set."""
        levels = self.kinds([column])
        # Levels that are nested in it, such as the plate of each day, only name it again.
        others = set(setting_columns(self.model)) - set(self._nested_in(column))
        kinds = self.kinds(name for name in others if self.is_constant_within(name, column))
        by_kind: dict[int, list[Ints]] = {}
        for level in np.unique(levels[~self.is_dose]):
            rows = np.flatnonzero(levels == level)
            by_kind.setdefault(kinds[rows[~self.is_dose[rows]][0]], []).append(rows)
        turns = itertools.chain.from_iterable(itertools.zip_longest(*by_kind.values()))
        return [rows for rows in turns if rows is not None], len(by_kind) if len(by_kind) <= _MOST_KINDS_IN_A_SET else 1

    def with_new_levels(self, column: str, count: int | None, pilot: BoundModel | None) -> Blueprint:
        """With `count` levels that the pilot lacks, each like one of its own. What is nested in them is new too."""
        levels, _ = self.sets_of_levels(column)
        if count in (None, len(levels)):
            levels.sort(key=lambda rows: rows[0])
        copies = list(itertools.islice(itertools.cycle(levels), count or len(levels)))
        require_few_rows(sum(map(len, copies)))
        found = self.take(np.concatenate(copies))
        copy_of_row = np.repeat(np.arange(len(copies)), list(map(len, copies)))
        renamed = {}
        for name in self._nested_in(column):
            numbers = combined(copy_of_row, found.kinds([name]))
            renamed[name] = _new_labels(numbers, pilot.layout.columns[name].labels() if pilot else ())
        return found.with_cells(renamed)

    def _nested_in(self, column: str) -> list[str]:
        """The column itself, and those whose every level lies in one of its own."""
        others = (name for name in renewable_columns(self.model) if name != column)
        return [column, *(name for name in others if self.is_constant_within(column, name))]

    @property
    def table(self) -> Table:
        return table_of_cells(self.model, self.cells) if self.cells else table_of({"": np.zeros(len(self))})


def renewable_columns(model: Model) -> list[str]:
    """Those of which another experiment can have other levels, such as days: the model says what a new one is like."""
    hierarchical = [item.index for item in model.parameters.values() if not item.is_at_top]
    of_runs = [curve.within for curve in model.curves] + [doses.within for doses in model.dose_tables]
    named = dict.fromkeys(name for index in (*hierarchical, *of_runs) for name in index)
    unpooled = {name for item in model.parameters.values() if item.is_at_top for name in item.index}
    # A level that the model names or computes with, such as "treated" or a dose, is no mere repeat.
    meant = {*model.number_columns, *(leaf.column for leaf in leaves(MatchesLeaf, *model.expressions))}
    meant |= {name for leaf in leaves(AtLevels, *model.expressions) for name in leaf.pinned}
    return [name for name in named if name in model.file_columns.keys() - unpooled - meant]


def _new_labels(numbers: Ints, taken: Iterable[Any]) -> NDArray[Any]:
    """Numbered levels go on counting. Others are called new 1, new 2, and so on."""
    known = {str(cell) for cell in taken} - {""}
    if all(label.isdecimal() for label in known):
        first = max(map(int, known), default=0) + 1
        return np.array([str(first + number) for number in numbers.tolist()], object)
    free = (label for n in itertools.count(1) if (label := f"new {n}") not in known)
    return np.array(list(itertools.islice(free, numbers.max() + 1)), object)[numbers]
