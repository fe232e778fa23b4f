"""What a worker does. Each job yields events for the page: the numbers first, then the figures one by one.

The public functions take a string for a path or a Stan program, so they only ever get a Model and a Table from here.
"""

import base64
import functools
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any, cast

import chalkfit
from chalkfit import figures, report
from chalkfit.api.fit_result import Fit
from chalkfit.binding import select_rows
from chalkfit.errors import ChalkfitError, ModelError
from chalkfit.exploration.data_lines import Unshaped
from chalkfit.language import Model, parse_model
from chalkfit.settings import Method
from chalkfit.tables import Table, sheet_names
from chalkfit.tables.reshaping.files import FILE
from chalkfit.templates.catalogue import Template
from chalkfit.templates.drafting import draft, draft_for, find_template
from chalkfit.templates.roles import assign
from chalkfit.templates.wishes import Wishes
from chalkfit.workbench import pictures
from chalkfit.workbench.command import describe_command, zipped_copies
from chalkfit.workbench.descriptions import (
    describe_columns,
    describe_data,
    describe_fit,
    describe_priors,
    describe_tables,
)
from chalkfit.workbench.problems import problem
from chalkfit.workbench.reading import (
    data_of,
    names_columns_by_place,
    options_of,
    table_as_laid_out,
    table_for,
    table_to_show,
    unshaped,
)
from chalkfit.workbench.requests import DataFile, Inputs, Job, JobKind

Events = Iterator[dict[str, Any]]

_PIXELS_PER_INCH = 96  # as CSS defines them
_MOST_COLOURS = 6  # More are hard to tell apart.


def _data(job: Job) -> Events:
    """The sheets and the tables come first, so that the page can offer them beside an error."""
    inputs = job.inputs
    yield {"sheets": _sheet_names(data_of(inputs)[0].content)}
    model = _sound_model(inputs)
    whole, obstacle, is_in_doubt = table_to_show(inputs, model)
    doubt = str(obstacle) if is_in_doubt else ""
    yield {"tables": describe_tables(whole.found, doubt, names_columns_by_place(model))}
    if obstacle:
        yield {"obstacle": problem(obstacle)}
    table = select_rows(whole, inputs.where, model)
    found = chalkfit.explore(table)
    yield {"data": describe_data(found, len(whole)) | {"is_provisional": bool(obstacle)}}
    laid_out, response = found, None
    if model and any(column.stack or column.timing for column in model.file_columns.values()):
        laid_out = chalkfit.explore(table_as_laid_out(inputs, model).table)
        response = next((model.columns[name].header for name in model.response_columns), None)
    yield {"headers": describe_columns(laid_out)}
    # The figures are coloured by the first column that has a few labels, each of them repeated.
    conditions = (c.header for c in found.columns if c.levels and 1 < c.distinct <= min(_MOST_COLOURS, c.present / 2))
    by = next(conditions, None)
    yield from _figures(pictures.of_data(chalkfit.explore(table, by=by) if by else found, response))


def _columns(job: Job) -> Events:
    """The columns come first, so that the page can show them beside the reason why they do not suit."""
    template, table, wishes = _chosen_template(job), _table_for_template(job.inputs), _wishes(job)
    roles = assign(template, table, wishes)
    yield {"columns": roles.to_dict()}
    yield {"notes": draft_for(template, roles).notes}


def _template(job: Job) -> Events:
    table = _table_for_template(job.inputs) if job.inputs.data else None
    yield {"template": draft(_chosen_template(job), table, _wishes(job)).text}


def _priors(job: Job) -> Events:
    inputs = job.inputs
    model = _model(inputs)
    table = table_for(inputs, model) if inputs.data else None
    where = inputs.where if inputs.data else None
    result = chalkfit.priors(model, table, where=where, level=inputs.level)
    yield {"priors": describe_priors(result)}
    yield from _figures(pictures.of_priors(result))


def _fit(job: Job) -> Events:
    result = _fitted(job.inputs)
    assert result.bound
    command = describe_command(job.inputs, job.originals, uses_file_names=result.bound.table.has(FILE))
    yield {"fit": describe_fit(result) | {"command": command}}
    yield from _figures(pictures.of_fit(result))


def _download(job: Job) -> Events:
    result = _fitted(job.inputs)
    stem = PurePath(job.inputs.name).stem
    states = bool(result.bound and result.bound.model.states)  # The page shows them too.
    if job.choices.get("file") == "report":
        page = report.fit_html(result, states=states)
        yield {"download": _attachment(f"{stem}-report.html", "text/html", page.encode())}
        return
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in report.fit_files(result, pdf=True, states=states).items():
            archive.writestr(name, content)
    yield {"download": _attachment(f"{stem}-results.zip", "application/zip", packed.getvalue())}


def _copies(job: Job) -> Events:
    yield {"download": _attachment("copies.zip", "application/zip", zipped_copies(job.inputs))}


JOBS: dict[JobKind, Callable[[Job], Events]] = {
    JobKind.DATA: _data,
    JobKind.COLUMNS: _columns,
    JobKind.TEMPLATE: _template,
    JobKind.PRIORS: _priors,
    JobKind.FIT: _fit,
    JobKind.DOWNLOAD: _download,
    JobKind.COPIES: _copies,
}


def warm_up() -> None:
    """A small fit and its first figure load all that a real one needs, fonts and Stan's compiler included."""
    data = DataFile("data", b"x,y\n1,1.1\n2,1.9\n3,3.2\n4,3.9\n")
    text = "data x, y\nb ~ Normal(0, 5)\ns ~ LogNormal(0, 1)\ny ~ Normal(b * x, s)"
    next(event for event in _fit(Job(JobKind.FIT, Inputs(text, data=data))) if "figure" in event)


def _chosen_template(job: Job) -> Template:
    return find_template(job.choices.get("template", ""))


def _wishes(job: Job) -> Wishes:
    return Wishes(**{wish.name: job.choices.get(wish.name) for wish in fields(Wishes)})


def _model(inputs: Inputs) -> Model:
    return parse_model(inputs.text, inputs.name)


def _sound_model(inputs: Inputs) -> Model | None:
    """None while it has an error."""
    with suppress(ModelError):
        return _model(inputs)
    return None


_sheet_names = functools.lru_cache(maxsize=1)(sheet_names)


def _table_for_template(inputs: Inputs) -> Table | Unshaped:
    """As in a fit, the filter may use the model's names for columns."""
    model = _sound_model(inputs)
    if model and inputs.where and not inputs.join:
        with suppress(ChalkfitError):  # It may also name what only stacking makes.
            return select_rows(table_as_laid_out(inputs, model).table, inputs.where, model)
    return unshaped(inputs, model)


@functools.lru_cache(maxsize=1)
def _fitted(inputs: Inputs) -> Fit:
    model = _model(inputs)
    method = cast(Method, inputs.method)
    result = chalkfit.fit(model, table_for(inputs, model), method=method, where=inputs.where, level=inputs.level)
    # A table does not tell by which options it was read, and the report states them.
    return replace(result, selection=options_of(inputs).record(data_of(inputs)))


def _figures(wanted: Iterable[pictures.PlannedFigure]) -> Events:
    for name, title, draw in wanted:
        try:
            plot = draw()
        except ChalkfitError as error:
            yield {"problem": {"message": str(error)}}
            continue
        picture = _attachment(f"{name}.svg", "image/svg+xml", figures.render(plot)["svg"])
        width = round(plot.get_figwidth() * _PIXELS_PER_INCH)
        yield {"figure": picture | {"title": title, "caption": plot.caption, "width": width}}


def _attachment(name: str, media_type: str, content: bytes) -> dict[str, Any]:
    return {"name": name, "media_type": media_type, "content": base64.b64encode(content).decode()}
