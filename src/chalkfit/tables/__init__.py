"""Files, frames and dicts as tables of named columns."""

from chalkfit.tables.column import Column
from chalkfit.tables.frames import table_of
from chalkfit.tables.reading import decode_text, read_bytes, read_table, sheet_names
from chalkfit.tables.table import Table
from chalkfit.tables.writing import csv_text

__all__ = ["Column", "Table", "csv_text", "decode_text", "read_bytes", "read_table", "sheet_names", "table_of"]
