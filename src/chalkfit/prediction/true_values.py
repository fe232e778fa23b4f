"""A model with hidden values, as figures and predictions follow it: on rows that were not fitted.

A hidden value that is measured, such as the true x, becomes a column to follow the curve along. Any other, such as the
rate behind a count, is part of a new row's scatter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.as_columns import rebound, without_hidden_parameters
from chalkfit.binding.hidden import hidden_parameters, ties_rows_together, true_values
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import predictors
from chalkfit.errors import OptionError, listing
from chalkfit.expressions import Expr, substitute
from chalkfit.language import DataColumn, Likelihood, Model, Parameter
from chalkfit.language.leaves import column_leaf
from chalkfit.posterior.integrated.integrands import axis_of
from chalkfit.prediction.scattered import Scattered, scattered_by
from chalkfit.tables import Table


@dataclass(frozen=True)
class AlongTrueValues:
    bound: BoundModel  # without hidden parameters, and without the likelihoods that only measure them
    positions: Ints  # of its parameters among those of the whole model
    # By the name of each true value that has become a column: its measurements, which are that column's cells.
    measured: Mapping[str, Observations]
    # For the name of a measured column that can only mean its true value, the name of that.
    aliases: Mapping[str, str]
    scattering: tuple[str, ...]  # the other hidden parameters


def along_true_values(bound: BoundModel, response: str | None = None, table: Table | None = None) -> AlongTrueValues:
    """`table` holds new rows, which may give a true value under its own name or under that of its measurement."""
    model = bound.model
    if not (hidden := hidden_parameters(model)):
        return AlongTrueValues(bound, np.arange(bound.layout.dimension), {}, {}, ())
    true = true_values(model, response)
    scattering = [parameter for parameter in hidden if parameter.name not in true]
    _require_new_rows(model, hidden, scattering)
    measuring = {likelihood.name for measurements in true.values() for likelihood in measurements}
    kept = [likelihood for likelihood in model.likelihoods if likelihood.name not in measuring]
    by_name = {seen.name: seen for seen in bound.observations}
    measured = {name: by_name[measurements[0].name] for name, measurements in true.items()}

    used = model.columns_in(*(expr for likelihood in kept for expr in likelihood.expressions))
    aliases = {seen.name: name for name, seen in measured.items() if seen.name not in used}
    columns = [_column(model, own, aliases, table) for own in hidden]
    rewritten = without_hidden_parameters(replace(model, likelihoods=tuple(kept)), columns)
    likelihoods = tuple(_with_scatter(likelihood, hidden, scattering) for likelihood in rewritten.likelihoods)
    rewritten = replace(rewritten, likelihoods=likelihoods, columns=_without(rewritten.columns, scattering))

    values = {name: _by_table_row(seen) for name, seen in measured.items()}
    positions = np.array([n for name in rewritten.parameters for n in bound.layout.positions[name]], np.intp)
    names = tuple(parameter.name for parameter in scattering)
    return AlongTrueValues(rebound(bound, rewritten, values), positions, measured, aliases, names)


def notes_on_true_values(along: AlongTrueValues, responses: Sequence[Observations]) -> list[str]:
    """For a prediction of these responses."""
    used = {name for seen in responses for name in predictors(along.bound.model, seen.likelihood)}
    notes = [
        f"{name} is the true value, without the error that a measured {seen.name} has."
        for name, seen in along.measured.items()
        if name in used
    ]
    if any(isinstance(seen.distribution, Scattered) for seen in responses):
        names = listing(along.scattering)
        notes.append(
            f"Each new row has its own {names}: the expected value averages over that, and the prediction band adds it."
        )
    return notes


def _require_new_rows(model: Model, hidden: list[Parameter], scattering: list[Parameter]) -> None:
    for parameter in hidden:
        if ties_rows_together(model, parameter):
            reason = "other rows or parameters depend on it"
        elif len(hidden) == len(model.parameters):
            reason = "the rows share no parameter through which the fit could tell of it"
        elif parameter in scattering and not (parameter.prior.is_proper and axis_of(parameter.prior)):
            reason = "its prior is improper, a mixture, or cut off at a parameter"
        else:
            continue
        message = f"{parameter.name} cannot be given a value on a new row, since {reason}. Work from the fit's draws."
        raise model.source.error(parameter.span, message, OptionError)


def _column(model: Model, parameter: Parameter, aliases: Mapping[str, str], table: Table | None) -> DataColumn:
    """Where it can be, it is headed like its measurement, which is what a figure's axis then says."""
    name = parameter.name
    if not (alias := next((alias for alias, true in aliases.items() if true == name), None)):
        return DataColumn(name, name, parameter.unit, parameter.span)
    measured = model.columns.get(alias)
    header = measured.header if measured else alias
    if table is not None:
        header = next((one for one in (name, header, alias) if table.has(one)), header)
    return DataColumn(name, header, parameter.unit or (measured or model.definitions[alias]).unit, parameter.span)


def _with_scatter(likelihood: Likelihood, hidden: list[Parameter], scattering: list[Parameter]) -> Likelihood:
    """The last comes first, since its prior may use an earlier one."""
    as_columns: dict[Expr, Expr] = {parameter.expr: column_leaf(parameter.name) for parameter in hidden}
    distribution = likelihood.distribution
    for parameter in reversed(scattering):
        prior = parameter.prior.map(lambda expr: substitute(expr, as_columns))
        distribution = scattered_by(distribution, column_leaf(parameter.name), prior)
    return replace(likelihood, distribution=distribution)


def _without(columns: Mapping[str, DataColumn], parameters: list[Parameter]) -> dict[str, DataColumn]:
    names = {parameter.name for parameter in parameters}
    return {name: column for name, column in columns.items() if name not in names}


def _by_table_row(seen: Observations) -> Floats:
    found = np.full(len(seen.columns), np.nan)
    found[seen.rows] = seen.values
    return found
