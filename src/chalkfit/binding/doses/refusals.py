"""Tables from which other doses would be read than were given."""

from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import (
    dose_error,
    gives_any_dose,
    grouped,
    holds_for_most_measurements,
    is_blank_or_zero,
    is_measured,
    on_every_row,
)
from chalkfit.binding.layout import Key
from chalkfit.errors import listing
from chalkfit.expressions import leaves
from chalkfit.language.leaves import ColumnLeaf, DoseTable
from chalkfit.language.model import Mechanism, parameters_in
from chalkfit.tables import Column
from chalkfit.tables.spelling import quoted


def refuse_copies(columns: Columns, table: DoseTable, rows: Ints, shown: str) -> None:
    """A dose that is written beside each of several measurements was given once."""
    is_repeated = bool(table.marks) and min(columns[name].most_repeats for name in table.marks) > 1
    rows = rows if is_repeated else rows[is_measured(columns)[rows]]
    cells = zip(*(on_every_row(columns, cell)[rows].tolist() for cell in table.cells), strict=True)
    seen: dict[tuple[Key, tuple[float, ...]], int] = {}
    for row, key, own in zip(rows.tolist(), columns.keys(table.within, rows), cells, strict=True):
        if (earlier := seen.setdefault((key, own), row)) != row:
            raise dose_error(
                columns,
                table,
                f"{columns[shown].place(row)} has the same dose at the same time as {columns[shown].place(earlier)}, "
                "so it would be given twice. If these are different subjects, add their column after within. "
                "Otherwise leave each dose on one row only.",
            )


def refuse_lost_amounts(columns: Columns, table: DoseTable, like: Columns | None) -> None:
    """In `-rate at t + amount / rate`, a row with an amount and no rate is a bolus, which needs a line of its own."""
    fitted = like or columns
    for name in columns.model.columns_in(table.time):
        if name in table.marks and holds_for_most_measurements(fitted, is_blank_or_zero(fitted, name)):
            for row in np.flatnonzero(~is_blank_or_zero(columns, name) & ~gives_any_dose(columns, like))[:1]:
                raise dose_error(
                    columns,
                    table,
                    f"{columns[name].place(row)} has a value, but its row gives no dose, as {listing(table.voids)} is "
                    'empty or 0 there. Fill that in, or add a line for such rows, as under "Infusions" in the manual.',
                )


def require_own_doses(
    columns: Columns, mechanism: Mechanism, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints
) -> None:
    """A row takes its parameters from its own levels, for all its doses. So these must not belong to other levels."""
    model = columns.model
    indices = (name for used in parameters_in(*mechanism.inputs) for name in model.parameters[used].index)
    for name in set(indices).intersection(model.columns_in(*mechanism.inputs)).difference(table.within):
        labels = columns[name].labels()
        of_doses = {key: {*labels[rows]} - {""} for key, rows in by_level.items()}
        for row, key in zip(fitted.tolist(), columns.keys(table.within, fitted), strict=True):
            if labels[row] and (others := of_doses.get(key, set()) - {labels[row]}):
                raise dose_error(
                    columns,
                    table,
                    f"{columns[name].place(row)} has {name} '{labels[row]}', but would get the doses of {name} "
                    f"'{min(others)}' too. If each has its own, write: within {', '.join((*table.within, name))}. "
                    f'If only the amount depends on {name}, use ifelse({name} == "{labels[row]}", ...) in it.',
                )


def refuse_mixed_runs(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints) -> None:
    """Two doses at one time add up, unless a column shows that they belong to different measurements."""
    times = np.array([on_every_row(columns, leaf) for leaf in (table.time, *leaves(ColumnLeaf, table.time))])
    of_doses = {columns[name].header for name in columns.model.columns_in(*table.cells)}
    measured = grouped(columns, table, fitted)
    for key, rows in by_level.items():
        for n in np.flatnonzero(~np.diff(times[:, rows]).any(axis=0))[:1]:
            pair = rows[[n, n + 1]]
            others = np.setdiff1d(measured.get(key, pair), pair)
            for column in columns.table.columns:
                first, second = column.labels()[pair]
                if column.header in of_doses or first == second or not (first and second):
                    continue
                if {first, second}.intersection(column.labels()[others]):
                    raise dose_error(
                        columns,
                        table,
                        f"the doses at {column.place(pair[0])} and {column.place(pair[1])} come at one time, so they "
                        f"would add up. If '{first}' and '{second}' each have their own, "
                        f"{how_to_part(columns, table, column)}. If not, write their sum on one row.",
                    )


def how_to_part(columns: Columns, table: DoseTable, column: Column) -> str:
    """What to write so that each level of this column has its own doses."""
    declared = columns.names_of(column)
    name = declared[0] if declared else "run"
    within = f"within {', '.join((*table.within, name))}"
    return f"write: {within}" if declared else f"write data {name} = {quoted(column.header)}, and: {within}"
