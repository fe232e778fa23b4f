"""The fits of many groups as the page shows them: on a plate if they are wells, and else side by side."""

from typing import Any

from chalkfit.batch.fits import FitsResult, worst_groups
from chalkfit.display import groups as told
from chalkfit.figures.of_groups.group_values import values_of
from chalkfit.figures.of_groups.plate_maps import well_colours
from chalkfit.figures.of_groups.plates import PlateLayout, plates_of
from chalkfit.figures.quantities import foremost
from chalkfit.rounding import three_digits
from chalkfit.tables.areas import column_letters
from chalkfit.workbench.jobs.descriptions import describe_table, finding, remedy_of
from chalkfit.workbench.remedies import on_page

# These keep the page quick to draw. The download has all.
_MOST_GROUPS = 1536  # the largest plate
_MOST_QUANTITIES = 12
_MOST_GROUPS_NAMED = 8


def describe_groups(fits: FitsResult) -> dict[str, Any]:
    names = worst_groups(fits, _MOST_GROUPS)
    results = [fits[name].result() for name in names]
    quantities = foremost(fits.shared_quantities(), _MOST_QUANTITIES)
    columns = [*told.label_columns(fits, names), *(told.estimate_column(results, name) for name in quantities)]
    headers, *rows = zip(*columns, strict=True)
    remarks = [told.what_estimates_are(first)] if (first := told.first_result(fits)) else []
    if len(names) < len(fits):
        remarks.append(f"Shown are {len(names):,} of the {len(fits):,} groups, with flagged ones chosen first.")
    plates = [_plate(plate, set(names)) for plate in plates_of(fits)]
    return {
        "status": fits.status,
        "verdict": fits.verdict,
        "checks": _findings(fits),
        "groups": [_group(fits, name) for name in names],
        "plates": [plate for plate in plates if plate["wells"]],
        "quantities": [_quantity(fits, name, names) for name in quantities],
        "estimates": describe_table(headers, rows),
        "remarks": list(map(on_page, [*remarks, *told.closing_lines(fits)])),
    }


def _findings(fits: FitsResult) -> list[dict[str, Any]]:
    found = []
    if unfitted := told.unfitted_groups(fits):
        brief = unfitted._replace(message=unfitted.message.partition("\n")[0])
        found.append(finding(brief.told(_MOST_GROUPS_NAMED), brief.status, brief.check))
    for objection in told.objections(fits):
        check = fits[objection.groups[0]].objections[objection.check]
        described = finding(objection.told(_MOST_GROUPS_NAMED), objection.status, objection.check)
        found.append(described | remedy_of(check, fits.origin.model.parsed()))
    return found


def _group(fits: FitsResult, name: str) -> dict[str, Any]:
    constants = fits.constants[name]
    about = [f"{header} {constants[header]}" for header in fits.origin.telling if constants[header] is not None]
    return {"name": name, "flag": fits.flags[name], "about": ", ".join(about)}


def _plate(plate: PlateLayout, shown: set[str]) -> dict[str, Any]:
    """A well's place counts from the plate's first row and column."""
    wells = {name: place for name, place in plate.wells.items() if name in shown}
    return {
        "title": plate.title,
        "rows": [column_letters(row + 1) for row in plate.rows],
        "columns": list(map(str, plate.columns)),
        "wells": [
            [name, row - plate.rows.start, column - plate.columns.start] for name, (row, column) in wells.items()
        ],
    }


def _quantity(fits: FitsResult, name: str, shown: list[str]) -> dict[str, Any]:
    """Its lists follow the groups that are shown."""
    values = values_of(fits, name)
    colours = well_colours(values)
    numbers = {group: n for n, group in enumerate(values.names)}
    return {
        "title": values.title,
        "ramp": colours.ramp if values.is_measured.any() else [],
        "ends": [three_digits(colours.scale.low), three_digits(colours.scale.high)],
        "is_log": bool(colours.scale.is_log),
        **{key: [getattr(colours, key)[numbers[group]] for group in shown] for key in ("fills", "inks", "texts")},
    }
