"""Which levels exist, and where each parameter sits in the flat vector of all of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Ints
from chalkfit.binding.columns import Columns
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.errors import DataError, listing
from chalkfit.expressions import Expr, leaves
from chalkfit.language import Definition, Model, Parameter
from chalkfit.language.leaves import SummaryLeaf
from chalkfit.language.source import Span

if TYPE_CHECKING:
    from chalkfit.binding.mechanisms import Solving

# One level: a cell from each column of an index.
Key = tuple[str, ...]
# For each index, the number of each level, in the order of the file.
Levels = Mapping[tuple[str, ...], Mapping[Key, int]]


@dataclass(frozen=True)
class Layout:
    columns: Columns
    rows: Ints  # the rows that give rise to levels
    levels: Levels
    positions: Mapping[str, Ints]  # by parameter
    solving: Solving | None = None  # if the model has states

    @property
    def dimension(self) -> int:
        return sum(map(len, self.positions.values()))

    def labels(self, item: Parameter | Definition) -> list[str]:
        """What each level is reported as."""
        return [f"{item.name}[{', '.join(key)}]" if key else item.name for key in self.levels[item.index]]

    def row_of_each_level(self, index: tuple[str, ...], exprs: list[Expr], span: Span) -> Ints:
        """A row that stands for each level. Whatever else the expressions use must be the same within a level."""
        model = self.columns.model
        others = tuple(name for name in model.columns_in(*exprs) if name not in index)
        rows = np.intersect1d(self.rows, self.columns.complete([*index, *others]), assume_unique=True)
        first: dict[Key, tuple[int, Key]] = {}
        for row, key, cells in zip(rows, self.columns.keys(index, rows), self.columns.keys(others, rows), strict=True):
            earlier_row, earlier = first.setdefault(key, (row, cells))
            if cells != earlier:
                name, this, that = next(item for item in zip(others, cells, earlier, strict=True) if item[1] != item[2])
                column = self.columns[name]
                level = " and ".join(index)
                raise model.source.error(
                    span,
                    f"each {level} needs one {name}, but {level} '{', '.join(key)}' has '{that}' "
                    f"({column.place(earlier_row)}) and '{this}' ({column.place(row)}). "
                    f"Correct the data, or write [{', '.join((*index, name))}] if these are different things.",
                    DataError,
                )
        if lacking := [key for key in self.levels[index] if key not in first]:
            message = (
                f"{' and '.join(index)} '{', '.join(lacking[0])}' has no value for {' and '.join(others)}. Fill it in."
            )
            raise model.source.error(span, message, DataError)
        return np.array([first[key][0] for key in self.levels[index]], dtype=np.intp)


def lay_out(columns: Columns, rows: Ints) -> Layout:
    """Its columns have a model that knows what these rows settle, such as a mean."""
    if leaves(SummaryLeaf, *columns.model.expressions):
        from chalkfit.binding.summaries import with_known_summaries

        columns = with_known_summaries(columns, rows)
    solving = None
    if columns.model.mechanisms:
        from chalkfit.binding.mechanisms import prepare_solving, with_fixed_columns

        columns = with_fixed_columns(columns, rows)
        solving = prepare_solving(columns, rows)
    levels = find_levels(columns, rows)
    return Layout(columns, rows, levels, place_parameters(columns.model, levels), solving)


def find_levels(columns: Columns, rows: Ints) -> Levels:
    model = columns.model
    levels: dict[tuple[str, ...], dict[Key, int]] = {(): {(): 0}}
    items: list[Parameter | Definition] = [*model.parameters.values(), *model.definitions.values()]
    for item in items:
        if item.index not in levels:
            present = np.intersect1d(rows, columns.complete(list(item.index)), assume_unique=True)
            levels[item.index] = {key: n for n, key in enumerate(dict.fromkeys(columns.keys(item.index, present)))}
            if not len(present):
                message = (
                    f"no usable row of {columns.table.source} has a {' and a '.join(item.index)}. Fill in the levels."
                )
                raise model.source.error(item.span, message, DataError)
    return levels


def place_parameters(model: Model, levels: Levels) -> dict[str, Ints]:
    positions = {}
    count = 0
    for parameter in model.parameters.values():
        size = len(levels[parameter.index])
        positions[parameter.name] = np.arange(count, count + size)
        count += size
        if count > capacity.PARAMETERS:
            raise model.source.error(parameter.span, _too_many(model, parameter, size))
    return positions


def _too_many(model: Model, parameter: Parameter, levels: int) -> str:
    limit = f"the model passes the limit of {capacity.PARAMETERS:,} parameters."
    if not (hidden := hidden_parameters(model)) or (parameter not in hidden and levels > capacity.PARAMETERS):
        question = "Is this column a measurement rather than a group?"
        return f"with the {levels:,} levels here, {limit} {question} To fit groups separately, use --by."
    names = listing(own.name for own in hidden)
    return (
        f"with a value of {names} for every row, {limit} Fit a part of the rows with --where, or groups separately "
        "with --by. If several rows share one true value, index it by a column that names it, in place of row."
    )
