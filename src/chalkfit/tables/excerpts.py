"""Some rows of a table, cut loose from their file so that they can be sent to another process."""

import hashlib
from collections.abc import Sequence

import numpy as np

from chalkfit.tables.sheet import Sheet
from chalkfit.tables.table import Table


def excerpt(table: Table, headers: Sequence[str]) -> Table:
    """These columns of a selection of rows, which read as before but no longer hold on to the whole file."""
    columns = [table.column_at(position) for position in sorted(set(map(table.position, headers)))]
    sheet = Sheet.of_settled([column.settled() for column in columns], columns[0].markers)
    return Table.of(table.source, sheet, [column.heading for column in columns])


def fingerprint(table: Table, *settings: object) -> str:
    """Differs if the settings do, or anything that a fit can learn from the table."""
    digest = hashlib.sha256(repr([settings, table.source, list(table.headings)]).encode())
    for column in table.columns:
        cells, converted, strays, places = column.settled()
        digest.update(repr([cells.tolist(), strays, places.origins]).encode())
        for array in (*converted, places.along):
            digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()
