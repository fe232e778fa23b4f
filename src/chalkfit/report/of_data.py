"""The report of a table, before any model."""

from pathlib import Path

from chalkfit import figures
from chalkfit.display import exploration as wording
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.report.contents import EXPLORATION
from chalkfit.report.document import Album, Document, Notice, Part, Rows
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import file_name
from chalkfit.tables import csv_text

_COLUMNS = ("header", "kind", "present", "missing", "distinct", "limits", "minimum", "median", "maximum", "problem")


def write_exploration(
    found: ExplorationResult, folder: Folder, *, x: str | None = None, y: str | None = None, pdf: bool = False
) -> tuple[Path, ...]:
    album, name = Album.for_folder(pdf), file_name(found.source)
    lead: list[Part] = [wording.overview(found).replace(found.source, name, 1)]
    lead += [Notice("warn", problem.replace(found.source, name)) for problem in wording.problems(found)]
    lead += [f"Note: {note}" for note in found.notes]
    columns: list[Part] = [Rows(wording.HEADERS, [wording.cells(column) for column in found.columns])]
    has_pairs = len(found.measured) > 1 or x is not None or y is not None
    sections: dict[str, list[Part]] = {
        "Columns": columns + [wording.group_sizes(found)] * bool(found.by),
        "Scatter plots": [album.add("scatter", figures.scatter, found, x, y)] if has_pairs else [],
        "Distributions": [album.add("ecdf", figures.ecdf, found)] if found.measured else [],
    }
    table = csv_text({key: [getattr(column, key) for column in found.columns] for key in _COLUMNS})
    document = Document(f"A first look at {name}", lead, sections)
    return write_results(folder, EXPLORATION, album.files(document, found.to_dict(), {"columns.csv": table}))
