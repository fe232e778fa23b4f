"""Files, frames and dicts as tables of named columns.

`formats/` gives a file's cells, `finding/` the table among them, and `reshaping/` stacks and joins tables. The other
modules say what a table is, and what its cells mean.

Choices, and their reasons:

- No rule knows a vendor. Each changes its layout with its settings and its version.
- Only words end a table: a header, or the names of settings and summaries. Rules on the shape of the numbers cut sparse
  tables short. A row that is wrongly kept ends in an error; one that is left out is lost.
- A column that repeats is a view with repeated rows. Stacking half of 1,536 wells would otherwise copy the other half
  768 times. It also shows a measurement that would count twice.
- Cells are converted before they are stacked, and keep their `Places`. Decimal marks and summary rows can be judged
  only as the file has them, and errors name the file's cell.
- Binding sees only the finished table, in which a stack or a time has a header of its own. Saved fits, simulations and
  the groups of `--by` then need no case of their own.
- `45%` is 45. It is the number that the user sees, and writes priors for.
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
