"""Some rows of a table, cut loose from their file so that they can be sent to another process."""

import hashlib
from collections.abc import Sequence

import numpy as np

from chalkfit.tables.conversion import Converted, Sheet
from chalkfit.tables.table import Table


class _ConvertedSheet(Sheet):
    """Some cells of a sheet, with the numbers that they are in the whole: other rows may settle what 1,234 means."""

    def __init__(self, whole: Sheet, columns: Sequence[int], rows: np.ndarray) -> None:
        cells = [whole.columns[n][rows] for n in columns]
        super().__init__(whole.source, cells, whole.row_numbers[rows], whole.markers, whole.separator)
        self.parts = [Converted(*(array[rows] for array in whole.converted(n))) for n in columns]

    def converted(self, index: int) -> Converted:
        return self.parts[index]


def excerpt(table: Table, headers: Sequence[str]) -> Table:
    """These columns of a selection of rows, which read as before but no longer hold on to the whole file."""
    columns = sorted({table.column(header)._index for header in headers})
    # The file's first row comes along unselected, since a message treats that row as a likely second header.
    kept = np.union1d([0], table._rows)
    summaries = {n: table._summaries[row] for n, row in enumerate(kept.tolist()) if row in table._summaries}
    sheet = _ConvertedSheet(table._sheet, columns, kept)
    return Table.of(sheet, [table.headers[n] for n in columns], summaries).take(np.searchsorted(kept, table._rows))


def fingerprint(table: Table, *settings: object) -> str:
    """Differs if the settings do, or anything that a fit can learn from the table."""
    sheet, rows = table._sheet, table._rows
    facts = [settings, table.source, table.headers, sheet.row_numbers[rows].tolist(), table._summaries]
    digest = hashlib.sha256(repr(facts).encode())
    for n, cells in enumerate(sheet.columns):
        digest.update(repr(cells[rows].tolist()).encode())
        for array in sheet.converted(n):
            digest.update(array[rows].tobytes())
    return digest.hexdigest()
