"""Tables in Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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

from chalkfit.arrays import Bools
from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.tables.archives import DAMAGE, check_archive, check_extent, damaged
from chalkfit.tables.capacity import HEAD_ROWS, check_shape
from chalkfit.tables.conversion import Cells
from chalkfit.tables.header import Row, find_header
from chalkfit.tables.layout import DataBlock, lay_out, no_header
from chalkfit.tables.markup import Markup, Place, read_markup
from chalkfit.tables.spelling import UNCALCULATED, header_key, is_number, quoted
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
        markup = _markup(content, source, name)
        grid = _grid(source, sheet, markup.uncalculated)
    head = [Row(number, cells) for number, cells in enumerate(grid[:HEAD_ROWS].tolist(), 1)]
    uncommented = [row for row in head if not (len(row.texts) == 1 and str(row.cells[0]).startswith("# "))]
    header = find_header(uncommented, markers) or find_header(head, markers)
    if header is None:
        raise no_header(f"{source}, sheet {quoted(name)}," if len(book.sheet_names) > 1 else source, head)
    top = header.number
    is_copy = _spread_merged(grid, _merged(sheet, markup), top)
    hidden = [range(rows.start + 1, rows.stop + 1) for rows in markup.hidden]
    body = DataBlock(grid[top:], np.arange(top, len(grid)) + 1, is_copy=is_copy[top:], hidden=hidden)
    return lay_out(source, head, header, body, markers)


def _markup(content: bytes, source: str, sheet: str) -> Markup:
    try:
        return read_markup(content, sheet)
    except DAMAGE as error:
        raise damaged(source, error) from None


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


def _grid(source: str, sheet: CalamineSheet, uncalculated: Sequence[Place]) -> Cells:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # The library takes a formula without a value for an empty cell, so these may lie beyond its last row or column.
    height = max([len(rows), *(row + 1 for row, _ in uncalculated)])
    width = max([len(rows[0]) if rows else 0, *(column + 1 for _, column in uncalculated)])
    check_extent(source, height * width)
    grid = np.full((height, width), "", object)
    for index, row in enumerate(rows):
        grid[index, : len(row)] = [cell if type(cell) is float else _cell(cell) for cell in row]
    for place in uncalculated:
        grid[place] = UNCALCULATED
    return grid


def _cell(cell: object) -> object:
    """Errors, dates and times become text, so that none passes for a number or for an empty cell."""
    if isinstance(cell, CellError):
        return cell.value
    return cell if isinstance(cell, int | float) else str(cell)


def _merged(sheet: CalamineSheet, markup: Markup) -> Sequence[tuple[Place, Place]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return markup.merged


def _spread_merged(grid: Cells, merged: Sequence[tuple[Place, Place]], first_row: int) -> Bools:
    """A cell that is merged down several rows is that of each. Returns the cells that now repeat a number."""
    is_copy = np.zeros(grid.shape, bool)
    for (top, left), (bottom, _) in merged:
        if first_row <= top < len(grid) and left < grid.shape[1]:
            grid[top + 1 : bottom + 1, left] = grid[top, left]
            is_copy[top + 1 : bottom + 1, left] = is_number(grid[top, left])
    return is_copy
