"""Columns that change during a run. A rate cannot follow them, as each row is solved with its own value throughout."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats, Ints, combined
from chalkfit.binding.columns import Columns
from chalkfit.dynamics.inputs import with_inputs
from chalkfit.language.model import Mechanism, parameters_in
from chalkfit.tables import Column

# Half the mean squared step between neighbours, over the variance (von Neumann's ratio). It is 1 for values in no
# order, and less than this for a ramp of five times or a switch among six.
_ORDERLY = 0.4
_LEAST_TIMES = 5
# Values at one time that differ by more than this share of all those in a run are conditions, and not readings.
_APART = 0.25


def changing_columns(columns: Columns, mechanism: Mechanism, fitted: Ints) -> list[str]:
    model = columns.model
    in_rates = model.columns_in(*with_inputs(mechanism.solver.system.rates, mechanism.inputs))
    of_runs = _declared_runs(columns, mechanism)
    of_levels = {name for used in parameters_in(*mechanism.inputs) for name in model.parameters[used].index}
    found = []
    for name in (name for name in in_rates if name not in of_runs):
        others = sorted(of_runs | of_levels.intersection(in_rates) - {name})
        rows = np.intersect1d(fitted, columns.complete([name, mechanism.time, *others]))
        times, ranks = columns.numbers(mechanism.time, rows), _ranks(columns[name], rows)
        if any(_follows_the_time(times, ranks, groups) for groups in _groupings(columns, others, rows)):
            found.append(name)
    return found


def _declared_runs(columns: Columns, mechanism: Mechanism) -> set[str]:
    """The columns whose levels have their own doses, or their own start as in X(0) = first[run]."""
    starts = (line.value for line in columns.model.statements if line.kind == "start")
    brackets = (part for start in starts for part in start.walk() if part.kind == "indexed")
    of_starts = {level.text for part in brackets for level in part.parts if level.kind == "name"}
    of_doses = {name for table in mechanism.dose_tables for name in table.within}
    return of_doses | of_starts.intersection(columns.model.columns)


def _ranks(column: Column, rows: Ints) -> Ints:
    values = column.readable()[0] if column.is_numeric else column.labels().astype(str)
    return np.unique(values[rows], return_inverse=True)[1]


def _groupings(columns: Columns, names: list[str], rows: Ints) -> Iterator[Ints]:
    """By these columns, and then also by each other one that may name runs, whether or not the model has it."""
    known = combined(np.zeros(len(rows), np.intp), *(_ranks(columns[name], rows) for name in names))
    yield known
    for column in columns.table.columns:
        own = _ranks(column, rows)
        if 0 < own.max(initial=0) < len(rows) / _LEAST_TIMES:
            yield known * len(rows) + own


def _follows_the_time(times: Floats, ranks: Ints, groups: Ints) -> bool:
    """Whether it drifts or switches in most of the runs in which it varies at all. A control keeps one value."""
    order = np.argsort(groups, kind="stable")
    if np.mean(np.diff(times[order]) < 0) > 1 / _LEAST_TIMES:  # The file does not have its runs one after another.
        order = np.lexsort([times, groups])
    ends = np.flatnonzero((np.diff(times[order]) < 0) | (np.diff(groups[order]) != 0)) + 1
    runs = (run for run in np.split(order, ends) if len(run) >= _LEAST_TIMES and np.ptp(ranks[run]))
    verdicts = [_is_orderly(times[run], ranks[run]) for run in runs]
    return 2 * sum(verdicts) > len(verdicts)


def _is_orderly(times: Floats, ranks: Ints) -> bool:
    """Of rows in the order of their times."""
    firsts = np.unique(times, return_index=True)[1]
    lowest, highest = np.minimum.reduceat(ranks, firsts), np.maximum.reduceat(ranks, firsts)
    are_apart = highest - lowest > _APART * np.ptp(ranks)
    # One time with two values may be the moment of a switch, unless it is the first.
    if len(firsts) < _LEAST_TIMES or are_apart[0] or are_apart.sum() > 1:
        return False
    middles = (lowest + highest) / 2
    return bool(np.mean(np.diff(middles) ** 2) / 2 < _ORDERLY * middles.var(ddof=1))
