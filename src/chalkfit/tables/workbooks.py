"""Tables in Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.tables.archives import check_archive, check_extent, damaged
from chalkfit.tables.conversion import Cells
from chalkfit.tables.header import Row, find_header
from chalkfit.tables.layout import lay_out, no_header
from chalkfit.tables.limits import HEAD_ROWS, check_shape
from chalkfit.tables.spelling import header_key, is_number, quoted
from chalkfit.tables.table import Table


@contextmanager
def opened(content: bytes, source: str) -> Iterator[CalamineWorkbook]:
    if content.startswith(b"PK"):
        check_archive(content, source)
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except BaseException as error:
        # A panic in the library's Rust arrives as a BaseException of a class that cannot be imported.
        if isinstance(error, CalamineError | OSError | OverflowError) or type(error).__name__ == "PanicException":
            raise damaged(source, error) from None
        raise


def read_workbook(content: bytes, source: str, markers: frozenset[str], wanted: str | None) -> Table:
    with opened(content, source) as book:
        name = _only_sheet(book, source) if wanted is None else _named_sheet(book, source, str(wanted))
        sheet = _load(book, source, name)
        grid = _grid(sheet)
    head = [Row(number, cells) for number, cells in enumerate(grid[:HEAD_ROWS].tolist(), 1)]
    uncommented = [row for row in head if not (len(row.texts) == 1 and str(row.cells[0]).startswith("# "))]
    header = find_header(uncommented, markers) or find_header(head, markers)
    if header is None:
        raise no_header(f"{source}, sheet {quoted(name)}," if len(book.sheet_names) > 1 else source, head)
    _spread_merged_labels(grid, sheet, header.number)
    numbers = np.arange(header.number, len(grid)) + 1
    return lay_out(source, head, header, grid[header.number :], numbers, markers)


def _named_sheet(book: CalamineWorkbook, source: str, wanted: str) -> str:
    names = book.sheet_names
    found = [wanted] if wanted in names else [name for name in names if header_key(name) == header_key(wanted)]
    if len(found) != 1:
        raise DataError(
            f"{source} has no sheet {quoted(wanted)}. Its sheets are {listing(map(quoted, names))}."
            + did_you_mean(wanted, filter(str.isprintable, names))
        )
    return found[0]


def _only_sheet(book: CalamineWorkbook, source: str) -> str:
    """The one visible sheet with data. Beside a sheet with numbers, a sheet without any is taken for notes."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        with_text, with_numbers = [], []
        for name in names:
            sheet = _load(book, source, name)
            if sheet.height:
                with_text.append(name)
                if any(is_number(_cell(cell)) for row in sheet.iter_rows() for cell in row if cell != ""):
                    with_numbers.append(name)
        names = with_numbers or with_text
    if not names:
        raise DataError(f"{source} has no visible sheet with data. If the sheet is hidden, name it with --sheet.")
    if len(names) > 1:
        raise DataError(
            f"{source} has data in the sheets {listing(map(quoted, names))}. "
            f"Choose one, as in --sheet {quoted(names[0])}."
        )
    return names[0]


def _load(book: CalamineWorkbook, source: str, name: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end:
        rows, columns = sheet.end[0] + 1, sheet.end[1] + 1
        check_extent(source, rows * columns)
        check_shape(source, rows, columns)
    return sheet


def _grid(sheet: CalamineSheet) -> Cells:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = np.empty((len(rows), len(rows[0]) if rows else 0), object)
    for index, row in enumerate(rows):
        grid[index] = [cell if type(cell) is float else _cell(cell) for cell in row]
    return grid


def _cell(cell: object) -> object:
    """Errors, dates and times become text, so that none passes for a number or for an empty cell."""
    if isinstance(cell, CellError):
        return cell.value
    return cell if isinstance(cell, int | float) else str(cell)


def _spread_merged_labels(grid: Cells, sheet: CalamineSheet, first_row: int) -> None:
    """A label merged down several rows is that of each. A number is not copied: it may be a single measurement."""
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if first_row <= top < len(grid) and left < grid.shape[1] and not is_number(grid[top, left]):
                grid[top : bottom + 1, left] = grid[top, left]
