"""Plates that are drawn as grids, with letters down the side and numbers along the top."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.errors import DataError
from chalkfit.tables.areas import Area, cell_name, column_letters, column_number
from chalkfit.tables.conversion import Cells
from chalkfit.tables.finding.blocks import title_above
from chalkfit.tables.finding.layout import place_of, refuse_faults
from chalkfit.tables.finding.survey import CellKind, PageSurvey, RowKind
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Places
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import label, quoted, read_number
from chalkfit.tables.strays.words import summary_wording
from chalkfit.tables.table import Table
from chalkfit.tables.wells import WELL, is_plate_row

# What a grid is called that has no name.
_NAMELESS = "value"
# Some readers print no letters. Only a whole plate is then taken for one: by its columns, how many rows it has.
_WHOLE_PLATES = {12: 8, 24: 16, 48: 32}
# Some print several readings of a row of wells one below the other, each with its name at the right.
_MOST_LAYERS = 20
# The settings of one reading may stand between its name and its grid.
_MOST_SETTINGS = 30
_LABEL_LINE = re.compile(r"(?i)label ?: ?(\S.*)")


@dataclass(frozen=True, eq=False)
class Plate:
    """One value for each well."""

    survey: PageSurvey
    header: int
    columns: dict[int, int]  # by the number of a plate's column, the page's
    rows: dict[int, int]  # by the number of a plate's row, the page's. A is 1.
    names: tuple[str, ...]  # the best first
    area: Area


def find_plates(survey: PageSurvey) -> list[Plate]:
    plates: list[Plate] = []
    for header, left in _corners(survey):
        follows_a_grid = any(header - 1 in plate.rows.values() for plate in plates[-_MOST_LAYERS:])
        if _is_under_its_like(survey, header) and not follows_a_grid:
            continue
        if columns := _numbered_columns(survey, header, left + 1):
            plates += _layers(survey, header, left, columns)
    return plates


def plate_headings(plates: Sequence[Plate]) -> list[Heading]:
    """Each goes by the first of its names that no other has."""
    uses = Counter(name for plate in plates for name in plate.names)
    headings = [replace(Heading.named(WELL), place=1)]
    for place, plate in enumerate(plates, 2):
        names = plate.names or (_NAMELESS,)
        own = next((name for name in names if uses[name] <= 1), names[0])
        others = (*names, _NAMELESS) if len(plates) == 1 else names
        groups = (own, next((name for name in names if name != own), ""))
        headings.append(Heading(own, own, place, others=others, groups=groups, area=plate.area))
    return headings


def plate_table(plates: Sequence[Plate]) -> Table:
    """A row for each well that any grid fills."""
    survey, page = plates[0].survey, plates[0].survey.page
    grids = [_cells_by_well(plate) for plate in plates]
    wells = sorted({well for grid in grids for well, cell in grid.items() if label(cell)})
    headings = plate_headings(plates)
    names = np.array([f"{column_letters(row)}{column}" for row, column in wells], object)
    columns: list[Cells] = [names, *(np.array([grid.get(well, "") for well in wells], object) for grid in grids)]
    places = [_places(plate, heading.name, wells) for plate, heading in zip(plates, headings[1:], strict=True)]
    for plate in plates:
        refuse_faults(page, plate.area.top, plate.area.bottom)
        _refuse_broken_margins(plate)
    return Table.of(page.source, Sheet(columns, [places[0], *places], survey.markers, page.separator), headings)


def _corners(survey: PageSurvey) -> Iterator[tuple[int, int]]:
    """The cells with two numbers to their right, and either a letter below or room for a whole plate."""
    kinds, cells = survey.kinds, survey.page.cells
    is_number = kinds == CellKind.NUMBER
    before_numbers = ~is_number[:-1, :-2] & is_number[:-1, 1:-1] & is_number[:-1, 2:]
    rows, columns = np.nonzero(before_numbers)
    may_be_whole = kinds.shape[1] > min(_WHOLE_PLATES)
    for row, column, corner, below in zip(
        rows.tolist(), columns.tolist(), cells[rows, columns].tolist(), cells[rows + 1, columns].tolist(), strict=True
    ):
        has_letter = isinstance(below, str) and len(below) <= 3 and is_plate_row(below.strip())
        is_data = isinstance(corner, str) and corner.isupper() and is_plate_row(corner.strip())
        if (has_letter and not is_data) or (may_be_whole and cells[row, column + 1] in ("1", 1)):
            yield row, column


def _is_under_its_like(survey: PageSurvey, row: int) -> bool:
    """In the midst of a table, 1, 2, 3 are measurements."""
    return row > 0 and bool((survey.kinds[row - 1] == survey.kinds[row]).all())


def _numbered_columns(survey: PageSurvey, header: int, start: int) -> dict[int, int]:
    """By number, the columns from `start` whose headers count up."""
    found: dict[int, int] = {}
    for column in range(start, survey.kinds.shape[1]):
        number = _column_number(survey.page.cells[header, column])
        is_a_spacer = bool(found) and not survey.kinds[header : header + 2, column].any()
        if number and (not found or number == max(found) + 1):
            found[number] = column
        elif survey.kinds[header, column] == CellKind.NUMBER and column - 1 in found.values():
            return {}  # Doses such as 1, 2, 4 begin like a plate's columns, and go on otherwise.
        elif not is_a_spacer:
            break
    return found if len(found) > 1 else {}


def _column_number(cell: object) -> int:
    """0 for a cell that holds none."""
    number = read_number(label(cell))
    value = number.readings[0] if number and not number.mark else 0.0
    return int(value) if value in range(max(_WHOLE_PLATES) + 1) else 0


def _layers(survey: PageSurvey, header: int, left: int, columns: dict[int, int]) -> list[Plate]:
    corner = label(survey.page.cells[header, left])
    corner = corner if any(map(str.isalnum, corner)) else ""
    rows = _lettered_rows(survey, header, left)
    # Under a name, letters that start elsewhere than at A are rather subjects.
    if len(rows) < 2 or (corner and 1 not in rows):
        return _without_letters(survey, header, left, columns)
    first, right = min(rows.values()), max(columns.values()) + 1
    depth = int(np.diff(list(rows.values())).min())
    bottom = min(max(rows.values()) + depth, len(survey))
    is_next_grid = right in survey.texts(header)
    tags = ["" if is_next_grid else survey.texts(first + layer).get(right, "") for layer in range(depth)]
    area = survey.page.area(range(header, bottom), range(left, right + any(tags)))
    title = _title(survey, header, range(left, right))
    announced = _announced_name(survey, header)
    plates = []
    for layer, tag in enumerate(tags):
        own_rows = {number: row + layer for number, row in rows.items() if row + layer < len(survey)}
        names = tuple(dict.fromkeys(filter(None, (corner, tag, announced, title))))
        if survey.kinds[np.ix_(list(own_rows.values()), list(columns.values()))].any():
            plates.append(Plate(survey, header, columns, own_rows, names, area))
    return plates


def _lettered_rows(survey: PageSurvey, header: int, left: int) -> dict[int, int]:
    """By number, the rows whose letters rise, up to one that follows more rows than the second does."""
    found: dict[int, int] = {}
    last, filled, depth = header, 0, 0
    for row in range(header + 1, len(survey)):
        text = label(survey.page.cells[row, left])
        if not text and row - last < _MOST_LAYERS:
            filled += survey.rows[row] != RowKind.EMPTY and bool(found)
            continue
        number, previous = column_number(text) if is_plate_row(text) else 0, max(found, default=0)
        # Unused rows may have been deleted, but the y over the next grid is no row.
        follows = number == previous + 1 or (number > previous and text.isupper())
        if len(found) == 1:
            depth = row - last - 1
        if not follows or filled > depth:
            break
        found[number], last, filled = row, row, 0
    return found


def _without_letters(survey: PageSurvey, header: int, left: int, columns: dict[int, int]) -> list[Plate]:
    """Whole plates, one below the other with an empty row between. The first line of each may give its time."""
    height = _WHOLE_PLATES.get(len(columns), 0) if 1 in columns else 0
    plates: list[Plate] = []
    for top in range(header + 1, len(survey) - height + 1, height + 1) if height else []:
        stop = top + height
        goes_on = stop < len(survey) and survey.rows[stop] == RowKind.NUMBERS
        is_plate = survey.rows[top] == RowKind.NUMBERS and not survey.kinds[top + 1 : stop, : left + 1].any()
        if goes_on or not is_plate:
            break
        area = survey.page.area(range(top if plates else header, stop), range(max(columns.values()) + 1))
        names = [text for column, text in survey.texts(top).items() if column < left][:1]
        plates.append(Plate(survey, header, columns, dict(enumerate(range(top, stop), 1)), tuple(names), area))
    return plates


def _title(survey: PageSurvey, header: int, columns: range) -> str:
    """Where grids stand side by side, each has its own in the row above."""
    above = [text for column, text in survey.texts(header - 1).items() if column in columns] if header else []
    return (above[0] if len(above) == 1 else title_above(survey, header)).rstrip(": ")


def _announced_name(survey: PageSurvey, header: int) -> str:
    """That of a line such as "Label: GFP" among the settings above, up to the grid before."""
    for row in range(header - 1, -1, -1)[:_MOST_SETTINGS]:
        if is_plate_row(survey.first_text(row)):
            break
        if match := _LABEL_LINE.fullmatch(" ".join(survey.texts(row).values())):
            return match[1]
    return ""


def _refuse_broken_margins(plate: Plate) -> None:
    """A letter or a number that is mistyped would otherwise cut the grid short."""
    page = plate.survey.page
    left, right = min(plate.columns.values()) - 1, max(plate.columns.values()) + 1
    below = int(np.searchsorted(page.row_numbers, plate.area.right if page.is_transposed else plate.area.bottom)) + 1

    def text(row: int, column: int) -> str:
        return label(page.cells[row, column]) if row < len(page) and column < page.cells.shape[1] else ""

    def is_filled(rows: Iterable[int], columns: Iterable[int]) -> bool:
        return any(text(row, column) for row in rows for column in columns)

    height, width = max(plate.rows), max(plate.columns)
    is_next_letter = text(below + 1, left).upper() == column_letters(height + 2)
    lacks_last_row = height + 1 == _WHOLE_PLATES.get(width) and not summary_wording(text(below, left))
    if (is_next_letter or lacks_last_row) and is_filled([below], plate.columns.values()):
        row, column, expected = below, left, column_letters(height + 1)
    elif is_filled(plate.rows.values(), [right]) and (
        _column_number(text(plate.header, right + 1)) == width + 2 or _WHOLE_PLATES.get(width + 1) == height
    ):
        row, column, expected = plate.header, right, str(width + 1)
    else:
        return
    cell = page.area(range(row, row + 1), range(column, column + 1))
    raise DataError(
        f"{place_of(page)}, cell {cell_name(cell.top, cell.left)}: {quoted(text(row, column))} stands where the "
        f"plate's margin should have {expected}. Correct it or, if the plate ends before it, add --range {plate.area}."
    )


def _cells_by_well(plate: Plate) -> dict[tuple[int, int], object]:
    """A cell that is merged over several wells is that of each."""
    page = plate.survey.page
    top, left = min(plate.rows.values()), min(plate.columns.values())
    cells = page.cells[top : max(plate.rows.values()) + 1, left : max(plate.columns.values()) + 1].copy()
    for rows, columns in page.merged_cells:
        if rows[0] in plate.rows.values() and columns[0] in plate.columns.values():
            covered = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
            cells[covered] = page.cells[rows[0], columns[0]]
    return {
        (letter, number): cells[row - top, column - left]
        for letter, row in plate.rows.items()
        for number, column in plate.columns.items()
    }


def _places(plate: Plate, name: str, wells: Sequence[tuple[int, int]]) -> Places:
    """A well that lies outside this grid has no row in it."""
    page = plate.survey.page
    numbers = {number: n for n, number in enumerate(plate.columns)}
    origins = tuple(
        CellOrigin(place_of(page), name, int(page.column_numbers[column]), page.is_transposed)
        for column in plate.columns.values()
    )
    along = [page.row_numbers[plate.rows[row]] if row in plate.rows and n in numbers else 0 for row, n in wells]
    which = [numbers.get(number, 0) for _, number in wells]
    return Places(origins, np.array(along, np.intp), np.array(which, np.intp), names_cells=True)
