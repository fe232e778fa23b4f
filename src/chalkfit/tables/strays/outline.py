"""What a table's labels and empty rows show of its structure."""

import math
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.tables.conversion import Cells
from chalkfit.tables.spelling import is_number, label
from chalkfit.tables.strays.words import Wording, summary_wording

# Summaries and settings come last or recur to the end, so in a long table the search keeps to this many last rows.
SEARCHED_ROWS = 2_000
# Labels stand at the left. In a table of a thousand wells, the other columns would only cost time.
_LABEL_COLUMNS = 20
# The first columns name the group that a row belongs to.
GROUP_COLUMNS = 3
_NUMBER_STEM = "0"


def stem(cell: object) -> str:
    """What the labels of a series share: s1 and s12 have one stem, and so have all numbers."""
    if not isinstance(cell, str):
        return "" if _is_nan(cell) else _NUMBER_STEM
    text = cell.strip()
    return _NUMBER_STEM if is_number(text) else re.sub(r"\d+", _NUMBER_STEM, text)


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


class Worded(NamedTuple):
    wording: Wording
    column: int
    rows: Ints


class Outline:
    def __init__(self, columns: Sequence[Cells], after_gap: Bools, ends: Collection[int] = ()) -> None:
        """In the columns `ends` a blank is the open end of an interval, and no missing label."""
        self._ends = ends
        self.columns = columns[:_LABEL_COLUMNS]
        self.after_gap = after_gap
        self.size = len(after_gap)
        self.searched = range(max(self.size - SEARCHED_ROWS, 0), self.size)

    def labels(self, index: int, rows: range) -> list[str]:
        cells = self.columns[index][rows.start : rows.stop].tolist()
        return ["" if _is_nan(cell) else label(cell) for cell in cells]

    @cached_property
    def blocks(self) -> list[range]:
        """The stretches of rows between empty ones."""
        starts = np.flatnonzero(self.after_gap[1:]) + 1
        return [range(start, end) for start, end in pairwise([0, *starts.tolist(), self.size])]

    @cached_property
    def worded(self) -> list[Worded]:
        """Each label that has a word such as "mean" in it."""
        found = []
        for index, cells in enumerate(self.columns):
            if cells.dtype == object:
                texts = dict.fromkeys(cells[self.searched.start :].tolist())
                wordings = filter(None, (summary_wording(text) for text in texts if isinstance(text, str)))
                found += [Worded(wording, index, np.flatnonzero(cells == wording.text)) for wording in wordings]
        return found

    def labels_for(self, index: int) -> list[Worded]:
        """Those that may speak of this column. One that stands after it, before a number, speaks of that number."""
        return [worded for worded in self.worded if worded.column <= index or not self._precedes_a_number(worded)]

    def _precedes_a_number(self, worded: Worded) -> bool:
        following = self.columns[worded.column + 1 : worded.column + 2]
        return any(stem(cells[worded.rows[0]]) == _NUMBER_STEM for cells in following)

    @cached_property
    def unlabelled(self) -> list[int]:
        """The searched rows that start a gap in one of the first columns, where such gaps are the exception."""
        found: set[int] = set()
        for index in range(min(len(self.columns), GROUP_COLUMNS)):
            cells = self.columns[index][self.searched.start :]
            is_blank = np.array([_is_nan(cell) or cell == "" for cell in cells.tolist()])
            if index not in self._ends and 2 * is_blank.sum() < len(is_blank):
                found.update((np.flatnonzero(is_blank[1:] & ~is_blank[:-1]) + 1 + self.searched.start).tolist())
        return sorted(found)

    def continues_numbering(self, row: int) -> bool:
        """As s7 does after s6."""
        above, own = self.labels(0, range(row - 1, row + 1))
        return own != above and stem(own) == stem(above) != _NUMBER_STEM

    @cached_property
    def series(self) -> list[tuple[str, range]]:
        """The stretches of searched rows whose first cells have one stem."""
        cells = self.columns[0][self.searched.start :].tolist()
        stems = {cell: stem(cell) for cell in set(cells)}
        found, start = [], self.searched.start
        for shared, members in groupby(stems[cell] for cell in cells):
            end = start + len(list(members))
            found.append((shared, range(start, end)))
            start = end
        return found

    @cached_property
    def misfits(self) -> list[int]:
        """The labelled rows that end a series of labels without starting one of their own."""
        return [
            rows.start
            for (stem_above, above), (own_stem, rows) in pairwise(self.series)
            if stem_above and own_stem and len(above) > 1 and len(rows) == 1
        ]
