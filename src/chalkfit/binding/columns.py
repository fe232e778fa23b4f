"""A table's columns under the model's names."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import DataError
from chalkfit.language import Model
from chalkfit.tables import Column, Table


@dataclass(frozen=True)
class Columns:
    model: Model
    table: Table
    # By name, columns that are computed and so are not in the table.
    supplied: Mapping[str, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> Column:
        if name in self.supplied:
            return self.supplied[name]
        declared = self.model.columns[name]
        if declared.counts_rows and not self.table.has(declared.header):
            return self.table.counting_column
        try:
            return self.table.column(declared.header)
        except DataError as error:
            raise self.model.source.error(declared.span, str(error), DataError) from None

    def names_of(self, column: Column) -> list[str]:
        """The model's names for this column of the table."""
        present = (name for name, own in self.model.file_columns.items() if self.table.has(own.header))
        return [name for name in present if self[name].header == column.header]

    def require_declared(self) -> None:
        """A column that is declared must exist, used or not."""
        for name in self.model.columns:
            self[name]

    def complete(self, names: list[str]) -> Ints:
        """The rows that have a value in each of these columns."""
        missing = np.zeros(len(self), bool)
        for name in names:
            missing |= self[name].missing
        return np.flatnonzero(~missing)

    def numbers(self, name: str, rows: Ints, limits_allowed: bool = False) -> Floats:
        # Rows that are dropped for another column's sake must still be well formed: a typo is never lost silently.
        column = self[name]
        return (column.measurements(name)[0] if limits_allowed else column.numbers(name))[rows]

    def notes(self) -> list[str]:
        """What a user should know of how the table and its numbers were read."""
        own = [note for name in self.model.number_columns for note in self[name].notes(name)]
        return list(dict.fromkeys([*self.table.notes, *own]))

    def keys(
        self, names: tuple[str, ...], rows: Ints, pinned: Mapping[str, str] | None = None
    ) -> list[tuple[str, ...]]:
        """Each row's levels in these columns, but for the columns whose level is pinned."""
        pinned = pinned or {}
        labels = [
            [pinned[name]] * len(rows) if name in pinned else self[name].labels()[rows].tolist() for name in names
        ]
        return list(zip(*labels, strict=True)) if names else [()] * len(rows)
