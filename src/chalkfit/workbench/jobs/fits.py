"""The fits that the page's inputs stand for. A worker keeps its latest, for the tools and downloads that follow."""

import functools
from dataclasses import replace
from typing import NamedTuple, cast

import chalkfit
from chalkfit.api.fit_result import Fit
from chalkfit.batch.fits import FitsResult
from chalkfit.batch.splitting import group_name, split
from chalkfit.binding import select_rows
from chalkfit.checks.independence.edits import spelt
from chalkfit.errors import OptionError
from chalkfit.exploration.data_lines import literal
from chalkfit.settings import FEWEST_DRAWS, Method, Selection
from chalkfit.workbench.jobs.reading import data_of, model_in, options_of, table_for
from chalkfit.workbench.work import Inputs


class Single(NamedTuple):
    """One fit as a command would ask for it, without `by`."""

    inputs: Inputs
    draws: int | None = None


def single(inputs: Inputs) -> Single:
    """A group becomes a condition on the rows. With the draws that it had among the others, it gives the same."""
    if inputs.by is None:
        return Single(inputs)
    own = group_condition(inputs)
    where = f"({inputs.where}) and {own}" if inputs.where else own
    draws = FEWEST_DRAWS if inputs.method in ("auto", "mcmc") else None
    return Single(replace(inputs, by=None, group=None, where=where), draws)


def group_condition(inputs: Inputs) -> str:
    assert inputs.by
    model = model_in(inputs)
    table = select_rows(table_for(inputs, model), inputs.where, model)
    groups = split(table, inputs.by, model)
    levels = next((levels for levels in groups.rows if group_name(levels) == inputs.group), None)
    if levels is None:
        raise OptionError("There is one fit for each group. Choose one under “Estimates” first.")
    names = table.listed([inputs.by])
    return " and ".join(f"{spelt(name)} == {literal(level)}" for name, level in zip(names, levels, strict=True))


@functools.lru_cache(maxsize=1)
def fitted(inputs: Inputs) -> Fit:
    return fit_afresh(inputs)


def fit_afresh(inputs: Inputs) -> Fit:
    asked, draws = single(inputs)
    model = model_in(asked)
    result = chalkfit.fit(
        model,
        table_for(asked, model),
        method=cast(Method, asked.method),
        where=asked.where,
        level=asked.level,
        seed=asked.seed,
        draws=draws,
    )
    return replace(result, selection=_selection(asked))


@functools.lru_cache(maxsize=1)
def fitted_by_group(inputs: Inputs) -> FitsResult:
    assert inputs.by
    model = model_in(inputs)
    fits = chalkfit.fit(
        model,
        table_for(inputs, model),
        by=inputs.by,
        method=cast(Method, inputs.method),
        where=inputs.where,
        level=inputs.level,
        seed=inputs.seed,
    )
    return replace(fits, origin=replace(fits.origin, selection=_selection(inputs)))


def _selection(inputs: Inputs) -> Selection:
    """A table does not tell by which options it was read, and a report states them."""
    return options_of(inputs).record(data_of(inputs))
