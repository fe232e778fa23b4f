"""The columns that a model uses. Each keeps the numbers that its cells were read as, so no cell is read twice."""

import json
import zipfile
from typing import Any

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.storage.archive import read_array, read_member
from chalkfit.tables import Table
from chalkfit.tables.conversion import CellFault, Cells, Converted
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import MISSING, guard_formulas


def data_members(bound: BoundModel) -> dict[str, Any]:
    """Columns that the model does not declare are left out: they may be private, and a saved fit is for sending."""
    table = bound.table
    declared = [table.column(column.header) for column in bound.model.file_columns.values()]
    columns = {column.header: column for column in declared}
    members: dict[str, Any] = {
        "data/table.json": {
            "source": table.source,
            "columns": [{"header": header, "is_numeric": column.is_numeric} for header, column in columns.items()],
        },
        "data/rows.npy": np.asarray(table.row_numbers, np.int64),
    }
    for n, column in enumerate(columns.values()):
        members[f"data/{n}/cells.json"] = np.where(column.missing, None, column.labels()).tolist()  # type: ignore[call-overload]
        if column.is_numeric:
            members[f"data/{n}/numbers.npy"], members[f"data/{n}/limits.npy"] = column.measurements()
    return members


def read_data(archive: zipfile.ZipFile) -> Table:
    described = json.loads(read_member(archive, "data/table.json"))
    rows = read_array(archive, "data/rows.npy", (None,)).astype(np.intp)
    columns = [_column(archive, n, len(rows), column["is_numeric"]) for n, column in enumerate(described["columns"])]
    settled: dict[int, Any] = {n: (converted, {}) for n, (_, converted) in enumerate(columns)}
    sheet = Sheet(str(described["source"]), [cells for cells, _ in columns], rows, MISSING, settled=settled)
    return Table.of(sheet, [str(column["header"]) for column in described["columns"]])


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
