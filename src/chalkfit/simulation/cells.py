"""A table's columns as plain arrays under the model's names, which can be changed and made a table again."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools
from chalkfit.binding.columns import Columns
from chalkfit.binding.roles import level_columns
from chalkfit.language import Model
from chalkfit.tables import Column, Table, table_of

Cells = dict[str, NDArray[Any]]

# Up to here a float holds every whole number, with room to spare. Larger ones keep their exponent.
_LARGEST_WHOLE = 1e15


def cells_in(columns: Columns) -> Cells:
    """Those of the model's columns that the table has, in a form that reads back the same in any table."""
    model = columns.model
    labelled = level_columns(model) - set(model.response_columns).intersection(model.number_columns)
    found = {}
    for name, declared in model.file_columns.items():
        if name in columns.supplied or columns.table.has(declared.header):
            column = columns[name]
            is_numbers = name in model.number_columns and name not in labelled
            found[name] = _measurements(column, name) if is_numbers else column.labels()
    return found


def _measurements(column: Column, name: str) -> NDArray[Any]:
    values, marks = column.measurements(name)
    if not marks.any():
        return values
    cells = values.astype(object)
    for row in np.flatnonzero(marks):
        includes_limit = not set(column.text_at(row)).isdisjoint("=≤≥")
        cells[row] = f"{'<' if marks[row] < 0 else '>'}{'=' if includes_limit else ''}{values[row].item()!r}"
    return cells


def stacked_cells(parts: Sequence[Cells], sizes: Sequence[int]) -> Cells:
    """One below the other. A column that a part lacks is blank there."""
    found = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [part.get(name, np.full(size, np.nan)) for part, size in zip(parts, sizes, strict=True)]
        found[name] = np.concatenate(pieces)
    return found


def is_blank(cells: NDArray[Any]) -> Bools:
    return np.isin(cells.astype(str), ("", "nan"))


def by_header(model: Model, cells: Cells) -> dict[str, NDArray[Any]]:
    return {model.columns[name].header: values for name, values in cells.items()}


def table_of_cells(model: Model, cells: Cells) -> Table:
    return table_of(by_header(model, cells))


def without_point(cell: Any) -> Any:
    """Whole numbers are written as 3, not as 3.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < _LARGEST_WHOLE
    return int(cell) if is_whole else cell
