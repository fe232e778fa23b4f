"""The report of a table, before any model."""

from pathlib import Path

from chalkfit import figures
from chalkfit.display import exploration as wording
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.report.contents import EXPLORATION
from chalkfit.report.document import Album, Document, Notice, Part, Rows, Verbatim
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import file_name
from chalkfit.tables import csv_text

_COLUMNS = (
    "header",
    "kind",
    "present",
    "missing",
    "distinct",
    "limits",
    "minimum",
    "median",
    "maximum",
    "problem",
    "unit",
    "read_with",
)


def write_exploration(
    found: ExplorationResult, folder: Folder, *, x: str | None = None, y: str | None = None, pdf: bool = False
) -> tuple[Path, ...]:
    """Write the report of a table, with scatter plots and ECDFs.

    Args:
        found: What `chalkfit.explore` returned.
        folder: Where to write. Earlier results of the same command there are replaced, and no other
            file is.
        x: The header for the scatter plot's horizontal axis.
        y: The header for its vertical axis.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        The paths of the files.

    Raises:
        ChalkfitError: `x` or `y` is no column of numbers, or the folder cannot be written or holds
            files that would be lost.
    """
    album = Album.for_folder(pdf)
    name = file_name(found.source)
    lead: list[Part] = [wording.overview(found).replace(found.source, name, 1), *found.table.told]
    lead += [Notice("warn", problem.replace(found.source, name)) for problem in wording.problems(found)]
    lead += [f"Note: {note}" for note in found.notes]
    columns: list[Part] = [Rows(wording.HEADERS, [wording.cells(column) for column in found.listed])]
    if found.by:
        columns.append(wording.group_sizes(found))
    if found.wide:
        columns += [wording.on_stacking(found), Verbatim("\n".join(found.data_lines))]
    tables = wording.found_tables(found)
    # Stacked columns with nothing to run along are not pairs, and are seen in their ECDFs.
    has_pairs = found.along is not None if found.wide else len(found.measured) > 1
    has_pairs = has_pairs or x is not None or not found.means_the_stack(y)
    sections: dict[str, list[Part]] = {
        "Columns": columns,
        "Tables in the file": [wording.on_tables(found), Rows(wording.TABLE_HEADERS, tables)] if tables else [],
        "Scatter plots": [album.add("scatter", figures.scatter, found, x, y)] if has_pairs else [],
        "Distributions": [album.add("ecdf", figures.ecdf, found)] if found.measured else [],
    }
    table = csv_text({key: [getattr(column, key) for column in found.columns] for key in _COLUMNS})
    document = Document(f"A first look at {name}", lead, sections)
    return write_results(folder, EXPLORATION, album.files(document, found.to_dict(), {"columns.csv": table}))
