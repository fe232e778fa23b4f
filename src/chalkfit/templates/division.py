"""How columns of labels divide the rows that were measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.exploration.clues import ColumnClues, cells
from chalkfit.exploration.separation import separates

Columns = Sequence[ColumnClues]

_NEARLY_ALL = 0.9  # of a grid of levels and x, which allows for lost points and for more controls
# A curve is flat if it changes by less than this share of what the curves at the upper quartile do.
_FLAT = 0.15
_TYPICAL_QUANTILE = 0.75  # of the levels' signals. The median would be a flat level's if half are blanks.
_FEWEST_POINTS_FOR_FLATNESS = 10  # With fewer, the steps between neighbours show the curve more than the noise.


@dataclass(frozen=True)
class Measured:
    """The rows that have their x and y, and questions about how columns divide them."""

    rows: Bools
    x: Floats | None
    y: Floats
    _cells: dict[frozenset[ColumnClues], Ints] = field(default_factory=dict, repr=False)

    @cached_property
    def _ranks(self) -> Ints:
        assert self.x is not None
        return np.unique(self.x, return_inverse=True)[1]

    def cells(self, columns: Columns) -> Ints:
        key = frozenset(columns)
        if key not in self._cells:
            self._cells[key] = cells(columns, self.rows)
        return self._cells[key]

    def count(self, columns: Columns) -> int:
        """Of the combinations of their levels."""
        return int(self.cells(columns).max()) + 1

    def fixes(self, columns: Columns, others: Columns) -> bool:
        """Whether each combination of `columns` has only one of `others`."""
        return self.count([*columns, *others]) == self.count(columns)

    def has_repeats(self, columns: Columns) -> bool:
        """Whether enough rows share a combination to tell the scatter within one from that between them."""
        sizes = np.bincount(self.cells(columns))
        return bool(sizes[sizes > 1].sum() >= len(self.y) / 2)

    def points(self, columns: Columns) -> Ints:
        """For each combination, its number of different values of x; without an x, of rows."""
        own = self.cells(columns)
        if self.x is None:
            return np.bincount(own)
        _, first = np.unique(own * len(own) + self._ranks, return_index=True)
        return np.bincount(own[first])

    def are_flat(self, columns: Columns) -> Bools:
        """For each row, whether its combination hardly changes with x while others do, as a blank among cultures."""
        own = self.cells(columns)
        sizes = np.bincount(own)
        if self.x is None or np.median(sizes) < _FEWEST_POINTS_FOR_FLATNESS:
            return np.zeros(len(own), bool)
        variances = np.bincount(own, (self.y - (np.bincount(own, self.y) / sizes)[own]) ** 2) / sizes
        order = np.lexsort((self.x, own))
        steps = np.where(np.diff(own[order]) == 0, np.diff(self.y[order]), 0)
        of_noise = np.bincount(own[order][1:], steps**2 / 2) / sizes
        of_signal = variances - of_noise
        typical = np.quantile(of_signal, _TYPICAL_QUANTILE)
        is_flat = (of_signal < _FLAT**2 * typical) & (sizes >= _FEWEST_POINTS_FOR_FLATNESS)
        return (is_flat & (typical > np.median(of_noise)))[own]

    def has_vehicle(self, conditions: Columns) -> bool:
        """Whether some condition has only x = 0."""
        return self.x is not None and bool((np.bincount(self.cells(conditions), self.x != 0) == 0).any())

    def differ(self, column: ColumnClues, within: Columns) -> bool:
        return separates(self.x, self.y, self.cells(within), self.cells([*within, column]), self.is_planned(column))

    def is_planned(self, column: ColumnClues) -> bool:
        """Whether its levels stand in blocks or take turns, or else each has every x equally often."""
        if column.is_in_blocks or column.takes_turns:
            return True
        if self.x is None:
            return False
        _, sizes = np.unique(self.cells([column]) * len(self.y) + self._ranks, return_counts=True)
        grid = self.count([column]) * self.points([])[0]
        return bool(np.bincount(sizes).max() >= _NEARLY_ALL * grid)
