"""Files, frames and dicts as tables of named columns.

`formats/` gives a file's cells, `finding/` the table among them, and `reshaping/` stacks and joins tables. The other
modules say what a table is, and what its cells mean.
"""

from chalkfit.tables.column import Column
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.frames import table_of
from chalkfit.tables.reading import FileContent, Whereabouts, decode_text, read_table, sheet_names
from chalkfit.tables.table import Table
from chalkfit.tables.writing import csv_bytes, csv_text

__all__ = [
    "Column",
    "FileContent",
    "Table",
    "Wanted",
    "Whereabouts",
    "csv_bytes",
    "csv_text",
    "decode_text",
    "read_table",
    "sheet_names",
    "table_of",
]
