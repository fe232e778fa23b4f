"""Choosing which measurements to fit does not undo a dose that came before them."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.conditions import rows_where
from chalkfit.binding.doses import gives_a_dose
from chalkfit.errors import DataError
from chalkfit.expressions import Expr
from chalkfit.language import Model
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.tables import Column, Table


def with_their_doses(
    model: Model, table: Table, is_chosen: Bools, condition: Expr, value_of: Callable[[Expr], Floats]
) -> Table:
    """The chosen rows, and the doses of their levels, but for those that the condition rules out for another reason.

    It says nothing of a dose by its time, its amount or a measurement. A kept dose loses the measurement beside it.
    """
    columns = Columns(model, table)
    times = [mechanism.time for mechanism in model.mechanisms]
    marks = [name for doses in model.dose_tables for name in doses.marks if columns[name].missing.any()]
    silent = {*times, *marks, *model.response_columns}
    silent |= {model.columns[name].header for name in silent}

    def without_those(leaf: Expr) -> Floats:
        return np.full(len(table), np.nan) if isinstance(leaf, ColumnLeaf) and leaf.name in silent else value_of(leaf)

    is_ruled_out = rows_where(condition, without_those, len(table), truth=False)
    is_added = np.zeros(len(table), bool)
    for doses in model.dose_tables:
        keys = columns.keys(doses.within, np.arange(len(table)))
        chosen_levels = {key for key, chosen in zip(keys, is_chosen, strict=True) if chosen}
        is_added |= gives_a_dose(columns, doses) & np.array([key in chosen_levels for key in keys])
    is_added &= ~is_chosen & ~is_ruled_out
    for name in model.response_columns:
        if table.has(header := model.columns[name].header):
            table = table.without_cells(header, np.flatnonzero(is_added))
    return table.take(np.flatnonzero(is_chosen | is_added))


def require_doses_in_groups(model: Model, table: Table, by: list[Column]) -> None:
    """A dose without a group would be lost."""
    columns = Columns(model, table)
    for doses in model.dose_tables:
        for column in by:
            lost: Ints = np.flatnonzero(gives_a_dose(columns, doses) & column.missing)
            if len(lost):
                raise DataError(
                    f"--by: {column.place(int(lost[0]))} is empty, but its row gives a dose, which no group would "
                    "get. Fill it in."
                )
