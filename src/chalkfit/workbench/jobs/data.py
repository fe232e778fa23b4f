"""The tab Data: the table that is read, with its figures."""

import functools

import chalkfit
from chalkfit.binding import select_rows
from chalkfit.errors import listing
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.language import Model
from chalkfit.tables import sheet_names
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

_MOST_COLOURS = 6  # More are hard to tell apart.

_sheet_names = functools.lru_cache(maxsize=1)(sheet_names)


def show(job: Job) -> Events:
    """The sheets and the tables come first, so that the page can offer them beside an error."""
    inputs = job.inputs
    yield {"sheets": _sheet_names(data_of(inputs)[0].content)}
    model = sound_model_in(inputs)
    whole, obstacle, is_in_doubt = table_to_show(inputs, model)
    doubt = str(obstacle) if is_in_doubt else ""
    yield {"tables": describe_tables(whole.found, doubt, names_columns_by_place(model))}
    is_early = bool(inputs.join and obstacle and not _stacks(model))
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
    yield from figure_events(figures_of(found, model, inputs.by))


def figures_of(found: ExplorationResult, model: Model | None, by: str | None) -> list[pictures.PlannedFigure]:
    """They are coloured by a column that has a few labels, each of them repeated: `by` if it is one, or the first."""
    response = None
    if model and _reshapes(model):
        stacked = [name for name, column in model.columns.items() if column.stack]
        response = next((model.columns[name].header for name in [*model.response_columns, *stacked]), None)
    conditions = [c.header for c in found.columns if c.levels and 1 < c.distinct <= min(_MOST_COLOURS, c.present / 2)]
    colour = by if by in conditions else next(iter(conditions), None)
    return list(pictures.of_data(chalkfit.explore(found.table, by=colour) if colour else found, response))


def _stacks(model: Model | None) -> bool:
    return bool(model and any(column.stack for column in model.file_columns.values()))


def _reshapes(model: Model | None) -> bool:
    return bool(model and any(column.stack or column.timing for column in model.file_columns.values()))
