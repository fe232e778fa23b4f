"""New columns from the cells of others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError
from chalkfit.tables.column import Column
from chalkfit.tables.conversion import Converted
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Places, end_to_end
from chalkfit.tables.sheet import Settled, Sheet
from chalkfit.tables.spelling import quoted
from chalkfit.tables.unit_sizes import are_same_unit
from chalkfit.tables.units import as_unit, split_header


def column_of(heading: Heading, cells: Settled, markers: frozenset[str], rows: Ints | None = None) -> Column:
    """`rows` says which of the cells each row has."""
    rows = np.arange(len(cells.cells)) if rows is None else rows
    return Column(heading, Sheet.of_settled([cells], markers), 0, rows)


def label_column(heading: Heading, labels: Sequence[str], places: Places, like: Column, rows: Ints) -> Column:
    """Labels that are numbers can be used as such. They are spelt as in the file of the column `like`."""
    sheet = Sheet([np.array(labels, object)], [places], frozenset({""}), like._sheet.separator)
    return Column(heading, sheet, 0, rows)


def at_rows(columns: Sequence[Column], rows: Ints) -> list[Column]:
    """Rows may repeat, and no cell is copied."""
    taken: dict[int, Ints] = {}
    for column in columns:
        if id(column._rows) not in taken:
            taken[id(column._rows)] = column._rows[rows]
    return [replace(column, _rows=taken[id(column._rows)]) for column in columns]


def whole(column: Column) -> Column:
    """Each of its sheet's cells once."""
    return replace(column, _rows=np.arange(len(column._sheet)))


def blanks(source: str, header: str, count: int) -> Settled:
    converted = Converted.empty(count)._replace(missing=np.ones(count, bool))
    return Settled(
        np.full(count, "", object), converted, {}, Places((CellOrigin(source, header),), np.zeros(count, np.intp))
    )


def one_after_another(parts: Sequence[Settled], names_cells: bool = False) -> Settled:
    starts = np.cumsum([0, *(len(part.cells) for part in parts)]).tolist()
    is_alike = len({part.cells.dtype for part in parts}) == 1
    return Settled(
        np.concatenate([part.cells if is_alike else part.cells.astype(object) for part in parts]),
        Converted._make(np.concatenate(arrays) for arrays in zip(*(part.converted for part in parts), strict=True)),
        {start + row: stray for start, part in zip(starts, parts, strict=False) for row, stray in part.strays.items()},
        end_to_end([part.places for part in parts], names_cells),
    )


def shared_unit(columns: Sequence[Column]) -> str:
    """Raises DataError if they have different ones."""
    units = {column: column.unit or _unit_in_header(column) for column in columns}
    with_units = [column for column in columns if units[column]]
    # As in "Mouse 1 (M)" and "Mouse 2 (F)".
    are_letters = all(len(units[column]) == 1 and units[column].isupper() for column in with_units)
    if are_letters:
        return columns[0].unit if len({column.unit for column in columns}) == 1 else ""
    first = with_units[0]
    for column in columns:
        if units[column] and not are_same_unit(units[column], units[first]):
            raise _unlike(first, units[first], column, f"in {units[column]}", "Convert one, or leave it out.")
        if not units[column] and units[first] == "%" and np.nan_to_num(column.readable()[0]).any():
            remedy = "A workbook holds 0.45 where it shows 45%. Save both in one way."
            raise _unlike(first, "%", column, "has plain numbers", remedy)
    return units[first]


def _unit_in_header(column: Column) -> str:
    return as_unit(split_header(column.heading.own)[1]) if column.heading.own.endswith((")", "]")) else ""


def _unlike(first: Column, unit: str, other: Column, what: str, remedy: str) -> DataError:
    one, two = first.places.origin_of(0), other.places.origin_of(0)
    return DataError(
        f"{quoted(one.header)} of {one.source} is in {unit}, but {quoted(two.header)} of {two.source} {what}, so they "
        f"cannot be stacked. {remedy}"
    )
