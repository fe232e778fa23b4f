"""The tool Plan: what the next experiment would teach. Without data it starts from the priors."""

from pathlib import PurePath
from typing import Any

import chalkfit
from chalkfit.api.planning import Plan, plan_files
from chalkfit.display.plan import UNRELIABLE, after_the_verdict, plan_footnotes, plan_tables
from chalkfit.errors import OptionError
from chalkfit.figures import render
from chalkfit.language import Model
from chalkfit.planning.verdicts import on_shape
from chalkfit.report.contents import figure_formats
from chalkfit.simulation.design import numeric_settings
from chalkfit.workbench.jobs.arguments import arguments_of, as_options, number_in
from chalkfit.workbench.jobs.command import Commands, settings_words
from chalkfit.workbench.jobs.descriptions import describe_checks, describe_table, finding
from chalkfit.workbench.jobs.events import Events, attachment, figure_event
from chalkfit.workbench.jobs.fits import fitted
from chalkfit.workbench.jobs.reading import data_of, inputs_for_table, model_in, options_of
from chalkfit.workbench.remedies import on_page
from chalkfit.workbench.requests import Job
from chalkfit.workbench.saving import zipped

_TOOL = "plan"


def plan(job: Job) -> Events:
    inputs, commands = job.inputs, Commands(job.originals)
    arguments = _as_the_function_takes(arguments_of(job, _TOOL), model_in(inputs))
    source = fitted(inputs) if inputs.data else model_in(inputs)
    words = ["plan", commands.saved_fit(inputs) if inputs.data else commands.model(inputs)]
    design: dict[str, Any] = {}
    if file := arguments.pop("design", None):
        reading = inputs_for_table(file, inputs)
        design = {"design": data_of(reading), **vars(options_of(reading))}
        (path,), options = commands.data(reading, "the design")
        words += ["--design", path, *options]
    commands.add(*words, *as_options(arguments, _TOOL), *settings_words(inputs, ["level", "seed"]))
    result = chalkfit.plan(source, level=inputs.level, seed=inputs.seed, **design, **arguments)
    plot = result.plot()
    rendered = render(plot, figure_formats(pdf=True))
    described = _described(result, plan_files(result, rendered), PurePath(inputs.name).stem)
    yield {_TOOL: described | {"command": commands.to_dict()}}
    yield figure_event("plan", "The plan", plot, _TOOL, svg=rendered["svg"])


def _as_the_function_takes(arguments: dict[str, Any], model: Model) -> dict[str, Any]:
    """The form has a control for each part of a goal and of a range."""
    question, relation, column = (arguments.pop(name, "") for name in ("question", "relation", "column"))
    if "chance" in arguments:
        arguments["chance"] = number_in(arguments["chance"], "--chance")
    if question == "":
        _require(arguments, "quantity", "goal")
        arguments["goal"] = f"{arguments.pop('quantity')} {relation or 'within'} {arguments['goal']}"
    elif question == "places":
        _require(arguments, "suggest", "within")
        if not (column := column or next(iter(numeric_settings(model)), None)):
            raise OptionError("This model has no number that is set before measuring. Choose another question.")
        arguments["within"] = f"{column}={arguments['within']}"
    return arguments


def _require(arguments: dict[str, Any], *names: str) -> None:
    if lacking := [f"--{name}" for name in names if name not in arguments]:
        raise OptionError(f"Fill in {' and '.join(lacking)} first.")


def _described(result: Plan, files: dict[str, bytes], stem: str) -> dict[str, Any]:
    downloads = [{"label": "All figures and tables", "file": attachment(f"{stem}-plan.zip", zipped(files))}]
    if "design.csv" in files:
        downloads.insert(
            0, {"label": "The rows to measure", "file": attachment(f"{stem}-design.csv", files["design.csv"])}
        )
    flagged = {name: check for name, check in result.checks.items() if check.status != "ok"}
    sentences = [*([UNRELIABLE] if result.status == "fail" else []), result.verdict, *after_the_verdict(result)]
    if result.is_pooled and result.pilot_rows:
        sentences.append(f"New rows come on top of the {result.pilot_rows:,} that you have.")
    shape = [finding(on_shape(result), tool=_TOOL)] if result.suggested else []
    return {
        # An answer is no verdict on a fit, so it is green under no circumstances.
        "status": result.status if flagged else "plain",
        "verdict": on_page(" ".join(sentences), _TOOL),
        "checks": [*describe_checks(flagged, tool=_TOOL), *shape],
        "tables": [describe_table(*table) for table in plan_tables(result)],
        "remarks": [on_page(remark, _TOOL) for remark in plan_footnotes(result)],
        "downloads": downloads,
    }
