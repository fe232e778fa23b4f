"""Which rows are independent of each other, given the parameters."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints


class DependentRows(ValueError):
    """Code has treated rows as independent that are not. That is a fault in chalkfit, never in the input."""


@dataclass(frozen=True)
class Units:
    """Rows of different units are independent. Those of one unit are kept or left out together."""

    of_row: Ints  # each row's unit, numbered from 0 without gaps
    count: int

    @classmethod
    def each_row(cls, rows: int) -> "Units":
        return cls(np.arange(rows), rows)

    @classmethod
    def by_label(cls, labels: Ints) -> "Units":
        """Rows with one label are one unit."""
        distinct, of_row = np.unique(labels, return_inverse=True)
        return cls(of_row, len(distinct))

    @property
    def are_single_rows(self) -> bool:
        return self.count == len(self.of_row)

    def rows_of(self, chosen: Ints | slice) -> Ints | slice:
        """The rows of these units. A slice of single rows stays a slice, so that their data need no copy."""
        if self.are_single_rows:
            return chosen
        return np.flatnonzero(np.isin(self.of_row, np.arange(self.count)[chosen]))

    def among(self, rows: Ints | slice) -> "Units":
        """The units of these rows. Raises if that would split one."""
        labels = self.of_row[rows]
        if self.are_single_rows:
            return Units.each_row(len(labels))
        if np.count_nonzero(np.isin(self.of_row, labels)) != len(labels):
            raise DependentRows("these rows depend on others that are left out")
        return Units.by_label(labels)
