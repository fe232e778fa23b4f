"""Some rows of a table, cut loose from their file so that they can be sent to another process."""

import hashlib
from collections.abc import Sequence

import numpy as np

from chalkfit.tables.table import Table


def excerpt(table: Table, headers: Sequence[str]) -> Table:
    """These columns of a selection of rows, which read as before but no longer hold on to the whole file."""
    columns = sorted({table.column(header)._index for header in headers})
    # The file's first row comes along unselected, since a message treats that row as a likely second header.
    kept = np.union1d([0], table._rows)
    whole = Table.of(table._sheet.part(columns, kept), [table.headers[n] for n in columns])
    return whole.take(np.searchsorted(kept, table._rows))


def fingerprint(table: Table, *settings: object) -> str:
    """Differs if the settings do, or anything that a fit can learn from the table."""
    sheet, rows = table._sheet, table._rows
    facts = [settings, table.source, table.headers, sheet.row_numbers[rows].tolist()]
    digest = hashlib.sha256(repr(facts).encode())
    for n, cells in enumerate(sheet.columns):
        digest.update(repr([cells[rows].tolist(), sheet.strays(n)]).encode())
        for array in sheet.converted(n):
            digest.update(array[rows].tobytes())
    return digest.hexdigest()
