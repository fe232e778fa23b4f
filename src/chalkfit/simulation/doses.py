"""A table to simulate on, some of whose rows give doses."""

from dataclasses import replace

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import dose_columns, gives_a_dose, only_gives_a_dose
from chalkfit.binding.reading import columns_for
from chalkfit.language import Model
from chalkfit.tables import Column, Table, table_of


def repeated_with_doses(model: Model, table: Table, replicates: int) -> tuple[Columns, Bools]:
    """With each measurement so many times and each dose once; and which of these rows are measured.

    Rows that only give a dose are not, unless there are no others.
    """
    once = columns_for(model, table)
    is_dose = only_gives_a_dose(once)
    is_sampled = is_dose if is_dose.all() else ~is_dose
    rows = np.repeat(np.arange(len(table)), np.where(is_sampled, replicates, 1))
    is_copy = np.diff(rows, prepend=-1) == 0
    columns = columns_for(model, table.take(rows))

    supplied: dict[str, Column] = {}
    for doses in model.dose_tables:
        is_again = is_copy & gives_a_dose(once, doses)[rows]
        for name in dose_columns(once, doses) if is_again.any() else ():
            column = supplied.get(name, columns[name])
            cells = column.numbers(name) if doses.marks else column.labels()
            cells = np.where(is_again, np.nan if doses.marks else "", cells)
            supplied[name] = table_of({column.header: cells}).column(column.header)
    return replace(columns, supplied=supplied), is_sampled[rows]
