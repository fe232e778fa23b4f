"""Whether the prior of a measured hidden value, such as the true x, biases the other estimates.

That prior is met once for each row, so more rows never outweigh it. One that is much wider than the true values makes
a slope as shallow as it would be with the errors in x ignored.
"""

import itertools

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.hidden import hidden_parameters, is_hidden, measurements_of, true_values
from chalkfit.binding.leaves import at_points
from chalkfit.checks.check import Check
from chalkfit.checks.draws import trusted_draws
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import listing
from chalkfit.expressions import ZERO, Program
from chalkfit.inference.record import Inference
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior

_MOST_DRAWS, _DRAWS_AROUND_A_PEAK = 2_000, 500
# With fewer rows their values show no distribution.
_FEWEST_ROWS = 8
# The density of the values is a histogram that is smoothed over this share of their standard deviation, times the
# number of rows to the power -1/5, as in Silverman's rule.
_BINS, _SMOOTHING = 400, 1.0
# The prior counts as unlike the values if that density beats it by more, in the log, than smoothing gains by chance.
_GAIN_BY_CHANCE, _GAIN_FOR_EACH_ROW = 5, 0.02
# In standard deviations, the bias that is worth a warning. It must pass this by so many Monte Carlo errors.
_LEAST_BIAS, _ERRORS_BY_CHANCE = 0.8, 2.5
# A prior whose centre and width are fitted can be wrong only in shape. Smoothing alone shows up to this much for that.
_LEAST_BIAS_FROM_SHAPE = 2
_MOST_NAMED = 4


def check_row_prior(inference: Inference[ModelPosterior]) -> Check | None:
    bound = inference.posterior.bound
    if slip := _measured_in_place_of_true(bound.model):
        return Check("warn", slip)
    judged = [bound.parameters[own.name] for own in hidden_parameters(bound.model) if _is_judged(bound, own.name)]
    if not judged or (parameters := _parameters(inference)) is None:
        return None
    for hidden in judged:
        if biases := _biases(bound, hidden, parameters):
            return Check("warn", _message(hidden, biases), {"hidden": hidden.name, "bias": biases})
    return Check("ok", f"The prior of {listing(hidden.name for hidden in judged)} does not bias the other estimates.")


def _measured_in_place_of_true(model: Model) -> str | None:
    """A sentence, if a curve follows the measured x though the model has a true one that nothing else uses."""
    for own in hidden_parameters(model):
        if own.name in true_values(model):
            continue
        for measurement, other in itertools.product(measurements_of(model, own), model.likelihoods):
            if measurement.name in model.columns_in(*expressions_in(other.distribution)):
                return (
                    f"{other.name} follows the measured {measurement.name}, and not {own.name}, so its errors flatten "
                    f"the curve. In the formula for {other.name}, write {own.name}[row] in place of {measurement.name}."
                )
    return None


def _is_judged(bound: BoundModel, name: str) -> bool:
    """With one likelihood, as for the rate behind a count, the prior is the model, which `predictive` judges."""
    model, parameter = bound.model, bound.parameters[name]
    is_measured = bool(measurements_of(model, parameter.declared))
    return is_measured and len(model.likelihoods) > 1 and len(parameter.positions) >= _FEWEST_ROWS


def _parameters(inference: Inference[ModelPosterior]) -> Floats | None:
    if inference.computed:
        draws = trusted_draws(inference, _MOST_DRAWS)
        return None if draws is None else draws[:, : inference.posterior.dimension]
    if inference.integrated and inference.integrated.has_regular_mode and not inference.endless:
        from chalkfit.inference.sources.hidden import draws_around_peak  # Only models with hidden values load it.

        return draws_around_peak(inference, _DRAWS_AROUND_A_PEAK)
    return None


def _biases(bound: BoundModel, hidden: BoundParameter, parameters: Floats) -> dict[str, float]:
    """By how many standard deviations each shared parameter is off, against a prior that is shaped like the values.

    A small change of a log prior moves each mean by its covariance with that change.
    """
    gains = _gains(bound, hidden, parameters)
    rows = len(hidden.positions)
    if hidden.prior.is_proper and gains.mean() < _GAIN_BY_CHANCE + _GAIN_FOR_EACH_ROW * rows:
        return {}
    names = [quantity.name for quantity in bound.quantities[: parameters.shape[1]]]
    is_shared = ~is_hidden(bound.model, names)
    for parent in hidden.declared.parents:
        is_shared[bound.layout.positions[parent]] = False
    shared = parameters[:, is_shared]
    biases = -((gains - gains.mean()) @ (shared - shared.mean(axis=0))) / len(gains) / shared.std(axis=0)
    least = _LEAST_BIAS_FROM_SHAPE if hidden.declared.parents else _LEAST_BIAS
    threshold = least + _ERRORS_BY_CHANCE * gains.std() / np.sqrt(len(gains))
    found = zip(np.array(names)[is_shared].tolist(), biases.tolist(), strict=True)
    return {name: bias for name, bias in sorted(found, key=lambda item: -abs(item[1])) if abs(bias) > threshold}


def _gains(bound: BoundModel, hidden: BoundParameter, parameters: Floats) -> Floats:
    """For each draw: the log density of its hidden values among those of all draws, less that under the prior."""
    values = parameters[:, hidden.positions]
    typical = np.tile(np.median(parameters, axis=0), (len(parameters), 1))
    typical[:, hidden.positions] = values
    term = next(term for term in bound.priors if term.name == hidden.name)
    log_prior = Program([term.formula]).run(at_points(typical))[0]
    if hidden.lower is ZERO and not hidden.prior.traits.has_chosen_edges:
        return (_log_density_among(np.log(values)) - np.log(values) - log_prior).sum(axis=1)
    return (_log_density_among(values) - log_prior).sum(axis=1)


def _log_density_among(values: Floats) -> Floats:
    heights, edges = np.histogram(values, _BINS, density=True)
    centres, share = (edges[1:] + edges[:-1]) / 2, _SMOOTHING * values.shape[1] ** -0.2
    # The bins are drawn together by as much as smoothing spreads them. A wider density would have a bias of its own.
    width, sources = share * values.std(), values.mean() + np.sqrt(1 - share**2) * (centres - values.mean())
    kernel = np.exp(-0.5 * np.square((centres[:, None] - sources) / width))
    smoothed = kernel @ heights * (edges[1] - edges[0]) / (width * np.sqrt(2 * np.pi))
    return np.interp(values, centres, np.log(smoothed))


def _message(hidden: BoundParameter, biases: dict[str, float]) -> str:
    name = hidden.name
    sizes = [f"{other} about {abs(bias):.0f} too {'high' if bias > 0 else 'low'}" for other, bias in biases.items()]
    problem = (
        f"The values of {name} are not spread as their prior says, and more rows do not cure that. "
        f"In standard deviations, it makes {listing(sizes, _MOST_NAMED)}."
    )
    if hidden.declared.parents:
        return (
            f"{problem} Choose a family of their shape: Uniform over their range if they are even, LogNormal if skewed."
        )
    family = "LogNormal" if hidden.lower is ZERO and not hidden.prior.traits.has_chosen_edges else "Normal"
    return (
        f"{problem} Let the data set that prior: {name}[row] ~ {family}({name}_mean, {name}_sd), with a prior for each."
    )
