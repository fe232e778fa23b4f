"""Which columns are x and y, and which hold their errors.

Each clue adds points to a column for a role, and the pair with the most is taken. A header's words count for more than
the contents, and those for more than the order of the columns. Only that ranking matters, not the exact points.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from chalkfit.exploration.clues import ColumnClues, cells
from chalkfit.exploration.headers import CLUSTERS, ERRORS, INDIVIDUALS, VARIED, Meaning, stem
from chalkfit.exploration.separation import explained_share
from chalkfit.exploration.side_by_side import is_count
from chalkfit.templates.catalogue import Template

_POINTS_AS_X = {Meaning.X: 5, Meaning.TIME: 3, Meaning.DOSE: 3, Meaning.SETTING: 2, Meaning.Y: -5}
_POINTS_AS_X |= {Meaning.MEASUREMENT: -1, Meaning.CONDITION: -1, Meaning.ERROR: -5}
_POINTS_AS_Y = {
    Meaning.Y: 5,
    Meaning.MEASUREMENT: 2,
    Meaning.SIZE: 0.5,
    Meaning.X: -5,
    Meaning.TIME: -2,
    Meaning.DOSE: -1,
}
_POINTS_AS_Y |= {Meaning.SETTING: -1, Meaning.CONDITION: -2, Meaning.ERROR: -4}
_FOR_A_STEP = 2  # as "day", which yields to a column that can only be a time
_FOR_COUNTING_STEPS = -0.25  # as "cycle", which yields to a time beside it
_FOR_THE_USUAL_X = 2  # as a dose is for a Hill curve
_FOR_THE_USUAL_Y = 3  # as a concentration is after a dose; it then ranks with any measurement
_FOR_A_PLAN = 2  # values that someone chose
_FOR_AN_ORDER = 1
_FOR_TOO_FEW_VALUES = -4
_FOR_A_SETTING = -4  # as y, where the header and the contents agree that it was varied
_FOR_COUNTING_ROWS = -3
_FOR_A_FIXED_PROPERTY = -3  # as each subject's weight is
_FOR_A_NEGATIVE_AMOUNT = -1  # too little to swap x and y where the doses are logarithms
_FOR_X_ON_THE_LEFT = 1.25
_FOR_HAVING_ERRORS = 5  # if the template needs them
_FOR_A_PERFECT_CURVE = 2.5
_FEWEST_VALUES = 4  # Fewer are more likely conditions than the points of a curve.
_CLEAR_LEAD = 0.5  # over the next column that could be x
_MOST_TRIED_AS_X, _MOST_TRIED_AS_Y = 6, 40
_COUNTED = ("cell", "colony")
_STANDARD_ERRORS = ("se", "sem", "stderr")
_STANDARD_DEVIATIONS = ("sd", "std", "stdev", "stddev")


def quantities(clues: Sequence[ColumnClues]) -> list[ColumnClues]:
    """The columns that could be x or y: no labels, no row numbers and no errors."""
    return [
        column
        for column in clues
        if column.is_quantity
        and (column.meaning not in (*ERRORS, Meaning.ROW_NUMBER, Meaning.REMARK) or column.words.may_be_a_change)
        and (column.meaning not in CLUSTERS or column.words.is_step or _is_a_count(column))
    ]


def choose_y(clues: Sequence[ColumnClues]) -> ColumnClues | None:
    """For a template without an x. Of equals, the last."""
    return max(reversed(quantities(clues)), key=lambda column: _points_as_y(column, clues), default=None)


def choose_pair(
    template: Template, clues: Sequence[ColumnClues], x: ColumnClues | None, y: ColumnClues | None
) -> tuple[ColumnClues, ColumnClues] | None:
    """x and y, of which either may be given. None if too few columns suit, or if nothing tells which is x."""
    candidates = [column for column in quantities(clues) if column not in (x, y)]
    as_x = {x: 0.0} if x else {column: _points_as_x(column, template, clues) for column in candidates}
    as_y = {y: 0.0} if y else {column: _points_as_y(column, clues) for column in reversed(candidates)}
    as_y = {column: points + _FOR_THE_USUAL_Y * (column.meaning is template.usual_y) for column, points in as_y.items()}
    if template.has_errors:
        everything = sorted([*clues, *filter(None, (x, y))], key=lambda column: column.place)
        for own in (as_x, as_y):
            own.update({column: own[column] + _FOR_HAVING_ERRORS for column in own if error_of(column, everything)})
    best_x = sorted(as_x, key=as_x.__getitem__, reverse=True)[:_MOST_TRIED_AS_X]
    best_y = sorted(as_y, key=as_y.__getitem__, reverse=True)[:_MOST_TRIED_AS_Y]
    pairs = [(across, up) for across, up in product(best_x, best_y) if across is not up]
    if not pairs:
        return None
    points = {(across, up): as_x[across] + as_y[up] + _points_together(across, up) for across, up in pairs}
    best = max(points, key=points.__getitem__)
    has_rival = any(points[pair] > points[best] - _CLEAR_LEAD for pair in pairs if pair[0] not in best)
    words = best[0].words
    is_named = words.is_step or (words.meaning in VARIED and bool(words.word))
    return None if has_rival and not is_named else best


def looks_measured(column: ColumnClues, clues: Sequence[ColumnClues]) -> bool:
    """Whether nothing speaks against it as y."""
    return bool(quantities([column])) and _points_as_y(column, clues) >= 0


def error_of(column: ColumnClues, clues: Sequence[ColumnClues]) -> ColumnClues | None:
    """The column of its standard errors: one that names it, or else one that follows it and names no other."""
    errors = [other for other in clues if other.meaning is Meaning.ERROR and other.is_quantity]
    errors = [error for error in errors if error is not column and not (error.values < 0).any()]
    own = [error for error in errors if _owner(error, clues) is column]
    # Beside a mean, the standard error is its uncertainty, and the standard deviation that of one reading.
    return max(own, key=lambda error: error.words.word in _STANDARD_ERRORS, default=None)


def count_of(error: ColumnClues, clues: Sequence[ColumnClues]) -> ColumnClues | None:
    """For a standard deviation: the column beside it that says of how many readings it is."""
    if error.words.word not in _STANDARD_DEVIATIONS:
        return None
    beside = (other for other in reversed(clues) if abs(other.place - error.place) == 1)
    return next((other for other in beside if other.is_whole and is_count(other.header)), None)


def _owner(error: ColumnClues, clues: Sequence[ColumnClues]) -> ColumnClues | None:
    hosts = [column for column in quantities(clues) if column.meaning is not Meaning.ERROR]
    if subject := error.words.subject:
        named = [host for host in hosts if stem(host.header) == subject]
        named = named or [host for host in hosts if subject in (host.words.word, stem(host.header)[: len(subject)])]
        if len(named) == 1:
            return named[0]
    errors = [column for column in clues if column.meaning is Meaning.ERROR]
    if len(errors) == len(hosts) and errors[0].place > hosts[-1].place:  # as in a, b, error 1, error 2
        return hosts[errors.index(error)]
    return next((host for host in reversed(hosts) if host.place < error.place), None)


def _is_a_count(column: ColumnClues) -> bool:
    """A cell number may count cells. Numbers that name them would repeat, or rise in small steps."""
    if column.noun not in _COUNTED or column.repeats:
        return False
    return bool(np.median(np.abs(np.diff(column.values[np.isfinite(column.values)], prepend=0))) > 1)


def _points_as_x(column: ColumnClues, template: Template, clues: Sequence[ColumnClues]) -> float:
    points: float = _FOR_A_STEP if column.words.is_step else _POINTS_AS_X.get(column.meaning, 0)
    if (Meaning.TIME if column.words.is_step else column.meaning) is template.usual_x:
        points += _FOR_THE_USUAL_X
    if column.words.counts_steps:
        points += _FOR_COUNTING_STEPS
    if column.counts_rows and column.meaning is Meaning.UNKNOWN:
        points += _FOR_COUNTING_ROWS
    if column.distinct < _FEWEST_VALUES:
        points += _FOR_TOO_FEW_VALUES
    if _is_fixed_property(column, clues):
        points += _FOR_A_FIXED_PROPERTY
    if template.x_is_amount and (column.values < 0).any():
        points += _FOR_A_NEGATIVE_AMOUNT
    return points + _points_for_planning(column)


def _points_as_y(column: ColumnClues, clues: Sequence[ColumnClues]) -> float:
    points: float = -_FOR_A_STEP if column.words.is_step else _POINTS_AS_Y.get(column.meaning, 0)
    if column.distinct <= 2:
        points += _FOR_TOO_FEW_VALUES
    if column.meaning in VARIED and column.is_balanced:
        points += _FOR_A_SETTING
    if column.counts_rows or (column.counts_up and column.distinct >= _FEWEST_VALUES):
        points += _FOR_COUNTING_ROWS
    if _is_fixed_property(column, clues):
        points += _FOR_A_FIXED_PROPERTY
    return points - _points_for_planning(column)


def _points_for_planning(column: ColumnClues) -> float:
    if column.is_balanced or column.is_evenly_spaced:
        return _FOR_A_PLAN
    return _FOR_AN_ORDER if column.is_sorted or column.repeats else 0


def _points_together(x: ColumnClues, y: ColumnClues) -> float:
    rows = np.isfinite(x.values) & np.isfinite(y.values)
    share = explained_share(x.values[rows], y.values[rows]) if rows.sum() >= _FEWEST_VALUES else 0
    return _FOR_X_ON_THE_LEFT * (x.place < y.place) + _FOR_A_PERFECT_CURVE * share


def _is_fixed_property(column: ColumnClues, clues: Sequence[ColumnClues]) -> bool:
    """Whether it never changes within an individual that was measured several times."""
    individuals = (other for other in clues if other.meaning in INDIVIDUALS and other.repeats and other is not column)
    return any(cells([other, column], other.present).max() + 1 == other.distinct for other in individuals)
