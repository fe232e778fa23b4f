"""How large a table may be. The sizes are checked before the memory is spent."""

from chalkfit.errors import DataError

MAX_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 20_000_000
MAX_WORKBOOK_CELLS = 10_000_000
MAX_CELL_LENGTH = 100_000
MAX_LINE_LENGTH = 1_000_000
MAX_TABLES = 5_000  # on one sheet
# In a longer stretch of rows without numbers, a header is looked for in this many from each end.
HEAD_ROWS = 300


def check_size(source: str, count: int, most: int, what: str) -> None:
    if count > most:
        raise DataError(
            f"{source} has more than {most:,} {what}, which is the limit. "
            "Copy only the rows and columns that the model needs into a new file."
        )


def check_growth(source: str, rows: int, step: str) -> None:
    """`step` says what would give so many rows."""
    if rows > MAX_ROWS:
        raise DataError(
            f"{source}: {step[0].lower()}{step[1:]} would give {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            "Fit a part at a time."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    check_size(source, rows, MAX_ROWS, "rows")
    check_size(source, columns, MAX_COLUMNS, "columns")
    check_size(source, rows * columns, MAX_CELLS, "cells (rows × columns, empty ones included)")
