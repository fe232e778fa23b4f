"""Whether a label that recurs means one cluster or several: day 1 in every condition, or mouse 1 of each."""

from dataclasses import dataclass

import numpy as np

from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import (
    Meaning,
    depth,
    is_before_and_after,
)
from chalkfit.exploration.separation import go_together
from chalkfit.templates.division import Columns, Measured


@dataclass(frozen=True)
class Cluster:
    column: ColumnClues
    # The columns in each of whose levels its labels start afresh, as with mouse 1 to 3 of each condition.
    restarts_in: tuple[ColumnClues, ...]

    @property
    def key(self) -> tuple[ColumnClues, ...]:
        """The columns that together name one."""
        return (*self.restarts_in, self.column)


def arrange(
    measured: Measured, columns: Columns, conditions: Columns, x: ColumnClues | None, is_paired: bool | None
) -> list[Cluster]:
    """From the outside in. `is_paired` is for the column `in_doubt`; with None, that is judged like the others."""
    doubtful = in_doubt(measured, columns, conditions)
    clusters: list[Cluster] = []
    for column in _from_outside(measured, columns):
        spanned = [condition for condition in conditions if not measured.fixes([column], [condition])]
        # Labels that differ between the levels of one condition are names, and no counts that start afresh.
        has_own_names = len(spanned) < len(conditions)
        if column is doubtful and is_paired is not None:
            restarts_in = [] if is_paired else spanned
        else:
            restarts_in = [] if has_own_names else _conditions_apart(column, spanned, measured)
        for outer in clusters:
            is_in_several = not measured.fixes([*restarts_in, column], outer.key)
            holds_several = not measured.fixes(outer.key, [column])
            if is_in_several and holds_several and _restarts_in(outer, column, has_own_names, measured):
                restarts_in += [other for other in outer.key if other not in restarts_in]
        if x and not is_paired and _restarts_at_each_dose(column, x, [*conditions, *restarts_in], measured):
            restarts_in.append(x)
        clusters.append(Cluster(column, _without_implied(restarts_in, measured)))
    return sorted(clusters, key=lambda cluster: measured.count(cluster.key))


def in_doubt(measured: Measured, columns: Columns, conditions: Columns) -> ColumnClues | None:
    """The cluster that "paired" is about: the outermost whose labels recur in several conditions, a day coming last."""
    recurring = [column for column in _from_outside(measured, columns) if not measured.fixes([column], conditions)]
    return min(recurring, key=lambda column: column.meaning is Meaning.OCCASION, default=None)


def _from_outside(measured: Measured, columns: Columns) -> list[ColumnClues]:
    return sorted(columns, key=lambda column: (depth(column.noun), measured.count([column])))


def _without_implied(columns: Columns, measured: Measured) -> tuple[ColumnClues, ...]:
    """A mouse with a name of its own makes its diet needless."""
    kept = list(columns)
    for column in columns:
        if measured.fixes([other for other in kept if other is not column], [column]):
            kept.remove(column)
    return tuple(kept)


def _conditions_apart(column: ColumnClues, conditions: Columns, measured: Measured) -> list[ColumnClues]:
    """Those in each of whose levels a label means another cluster."""
    apart: list[ColumnClues] = []
    for condition in conditions:
        if not _is_same_in(condition, column, apart, measured):
            apart.append(condition)
    return apart


def _is_same_in(condition: ColumnClues, column: ColumnClues, apart: Columns, measured: Measured) -> bool:
    """Whether a label that occurs in several levels of the condition means one cluster.

    To take it for several can only widen the interval of a difference, so that is the choice in doubt.
    """
    if column.meaning is Meaning.OCCASION or condition.meaning is Meaning.TIME or condition.words.is_step:
        return True
    if is_before_and_after(condition.column.labels()[measured.rows].tolist()):
        return True
    if _has_serial_numbers(column) or (column.meaning is Meaning.PERSON and column.noun != "id"):
        return True
    outer, labels = measured.cells([*apart, condition]), measured.cells([*apart, column])
    return go_together(measured.x, measured.y, outer, labels)


def _restarts_at_each_dose(column: ColumnClues, x: ColumnClues, outer: Columns, measured: Measured) -> bool:
    """Whether mouse 1, measured several times at one dose, is another animal than mouse 1 at the next."""
    if column.meaning is not Meaning.ORGANISM or x.meaning is not Meaning.DOSE or _has_serial_numbers(column):
        return False
    if measured.fixes([*outer, column], [x]) or not measured.has_repeats([*outer, column, x]):
        return False
    return not go_together(None, measured.y, measured.cells([*outer, x]), measured.cells([*outer, column]))


def _has_serial_numbers(column: ColumnClues) -> bool:
    """As ear tags are. A count that starts afresh starts at 1."""
    return column.is_whole and bool(np.nanmin(column.values) > 1)


def _restarts_in(outer: Cluster, column: ColumnClues, has_own_names: bool, measured: Measured) -> bool:
    """Whether a label that occurs in several of the outer clusters means another in each, as well A1 does."""
    # Here the choice in doubt is one individual: to split it would count its measurements as independent.
    if outer.column.meaning is Meaning.OCCASION:
        comes_back = has_own_names or outer.column.words.is_step
        if column.meaning is Meaning.PERSON or (column.meaning is Meaning.ORGANISM and comes_back):
            return False
    # A well that has the same dose on every plate would seem alike wherever the rough curve misses.
    if measured.x is not None and measured.points([column]).max() == 1 and column.meaning is Meaning.SPECIMEN:
        return True
    return not go_together(measured.x, measured.y, measured.cells(outer.key), measured.cells([column]))
