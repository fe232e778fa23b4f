"""The columns that a model uses. Each keeps the numbers that its cells were read as, so no cell is read twice."""

import json
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.storage.archive import read_array, read_member
from chalkfit.tables import Table
from chalkfit.tables.capacity import MAX_ROWS
from chalkfit.tables.conversion import CellFault, Cells, Converted
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.sheet import Settled, Sheet
from chalkfit.tables.spelling import MISSING, guard_formulas


def data_members(bound: BoundModel) -> dict[str, Any]:
    """Columns that the model does not declare are left out: they may be private, and a saved fit is for sending."""
    table = bound.table
    asked: dict[str, list[str]] = {}  # by a column's header, what the model calls for, such as "column 2"
    for declared in bound.model.file_columns.values():
        asked.setdefault(table.column(declared.header).header, []).append(declared.header)
    rows = np.asarray(table.row_numbers, np.int64)
    members: dict[str, Any] = {"data/rows.npy": rows}
    described = []
    for n, (header, names) in enumerate(asked.items()):
        column = table.column(header)
        described.append({"header": header, "is_numeric": column.is_numeric, "names": names, "unit": column.unit})
        members[f"data/{n}/cells.json"] = np.where(column.missing, None, column.labels()).tolist()  # type: ignore[call-overload]
        if column.is_numeric:
            members[f"data/{n}/numbers.npy"], members[f"data/{n}/limits.npy"] = column.measurements()
        places = column.places
        origins = [[origin.source, origin.header, origin.number, origin.is_row] for origin in places.origins]
        described[-1] |= {"origins": origins, "names_cells": places.names_cells}
        if len(origins) > 1 or not np.array_equal(places.along, rows):
            which = np.zeros(len(rows)) if places.which is None else places.which
            members[f"data/{n}/places.npy"] = np.array([which, places.along], np.int32)
    return {"data/table.json": {"source": table.source, "columns": described}, **members}


def read_data(archive: zipfile.ZipFile) -> Table:
    described = json.loads(read_member(archive, "data/table.json"))
    source = str(described["source"])
    rows = read_array(archive, "data/rows.npy", (None,)).astype(np.intp)
    columns, headings = [], []
    for n, column in enumerate(described["columns"]):
        cells, converted = _column(archive, n, len(rows), column["is_numeric"])
        columns.append(Settled(cells, converted, {}, _places(archive, n, column, source, rows)))
        heading = Heading.named(str(column["header"]), str(column.get("unit", "")))
        headings.append(replace(heading, others=tuple(map(str, column.get("names", ())))))
    return Table.of(source, Sheet.of_settled(columns, MISSING), headings)


def _places(archive: zipfile.ZipFile, n: int, column: dict[str, Any], source: str, rows: Ints) -> Places:
    """Release 0.1.0 read every column from one file, as it stood."""
    listed = column.get("origins", [[source, column["header"], 0, False]])
    origins = tuple(
        CellOrigin(str(file), str(header), int(number), bool(is_row)) for file, header, number, is_row in listed
    )
    which, along = np.zeros(len(rows), np.intp), rows
    if f"data/{n}/places.npy" in archive.namelist():
        which, along = read_array(archive, f"data/{n}/places.npy", (2, len(rows))).astype(np.intp)
    numbers = [origin.number for origin in origins]
    if min(which.min(), along.min(), *numbers) < 0 or which.max() >= len(origins) or max(numbers) > 2 * MAX_ROWS:
        raise ValueError(f"the places of data/{n} are not those of cells")
    return Places(origins, along, which, bool(column.get("names_cells")))


def _column(archive: zipfile.ZipFile, n: int, size: int, is_numeric: bool) -> tuple[Cells, Converted]:
    texts = json.loads(read_member(archive, f"data/{n}/cells.json"))
    if len(texts) != size:
        raise ValueError(f"data/{n}/cells.json has {len(texts)} cells for {size} rows")
    missing = np.array([text is None for text in texts], bool)
    # Reading a label strips the apostrophe that guards a formula. These have been read once, so it is put back.
    cells = np.array([guard_formulas(text) if text and "'" in text else text or "" for text in texts], object)
    blank = Converted.empty(size)._replace(missing=missing)
    if not is_numeric:
        return cells, blank._replace(faults=np.where(missing, CellFault.NONE, CellFault.TEXT).astype(np.int8))
    numbers, limits = (read_array(archive, f"data/{n}/{name}.npy", (size,)) for name in ("numbers", "limits"))
    return cells, blank._replace(values=numbers.astype(float), marks=limits.astype(np.int8))
