"""The report, the zip file of figures and tables, and the copies of the data."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

import chalkfit
from chalkfit import figures, progress, report
from chalkfit.binding import select_rows
from chalkfit.errors import ChalkfitError
from chalkfit.report.contents import figure_formats
from chalkfit.report.of_groups import groups_files, groups_html
from chalkfit.workbench.jobs import pictures
from chalkfit.workbench.jobs.command import folder_of_copies
from chalkfit.workbench.jobs.data import figures_of
from chalkfit.workbench.jobs.events import Events, attachment
from chalkfit.workbench.jobs.fits import fitted, fitted_by_group
from chalkfit.workbench.jobs.fitting import priors_of
from chalkfit.workbench.jobs.plotting import chosen_figure_files
from chalkfit.workbench.jobs.reading import model_in, table_for
from chalkfit.workbench.requests import Job
from chalkfit.workbench.saving import zipped
from chalkfit.workbench.work import Inputs


def results(job: Job) -> Events:
    inputs = job.subject
    assert inputs
    stem = PurePath(inputs.name).stem
    states = bool(model_in(inputs).states)  # The page shows them too.
    if job.choices.get("download") == "report":
        page = groups_html(fitted_by_group(inputs)) if inputs.by else report.fit_html(fitted(inputs), states=states)
        yield {"download": attachment(f"{stem}-report.html", page.encode(errors="replace"))}
        return
    if inputs.by:
        files = groups_files(fitted_by_group(inputs), pdf=True)
    else:
        files = report.fit_files(fitted(inputs), pdf=True, states=states)
    files |= _of_data_and_priors(inputs)
    if job.work.forms.get("plot"):
        with suppress(ChalkfitError):  # The tool says what is wrong with its options, and the rest must not be lost.
            files |= chosen_figure_files(job, "figures/adjusted")
    yield {"download": attachment(f"{stem}-results.zip", zipped(files))}


def copies(job: Job) -> Events:
    yield {"download": attachment("copies.zip", zipped(folder_of_copies(job.inputs)))}


def _of_data_and_priors(inputs: Inputs) -> dict[str, bytes]:
    model = model_in(inputs)
    found = chalkfit.explore(select_rows(table_for(inputs, model), inputs.where, model))
    files = _rendered(figures_of(found, model, inputs.by), "figures/data-")
    with suppress(ChalkfitError):
        files |= _rendered(pictures.of_priors(priors_of(inputs)), "figures/")
    return files


def _rendered(wanted: Iterable[pictures.PlannedFigure], prefix: str) -> dict[str, bytes]:
    """Those that can be drawn. Their tabs say why any other cannot."""
    files: dict[str, bytes] = {}
    for name, _, draw in wanted:
        progress.report("Drawing the figures")
        with suppress(ChalkfitError):
            rendered = figures.render(draw(), figure_formats(pdf=True))
            files |= {f"{prefix}{name}.{kind}": content for kind, content in rendered.items()}
    return files
