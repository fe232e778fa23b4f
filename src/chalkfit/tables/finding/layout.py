"""From the cells below a head to a table: empty rows, comments, ditto marks, merged cells and hidden rows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.errors import DataError, listing
from chalkfit.tables.capacity import check_shape
from chalkfit.tables.conversion import Cells
from chalkfit.tables.finding.blocks import Block
from chalkfit.tables.finding.page import Page
from chalkfit.tables.finding.survey import CellKind, RowKind
from chalkfit.tables.headings import Heading
from chalkfit.tables.places import CellOrigin, Cut, Places
from chalkfit.tables.sheet import Sheet
from chalkfit.tables.spelling import label, quoted
from chalkfit.tables.strays.comments import find_comments
from chalkfit.tables.summary_columns import with_summaries_marked
from chalkfit.tables.table import Table

_DITTO_SIGNS = ('"', '""', "''", "“", "”", "„", "〃", '-"-', "-„-", "-||-", "-//-", "^", "↓")
_DITTO_MARKS = frozenset([*_DITTO_SIGNS, "ditto", "Ditto", "do.", "idem"])
# What is no part of a table comes last, so an error offers to cut it only at its last few gaps.
_CUTS_OFFERED = 20


class Strip(NamedTuple):
    """One column of a block."""

    block: Block
    column: int
    heading: Heading


def lay_out(strips: Sequence[Strip]) -> Table:
    """The first one's block decides which rows count. The others' rows are its own, further down."""
    block = strips[0].block
    survey, page = block.survey, block.survey.page
    blocks = list(dict.fromkeys(strip.block for strip in strips))
    for own in blocks:
        refuse_faults(own.survey.page, own.area.top, own.area.bottom)
        _refuse_long_rows(own)
    rows, notes = _data_rows(block)
    if not len(rows):
        remedy = " If its headers run down a column, add --transpose." if survey.count_numbers(range(len(page))) else ""
        raise DataError(f"{page.source} has a header in row {block.area.top} but no data below it.{remedy}")
    check_shape(page.source, len(rows), len(strips))

    after_gap = (survey.rows[np.maximum(rows - 1, 0)] < RowKind.REMARK) & (not page.is_chosen)
    is_title = (survey.rows[rows] == RowKind.WORDS) & (survey.filled[rows] == 1) & (len(block.columns) > 2)
    cuts = _cuts(block, rows[1:][(after_gap | is_title)[1:]]) if len(blocks) == 1 else ()
    uses = Counter(strip.heading.own for strip in strips)
    merged = {own: _merged_down(own) for own in blocks}
    columns, places, copies = [], [], {}
    for index, strip in enumerate(strips):
        own_rows = rows + (strip.block.rows.start - block.rows.start)
        cells, copied = _cells(strip, own_rows, merged[strip.block].get(strip.column, []))
        if _fill_in_dittos(cells):
            notes.append(f"In the column {quoted(strip.heading.name)}, a ditto mark is read as the cell above it.")
        if len(copied):
            copies[index] = copied
        columns.append(cells)
        places.append(_places(strip, own_rows, cuts, is_plain=uses[strip.heading.own] == 1))
    sheet = Sheet(columns, places, survey.markers, page.separator, after_gap, copies)
    notes += _on_hidden_rows(page, page.column_numbers[block.columns] if page.is_transposed else page.row_numbers[rows])
    return with_summaries_marked(Table.of(page.source, sheet, [strip.heading for strip in strips]).with_notes(notes))


def refuse_faults(page: Page, top: int, bottom: int) -> None:
    """Raises if one of the file's rows from `top` to `bottom` could not be split into cells."""
    for number, fault in sorted(page.faults.items()):
        if top <= number <= bottom:
            raise DataError(f"{page.source}, row {number}: {fault}")


def place_of(page: Page) -> str:
    return page.source if page.sheet is None else f"{page.source}, sheet {quoted(page.sheet)}"


def _data_rows(block: Block) -> tuple[Ints, list[str]]:
    survey, page = block.survey, block.survey.page
    rows = np.arange(block.rows.start, block.stop)
    is_empty = survey.rows[rows] == RowKind.EMPTY
    is_left_out = (survey.rows[rows] == RowKind.RULE) | _repeats_the_head(block, rows)
    # In a single column, an empty line is how a spreadsheet saves an empty cell.
    if len(block.columns) == 1:
        is_empty &= np.cumsum(~is_empty) == 0
    rows = rows[~is_empty & ~is_left_out]
    first = min(block.columns[0], survey.first[rows].min(initial=block.columns[0]))
    remarks, commented_out = find_comments(page.cells[block.rows.start : block.stop, first:][rows - block.rows.start])
    notes = [f"Left out, as commented out: {_rows(page.row_numbers[rows[commented_out]])}."] if commented_out else []
    return np.delete(rows, remarks + commented_out), notes


def _repeats_the_head(block: Block, rows: Ints) -> Bools:
    survey, cells = block.survey, block.survey.page.cells
    repeats = np.zeros(len(rows), bool)
    for row in block.head.rows:
        if survey.is_labelled[row]:
            alike = np.flatnonzero(cells[rows, survey.first[row]] == cells[row, survey.first[row]])
            repeats[alike] |= (cells[rows[alike]] == cells[row]).all(axis=1)
    # In a single column of words, the header may also be one of them.
    return repeats & (len(block.columns) > 1 or bool(survey.count_numbers(block.rows)))


def _refuse_long_rows(block: Block) -> None:
    """A row with more cells than the header is refused, since its cells may have shifted."""
    survey, page, rows = block.survey, block.survey.page, block.filled_rows
    if page.widths is None or not len(rows) or (block.head.header is None and page.separator != ","):
        return
    width = int(page.widths[list(block.head.rows)].max() if block.head.rows else np.median(page.widths[rows]))
    is_long, is_whole = page.widths[rows] > width, page.widths[rows] == width
    if not is_long.any():
        return
    is_filled = survey.kinds[rows] != CellKind.BLANK
    overflows = is_filled[:, width:].any(axis=1)
    # Where rows end in an empty cell anyway, an unquoted 1,5 pushes only that emptiness past the header.
    is_nameless = block.head.header is not None and not survey.kinds[block.head.header, width - 1]
    if page.separator == "," and (is_nameless or (is_whole & ~is_filled[:, width - 1]).any()):
        overflows |= is_long & is_filled[:, width - 1]
    for row in rows[overflows][:1]:
        separator = page.separator or ""
        shown = quoted(separator.join(map(label, page.cells[row, : page.widths[row]])))
        rest = "most rows have" if block.head.header is None else f"the header in row {block.area.top} has"
        raise DataError(
            f"{page.source}, row {page.row_numbers[row]}: {shown} has {page.widths[row]} cells, but {rest} {width}. "
            f"Give every column a header, and put quotes around a cell that holds {quoted(separator)}. "
            f"If no cell has shifted, add --range {block.area}."
        )


def _cuts(block: Block, after_gaps: Ints) -> tuple[Cut, ...]:
    survey = block.survey
    cuts = []
    for row in after_gaps[-_CUTS_OFFERED:].tolist():
        stop = row
        while survey.rows[stop - 1] < RowKind.REMARK:
            stop -= 1
        cuts.append(Cut(int(survey.page.row_numbers[row]), str(block.area_to(stop))))
    return tuple(cuts)


def _merged_down(block: Block) -> dict[int, list[range]]:
    """By column, the rows of each cell that is merged over several."""
    found: dict[int, list[range]] = {}
    for rows, columns in block.survey.page.merged_cells:
        if len(rows) > 1 and rows[0] in block.rows:
            found.setdefault(columns[0], []).append(rows)
    return found


def _cells(strip: Strip, rows: Ints, merged: Sequence[range]) -> tuple[Cells, Ints]:
    """A cell that is merged down several rows is that of each. Also returns the cells that now repeat a number."""
    survey = strip.block.survey
    cells = survey.page.cells[rows, strip.column]
    copies = [np.zeros(0, np.intp)]
    for span in merged:
        below = np.arange(*np.searchsorted(rows, [span.start + 1, span.stop]))
        cells[below] = survey.page.cells[span.start, strip.column]
        if survey.kinds[span.start, strip.column] == CellKind.NUMBER:
            copies.append(below)
    return cells, np.concatenate(copies)


def _places(strip: Strip, rows: Ints, cuts: tuple[Cut, ...], is_plain: bool) -> Places:
    page, heading = strip.block.survey.page, strip.heading
    header = heading.own or heading.groups[0] or heading.name
    origin = CellOrigin(place_of(page), header, int(page.column_numbers[strip.column]), page.is_transposed, cuts)
    return Places((origin,), page.row_numbers[rows], names_cells=not (is_plain and heading.own))


def _fill_in_dittos(cells: Cells) -> bool:
    """Whether there were any. With nothing above it, a " is text like any other, such as the unit of an angle."""
    texts = cells.tolist()
    if _DITTO_MARKS.isdisjoint(texts) or texts[0] in _DITTO_MARKS:
        return False
    for row, text in enumerate(texts):
        if text in _DITTO_MARKS:
            cells[row] = cells[row - 1]
    return True


def _on_hidden_rows(page: Page, row_numbers: Ints) -> list[str]:
    ends = np.searchsorted(row_numbers, [[rows.start, rows.stop] for rows in page.hidden])
    hidden = np.concatenate([row_numbers[:0], *(row_numbers[first:last] for first, last in ends)])
    if not len(hidden):
        return []
    return [f"The sheet hides {_rows(hidden)}. Hidden rows count too: delete those that should not."]


def _rows(numbers: Ints) -> str:
    return f"row {numbers[0]}" if len(numbers) == 1 else f"rows {listing(map(str, numbers))}"
