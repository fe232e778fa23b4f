"""The cells of Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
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

from chalkfit.errors import DataError
from chalkfit.tables.areas import Area
from chalkfit.tables.capacity import MAX_CELLS, check_shape
from chalkfit.tables.conversion import Cells
from chalkfit.tables.finding.page import Page
from chalkfit.tables.formats.archives import DAMAGE, check_archive, check_extent, damaged
from chalkfit.tables.formats.markup import Markup, Place, read_markup
from chalkfit.tables.formats.sheets import named_sheet
from chalkfit.tables.spelling import UNCALCULATED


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


def workbook_pages(content: bytes, source: str, wanted: str | None) -> list[Page]:
    """That of the wanted sheet, or those of all visible sheets that are not empty."""
    with opened(content, source) as book:
        names = _visible(book, source) if wanted is None else [named_sheet(book.sheet_names, source, wanted)]
        pages: dict[str, Page] = {}
        for name in names:
            pages[name] = _page(content, source, name, _load(book, source, name))
            if sum(page.cells.size for page in pages.values()) > MAX_CELLS:
                raise DataError(f"{source} has more than {MAX_CELLS:,} cells in all. Choose a sheet with --sheet.")
        has_several = len(book.sheet_names) > 1
    filled = {name: page for name, page in pages.items() if page.cells.size}
    is_named = len(filled) > 1 or (has_several and wanted is not None)
    return [replace(page, sheet=name if is_named else None) for name, page in filled.items()]


def _page(content: bytes, source: str, name: str, sheet: CalamineSheet) -> Page:
    markup = _markup(content, source, name)
    corners = _merged(sheet, markup)
    return replace(
        Page.of(source, _grid(source, sheet, markup.uncalculated)),
        merged=[Area(top + 1, left + 1, bottom + 1, right + 1) for (top, left), (bottom, right) in corners],
        hidden=[range(rows.start + 1, rows.stop + 1) for rows in markup.hidden],
    )


def _markup(content: bytes, source: str, sheet: str) -> Markup:
    try:
        return read_markup(content, sheet)
    except DAMAGE as error:
        raise damaged(source, error) from None


def _visible(book: CalamineWorkbook, source: str) -> list[str]:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not names:
        raise DataError(f"{source} has no visible sheet with data. If the sheet is hidden, name it with --sheet.")
    return names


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
    return cell if isinstance(cell, int | float) else str(cell).replace("\0", "")


def _merged(sheet: CalamineSheet, markup: Markup) -> Sequence[tuple[Place, Place]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return markup.merged
