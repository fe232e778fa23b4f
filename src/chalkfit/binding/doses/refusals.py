"""Tables from which other doses would be read than were given."""

import itertools
from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import dose_error, gives_a_dose, is_measured, on_every_row
from chalkfit.binding.layout import Key
from chalkfit.expressions import leaves
from chalkfit.language.leaves import ColumnLeaf, DoseTable
from chalkfit.language.model import Mechanism, parameters_in
from chalkfit.tables import Column
from chalkfit.tables.spelling import quoted

_WRITE_THEM_OUT = "Write each dose on a row of its own, and delete this column."
_AS_AN_INFUSION = (
    'Write it as "Infusions" in the manual shows or, if it was quick enough to ignore, delete this column.'
)
# Columns by which pharmacokinetic tables change the meaning of a dose: what a value says, and the remedy.
_CONVENTIONS = {
    "ADDL": ("the dose is repeated", _WRITE_THEM_OUT),
    "SS": ("earlier doses have led to a steady state", _WRITE_THEM_OUT),
    **dict.fromkeys(("RATE", "DUR", "TINF"), ("the dose is an infusion", _AS_AN_INFUSION)),
}
# In these columns, anything but 0 marks a row that has no measurement.
_NOT_MEASURED = ("MDV", "EVID")
# In the column EVID, these start the states anew.
_RESETS = (3, 4)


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
    for key, rows in by_level.items():
        for n in np.flatnonzero(~np.diff(times[:, rows]).any(axis=0))[:1]:
            pair = rows[[n, n + 1]]
            others = np.setdiff1d(fitted, pair)
            others = others[[own == key for own in columns.keys(table.within, others)]]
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
    declared = [name for name, own in columns.model.file_columns.items() if _is_column(columns, own.header, column)]
    name = declared[0] if declared else "run"
    within = f"within {', '.join((*table.within, name))}"
    return f"write: {within}" if declared else f"write data {name} = {quoted(column.header)}, and: {within}"


def _is_column(columns: Columns, header: str, column: Column) -> bool:
    return columns.table.has(header) and columns.table.column(header).header == column.header


def refuse_ignored_conventions(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints) -> None:
    """The model alone says what a row means. So a well-known column that says more, and is not used, is an error."""
    is_dose = np.zeros(len(columns), bool)
    for own in columns.model.dose_tables:
        is_dose |= gives_a_dose(columns, own)
    for header, (meaning, remedy) in _CONVENTIONS.items():
        is_marked = _unused_numbers(columns, header) != 0
        for row in np.flatnonzero(is_marked)[:1] if is_dose[is_marked].all() else ():
            place = columns.table.column(header).place(row)
            raise dose_error(columns, table, f"{place} says that {meaning}, which the model would ignore. {remedy}")

    for row in np.flatnonzero(np.isin(_unused_numbers(columns, "EVID"), _RESETS)).tolist():
        (key,) = columns.keys(table.within, np.array([row]))
        if key in by_level and by_level[key].min() < row:
            place = columns.table.column("EVID").place(row)
            remedy = "Number the periods in a column of their own, and add that after within."
            raise dose_error(columns, table, f"{place} starts anew, but the earlier doses would remain. {remedy}")

    responses = [
        name for name in columns.model.response_columns if columns.table.has(columns.model.columns[name].header)
    ]
    for header, name in itertools.product(_NOT_MEASURED, responses):
        is_filler = (_unused_numbers(columns, header) != 0) & (columns[name].readable()[0] == 0)
        for row in fitted[is_filler[fitted]][:1]:
            problem = (
                f"{columns[name].place(row)} holds a 0, which would be fitted, but {header} says it was not measured."
            )
            raise dose_error(columns, table, f"{problem} Add: --where '{header} == 0'. That keeps the doses.")


def _unused_numbers(columns: Columns, header: str) -> Floats:
    """Zero where a cell is empty, and everywhere if the table lacks the column or the model uses it."""
    model = columns.model
    if len(columns.table.headings.find(header)) != 1:
        return np.zeros(len(columns))
    column = columns.table.column(header)
    used = model.columns_in(*model.expressions, *(cell for doses in model.dose_tables for cell in doses.cells))
    if any(_is_column(columns, model.columns[name].header, column) for name in used):
        return np.zeros(len(columns))
    return np.nan_to_num(column.readable()[0])
