"""A file as a sheet of cells, and the columns that the user marks on it."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit.binding.loading import wanted_by
from chalkfit.errors import ChalkfitError, DataError, OptionError
from chalkfit.exploration.side_by_side import Across, Run
from chalkfit.exploration.wide import items_for
from chalkfit.language import Model
from chalkfit.tables import Column, FileContent, Table
from chalkfit.tables.areas import Area, parse_area
from chalkfit.tables.conversion import Cells
from chalkfit.tables.reading import read_pages
from chalkfit.tables.reshaping.picking import Item, Pick, pick
from chalkfit.tables.spelling import label, read_number
from chalkfit.workbench.editing import with_stack
from chalkfit.workbench.jobs.events import Events
from chalkfit.workbench.jobs.reading import NO_DATA, options_of, sound_model_in, tables_as_found, with_the_same_table
from chalkfit.workbench.requests import Job, malformed
from chalkfit.workbench.work import DataFile, Inputs

# The page asks for blocks of this size as it scrolls. One is more than a window shows.
_BLOCK_ROWS, _BLOCK_COLUMNS = 100, 40
_LONGEST_CELL = 200

# What marked columns can be, by the name that their headers get in the model.
ACROSS = {"replicate": Across.REPLICATES, "well": Across.WELLS, "group": Across.CONDITIONS}

_pages = functools.lru_cache(maxsize=1)(read_pages)


class _Shown(NamedTuple):
    cells: Cells
    table: Table | None  # the one that is read from them, if any can be
    sheet: str | None = None  # None unless the file has several
    is_listed: bool = False  # whether they are only that table's, for a file that has no cells of its own


def show(job: Job) -> Events:
    top, left = job.choices["top"], job.choices["left"]
    model = sound_model_in(job.inputs)
    shown = _shown(job.inputs, _chosen_file(job), model)
    block = shown.cells[top : top + _BLOCK_ROWS, left : left + _BLOCK_COLUMNS]
    found = {
        "sheet": shown.sheet,
        "size": shown.cells.shape,
        "block": (_BLOCK_ROWS, _BLOCK_COLUMNS),
        "rows": [[label(cell)[:_LONGEST_CELL] for cell in row] for row in block.tolist()],
        "has_ranges": not shown.is_listed,
        "table": _outline(shown),
        "stacked": list(_stacked_areas(shown, model)),
    }
    yield {"cells": found}


def mark(job: Job) -> Events:
    """The model's text, with the chosen columns stacked."""
    inputs, file, by = job.inputs, _chosen_file(job), job.choices.get("marked_as", "")
    if by not in ACROSS:
        raise malformed("marked_as")
    shown = _shown(inputs, file, sound_model_in(inputs))
    table, positions = _columns_in(shown, parse_area(job.choices.get("area", "")))
    items, has_spans = _items(table, positions, ACROSS[by])
    # Each header that spans some columns is a condition, and those columns are its replicates.
    by = "group" if has_spans else by
    others = [header for position, header in enumerate(table.headers) if position not in positions]
    text = with_stack(inputs.text, items, by, others)
    yield {"changed": with_the_same_table(replace(inputs, data=file, stacked=()), text)}


def cut_short(inputs: Inputs, model: Model | None) -> list[str]:
    """The files whose numbers go on below the range. A newer copy, or a further file, may be longer than the first."""
    if not inputs.range:
        return []
    area, names = parse_area(inputs.range), []
    for file in inputs.tables:
        cells = _shown(inputs, file, model).cells
        rows, columns = slice(area.top - 1, area.bottom), slice(area.left - 1, area.right)
        beyond = cells[rows, area.right : area.right + 1] if inputs.transpose else cells[area.bottom :][:1, columns]
        if 2 * sum(bool(read_number(label(cell))) for cell in beyond.ravel()) >= beyond.size > 0:
            names.append(file.name)
    return names


def _chosen_file(job: Job) -> DataFile:
    files = job.inputs.tables
    if not files:
        raise OptionError(NO_DATA)
    return files[min(job.choices["file"], len(files) - 1)]


def _shown(inputs: Inputs, file: DataFile, model: Model | None) -> _Shown:
    table = None
    with suppress(ChalkfitError):  # The cells are then needed most, to say where the table is.
        table = tables_as_found(inputs, model, only=file)[0][0]
    try:
        at = options_of(inputs).sources([]).at
    except OptionError:  # a range that is half typed
        at = options_of(replace(inputs, range=None)).sources([]).at
    pages = _pages(FileContent(file.name, file.content), inputs.missing, at, wanted_by(model, ()))
    if pages:
        sheet = table.as_found.sheet if table is not None and table.as_found else None
        page = next((page for page in pages if page.sheet == sheet), pages[0])
        height = len(page.cells)
        while height and not any(map(label, page.cells[height - 1])):
            height -= 1
        return _Shown(page.cells[:height], table, page.sheet)
    if table is None:
        return _Shown(np.empty((0, 0), object), None)
    columns = [[column.header, *column.texts()] for column in table.columns]
    return _Shown(np.array(columns, object).T, table, is_listed=True)


def _outline(shown: _Shown) -> Area | None:
    if shown.table is None:
        return None
    if shown.is_listed:
        return Area(1, 1, *shown.cells.shape)
    found = shown.table.as_found
    return parse_area(found.area) if found and found.area else None


def _area_of(shown: _Shown, position: int, column: Column) -> Area | None:
    """Its cells, with the one above the first. None unless they stand in a line, as those of a plate's grid do not."""
    if shown.is_listed:
        return Area(1, position + 1, len(shown.cells), position + 1)
    places = column.places
    if len(places.origins) != 1 or not places.origins[0].number or not len(places.along):
        return None
    line, first, last = places.origins[0].number, max(int(places.along.min()) - 1, 1), int(places.along.max())
    return Area(line, first, line, last) if places.origins[0].is_row else Area(first, line, last, line)


def _stacked_areas(shown: _Shown, model: Model | None) -> Iterator[Area]:
    if shown.table is None or model is None:
        return
    for declared in model.file_columns.values():
        with suppress(DataError):
            positions = [one.position for one in pick(shown.table, declared.stack)] if declared.stack else []
            yield from filter(None, (_area_of(shown, n, shown.table.column_at(n)) for n in positions))


def _columns_in(shown: _Shown, chosen: Area) -> tuple[Table, list[int]]:
    table, outline = shown.table, _outline(shown)
    if table is None or outline is None or not outline.overlaps(chosen):
        raise OptionError("These cells are outside the table that is read. Make them part of the table first.")
    areas = {n: area for n, column in enumerate(table.columns) if (area := _area_of(shown, n, column))}
    if not areas:
        raise OptionError("This plate is read as a list of its wells already. Choose a template.")
    positions = [n for n, area in areas.items() if area.overlaps(chosen)]
    if not positions:  # They are in the upper rows of the head.
        is_turned = table.column_at(min(areas)).places.origins[0].is_row
        whole = chosen._replace(right=outline.right) if is_turned else chosen._replace(bottom=outline.bottom)
        positions = [n for n, area in areas.items() if area.overlaps(whole)]
    if len(positions) < 2:
        raise OptionError("Choose two columns or more, or two rows if the headers run down the first column.")
    return table, positions


def _items(table: Table, positions: list[int], across: Across) -> tuple[list[Item], bool]:
    """How a model names just these columns, and whether that is by several headers that span them."""
    # As in any range, a mean or an SD among them is passed over or refused.
    in_range = pick(table, [(table.headers[positions[0]], table.headers[positions[-1]])])
    positions = [one.position for one in in_range if one.position in positions]
    headings = [table.headings[position] for position in positions]
    rows_of_the_head = list(zip(*(heading.groups for heading in headings), strict=False))
    for labels in [*filter(all, rows_of_the_head), [heading.name for heading in headings]]:
        if items := items_for(table, Run(across, list(map(Pick, positions, labels)))):
            return items, 1 < len(set(labels)) < len(labels)
    raise OptionError("A model cannot name these columns by their headers. Give each a header of its own in the file.")
