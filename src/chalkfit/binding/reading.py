"""What a model changes in how its table is read."""

from dataclasses import replace
from functools import partial

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.columns import Columns
from chalkfit.binding.conditions import rows_where
from chalkfit.errors import DataError
from chalkfit.expressions import Expr, Program
from chalkfit.language import Model, StatedLimit
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, column_leaf
from chalkfit.tables import Table


def columns_for(model: Model, table: Table) -> Columns:
    return Columns(_with_units_of(table, model), _with_stated_limits(model, as_used_by(model, table)))


def _with_units_of(table: Table, model: Model) -> Model:
    """A column for which the model states no unit has the file's."""
    found = {}
    for name in model.number_columns:
        column = model.columns[name]
        if (
            not column.unit
            and len(table.headings.find(column.header)) == 1
            and (unit := table.column(column.header).unit)
        ):
            found[name] = replace(column, unit=unit)
    return replace(model, columns={**model.columns, **found}) if found else model


def as_used_by(model: Model, table: Table) -> Table:
    def headers(names: list[str]) -> list[str]:
        return [model.columns[name].header for name in names]

    ends = model.columns_in(*(likelihood.response for likelihood in model.likelihoods if likelihood.ends))
    return table.used_as(headers(model.number_columns), headers(model.response_columns), headers(ends))


def _with_stated_limits(model: Model, table: Table) -> Table:
    """As if the cells that `censored right at 40 if ...` names had been typed as limits."""
    columns = Columns(model, table)
    for rule in model.stated_limits:
        names = [rule.column, *model.columns_in(rule.condition, rule.limit)]
        # A table of new readings, or one to simulate on, may lack them.
        if not all(table.has(model.columns[name].header) for name in names):
            continue
        header = model.columns[rule.column].header
        # A cell that is typed as a limit, or that an earlier clause has taken, keeps its own.
        is_open = table.column(header).readable()[1] == 0
        rows = np.flatnonzero(rows_of(columns, rule) & is_open)
        if not len(rows):
            continue
        limits = limits_of(columns, rule)[rows]
        if (is_unknown := ~np.isfinite(limits)).any():
            place = table.column(header).place(int(rows[np.argmax(is_unknown)]))
            message = f"{place} is censored, but its limit is missing. Fill that in."
            raise model.source.error(rule.span, message, DataError)
        table = table.with_limits(header, rows, limits, rule.mark)
    return table


def rows_of(columns: Columns, rule: StatedLimit) -> Bools:
    def value_of(leaf: Expr) -> Floats:
        if isinstance(leaf, MatchesLeaf):
            return columns[leaf.column].holds(leaf.text).astype(float)
        if leaf is column_leaf(rule.column):  # Its words are about to be replaced, so they are no error here.
            return columns[rule.column].readable()[0]
        return _numbers(columns, leaf)

    return rows_where(rule.condition, value_of, len(columns))


def limits_of(columns: Columns, rule: StatedLimit) -> Floats:
    """For every row, NaN where it is not known."""
    limits = Program([rule.limit]).run(partial(_numbers, columns))[0]
    return np.broadcast_to(limits, (len(columns),))


def _numbers(columns: Columns, leaf: Expr) -> Floats:
    assert isinstance(leaf, ColumnLeaf)
    return columns[leaf.name].numbers(leaf.name)
