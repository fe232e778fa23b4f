"""The tab Data: the table that is read, and what further files seem to be for."""

import functools
from contextlib import suppress
from dataclasses import replace

import chalkfit
from chalkfit.binding import select_rows
from chalkfit.errors import ChalkfitError, counted, listing
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.language import Model
from chalkfit.tables import Column, FileContent, Table, read_table, sheet_names
from chalkfit.tables.headings import loose_key
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.spelling import quoted
from chalkfit.tables.wells import well_in
from chalkfit.workbench.jobs import pictures
from chalkfit.workbench.jobs.cells import cut_short
from chalkfit.workbench.jobs.descriptions import describe_columns, describe_data, describe_tables
from chalkfit.workbench.jobs.events import Events, figure_events
from chalkfit.workbench.jobs.reading import (
    data_of,
    names_columns_by_place,
    sound_model_in,
    table_as_laid_out,
    table_to_show,
)
from chalkfit.workbench.remedies import problem
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import DataFile, Inputs

_MOST_COLOURS = 6  # More are hard to tell apart.
_HEADERS_NAMED = 4

_sheet_names = functools.lru_cache(maxsize=1)(sheet_names)


def show(job: Job) -> Events:
    """The sheets and the tables come first, so that the page can offer them beside an error."""
    inputs = job.inputs
    yield {"sheets": _sheet_names(data_of(inputs)[0].content)}
    model = sound_model_in(inputs)
    whole, obstacle, is_in_doubt = table_to_show(inputs, model)
    doubt = str(obstacle) if is_in_doubt else ""
    yield {"tables": describe_tables(whole.found, doubt, names_columns_by_place(model))}
    is_early = bool(inputs.join and obstacle and not (model and model.columns))
    if obstacle and not is_early:
        yield {"obstacle": problem(obstacle)}
    found = chalkfit.explore(select_rows(whole, inputs.where, model))
    if is_early and found.wide:
        yield {"note": "The map will be joined once the wells are stacked. A template does that, as does marking them."}
    elif is_early and obstacle:
        yield {"obstacle": problem(obstacle)}
    elif longer := cut_short(inputs, model):
        yield {"note": f"The numbers of {listing(longer)} go on beyond {inputs.range}. Those are not read."}
    yield {"data": describe_data(found, len(whole)) | {"is_provisional": bool(obstacle)}}
    laid_out = chalkfit.explore(table_as_laid_out(inputs, model).table) if _reshapes(model) else found
    yield {"headers": describe_columns(laid_out)}
    yield from figure_events(figures_of(found, model))


def figures_of(found: ExplorationResult, model: Model | None) -> list[pictures.PlannedFigure]:
    """They are coloured by the first column that has a few labels, each of them repeated."""
    response = None
    if model and _reshapes(model):
        stacked = [name for name, column in model.columns.items() if column.stack]
        response = next((model.columns[name].header for name in [*model.response_columns, *stacked]), None)
    conditions = (c.header for c in found.columns if c.levels and 1 < c.distinct <= min(_MOST_COLOURS, c.present / 2))
    by = next(conditions, None)
    return list(pictures.of_data(chalkfit.explore(found.table, by=by) if by else found, response))


def _reshapes(model: Model | None) -> bool:
    return bool(model and any(column.stack or column.timing for column in model.file_columns.values()))


def sort_arrivals(job: Job) -> Events:
    """A first guess at each file's use, which the user confirms: "data", "stacked", "join" or none."""
    files: tuple[DataFile, ...] = job.choices["arrivals"]
    tables = {file.name: _largest_table(file) for file in files}
    readable = {name: table for name, table in tables.items() if isinstance(table, Table)}
    main = _open_table(job.inputs)
    uses = {name: _use_beside(main, table) for name, table in readable.items()} if main is not None else {}
    if readable and not any(uses.values()):  # They have nothing to do with what is open.
        first = _most_like_data(readable)
        uses = {name: _use_beside(readable[first], table) for name, table in readable.items()} | {first: "data"}
    found = [{"use": uses.get(name, ""), "remark": _remark(table)} for name, table in tables.items()]
    yield {"arrivals": found}


def _largest_table(file: DataFile) -> Table | ChalkfitError:
    try:
        return read_table(FileContent(file.name, file.content))
    except ChalkfitError as error:
        return error


def _open_table(inputs: Inputs) -> Table | None:
    with suppress(ChalkfitError):
        return table_as_laid_out(replace(inputs, stacked=(), join=()), sound_model_in(inputs)).table
    return None


def _most_like_data(tables: dict[str, Table]) -> str:
    """The first that is laid out like the one with the most numbers."""

    def numbers(table: Table) -> int:
        return len(table) * sum(column.is_numeric for column in table.columns)

    largest = max(tables.values(), key=numbers)
    return next(name for name, table in tables.items() if table is largest or _use_beside(largest, table) == "stacked")


def _use_beside(main: Table, other: Table) -> str:
    ours, theirs = ({loose_key(header) for header in table.headers} for table in (main, other))
    if 2 * len(ours & theirs) > max(len(ours), len(theirs)):
        return "stacked"
    return "join" if any(_is_a_key(column, ours) for column in other.columns) else ""


def _is_a_key(column: Column, headers: set[str]) -> bool:
    """Whether it names things once each that the data may have: wells, a column's labels, or the columns."""
    labels = set(map(loose_key, column.labels()))
    if len(labels) < len(column) or not labels:
        return False
    is_shared = loose_key(column.header) in {*headers, FILE}
    return is_shared or all(map(well_in, labels)) or 2 * len(labels & headers) > len(labels)


def _remark(table: Table | ChalkfitError) -> str:
    if isinstance(table, ChalkfitError):
        return problem(table)["message"]
    return f"{counted(len(table), 'row')} of {listing(map(quoted, table.headers), most=_HEADERS_NAMED)}"
