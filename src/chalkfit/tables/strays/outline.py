"""What a table's labels and empty rows show of its structure."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.tables.conversion import Cells
from chalkfit.tables.spelling import is_number, label
from chalkfit.tables.strays.words import Wording, summary_wording

# Summaries and settings come last or recur to the end, so in a long table the search keeps to this many last rows.
SEARCHED_ROWS = 2_000
# Labels stand at the left. In a table of a thousand wells, the other columns would only cost time.
_LABEL_COLUMNS = 20
_NUMBER_STEM = "0"


def stem(cell: object) -> str:
    """What the labels of a series share: s1 and s12 have one stem, and so have all numbers."""
    if not isinstance(cell, str):
        return "" if _is_nan(cell) else _NUMBER_STEM
    text = cell.strip()
    return _NUMBER_STEM if is_number(text) else re.sub(r"\d+", _NUMBER_STEM, text)


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


class Outline:
    def __init__(self, columns: Sequence[Cells], after_gap: Bools) -> None:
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
    def worded(self) -> list[tuple[Wording, Ints]]:
        """Each label that has a word such as "mean" in it, with its rows."""
        found = []
        for cells in self.columns:
            if cells.dtype == object:
                texts = dict.fromkeys(cells[self.searched.start :].tolist())
                wordings = filter(None, (summary_wording(text) for text in texts if isinstance(text, str)))
                found += [(wording, np.flatnonzero(cells == wording.text)) for wording in wordings]
        return found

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
    def misfits(self) -> dict[str, list[int]]:
        """By stem, the rows that end a series of labels without starting one of their own."""
        found: dict[str, list[int]] = {}
        for (above, earlier), (own, rows) in pairwise(self.series):
            is_brief = len(rows) == 1 or (not own and len(rows) < len(earlier))
            # Where only the first row of a block is labelled, a label after blanks is the rule.
            if above and is_brief and (len(earlier) > 1 or not own):
                found.setdefault(own, []).append(rows.start)
        return found
