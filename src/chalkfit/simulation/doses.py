"""A table to simulate on, some of whose rows give doses."""

from dataclasses import replace

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.doses.rows import dose_columns, gives_a_dose, gives_any_dose, only_gives_a_dose
from chalkfit.binding.reading import columns_for
from chalkfit.language import Model
from chalkfit.simulation.cells import Cells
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


def with_every_dose(columns: Columns, rows: Ints) -> Ints:
    """These rows, and all that give a dose."""
    return np.union1d(rows, np.flatnonzero(gives_any_dose(columns)))


def columns_of_doses(columns: Columns) -> set[str]:
    """Those that only a dose needs."""
    return {name for doses in columns.model.dose_tables for name in dose_columns(columns, doses)}


def apart_from_doses(columns: Columns, cells: Cells, like: Columns | None) -> tuple[Cells, Bools]:
    """The cells, with two rows for each that both gives a dose and is measured; and which rows give one.

    A table that is `like` another may lack the columns of the doses, and then gives none.
    """
    model = columns.model
    marking = columns_of_doses(like or columns)
    if marking.isdisjoint(cells):
        return cells, np.zeros(len(columns), bool)
    is_only_a_dose = only_gives_a_dose(columns, like)
    dosed = np.flatnonzero(gives_any_dose(columns, like))
    sampled = np.flatnonzero(is_only_a_dose if is_only_a_dose.all() else ~is_only_a_dose)
    order = np.argsort(np.concatenate([dosed, sampled]), kind="stable")
    rows, is_dose = np.concatenate([dosed, sampled])[order], order < len(dosed)

    of_doses = model.columns_in(*(cell for doses in model.dose_tables for cell in doses.cells))
    of_measurements = {*model.response_columns, *(mechanism.time for mechanism in model.mechanisms)} - set(of_doses)
    found = {name: own[rows] for name, own in cells.items()}
    for name in marking.intersection(cells):
        found[name][~is_dose] = np.nan
    for name in of_measurements.intersection(cells):
        found[name][is_dose] = np.nan
    return found, is_dose
