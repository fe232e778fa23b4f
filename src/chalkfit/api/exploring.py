"""`chalkfit.explore`."""

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import DataLike, Markers, check_level
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.shown import shown
from chalkfit.api.unshaped import read_once, read_unshaped
from chalkfit.display.exploration import render_exploration
from chalkfit.errors import OptionError
from chalkfit.exploration.looking import can_split, explore_table
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.report.contents import EXPLORATION
from chalkfit.settings import LEVEL


def explore(
    data: DataLike,
    *,
    by: str | None = None,
    x: str | None = None,
    y: str | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    level: float = LEVEL,
    out: PathLike | None = None,
    pdf: bool = False,
) -> ExplorationResult:
    """Look at a table before fitting: its columns, their types and their missing cells.

    It says which cells were read, lists the file's other tables, and gives the `data` lines for a wide table.

    Args:
        data: The table, as for `fit`.
        by: The header of a column that splits the rows into groups. For a wide table it may be the
            name for the stacked headers, such as "well".
        x: With `out`, the header for the scatter plot's horizontal axis.
        y: With `out`, the header for its vertical axis, or a pattern such as "Rep *".
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        level: The confidence of the ECDFs' bands, between 0 and 1.
        out: A folder for a report with scatter plots and ECDFs.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        A summary of the `columns`. It prints as a table, and `figures.scatter` and `figures.ecdf`
        draw it.

    Raises:
        DataError: The data cannot be read.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    check_level(level)
    if out is None and (pdf or x is not None or y is not None):
        raise OptionError("--x, --y and --pdf are for the figures. Add --out FOLDER, to say where they go.")
    check_folder(out, EXPLORATION, pdf)
    data, options = read_once(data, DataOptions(where, missing, sheet, range, transpose, join))
    tables = read_unshaped(data, options, names=[x, y])
    # A file's table of results may have a column "Well" too, so `by` finds the table only where it has to.
    if by is not None and not can_split(tables, by):
        tables = read_unshaped(data, options, names=[by, x, y])
    found = shown(explore_table(tables, by, x, y, level), render_exploration)
    if out is not None:
        from chalkfit.report import write_exploration

        write_exploration(found, out, x=x, y=y, pdf=pdf)
    return found
