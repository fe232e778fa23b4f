"""The tool Figure: the fit's figure as a paper needs it."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, cast, get_args

import chalkfit
from chalkfit import figures
from chalkfit.figures.rendering import Format
from chalkfit.report.contents import figure_formats
from chalkfit.report.figure_files import check_dots
from chalkfit.settings import DOTS_AN_INCH
from chalkfit.workbench.jobs.arguments import arguments_of, as_options
from chalkfit.workbench.jobs.command import Commands
from chalkfit.workbench.jobs.descriptions import describe_checks
from chalkfit.workbench.jobs.events import Events, attachment, figure_event
from chalkfit.workbench.jobs.fits import fitted
from chalkfit.workbench.jobs.reading import model_in, table_for
from chalkfit.workbench.requests import Job, malformed

_TOOL = "plot"


def plot(job: Job) -> Events:
    if kind := job.choices.get("download"):
        if kind not in get_args(Format):
            raise malformed("download")
        files = chosen_figure_files(job, f"{PurePath(job.inputs.name).stem}-figure", [cast(Format, kind)])
        yield {"download": attachment(*files.popitem())}
        return
    arguments = arguments_of(job, _TOOL)
    figure, result = _drawn(job, arguments), fitted(job.inputs)
    commands = Commands(job.originals)
    commands.add("plot", commands.saved_fit(job.inputs), *as_options(arguments, _TOOL))
    answer = {
        "downloads": [{"label": kind.upper(), "download": kind} for kind in get_args(Format)],
        "command": commands.to_dict(),
    }
    if result.status == "fail":
        answer |= {"status": "fail", "verdict": result.verdict, "checks": describe_checks(result.objections)}
    yield {_TOOL: answer}
    yield figure_event("figure", "", figure, _TOOL)


def chosen_figure_files(job: Job, name: str, formats: Sequence[Format] = figure_formats(pdf=True)) -> dict[str, bytes]:
    arguments = arguments_of(job, _TOOL)
    rendered = figures.render(_drawn(job, arguments), formats, arguments.get("dpi", DOTS_AN_INCH))
    return {f"{name}.{kind}": content for kind, content in rendered.items()}


def _drawn(job: Job, arguments: dict[str, Any]) -> Any:
    result = fitted(job.inputs)
    # Without the table and an empty list of joins, the function would look for their files on the disk.
    figure = chalkfit.plot(result, table_for(job.inputs, model_in(job.inputs)), join=[], **arguments)
    check_dots(figure, arguments.get("dpi", DOTS_AN_INCH))
    return figure
