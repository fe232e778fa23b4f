"""The well-known columns of pharmacokinetic tables, which a model must not ignore."""

from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import dose_error, gives_any_dose
from chalkfit.binding.layout import Key
from chalkfit.language.leaves import DoseTable

_WRITE_THEM_OUT = "Write each dose on a row of its own, and delete this column."
_AS_AN_INFUSION = (
    'Write it as "Infusions" in the manual shows or, if it was quick enough to ignore, delete this column.'
)
# Those that change the meaning of a dose: what a value says, and the remedy.
_CONVENTIONS = {
    "ADDL": ("the dose is repeated", _WRITE_THEM_OUT),
    "SS": ("earlier doses have led to a steady state", _WRITE_THEM_OUT),
    **dict.fromkeys(("RATE", "DUR", "TINF"), ("the dose is an infusion", _AS_AN_INFUSION)),
}
# In these columns, anything but 0 marks a row that has no measurement.
_NOT_MEASURED = ("MDV", "EVID")
# In the column EVID, these start the states anew.
_RESETS = (3, 4)


def refuse_ignored_conventions(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints], fitted: Ints) -> None:
    problem = _on_kinds_of_dose(columns) or _on_resets(columns, table, by_level) or _on_fillers(columns, fitted)
    if problem:
        raise dose_error(columns, table, problem)


def _on_kinds_of_dose(columns: Columns) -> str | None:
    """A column that has values on other rows too, such as a heart's rate, means something else."""
    for header, (meaning, remedy) in _CONVENTIONS.items():
        marked = np.flatnonzero(_unused_numbers(columns, header))
        if len(marked) and gives_any_dose(columns)[marked].all():
            place = columns.table.column(header).place(marked[0])
            return f"{place} says that {meaning}, which the model would ignore. {remedy}"
    return None


def _on_resets(columns: Columns, table: DoseTable, by_level: Mapping[Key, Ints]) -> str | None:
    resets = np.flatnonzero(np.isin(_unused_numbers(columns, "EVID"), _RESETS))
    for row, key in zip(resets.tolist(), columns.keys(table.within, resets), strict=True):
        if key in by_level and by_level[key].min() < row:
            return (
                f"{columns.table.column('EVID').place(row)} starts anew, but the earlier doses would remain. "
                "Number the periods in a column of their own, and add that after within."
            )
    return None


def _on_fillers(columns: Columns, fitted: Ints) -> str | None:
    model = columns.model
    responses = [columns[name] for name in model.response_columns if columns.table.has(model.columns[name].header)]
    for header in _NOT_MEASURED:
        marked = fitted[_unused_numbers(columns, header)[fitted] != 0]
        for response in responses:
            if len(fillers := marked[response.readable()[0][marked] == 0]):
                return (
                    f"{response.place(fillers[0])} holds a 0, which would be fitted, but {header} says that it was "
                    f'not measured. Add: --where "{header} == 0". That keeps the doses.'
                )
    return None


def _unused_numbers(columns: Columns, header: str) -> Floats:
    """Zero where a cell is empty, and everywhere if the table lacks the column or the model uses it."""
    model = columns.model
    if len(columns.table.headings.find(header)) != 1:
        return np.zeros(len(columns))
    column = columns.table.column(header)
    used = model.columns_in(*model.expressions, *(cell for doses in model.dose_tables for cell in doses.cells))
    if set(used).intersection(columns.names_of(column)):
        return np.zeros(len(columns))
    return np.nan_to_num(column.readable()[0])
