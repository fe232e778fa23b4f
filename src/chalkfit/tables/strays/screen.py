"""All the tests for stray rows, on one sheet."""

from collections.abc import Collection, Sequence

from chalkfit.arrays import Bools, Floats
from chalkfit.tables.conversion import Cells
from chalkfit.tables.strays.comments import doubtful_comments
from chalkfit.tables.strays.outline import Outline
from chalkfit.tables.strays.settings import find_settings
from chalkfit.tables.strays.stray import Stray
from chalkfit.tables.strays.summaries import find_summaries


class Screen:
    """Looks at the labels once, and at the numbers of each column that is asked about."""

    def __init__(self, columns: Sequence[Cells], after_gap: Bools, ends: Collection[int] = ()) -> None:
        self._outline = Outline(columns, after_gap, ends)
        self._comments = doubtful_comments(columns[0])

    def strays(self, index: int, values: Floats) -> dict[int, Stray]:
        """By position. `values` are those of the column `index`, NaN where a cell holds no number."""
        settings = find_settings(self._outline, values)
        return settings | find_summaries(self._outline, index, values) | self._comments
