"""Hidden values: parameters of which each row has its own, such as the true x behind a measured one."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.binding.quantity import base_name
from chalkfit.distributions.distribution import Distribution, Member, expressions_in, untruncated
from chalkfit.distributions.traits import Axis
from chalkfit.expressions import Expr, constant, log, walk
from chalkfit.language import ROW, Definition, Likelihood, Model, Parameter, parameters_in
from chalkfit.language.leaves import is_of_other_rows


def is_per_row(model: Model, item: Parameter | Definition) -> bool:
    """A model that declares a column `row` of its own, as for the rows of a plate, has ordinary levels there."""
    return ROW in item.index and model.columns[ROW].counts_rows


def hidden_parameters(model: Model) -> list[Parameter]:
    return [parameter for parameter in model.parameters.values() if is_per_row(model, parameter)]


def hidden_names(model: Model) -> list[str]:
    """Of the parameters and the derived quantities that have a value for each row."""
    return [item.name for item in model.reported if is_per_row(model, item)]


def is_hidden(model: Model, labels: Iterable[str]) -> Bools:
    """For each of these quantities."""
    hidden = set(hidden_names(model))
    return np.array([base_name(label) in hidden for label in labels], bool)


def without_hidden(model: Model | None, labels: Collection[str]) -> list[str]:
    """The quantities that belong in a table or a figure: all, if there is no model or it has nothing else to show."""
    shown = list(compress(labels, ~is_hidden(model, labels))) if model else []
    return shown or list(labels)


def ties_rows_together(model: Model, hidden: Parameter) -> bool:
    """Whether anything but its own row depends on a hidden value."""
    shared = [parameter for parameter in model.parameters.values() if not is_per_row(model, parameter)]
    in_priors = [expr for parameter in shared for expr in expressions_in(parameter.prior)]
    by_row = [expr for likelihood in model.likelihoods for expr in likelihood.expressions]
    by_row += [expr for parameter in hidden_parameters(model) for expr in expressions_in(parameter.prior)]
    is_ordered = any(hidden.name in names for names in model.orderings)
    # A random curve passes each row's residual on to its neighbours.
    return (
        is_ordered
        or bool(model.curves)
        or hidden.name in parameters_in(*in_priors, *filter(is_of_other_rows, walk(*by_row)))
    )


def measurements_of(model: Model, parameter: Parameter) -> list[Likelihood]:
    """The likelihoods whose response scatters around the parameter itself, as x does around its true value."""
    return [likelihood for likelihood in model.likelihoods if is_centred_on(likelihood.distribution, parameter.expr)]


def is_centred_on(distribution: Distribution, value: Expr) -> bool:
    base = untruncated(distribution)
    if not isinstance(base, Member):
        return False
    if base.traits.location:
        return base.argument(base.traits.location) is value
    if base.traits.normal_on is Axis.LOG:
        return base.args[0] is constant(log(value))
    return base.mean() is value


def true_values(model: Model, response: str | None = None) -> dict[str, list[Likelihood]]:
    """The hidden parameters that are measured and bear on another response, each with its measurements.

    One that `response` measures is not among them.
    """
    found = {}
    for parameter in hidden_parameters(model):
        measurements = measurements_of(model, parameter)
        others = [likelihood for likelihood in model.likelihoods if likelihood not in measurements]
        uses = [expr for likelihood in others for expr in expressions_in(likelihood.distribution)]
        uses += [expr for hidden in hidden_parameters(model) for expr in expressions_in(hidden.prior)]
        if measurements and parameter.name in parameters_in(*uses) and response not in _names(measurements):
            found[parameter.name] = measurements
    return found


def main_responses(model: Model) -> list[str]:
    """All but those that only measure a true value, which go along the x axis of the others."""
    measuring = {name for measurements in true_values(model).values() for name in _names(measurements)}
    return [name for name in _names(model.likelihoods) if name not in measuring] or _names(model.likelihoods)


def _names(likelihoods: Sequence[Likelihood]) -> list[str]:
    return [likelihood.name for likelihood in likelihoods]
