"""Doses from the table, as a schedule for each level."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.conventions import refuse_ignored_conventions
from chalkfit.binding.doses.refusals import (
    refuse_copies,
    refuse_lost_amounts,
    refuse_mixed_runs,
    require_own_doses,
)
from chalkfit.binding.doses.rows import dose_error, gives_a_dose, grouped, is_measured, on_every_row
from chalkfit.binding.layout import Key
from chalkfit.errors import counted, listing
from chalkfit.expressions import leaves
from chalkfit.language.leaves import ColumnLeaf, DoseTable
from chalkfit.language.model import Mechanism

# So many levels are named in a note.
_MOST_NAMED = 4


@dataclass(frozen=True)
class Schedules:
    """Those of one mechanism."""

    cells: Floats  # as a `Solver` takes them
    # For every level in the table, the row of `cells` where its doses begin.
    firsts: Mapping[DoseTable, Mapping[Key, int]]
    notes: tuple[str, ...]


def read_schedules(columns: Columns, mechanism: Mechanism, fitted: Ints, like: Columns | None = None) -> Schedules:
    """`fitted` are the rows that get the doses, and `like` is as in `gives_a_dose`."""
    width = mechanism.solver.system.cells
    end = np.zeros((1, width))
    blocks, length = [end], 1  # The first schedule is empty.
    firsts: dict[DoseTable, dict[Key, int]] = {}
    notes: list[str] = []
    for table in mechanism.dose_tables:
        by_level = _doses_by_level(columns, mechanism, table, np.flatnonzero(gives_a_dose(columns, table, like)))
        refuse_lost_amounts(columns, table, like)
        require_own_doses(columns, mechanism, table, by_level, fitted)
        refuse_mixed_runs(columns, table, by_level, fitted)
        refuse_ignored_conventions(columns, table, by_level, fitted)
        firsts[table] = dict.fromkeys(columns.keys(table.within, columns.complete(list(table.within))), 0)
        cells = np.zeros((len(columns), width))
        cells[:, 0] = 1
        for n, cell in enumerate(table.cells, 1):
            cells[:, n] = on_every_row(columns, cell)
        for key, rows in by_level.items():
            firsts[table][key] = length
            blocks += [cells[rows], end]
            length += len(rows) + 1
        notes += _notes(columns, table, by_level, fitted)
    return Schedules(np.vstack(blocks), firsts, tuple(notes))


def _doses_by_level(columns: Columns, mechanism: Mechanism, table: DoseTable, rows: Ints) -> dict[Key, Ints]:
    """The rows that give them, in the order of their times."""
    numbers = [leaf.name for leaf in leaves(ColumnLeaf, *table.cells)]
    for name in (*numbers, *table.within):
        for row in rows[columns[name].missing[rows]][:1]:
            raise dose_error(
                columns, table, f"{columns[name].place(row)} is empty, but its row gives a dose. Fill it in."
            )

    times, start = on_every_row(columns, table.time), mechanism.solver.system.start
    for row in rows[times[rows] < start][:1]:
        raise dose_error(
            columns,
            table,
            f"{columns[numbers[-1]].place(row)}: this dose, at {times[row]:g}, comes before the states start, at "
            f"{start:g}. Start them earlier, as in {table.state}({times[rows].min():g}) = 0.",
        )
    rows = rows[np.argsort(times[rows], kind="stable")]
    by_level = grouped(columns, table, rows)
    if max(map(len, by_level.values()), default=0) > capacity.DOSES:
        raise dose_error(
            columns,
            table,
            f"one trajectory has more than the limit of {capacity.DOSES:,} doses. If the rows belong to several "
            "subjects, add: within id. Write a steady supply as a term of the rate.",
        )
    refuse_copies(columns, table, rows, numbers[-1])
    return by_level


def _notes(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints) -> Iterator[str]:
    levels = [key for key in dict.fromkeys(columns.keys(table.within, fitted)) if all(key)]
    counts = [len(by_level.get(key, ())) for key in levels]
    within = " and ".join(table.within)
    each = f"{min(counts, default=0)}" + (f" to {max(counts)}" if len(set(counts)) > 1 else "")
    dosed = table.state
    if sum(other.state == table.state for other in columns.model.dose_tables) > 1:
        dosed += f" from {listing(table.marks)}" if table.marks else ""
    told = f"The table gives {counted(sum(counts), 'dose')} of {dosed}"
    yield f"{told}: {each} for each {within}." if len(levels) > 1 else f"{told}."
    is_measurement = is_measured(columns)
    if sum(is_measurement[rows].sum() for rows in by_level.values()) == is_measurement.sum() > len(by_level):
        yield f"Every measurement has a dose beside it. For one at the start only, write: {table.state}(0) = ..."
    undosed = [f"'{', '.join(key)}'" for key in levels if key not in by_level]
    if len(levels) > 1 and undosed:
        yield f"No dose of {dosed} is in the table for {within} {listing(undosed, _MOST_NAMED)}."
