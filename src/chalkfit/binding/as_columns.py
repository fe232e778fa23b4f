"""A model in which hidden values are columns, as if they had been measured without error.

It has only the parameters that the rows share. Inference moves those, and figures and predictions follow its curve.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.binder import Binder
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.hidden import is_per_row
from chalkfit.binding.layout import Layout, place_parameters
from chalkfit.binding.observations import Observations
from chalkfit.binding.units import Units
from chalkfit.distributions.distribution import expressions_in
from chalkfit.expressions import Expr, substitute
from chalkfit.language import DataColumn, Likelihood, Model, Parameter, parameters_in
from chalkfit.language.leaves import column_leaf, parameter_leaf
from chalkfit.tables import table_of


def without_hidden_parameters(model: Model, new_columns: list[DataColumn]) -> Model:
    """Each of the new columns takes the place of the parameter of its name. What is derived from them is left out."""
    replacements: dict[Expr, Expr] = {parameter_leaf(column.name): column.expr for column in new_columns}

    def rewritten(expr: Expr) -> Expr:
        return substitute(expr, replacements)

    parameters = {name: own for name, own in model.parameters.items() if not is_per_row(model, own)}
    definitions = {
        name: replace(definition, expr=rewritten(definition.expr))
        for name, definition in model.definitions.items()
        if not is_per_row(model, definition)
        and (not definition.is_derived or parameters.keys() >= set(parameters_in(definition.expr)))
    }
    return replace(
        model,
        columns={**model.columns, **{column.name: column for column in new_columns}},
        parameters=parameters,
        definitions=definitions,
        likelihoods=tuple(_with_distribution(likelihood, rewritten) for likelihood in model.likelihoods),
        spans={rewritten(expr): span for expr, span in model.spans.items()},
    )


def _with_distribution(likelihood: Likelihood, change: Callable[[Expr], Expr]) -> Likelihood:
    return replace(likelihood, distribution=likelihood.distribution.map(change))


def rebound(bound: BoundModel, model: Model, values: Mapping[str, Floats]) -> BoundModel:
    """`model` on the rows of `bound`, with these values for its new columns: one for each row of the table.

    Each likelihood keeps the measurements of the one with its name, but for rows on which a value that it needs is NaN.
    """
    supplied = {}
    for name, cells in values.items():
        header = model.columns[name].header
        supplied[name] = table_of({header: cells}).column(header)
    columns = Columns(model, bound.table, supplied)
    layout = replace(bound.layout, columns=columns, positions=place_parameters(model, bound.layout.levels))
    binder = Binder(layout, columns)

    earlier = {seen.name: seen for seen in bound.observations}
    observations = []
    for likelihood in model.likelihoods:
        seen = earlier.get(likelihood.name) or _as_measured(layout, likelihood, values[likelihood.name])
        needed = [name for name in model.columns_in(*expressions_in(likelihood.distribution)) if name in supplied]
        seen = seen.on_rows(np.flatnonzero(np.isin(seen.rows, columns.complete(needed))))
        distribution = binder.bind_distribution(likelihood.distribution, seen.rows)
        observations.append(replace(seen, likelihood=likelihood, columns=columns, distribution=distribution))
    return BoundModel(layout, tuple(observations), windows=bound.windows)


def _as_measured(layout: Layout, likelihood: Likelihood, values: Floats) -> Observations:
    rows = np.flatnonzero(~np.isnan(values))
    units, sides, floors = Units.each_row(len(rows)), np.zeros(len(rows), np.intp), np.full(len(rows), -np.inf)
    return Observations(likelihood, layout.columns, rows, units, likelihood.distribution, sides, values[rows], floors)


def prior_as_likelihood(parameter: Parameter) -> Likelihood:
    """For a hidden parameter that has become a column."""
    return Likelihood(
        name=parameter.name,
        response=column_leaf(parameter.name),
        distribution=parameter.prior,
        censoring=(),
        stated_limits=(),
        unit="",
        span=parameter.span,
    )


def by_table_row(bound: BoundModel, parameter: Parameter, of_levels: Floats) -> Floats:
    """A hidden parameter's values on the rows of the table. NaN on rows that have none."""
    found = np.full(len(bound.table), np.nan)
    found[bound.layout.row_of_each_level(parameter.index, [], parameter.span)] = of_levels
    return found
