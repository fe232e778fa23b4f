"""Any column of the table as one that a figure can use, and the rows that it is to show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding.roles import find_column
from chalkfit.binding.selection import rows_meeting
from chalkfit.binding.units import Units
from chalkfit.errors import DataError, OptionError
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.language import DataColumn, Model
from chalkfit.tables import Table


def has_column(model: Model, table: Table, text: str) -> bool:
    return find_column(model, text) is not None or table.has(text)


def with_columns(plan: Arrangement, table: Table, texts: Sequence[str], option: str) -> tuple[Arrangement, list[str]]:
    """With the names by which it knows them. `table` has the fit's rows, and perhaps further columns."""
    columns, names = plan.seen.columns, []
    for text in table.listed(texts):
        if not (name := find_column(columns.model, text)):
            try:
                column = table.column(text)
            except DataError as error:
                raise OptionError(f"{option}: {error}") from None
            name = find_column(columns.model, column.header) or column.header
        if name not in columns.model.columns:
            declared = DataColumn(name, name, column.unit, plan.seen.likelihood.span)
            model = replace(columns.model, columns={**columns.model.columns, name: declared})
            columns = replace(columns, model=model, supplied={**columns.supplied, name: column})
        names.append(name)
    return replace(plan, seen=replace(plan.seen, columns=columns)), list(dict.fromkeys(names))


def where_it_holds(plan: Arrangement, table: Table, where: str) -> tuple[Arrangement, list[str]]:
    """With the model's columns that the condition tests."""
    is_met, names = rows_meeting(table, where, plan.bound.model)
    is_kept = is_met[plan.seen.rows]
    if not is_kept.any():
        raise OptionError(f"--where: no fitted row of {plan.seen.name} has {where.strip()}. Loosen the condition.")
    return only(plan, is_kept), [own for name in names if (own := find_column(plan.bound.model, name))]


def only(plan: Arrangement, is_kept: Bools) -> Arrangement:
    """It shows only these rows. Its curves still come from all that were fitted, which `bound` holds."""
    seen = plan.seen
    apart = replace(seen, series=None, units=Units.each_row(len(seen)))
    shown = replace(apart.on_rows(np.flatnonzero(is_kept)), series=seen.series)
    return replace(plan, seen=shown).grouped_by(plan.grouping)
