"""Columns that change during a run. A rate cannot follow them, as each row is solved with its own value throughout."""

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.dynamics.inputs import with_inputs
from chalkfit.language.model import Mechanism, parameters_in

# Half the mean squared step between neighbours, over the variance (von Neumann's ratio). It is 1 for values in no
# order, and less than this for a ramp of five rows or a switch among six.
_ORDERLY = 0.4
_LEAST_ROWS = 5


def changing_columns(columns: Columns, mechanism: Mechanism, fitted: Ints) -> list[str]:
    model = columns.model
    in_rates = model.columns_in(*with_inputs(mechanism.solver.system.rates, mechanism.inputs))
    of_doses = {name for table in mechanism.dose_tables for name in table.within}
    of_levels = {name for used in parameters_in(*mechanism.inputs) for name in model.parameters[used].index}
    levels = of_doses | of_levels.intersection(model.columns_in(*mechanism.inputs))
    found = []
    for name in (name for name in in_rates if name not in of_doses):
        others = tuple(sorted(levels - {name}))
        rows = np.intersect1d(fitted, columns.complete([name, mechanism.time, *others]))
        groups = np.unique(np.array(["\n".join(key) for key in columns.keys(others, rows)]), return_inverse=True)[1]
        if _follows_the_time(columns.numbers(mechanism.time, rows), _ranks(columns, name, rows), groups):
            found.append(name)
    return found


def _ranks(columns: Columns, name: str, rows: Ints) -> Ints:
    column = columns[name]
    values = column.readable()[0] if column.is_numeric else column.labels().astype(str)
    return np.unique(values[rows], return_inverse=True)[1]


def _follows_the_time(times: Floats, ranks: Ints, groups: Ints) -> bool:
    """Whether, in most runs, it keeps to one value at a time and drifts or switches between them."""
    order = np.argsort(groups, kind="stable")
    if np.mean(np.diff(times[order]) < 0) > 1 / _LEAST_ROWS:  # The file does not have its runs one after another.
        order = np.lexsort([times, groups])
    ends = np.flatnonzero((np.diff(times[order]) < 0) | (np.diff(groups[order]) != 0)) + 1
    verdicts = [_is_orderly(times[run], ranks[run]) for run in np.split(order, ends) if len(run) >= _LEAST_ROWS]
    return 2 * sum(verdicts) > len(verdicts)


def _is_orderly(times: Floats, ranks: Ints) -> bool:
    is_later, steps = np.diff(times) > 0, np.diff(ranks)
    # Two values at one time tell conditions apart. One such pair may be the moment of a switch.
    if not steps[is_later].any() or np.count_nonzero(steps[~is_later]) > 1:
        return False
    return bool(np.mean(steps[is_later] ** 2) / 2 < _ORDERLY * ranks.var(ddof=1))
