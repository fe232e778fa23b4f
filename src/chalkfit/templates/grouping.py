"""Which columns name the conditions, and which name clusters: sets of rows that share noise, such as litters.

Conditions each get parameters of their own. Clusters vary about them, in a hierarchy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.exploration.clues import ColumnClues, cells
from chalkfit.exploration.headers import (
    CLUSTERS,
    ERRORS,
    INDIVIDUALS,
    MEASURED,
    VARIED,
    Meaning,
    depth,
    is_before_and_after,
)
from chalkfit.exploration.separation import go_together, separates

Columns = Sequence[ColumnClues]

# With more levels, and no word to tell, a column more likely names individuals than conditions.
_MOST_UNNAMED_CONDITIONS = 8
# Of a setting that is not x, as the concentrations of an inhibitor are.
_MOST_SETTINGS = 24
# A column with fewer of its cells filled holds remarks.
_FILLED = 0.9
_NEARLY_ALL = 0.9  # of the values of x, which allows for a few lost points
# A curve of its own takes at least so many values of x, and a condition that no word names a few more.
_FEWEST_POINTS, _FEWEST_UNNAMED_POINTS = 2, 3
_NEVER_LABELS = (*ERRORS, Meaning.ROW_NUMBER, Meaning.REMARK)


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

    def has_vehicle(self, conditions: Columns) -> bool:
        """Whether some condition has only x = 0."""
        return self.x is not None and bool((np.bincount(self.cells(conditions), self.x != 0) == 0).any())

    def differ(self, column: ColumnClues, within: Columns) -> bool:
        return separates(self.x, self.y, self.cells(within), self.cells([*within, column]))


@dataclass(frozen=True)
class Cluster:
    column: ColumnClues
    # The columns in each of whose levels its labels start afresh, as with mouse 1 to 3 of each condition.
    restarts_in: tuple[ColumnClues, ...]

    @property
    def key(self) -> tuple[ColumnClues, ...]:
        """The columns that together name one."""
        return (*self.restarts_in, self.column)


def choose_conditions(measured: Measured, candidates: Columns, compares: bool) -> list[ColumnClues]:
    """The surest first. If the template `compares`, every level of the first must occur with all of the others."""
    labels = [column for column in candidates if _could_label(column, measured)]
    chosen: list[ColumnClues] = []
    for column in sorted(labels, key=lambda column: (_doubt(column), measured.count([column]))):
        if measured.fixes(chosen, [column]) or not _is_condition(column, chosen, labels, measured):
            continue
        if not (compares and chosen):
            # A drug makes its class redundant.
            chosen = [*(other for other in chosen if not measured.fixes([column], [other])), column]
        elif is_complete(measured, [*chosen, column]):
            chosen.append(column)
    return chosen


def last_resort(measured: Measured, candidates: Columns) -> list[ColumnClues]:
    """A comparison needs a group, so a doubtful one will do. One with a single level is refused later, by name."""
    few = [column for column in candidates if column.repeats and column.distinct <= _MOST_UNNAMED_CONDITIONS]
    few = [column for column in few if not column.is_quantity or column.distinct == 2 or column.words.is_step]
    few = [column for column in few if column.distinct == 1 or _could_label(column, measured)]
    return sorted(few, key=lambda column: (column.distinct == 1, column.distinct))[:1]


def is_complete(measured: Measured, conditions: Columns) -> bool:
    """Whether each level of the first occurs with each combination of the others."""
    return measured.count(conditions) == measured.count(conditions[:1]) * measured.count(conditions[1:])


def choose_clusters(measured: Measured, candidates: Columns, conditions: Columns) -> list[ColumnClues]:
    labels = [column for column in candidates if _could_label(column, measured) and measured.has_repeats([column])]
    # Those that a word names come first, so that the others are judged by what they add.
    labels.sort(key=lambda column: (column.meaning not in CLUSTERS, depth(column.noun), -column.distinct))
    chosen: list[ColumnClues] = []
    for column in labels:
        if _is_cluster(column, conditions, chosen, measured):
            chosen.append(column)
    return chosen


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


def _could_label(column: ColumnClues, measured: Measured) -> bool:
    if column.meaning in _NEVER_LABELS or column.distinct < 2:
        return False
    is_named = column.meaning is Meaning.CONDITION or column.meaning in CLUSTERS
    filled = column.present[measured.rows].mean()
    if is_named:
        return bool(filled >= 1 / 2)
    return bool(filled >= _FILLED and column.repeats and (column.column.is_numeric or not column.is_quantity))


def _doubt(column: ColumnClues) -> int:
    if column.meaning is Meaning.CONDITION:
        return 0
    return 2 if column.is_quantity else 1


def _is_condition(column: ColumnClues, chosen: Columns, labels: Columns, measured: Measured) -> bool:
    points = np.median(measured.points([*chosen, column]))
    if column.meaning is Meaning.CONDITION:
        return bool(points >= _FEWEST_POINTS)
    is_planned = _is_planned(column, measured)
    # A sample is a replicate if it has a number, and a condition if it has a name.
    is_named_sample = column.noun == "sample" and not column.is_quantity and not chosen
    if (column.meaning in CLUSTERS and not is_named_sample) or points < _FEWEST_UNNAMED_POINTS:
        return False
    if column.is_quantity and column.meaning in MEASURED:
        return False
    # A thermometer's log has few values too, but some of them are rare.
    if column.is_quantity and not is_planned and column.counts.min() < _FEWEST_UNNAMED_POINTS * _FEWEST_POINTS:
        return False
    if any(_describes(column, individual, measured) for individual in labels if individual.meaning in INDIVIDUALS):
        return False
    if column.meaning in VARIED:
        is_first_text = not column.is_quantity and not chosen
        is_on_a_grid = is_planned and measured.x is not None
        is_few = column.distinct <= (_MOST_SETTINGS if is_on_a_grid else _MOST_UNNAMED_CONDITIONS)
        # Without an x, the times at which individuals were measured are repeats, and no conditions.
        is_repeat = measured.x is None and column.meaning is Meaning.TIME and bool(chosen)
        return is_few and not is_repeat and (is_on_a_grid or is_first_text or measured.differ(column, chosen))
    if column.distinct > _MOST_UNNAMED_CONDITIONS or (chosen and measured.fixes([column], chosen)):
        return False
    is_only_text = all(other.is_quantity or other.meaning in CLUSTERS for other in labels if other is not column)
    is_likely = not column.is_quantity and not chosen and (is_planned or is_only_text)
    return is_likely or measured.differ(column, chosen)


def _is_planned(column: ColumnClues, measured: Measured) -> bool:
    """Whether its levels stand in blocks or take turns, or else each has nearly every x."""
    if column.is_in_blocks or column.takes_turns:
        return True
    if measured.x is None:
        return False
    return column.is_balanced and bool(measured.points([column]).min() >= _NEARLY_ALL * measured.points([])[0])


def _describes(column: ColumnClues, individual: ColumnClues, measured: Measured) -> bool:
    """Whether it gives nearly every individual a value of its own, as a weight does."""
    return measured.fixes([individual], [column]) and 2 * column.distinct > individual.distinct


def _is_cluster(column: ColumnClues, conditions: Columns, chosen: Columns, measured: Measured) -> bool:
    if column.meaning is Meaning.OCCASION or column.meaning in INDIVIDUALS:
        return True
    known = [*conditions, *chosen]
    if column.meaning is Meaning.REPLICATE:
        # Along a curve, "replicate 2" is as often just the second reading at each x.
        return measured.x is None or measured.differ(column, known)
    if column.is_quantity and not (column.is_whole and column.meaning is Meaning.UNKNOWN):
        return False
    if column.meaning in (*VARIED, Meaning.CONDITION) or any(measured.fixes([other], [column]) for other in chosen):
        return False
    if measured.x is not None and np.median(measured.points([column])) < _FEWEST_POINTS:
        return False  # It may be x in other words.
    is_nested = bool(conditions) and measured.fixes([column], conditions)
    if column.is_quantity:
        is_planned = is_nested and (column.is_in_blocks or column.is_balanced)
    else:
        is_planned = is_nested or column.is_in_blocks
    return is_planned or measured.differ(column, known)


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
    return not go_together(measured.x, measured.y, measured.cells(outer.key), measured.cells([column]))
