"""Means, totals and the like, which would otherwise pass for measurements.

A row is suspect for its label or its place. It is a summary if its value is a statistic of other rows, and a
measurement would hardly have hit that value by chance.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.tables.spelling import label, quoted
from chalkfit.tables.strays.outline import GROUP_COLUMNS, Outline, Worded
from chalkfit.tables.strays.stray import Stray
from chalkfit.tables.strays.words import Wording

# The largest chance of a coincidence that is accepted. The rarer a sign is in honest data, the less it needs.
_IF_NAMED_OR_UNLABELLED = 0.25
_IF_SET_APART = 0.15
_IF_UNLIKE_THE_REST = 0.05
_IF_MERELY_LAST = 1e-4

# Of the rows that share a sign, this many are enough to judge them all.
_ROWS_EXAMINED = 12
# More labels than this with a word such as "total" in them are the names of things.
_LABELS_EXAMINED = 100
# A mean, and a standard deviation below it.
_UNLABELLED_ROWS = 2
# In a designed series, a value is too often the mean or the sum of two others.
_FEWEST_FOR_UNLABELLED = 3
# In a series that doubles, each value is about the sum of those before, so a sum must stand out further.
_SUM_OVER_LARGEST = 3
# Spreadsheets save about ten digits of a computed cell.
_MOST_DIGITS = 10
# As shares of the numbers' size: what rounding leaves of a difference between cells, and of one division.
_ERROR_OF_A_DIFFERENCE, _ERROR_OF_A_QUOTIENT = 1e-9, 1e-13
# A value that lies exactly between two roundings is a little more than half a step from one of them.
_WIDEST_ROUNDING = 1.001

_USUAL_STATISTICS = ("mean", "sum", "median", "sd", "standard error")
_UNLABELLED = Stray("a row that holds the sum, the mean or the like of those above", "move it to the top of the table")
_STATISTICS: dict[str, Callable[[Floats], Sequence[float]]] = {
    "mean": lambda run: [run.mean()],
    "overall": lambda run: [run.mean(), run.sum()],
    "geometric mean": lambda run: [np.exp(np.log(run).mean())],
    "median": lambda run: [np.median(run)],
    "sum": lambda run: [run.sum()],
    "sd": lambda run: [run.std(ddof=1), run.std()],
    "standard error": lambda run: [run.std(ddof=1) / math.sqrt(len(run))],
    "variance": lambda run: [run.var(ddof=1)],
    "cv": lambda run: [run.std(ddof=1) / run.mean(), 100 * run.std(ddof=1) / run.mean()],
    "min": lambda run: [run.min()],
    "max": lambda run: [run.max()],
    "range": lambda run: [np.ptp(run)],
    "count": lambda run: [len(run)],
    "interval": lambda run: [],
}


@np.errstate(all="ignore")
def find_summaries(outline: Outline, index: int, values: Floats) -> dict[int, Stray]:
    """`values` are those of the column `index`."""
    if not np.isfinite(values).any():
        return {}
    labels = outline.labels_for(index)
    numbers = _Numbers(outline, labels, values)
    return _unlabelled(outline, numbers) | _labelled(outline, labels, index, numbers)


def _labelled(outline: Outline, labels: Sequence[Worded], index: int, numbers: "_Numbers") -> dict[int, Stray]:
    found: dict[int, Wording] = {}
    for wording, column, rows in labels[-_LABELS_EXAMINED:]:
        # After the numbers, a word is as likely a remark on a measurement.
        is_plain = column <= index and _is_plain_from_label(outline, numbers, wording, rows)
        if is_plain or _is_shown_by_values(numbers, wording, rows):
            found |= dict.fromkeys(rows.tolist(), wording)
    # Below a mean, "SD" and "n" are no strain and no element.
    whole = {row: wording for wording, _, rows in labels if wording.is_whole for row in rows.tolist()}
    for row in sorted(whole):
        if row - 1 in found:
            found[row] = whole[row]
    return {
        row: Stray(f"a summary row ({quoted(label(wording.text))})", "give it another label")
        for row, wording in found.items()
    }


def _is_plain_from_label(outline: Outline, numbers: "_Numbers", wording: Wording, rows: Ints) -> bool:
    """Whatever its exact value, since a mean may leave out an outlier."""
    has_replicates = (np.diff(rows) == 1).any()
    if wording.is_unmistakable and not has_replicates:
        return True
    row = int(rows[0])
    is_at_foot = len(rows) == 1 and row > max(numbers.last_rows, default=0) >= 1
    if not (is_at_foot and wording.is_whole) or wording.may_be_a_name:
        return False
    if not {"mean", "median", "sum"}.isdisjoint(wording.statistics):
        return True
    # A spread or a count seldom lies among the measurements, where that of an SD rat does.
    is_set_apart = row in outline.misfits or bool(outline.after_gap[row])
    return is_set_apart and not numbers.lies_among_those_above(row)


def _is_shown_by_values(numbers: "_Numbers", wording: Wording, rows: Ints) -> bool:
    is_lone_name = wording.may_be_a_name and len(rows) == 1
    if is_lone_name and rows[0] < max(numbers.last_rows, default=0):
        return False
    chances = [numbers.chance_if_named(row, wording) for row in rows[-_ROWS_EXAMINED:].tolist()]
    hits = sum(chance < 1 for chance in chances)
    return 2 * hits >= len(chances) and _joint_chance(chances) <= _IF_NAMED_OR_UNLABELLED


class _Suspects(NamedTuple):
    """Rows that share a sign of being no measurement."""

    rows: Sequence[int]
    accepted_chance: float
    statistics: Sequence[str] = ("mean", "sum")


def _unlabelled(outline: Outline, numbers: "_Numbers") -> dict[int, Stray]:
    """What =SUM() or =AVERAGE() leaves under a column, with no label or one in words that are not known here."""
    found: dict[int, Stray] = {}
    for suspects in _suspects(outline, numbers):
        rows = [row for row in suspects.rows if numbers.is_measured[row]][-_ROWS_EXAMINED:]
        chances = {row: numbers.chance_if_unnamed(row, rows, suspects.statistics) for row in rows}
        hits = [row for row in rows if chances[row] < 1]
        # Whoever sums up one group does so for the others, so a single hit in the middle of a table is luck.
        recurs = len(hits) > 1 and 2 * len(hits) >= len(rows)
        if not recurs:
            hits = [row for row in hits if row in numbers.last_rows]
        if _joint_chance([chances[row] if row in hits else 1 for row in rows]) <= suspects.accepted_chance:
            found |= dict.fromkeys(hits, _UNLABELLED)
    return found


def _suspects(outline: Outline, numbers: "_Numbers") -> Iterator[_Suspects]:
    def may_be_computed(row: int) -> bool:
        return numbers.is_irregular_above(row) and not (numbers.recurs(row) or outline.continues_numbering(row))

    yield _Suspects(outline.unlabelled, _IF_NAMED_OR_UNLABELLED, _USUAL_STATISTICS)
    yield _Suspects(outline.misfits, _IF_UNLIKE_THE_REST)
    yield _Suspects([block.start for block in outline.blocks[1:] if len(block) <= _UNLABELLED_ROWS], _IF_SET_APART)
    finer = numbers.with_more_digits()[-_ROWS_EXAMINED:]
    yield _Suspects(list(filter(may_be_computed, finer)), _IF_UNLIKE_THE_REST, _USUAL_STATISTICS)
    for row in filter(may_be_computed, numbers.last_rows):
        yield _Suspects([row], _IF_UNLIKE_THE_REST if numbers.towers_over_those_above(row) else _IF_MERELY_LAST)


def _joint_chance(chances: Sequence[float]) -> float:
    """Roughly the chance that, among so many rows, some are as close to a statistic as the closest here are."""
    ordered = sorted(chances)
    hits = range(1, len(ordered) + 1)
    return min((math.comb(len(ordered), count) * math.prod(ordered[:count]) for count in hits), default=1.0)


class _Numbers:
    """One column's values, asked whether some are statistics of the others."""

    def __init__(self, outline: Outline, labels: Sequence[Worded], values: Floats) -> None:
        self._outline, self._values = outline, values
        self._is_worded = np.zeros(len(values), bool)
        for wording, _, rows in labels:
            self._is_worded[rows] |= wording.is_whole
        self.is_measured: Bools = np.isfinite(values) & ~self._is_worded
        self.last_rows: list[int] = np.flatnonzero(self.is_measured)[-_UNLABELLED_ROWS:].tolist()
        self._steps = _last_digit(values[outline.searched.start :])
        known = np.sort(self._steps[np.isfinite(self._steps)]).tolist() or [math.inf]
        self._finest_step, self._usual_step = known[0], known[len(known) // 2]

    def with_more_digits(self) -> list[int]:
        """The rows that are written more finely than is usual in the column, and than those just above them."""
        count = _FEWEST_FOR_UNLABELLED
        if len(self._steps) <= count:
            return []
        finest_above = np.fmin.reduce(sliding_window_view(self._steps[:-1], count), axis=1)
        is_finer = self._steps[count:] < np.fmin(finest_above, self._usual_step)
        return (np.flatnonzero(is_finer) + count + self._outline.searched.start).tolist()

    def is_irregular_above(self, row: int) -> bool:
        """Whether the values above are like measurements. In a designed series, a middle or a sum is no accident."""
        above, value = np.sort(self._above(row)), self._values[row]
        if np.count_nonzero(np.diff(above)) < _FEWEST_FOR_UNLABELLED - 1:
            return False
        is_symmetric = np.allclose(above - value, value - above[::-1], atol=_ERROR_OF_A_DIFFERENCE * np.ptp(above))
        is_next_in_series = above[-1] < value and not self.towers_over_those_above(row)
        return not is_symmetric and not is_next_in_series

    def recurs(self, row: int) -> bool:
        return bool(np.count_nonzero(self._values == self._values[row]) > 1)

    def lies_among_those_above(self, row: int) -> bool:
        above = self._above(row)
        return bool(above.min() <= self._values[row] <= above.max())

    def towers_over_those_above(self, row: int) -> bool:
        return bool(abs(self._values[row]) > _SUM_OVER_LARGEST * np.abs(self._above(row)).max())

    def chance_if_named(self, row: int, wording: Wording) -> float:
        runs = self._runs_above(row, []) + self._runs_named_by(row, wording)
        return self._least_chance(runs, lambda run: self._chance(row, run, wording.statistics))

    def chance_if_unnamed(self, row: int, other_suspects: Sequence[int], statistics: Sequence[str]) -> float:
        runs = [run for run in self._runs_above(row, other_suspects) if len(run) >= _FEWEST_FOR_UNLABELLED]
        # A value that the column often holds is no surprise.
        share_alike = (np.count_nonzero(self._values == self._values[row]) - 1) / len(self._values)

        def chance(run: Floats) -> float:
            own = max(self._chance(row, run, statistics), share_alike)
            has_row_below = own < 1 and row + 1 < len(self._values)
            return own * self._chance(row + 1, run, ("sd", "standard error")) ** 2 if has_row_below else own

        return self._least_chance(runs, chance)

    def _least_chance(self, runs: list[Ints], chance: Callable[[Floats], float]) -> float:
        distinct = {rows.tobytes(): rows for rows in runs if len(rows) > 1}.values()
        least = min((chance(self._values[rows]) for rows in distinct), default=1.0)
        return min(least * max(len(distinct), 1), 1.0)

    def _chance(self, row: int, run: Floats, statistics: Sequence[str]) -> float:
        """That a measurement would lie as close to one of these statistics. 1 unless it is one, rounded."""
        value = self._values[row]
        step = float(_last_digit(np.array([value]))[0]) if value else self._finest_step
        # A value that recurs, as a dose does, is no surprise.
        if np.count_nonzero(run == value) > 1:
            return 1.0
        least = 1.0
        for exact in (exact for name in statistics for exact in _STATISTICS[name](run)):
            width = 2 * abs(value - exact)
            spread = max(_typical_spread(run), abs(exact - np.median(run)))
            if width <= _WIDEST_ROUNDING * step and spread > 0:
                least = min(least, max(width, min(step, self._usual_step)) / spread)
        return least

    def _above(self, row: int) -> Floats:
        return self._values[:row][self.is_measured[:row]]

    def _runs_above(self, row: int, other_suspects: Sequence[int]) -> list[Ints]:
        """What a summary in this row could be of: all rows above, or the last group of them."""
        is_break = self._is_worded.copy()
        is_break[list(other_suspects)] = True
        above = np.flatnonzero(self.is_measured[:row] & ~is_break[:row])
        if not len(above):
            return []
        last = int(above[-1])
        group_starts = self._outline.after_gap[: last + 1].copy()
        group_starts[1:] |= is_break[:last]
        runs = [above, above[above >= np.flatnonzero(group_starts).max(initial=0)]]
        for cells in self._outline.columns[:GROUP_COLUMNS]:
            if cells[last] == cells[last - 1]:
                others = np.flatnonzero(cells[:last] != cells[last])
                runs.append(above[above > others.max(initial=-1)])
        return runs

    def _runs_named_by(self, row: int, wording: Wording) -> list[Ints]:
        """The whole table, the rows that share another label with this one, and those of A for "Mean of A"."""
        others = self.is_measured.copy()
        others[row] = False
        words = wording.text.replace(":", " ").replace("(", " ").replace(")", " ").split()
        runs = [np.flatnonzero(others)] if wording.is_whole else []
        for cells in self._outline.columns[:GROUP_COLUMNS]:
            names = [cells[row], *words] if cells.dtype == object else [cells[row]]
            runs += [np.flatnonzero(others & (cells == name)) for name in names]
        return runs


def _typical_spread(run: Floats) -> float:
    """Values that span decades crowd together at the low end, where the standard deviation would overstate it."""
    ordered = np.sort(run)
    middle_half = ordered[3 * len(run) // 4] - ordered[len(run) // 4]
    return float(min(run.std(ddof=1), middle_half or math.inf))


def _last_digit(values: Floats) -> Floats:
    """The place value of each number's last digit that is not zero: 0.01 for 10.82. NaN for zero and for no number."""
    leading = np.floor(np.log10(np.abs(values)))
    steps = np.where(np.isfinite(leading), 10 ** (leading - _MOST_DIGITS + 1), np.nan)
    for digits in range(_MOST_DIGITS - 1, 0, -1):
        step = 10 ** (leading - digits + 1)
        multiples = values / step
        is_whole = np.abs(multiples - np.round(multiples)) <= _ERROR_OF_A_QUOTIENT * np.abs(multiples)
        steps = np.where(is_whole, step, steps)
    return steps
