"""The tool Compare: pinned fits beside the current one."""

import functools
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import chalkfit
from chalkfit import figures
from chalkfit.comparison.result import ComparisonResult
from chalkfit.display import groups as told
from chalkfit.display.comparison import on_scores, scores_table
from chalkfit.display.hidden import shown_names
from chalkfit.display.wording import headline
from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.report.of_comparison import comparison_html
from chalkfit.results import Result
from chalkfit.workbench.jobs.arguments import arguments_of, as_options
from chalkfit.workbench.jobs.command import Commands, settings_words
from chalkfit.workbench.jobs.descriptions import describe_table, finding
from chalkfit.workbench.jobs.events import Events, attachment, figure_event
from chalkfit.workbench.jobs.fits import fit_afresh, fitted
from chalkfit.workbench.remedies import on_page, problem
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import Inputs, Pin

_TOOL = "compare"
_CURRENT = "Current"
_STANDING = {"ok": "passed", "warn": "warning", "fail": "not to be trusted"}

# Those of the latest comparison and no others, since a fit's draws may be large.
_fits: dict[Inputs, Result] = {}


def compare(job: Job) -> Events:
    pins, arguments = _rivals(job), arguments_of(job, _TOOL)
    _keep_fits(pins, job.inputs)
    if job.choices.get("download"):
        page = comparison_html(_compared(pins, job.inputs.seed, **arguments))
        yield {
            "download": attachment(f"{PurePath(job.inputs.name).stem}-comparison.html", page.encode(errors="replace"))
        }
        return
    estimates = _side_by_side({pin.label: _fits[pin.inputs] for pin in pins})
    if len(pins) < 2:
        remark = "The current fit is the one that is pinned. Change the model, and the two are compared here."
        yield {_TOOL: {"tables": [estimates], "remarks": [remark]}}
        return
    try:
        comparison = _compared(pins, job.inputs.seed, **arguments)
    except ChalkfitError as error:  # The estimates are still worth seeing, as with and without an outlier.
        reason = finding(problem(error, _TOOL)["message"])
        verdict = "These fits cannot be scored against each other."
        yield {_TOOL: {"status": "warn", "verdict": verdict, "checks": [reason], "tables": [estimates]}}
        return
    answer = {
        "status": comparison.status,
        "verdict": comparison.verdict,
        "checks": [finding(warning, tool=_TOOL) for warning in comparison.warnings],
        "tables": [describe_table(*scores_table(comparison)), estimates],
        "remarks": [on_page(remark, _TOOL) for remark in on_scores(comparison)],
        "downloads": [{"label": "Report of the comparison", "download": "report"}],
        "command": _commands(job, pins, arguments).to_dict(),
    }
    yield {_TOOL: answer}
    yield figure_event("comparison", "The scores", figures.comparison(comparison), _TOOL)


def _rivals(job: Job) -> tuple[Pin, ...]:
    """The pinned fits and, unless it is one of them, the current one. No two have the same label."""
    if not job.work.pinned:
        raise OptionError("Pin a fit first.")
    pins = list(job.work.pinned)
    if job.inputs not in (pin.inputs for pin in pins):
        pins.append(Pin(_CURRENT, job.inputs))
    labels = [pin.label.strip() or "Pinned" for pin in pins]
    distinct = [f"{label} ({n})" if labels.count(label) > 1 else label for n, label in enumerate(labels, 1)]
    return tuple(pin._replace(label=label) for pin, label in zip(pins, distinct, strict=True))


def _keep_fits(pins: tuple[Pin, ...], current: Inputs) -> None:
    wanted = {pin.inputs for pin in pins}
    for inputs in _fits.keys() - wanted:
        del _fits[inputs]
    for inputs in wanted - _fits.keys():
        _fits[inputs] = fitted(inputs) if inputs == current else fit_afresh(inputs)


@functools.lru_cache(maxsize=1)
def _compared(pins: tuple[Pin, ...], seed: int, **arguments: Any) -> ComparisonResult:
    return chalkfit.compare({pin.label: _fits[pin.inputs] for pin in pins}, seed=seed, **arguments)


def _side_by_side(fits: dict[str, Result]) -> dict[str, Any]:
    results: list[Result | None] = list(fits.values())
    names = dict.fromkeys(name for result in fits.values() for name in shown_names(result))
    rows = [["checks", *(_STANDING[result.status] for result in fits.values())]]
    for name in names:
        units = {result.estimates[name].unit for result in fits.values() if name in result.estimates}
        # A unit that the fits do not share stays with each number.
        own = [headline(result, name) if name in result.estimates else "" for result in fits.values()]
        rows.append(told.estimate_column(results, name) if len(units) == 1 else [name, *own])
    return describe_table(["estimate", *fits], rows)


def _commands(job: Job, pins: tuple[Pin, ...], arguments: dict[str, Any]) -> Commands:
    """Saved fits lack the columns that their models do not declare, so the models are given where that is the same."""
    commands, current = Commands(job.originals), job.inputs
    options = [*as_options(arguments, _TOOL), *settings_words(current, ["seed"])]
    plain = replace(current, by=None, group=None, method=Inputs.method)
    if all(replace(pin.inputs, text=plain.text, name=plain.name, level=plain.level) == plain for pin in pins):
        models = [commands.model(pin.inputs, f"the model {pin.label}") for pin in pins]
        paths, reading = commands.data(current)
        return commands.add("compare", *models, *(w for path in paths for w in ("--data", path)), *reading, *options)
    folders = [commands.saved_fit(pin.inputs, f"the model {pin.label}") for pin in pins]
    return commands.add("compare", *folders, *options)
