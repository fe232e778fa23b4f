"""Tables in Excel and OpenDocument workbooks."""

import datetime
import io

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from chalkfit.errors import DataError, listing
from chalkfit.tables.header import Row, find_header
from chalkfit.tables.layout import lay_out, no_header
from chalkfit.tables.limits import HEAD_ROWS, check_shape
from chalkfit.tables.spelling import header_key, quoted
from chalkfit.tables.table import Table


def read_workbook(content: bytes, source: str, markers: frozenset[str], wanted: str | None) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            s.name
            for s in book.sheets_metadata
            if s.typ == SheetTypeEnum.WorkSheet and s.visible == SheetVisibleEnum.Visible
        ]
        names = [n for n in names if header_key(n) == header_key(wanted)] if wanted else names
        sheets = [s for n in names if (s := book.get_sheet_by_name(n, load_merged_cells=False)).height]
    except (CalamineError, PasswordError) as error:
        raise DataError(f"{source} cannot be read as a workbook: {error}") from None
    if len(sheets) != 1:
        raise DataError(f"{source} has the sheets {listing(map(quoted, book.sheet_names))}. Choose one with --sheet.")
    rows = [[_cell(c) for c in row] for row in sheets[0].to_python(skip_empty_area=False, preserve_errors=True)]
    check_shape(source, len(rows), len(rows[0]))
    head = [Row(number, row) for number, row in enumerate(rows[:HEAD_ROWS], 1)]
    header = find_header(head, markers)
    if header is None:
        raise no_header(source, head)
    grid = np.array(rows, object)[header.number :]
    return lay_out(source, head, header, grid, np.arange(len(grid)) + header.number + 1, markers)


def _cell(cell: object) -> object:
    if isinstance(cell, CellError):
        return cell.value
    return str(cell) if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) else cell
