"""Which rows of a table give a dose."""

from collections import defaultdict

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import Key
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.expressions import Expr, Program, leaves
from chalkfit.language.leaves import ColumnLeaf, DoseTable, MatchesLeaf


def dose_columns(columns: Columns, table: DoseTable) -> list[str]:
    """Those in which a value makes a row a dose. Its other columns are such as the weight, which every row may have."""
    if not table.marks:
        return [cell.column for cell in leaves(MatchesLeaf, *table.cells)]
    blanks = {name: columns[name].missing for name in table.marks}
    zeros = {name: is_blank_or_zero(columns, name) for name in table.voids}
    for gaps in (blanks, zeros):
        if sparse := [name for name, own in gaps.items() if holds_for_most_measurements(columns, own)]:
            return sparse
    return [max(blanks, key=lambda name: (blanks[name].sum(), np.sum(zeros.get(name, 0))))]


def is_blank_or_zero(columns: Columns, name: str) -> Bools:
    return columns[name].missing | (columns[name].numbers(name) == 0)


def holds_for_most_measurements(columns: Columns, holds: Bools) -> bool:
    measured = is_measured(columns)
    return bool(2 * (holds & measured).sum() > measured.sum())


def gives_a_dose(columns: Columns, table: DoseTable, like: Columns | None = None) -> Bools:
    """For each row. In a table of new rows, the same columns say so as in the one that it is `like`."""
    found: Bools = np.any([~columns[name].missing for name in dose_columns(like or columns, table)], axis=0)
    for name in table.voids:
        found = found & (columns[name].numbers(name) != 0)
    return found


def gives_any_dose(columns: Columns, like: Columns | None = None) -> Bools:
    found: Bools = np.any([gives_a_dose(columns, doses, like) for doses in columns.model.dose_tables], axis=0)
    return found


def only_gives_a_dose(columns: Columns, like: Columns | None = None) -> Bools:
    """For each row, whether it is there for its dose, and not for a measurement."""
    found = np.zeros(len(columns), bool)
    for mechanism in columns.model.mechanisms:
        for table in mechanism.dose_tables:
            # A row that gives the time of its dose in another column may have a time to measure at, too.
            is_timed_apart = mechanism.time not in columns.model.columns_in(*table.cells)
            has_own_time = is_timed_apart and ~columns[mechanism.time].missing
            found |= gives_a_dose(columns, table, like) & np.logical_not(has_own_time)
    return found & ~is_measured(columns)


def is_measured(columns: Columns) -> Bools:
    measured = np.zeros(len(columns), bool)
    for name in columns.model.response_columns:
        if name in columns.supplied or columns.table.has(columns.model.columns[name].header):
            measured |= ~columns[name].missing
    return measured


def grouped(columns: Columns, table: DoseTable, rows: Ints) -> dict[Key, Ints]:
    """The rows of each level that has doses of its own, in the same order."""
    found: dict[Key, list[int]] = defaultdict(list)
    for row, key in zip(rows.tolist(), columns.keys(table.within, rows), strict=True):
        found[key].append(row)
    return {key: np.array(own) for key, own in found.items()}


def on_every_row(columns: Columns, expr: Expr) -> Floats:
    def value_of(leaf: Expr) -> Floats:
        if isinstance(leaf, MatchesLeaf):
            return (columns[leaf.column].labels() == leaf.text).astype(float)
        assert isinstance(leaf, ColumnLeaf)
        return columns[leaf.name].numbers(leaf.name)

    return np.broadcast_to(Program([expr]).run(value_of)[0], len(columns))


def dose_error(columns: Columns, table: DoseTable, message: str) -> ChalkfitError:
    return columns.model.source.error(table.span, message, DataError)
