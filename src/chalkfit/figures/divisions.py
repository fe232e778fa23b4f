"""Rows divided by the levels of some columns, and the names of the parts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, combined
from chalkfit.binding.columns import Columns
from chalkfit.binding.observations import Observations
from chalkfit.exploration.headers import unit_in
from chalkfit.rounding import within
from chalkfit.tables import Column
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.spelling import read_number

_BLANK = "(blank)"
_RANGES = 4  # into which a column of many numbers is cut, each with as many rows


@dataclass(frozen=True, eq=False)
class RowDivision:
    """With no columns it has one part, without a name."""

    columns: tuple[str, ...]
    headers: tuple[str, ...]
    levels: list[tuple[str, ...]]  # of each part
    of_row: Ints  # the number of each row's part
    is_by_size: bool  # whether the parts are those of one column of numbers, from the least to the greatest

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def names(self) -> list[str]:
        titles = list(map(level_titles, self.headers, zip(*self.levels, strict=True)))
        found: dict[str, None] = {}
        for words in zip(*titles, strict=True) if titles else [()]:
            name = ", ".join(words)
            found[f"{name} ({len(found) + 1})" if name in found else name] = None
        return list(found)

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """The rows of each part, by its name."""
        return dict(zip(self.names, parts_by(np.arange(len(self.of_row)), self.of_row), strict=True))

    def determines(self, other: "RowDivision") -> bool:
        """Whether each of its parts lies within one of the other's."""
        return combined(self.of_row, other.of_row).max() + 1 == len(self)

    def shared_by(self, rows: Ints) -> int | None:
        """The number of the part that holds all these rows, if one does."""
        own = self.of_row[rows]
        return int(own[0]) if (own == own[0]).all() else None


def divide(
    columns: Columns, rows: Ints, names: Sequence[str], order: Sequence[str] = (), most_values: float = math.inf
) -> RowDivision:
    """Numbers come by size and words as in the file, but the levels in `order` come first.

    A column with more than `most_values` numbers is cut into ranges. The division's rows count among those given.
    """
    found = [_levels_of(columns[name], rows, order, most_values) for name in names]
    of_row = combined(np.zeros(len(rows), np.intp), *(codes for codes, _, _ in found))
    firsts = np.unique(of_row, return_index=True)[1]
    is_grid = len(firsts) == math.prod(len(np.unique(codes)) for codes, _, _ in found)
    if not (is_grid or order):  # Sorting by the first column would only scatter the others.
        of_row, firsts = combined(firsts[of_row]), np.sort(firsts)
    levels = [tuple(labels[codes[row]] for codes, labels, _ in found) for row in firsts]
    is_by_size = [is_sorted for _, _, is_sorted in found] == [True]
    return RowDivision(tuple(names), tuple(columns[name].header for name in names), levels, of_row, is_by_size)


def groups_of(seen: Observations, names: Sequence[str]) -> dict[str, Ints]:
    return divide(seen.columns, seen.rows, names).groups


def parts_by(rows: Ints, *codes: Ints) -> list[Ints]:
    """These rows in parts that are alike in all the `codes`, which have an entry for every row."""
    own = combined(*(values[rows] for values in codes))
    return np.split(rows[np.argsort(own, kind="stable")], np.cumsum(np.bincount(own))[:-1])


def spread_over(names: Sequence[str], most: int) -> list[str]:
    """All of them, or so many from the first to the last."""
    if len(names) <= most:
        return list(names)
    return [names[n] for n in np.unique(np.linspace(0, len(names) - 1, most).round().astype(int))]


def _levels_of(column: Column, rows: Ints, order: Sequence[str], most_values: float) -> tuple[Ints, list[str], bool]:
    """Each row's place among the labels, those labels, and whether they rise. Blank cells come last."""
    codes, labels = repeats_in(column, rows)
    firsts = rows[np.unique(codes, return_index=True)[1][-len(labels) :]] if labels else rows[:0]
    values = column.readable()[0]
    are_numbers = bool(labels) and column.is_numeric
    if are_numbers and len(labels) > most_values:
        return _ranges_of(values[rows])
    keys = values[firsts] if are_numbers else firsts
    wanted = np.array([order.index(label) if label in order else len(order) for label in labels], np.intp)
    by_rank = np.lexsort((keys, wanted))
    ranks = np.append(np.argsort(by_rank), len(labels))
    is_by_size = are_numbers and len(set(wanted)) == 1 and codes.min() >= 0
    return ranks[codes], [*(labels[n] for n in by_rank), _BLANK], is_by_size


def _ranges_of(values: Floats) -> tuple[Ints, list[str], bool]:
    is_known = np.isfinite(values)
    tops = np.unique(np.quantile(values[is_known], np.linspace(0, 1, _RANGES + 1)[1:], method="lower"))
    codes = np.where(is_known, np.searchsorted(tops, values), len(tops))
    labels = []
    for n, top in enumerate(tops):
        least = values[codes == n].min()
        ends = dict.fromkeys(within(end, top - least, least_digits=4) for end in (least, top))
        labels.append(" to ".join(ends))
    return codes, [*labels, _BLANK], bool(is_known.all())


def level_titles(header: str, levels: Sequence[str]) -> list[str]:
    """Levels such as 3, B or True say little without their column's header. A unit moves behind the number."""
    firsts = [level.partition(" to ")[0] for level in levels]
    words = (level for level in firsts if len(level) > 2 and level.lower() not in ("true", "false", _BLANK))
    if any(character.isalpha() for word in words if not read_number(word) for character in word):
        return [f"no {header}" if level == _BLANK else level for level in levels]
    unit = unit_in(header) if read_number(firsts[0]) else ""
    name = header.rpartition(unit)[0].rstrip(" ([") if unit else header
    return [f"no {name}" if level == _BLANK else f"{name} {level} {unit}".strip() for level in levels]
