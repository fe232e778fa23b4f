"""The report of many fits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chalkfit import figures
from chalkfit.batch.constants import Constant
from chalkfit.batch.fits import FitsResult, worst_groups
from chalkfit.binding.hidden import main_responses
from chalkfit.display import groups as told
from chalkfit.errors import ChalkfitError, counted, listing
from chalkfit.figures.of_groups.group_values import values_of
from chalkfit.figures.of_groups.plate_maps import draw_maps, pages_of_maps
from chalkfit.figures.of_groups.plates import plates_of, worst_plates
from chalkfit.figures.of_groups.sheets import PANELS_ON_A_PAGE, SheetLeaf, Sheets, as_panels, leaves_of
from chalkfit.figures.quantities import foremost
from chalkfit.report.contents import GROUPS
from chalkfit.report.document import Album, Document, Folded, Formulas, Notice, Part, Rows, Verbatim
from chalkfit.report.folder import Folder, write_results
from chalkfit.report.methods import file_name, software
from chalkfit.report.repeating import how_to_repeat
from chalkfit.results import Asked, Result
from chalkfit.rounding import percent

# Each figure takes time to draw, and makes the report longer. Where there are more, the flagged come first.
MOST_SHEETS = 12  # for each response
MOST_PLATES_IN_MAPS = 12
MOST_RESPONSES = 4
MOST_QUANTITIES = 8
MOST_ROWS = 384  # of the table, and of the list of problems
# These keep a table to the width of a page. Further quantities go into another.
_MOST_CONSTANTS, _MOST_COLUMNS = 2, 7
_MOST_ROWS_UNFOLDED = 96
_MOST_GROUPS_NAMED = 24


def write_groups(fits: FitsResult, folder: Folder, pdf: bool = False) -> tuple[Path, ...]:
    return write_results(folder, GROUPS, groups_files(fits, pdf))


def groups_files(fits: FitsResult, pdf: bool) -> dict[str, bytes]:
    album = Album.for_folder(pdf)
    document = _document(fits, album)
    return album.files(document, {}, {}) | fits.files()


def groups_html(fits: FitsResult) -> str:
    return _document(fits, Album(["svg"])).html()


def _document(fits: FitsResult, album: Album) -> Document:
    model = fits.origin.model.parsed()
    quantities = fits.shared_quantities()
    chosen = foremost(quantities, MOST_QUANTITIES)
    tables = _tables(fits, chosen)
    if others := [name for name in quantities if name not in chosen]:
        tables.append(f"groups.csv also has {listing(others)}.")
    sections: dict[str, list[Part]] = {
        "Curves": _sheets(fits, album),
        "Estimates": _estimate_figures(fits, chosen, album),
        "What went wrong, and where": _problems(fits),
        "Table of estimates": [*tables, *told.closing_lines(fits)],
        "Model": [Formulas(model), Folded("The model as it was typed", [Verbatim(model.source.text)])],
        "To repeat the fits": _repeating(fits),
    }
    title = f"Fits of {file_name(model.source.name)} to {file_name(fits.origin.table.source)}, by {listing(fits.by)}"
    return Document(title, [Notice(fits.status, fits.verdict, is_verdict=True)], sections)


def _sheets(fits: FitsResult, album: Album) -> list[Part]:
    leaves = _chosen_leaves(fits)
    parts: list[Part] = []
    if (shown := sum(len(leaf.groups) for leaf in leaves)) < len(fits):
        parts.append(f"The sheets show {_part_of(fits, shown)} chalkfit.figures.sheet draws any others.")
    responses = main_responses(fits.origin.model.parsed())
    for response in responses[:MOST_RESPONSES]:
        try:
            sheets = Sheets.of(fits, leaves, response)
        except ChalkfitError as error:  # The fits are sound, and must not be lost for want of a figure.
            parts.append(f"{response} cannot be drawn. {error}")
        else:
            parts += [album.add("sheet", sheets.draw, leaf) for leaf in leaves]
    if others := responses[MOST_RESPONSES:]:
        parts.append(f"chalkfit.figures.sheet also draws {listing(others)}.")
    return parts


def _part_of(fits: FitsResult, count: int) -> str:
    return f"{count:,} of the {len(fits):,} groups, with flagged ones chosen first."


def _chosen_leaves(fits: FitsResult) -> list[SheetLeaf]:
    leaves = leaves_of(fits)
    if plates := [leaf.plate for leaf in leaves if leaf.plate]:
        return [SheetLeaf(list(plate.wells), plate) for plate in worst_plates(fits, plates, MOST_SHEETS)]
    return as_panels(worst_groups(fits, MOST_SHEETS * PANELS_ON_A_PAGE))


def _estimate_figures(fits: FitsResult, quantities: Sequence[str], album: Album) -> list[Part]:
    plates = plates_of(fits)
    if not plates:
        return [album.add("by-group", figures.by_group, fits, name) for name in quantities]
    chosen = worst_plates(fits, plates, MOST_PLATES_IN_MAPS)
    parts: list[Part] = []
    if len(chosen) < len(plates):
        parts.append(
            f"Maps show the {len(chosen)} of the {len(plates):,} plates that have the most flagged wells. "
            "chalkfit.figures.plate_map draws the rest."
        )
    for name in quantities:
        values = values_of(fits, name)
        parts += [album.add("map", draw_maps, values, page) for page in pages_of_maps(chosen)]
    return parts


def _tables(fits: FitsResult, quantities: Sequence[str]) -> list[Part]:
    names = worst_groups(fits, MOST_ROWS)
    results = [fits[name].result() for name in names]
    labels = told.label_columns(fits, names)
    constants = [
        [header, *(_text(fits.constants[name][header]) for name in names)]
        for header in fits.origin.telling[:_MOST_CONSTANTS]
    ]
    columns = [*constants, told.count_column(results), *(told.estimate_column(results, name) for name in quantities)]
    across = _MOST_COLUMNS - len(labels)
    tables: list[Part] = []
    for start in range(0, len(columns), across):
        headers, *rows = zip(*labels, *columns[start : start + across], strict=True)
        tables.append(Rows(headers, rows))
    parts = tables if len(names) <= _MOST_ROWS_UNFOLDED else [Folded(f"The table of {len(names):,} groups", tables)]
    words = [told.what_estimates_are(first)] if (first := told.first_result(fits)) else []
    if len(names) < len(fits):
        words.append(f"The table has {_part_of(fits, len(names))}")
    words.append(f"groups.csv has every group, with the {percent(fits.level)} intervals.")
    return [*parts, " ".join(words)]


def _text(value: Constant) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _problems(fits: FitsResult) -> list[Part]:
    parts: list[Part] = []
    if unfitted := told.unfitted_groups(fits):
        parts.append(Notice(unfitted.status, unfitted.told(_MOST_GROUPS_NAMED), unfitted.check))
    for found in told.objections(fits):
        lines = fits[found.groups[0]].objections[found.check].lines
        parts.append(Notice(found.status, found.told(_MOST_GROUPS_NAMED), found.check.replace("_", " "), lines=lines))
    flagged = [name for name in worst_groups(fits, MOST_ROWS) if fits.flags[name] not in ("ok", "no signal")]
    if len(flagged) > 1:
        rows = [[name, told.verdict_of(fits[name]), _messages(fits, name)] for name in flagged]
        count = sum(flag not in ("ok", "no signal") for flag in fits.flags.values())
        which = counted(count, "group") if count == len(rows) else f"the worst {len(rows):,} of {count:,} groups"
        parts.append(Folded(f"The messages of {which}", [Rows([", ".join(fits.by), "verdict", "message"], rows)]))
    return parts


def _messages(fits: FitsResult, name: str) -> str:
    return fits[name].error or " ".join(check.message for check in fits[name].objections.values())


def _repeating(fits: FitsResult) -> list[Part]:
    origin, settings = fits.origin, fits.origin.settings
    asked = Asked(settings.method, settings.draws if settings.method in ("auto", "mcmc") else None)
    # The command is that of a single fit, and needs none of its numbers.
    empty = Result("map", "", settings.mass, settings.seed, estimates={}, checks={}, covariance=None)
    single = replace(empty, selection=origin.selection, asked=asked, source_name=origin.model.name)
    return [
        *how_to_repeat(single, ["--by", ",".join(fits.by)]),
        "Each group was fitted on its own. For the full report of one, choose it with --where in place of --by.",
        f"Software: {software()}.",
    ]
