"""Tables in memory: data frames, and dicts of arrays or lists."""

import sys
from collections.abc import Mapping, Set
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from chalkfit.errors import DataError
from chalkfit.tables.capacity import check_shape
from chalkfit.tables.conversion import Cells
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import MISSING, label, quoted
from chalkfit.tables.table import Table

SOURCE = "the data"


def read_columns(data: Any, markers: frozenset[str]) -> Table:
    """A user's frame may have come from a file, with the file's summary rows."""
    headers, columns = _named_cells(data)
    no_gaps = np.zeros(len(columns[0]), bool)
    sheet = Sheet(columns, _places(headers, columns), markers, after_gap=no_gaps, row_names=_row_names(data))
    return Table.of(SOURCE, sheet, [replace(Heading.named(header), place=n) for n, header in enumerate(headers, 1)])


def _places(headers: list[str], columns: list[Cells]) -> list[Places]:
    numbers = np.arange(1, len(columns[0]) + 1)
    return [Places((CellOrigin(SOURCE, header),), numbers) for header in headers]


def _row_names(data: Any) -> Cells | None:
    """A pandas index of text, which is where `describe` puts "mean" and "std"."""
    pandas = sys.modules.get("pandas")
    is_text = pandas and isinstance(data, pandas.DataFrame) and data.index.dtype.kind == "O"
    return _cells(data.index.to_list()) if is_text else None


def table_of(columns: Mapping[str, Any]) -> Table:
    """For cells that chalkfit made itself, in which every row is meant."""
    headers, cells = _named_cells(columns)
    return Table.of(SOURCE, Sheet(cells, _places(headers, cells), MISSING), map(Heading.named, headers))


def _named_cells(data: Any) -> tuple[list[str], list[Cells]]:
    named = list(data.items()) if isinstance(data, Mapping) else _frame_columns(data)
    headers = [label(str(name)) for name, _ in named]
    for header, (_, values) in zip(headers, named, strict=True):
        if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__len__") or _ndim(values) != 1:
            raise DataError(
                f"{SOURCE}, column {quoted(header)}: a column is a list or a one-dimensional array, not this "
                f"{type(values).__name__}. Write a single value as [value], and give each column its own name."
            )
    size = max((len(values) for _, values in named), default=0)
    check_shape(SOURCE, size, len(named))
    if not size:
        raise DataError("The data have no rows.")
    return headers, [_padded(_cells(values), size) for _, values in named]


def _ndim(values: Any) -> int:
    return getattr(values, "ndim", 1)


def _frame_columns(data: Any) -> list[tuple[Any, Any]]:
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    import narwhals

    try:
        frame = narwhals.from_native(data)
    except TypeError:
        raise DataError(
            f"The data must be a file's path, a data frame or a dict of columns, not {type(data).__name__}. "
            'For one array, write {"y": values}.'
        ) from None
    except narwhals.exceptions.DuplicateError:
        # Only pandas allows them, and they are an error only when the model asks for one.
        return list(data.items())
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    check_shape(SOURCE, *frame.shape)
    # Through a list, a column with gaps keeps its booleans and its long whole numbers.
    columns: list[tuple[Any, Any]] = [
        (series.name, series.to_numpy() if _is_plain(series) else series.to_list()) for series in frame.iter_columns()
    ]
    index = narwhals.maybe_get_index(frame)
    if index is not None:
        levels = [name for name in index.names if name is not None and name not in frame.columns]
        columns += [(name, index.get_level_values(name).to_list()) for name in dict.fromkeys(levels)]
    return columns


def _is_plain(series: Any) -> bool:
    import narwhals

    if series.dtype in (narwhals.Int128, narwhals.UInt128):  # NumPy has no such type.
        return False
    return series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count())


def _cells(values: Any) -> Cells:
    """A copy, so that later changes to the caller's data do not reach the table."""
    if isinstance(values, np.ma.MaskedArray):
        cells = _cells(values.data).astype(object)
        cells[np.ma.getmaskarray(values)] = ""
        return cells
    kind = values.dtype.kind if isinstance(getattr(values, "dtype", None), np.dtype) else "O"
    if kind in "biuf":
        return np.array(values)
    return np.array([_cell(value) for value in values], object)


def _cell(value: Any) -> object:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return "" if np.isnat(value) else str(value)
    if isinstance(value, int | np.integer):
        return int(value) if -1e308 < value < 1e308 else np.inf
    if isinstance(value, float | Real | Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    pandas = sys.modules.get("pandas")
    if value is None or value is np.ma.masked or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return np.nan
    return str(value)


def _padded(cells: Cells, size: int) -> Cells:
    if len(cells) == size:
        return cells
    gap = size - len(cells)
    return np.concatenate([cells, np.full(gap, np.nan, cells.dtype if cells.dtype.kind == "f" else object)])
