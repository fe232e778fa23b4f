"""Which columns name the conditions, and which name clusters: sets of rows that share noise, such as litters.

Conditions each get parameters of their own. Clusters vary about them, in a hierarchy.
"""

import numpy as np

from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import (
    CLUSTERS,
    ERRORS,
    INDIVIDUALS,
    MEASURED,
    VARIED,
    Meaning,
    depth,
)
from chalkfit.templates.division import Columns, Measured

# With more levels, and no word to tell, a column more likely names individuals than conditions.
_MOST_UNNAMED_CONDITIONS = 8
# Of a setting that is not x, as the concentrations of an inhibitor are.
_MOST_SETTINGS = 24
# A column with fewer of its cells filled holds remarks.
_FILLED = 0.9
# A curve of its own takes at least so many values of x, and a condition that no word names a few more.
_FEWEST_POINTS, _FEWEST_UNNAMED_POINTS = 2, 3
_VAGUE = ("sample", "id", "cell")
_MOST_VAGUE_CURVES = 4  # So few are more likely different things than a sample of one kind.
_NEVER_LABELS = (*ERRORS, Meaning.ROW_NUMBER, Meaning.REMARK)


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
    if points < _FEWEST_UNNAMED_POINTS:
        return False
    if column.meaning in CLUSTERS:
        return not chosen and _names_things(column, measured)
    is_planned = measured.is_planned(column)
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
    most = _MOST_SETTINGS if column.has_names else _MOST_UNNAMED_CONDITIONS
    if column.distinct > most or (chosen and measured.fixes([column], chosen)):
        return False
    if column.is_quantity:
        return measured.differ(column, chosen)
    is_only_text = all(other.is_quantity or other.meaning in CLUSTERS for other in labels if other is not column)
    # A second condition is cheap for curves. For a comparison it multiplies the answers, so it must show in the data.
    is_likely = (is_planned or is_only_text) if not chosen else (is_planned and measured.x is not None)
    return is_likely or measured.differ(column, chosen)


def _names_things(column: ColumnClues, measured: Measured) -> bool:
    """Whether a column headed as a cluster holds conditions after all, as "Sample" or "Cell" may."""
    if column.noun not in _VAGUE:
        return False
    has_few_curves = measured.x is not None and column.noun != "cell" and column.distinct <= _MOST_VAGUE_CURVES
    return column.has_names or has_few_curves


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
