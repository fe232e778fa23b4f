"""The tabs Priors and Fit."""

from itertools import takewhile

import chalkfit
from chalkfit.prior_review.result import PriorsResult
from chalkfit.workbench.jobs import pictures
from chalkfit.workbench.jobs.command import Commands
from chalkfit.workbench.jobs.descriptions import describe_fit, describe_priors
from chalkfit.workbench.jobs.events import Events, figure_events
from chalkfit.workbench.jobs.fits import fitted, fitted_by_group
from chalkfit.workbench.jobs.plates import describe_groups
from chalkfit.workbench.jobs.reading import model_in, table_for
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import Inputs


def priors(job: Job) -> Events:
    result = priors_of(job.inputs)
    yield {"priors": describe_priors(result)}
    yield from figure_events(pictures.of_priors(result))


def priors_of(inputs: Inputs) -> PriorsResult:
    model = model_in(inputs)
    table = table_for(inputs, model) if inputs.data else None
    where = inputs.where if inputs.data else None
    return chalkfit.priors(model, table, where=where, level=inputs.level, seed=inputs.seed)


def fit(job: Job) -> Events:
    inputs = job.subject
    assert inputs
    if inputs.by:
        fits = fitted_by_group(inputs)
        described, wanted = describe_groups(fits), pictures.of_groups(fits)
    else:
        result = fitted(inputs)
        described, wanted = describe_fit(result), pictures.of_fit(result)
    yield {"fit": described | {"command": Commands(job.originals).fit(inputs).to_dict()}}
    yield from figure_events(wanted)


def group(job: Job) -> Events:
    """Only its curves are drawn, so that one can step quickly through a plate."""
    result = fitted(job.inputs)
    yield {"group": describe_fit(result)}
    yield from figure_events(takewhile(lambda figure: figure.name.startswith("fit"), pictures.of_fit(result)))
