"""How far the data narrow a parameter's prior.

It is measured in the prior's own probability, so that a parameter, its logarithm and its inverse give one answer.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.quantity import base_name
from chalkfit.distributions.distribution import Distribution
from chalkfit.expressions import evaluate, exp, symbol
from chalkfit.inference.mode.gaussian import from_fisher
from chalkfit.inference.record import Inference
from chalkfit.normal import normal_half_width
from chalkfit.posterior import ModelPosterior

# Every fit has the ends of this interval, whatever level was asked for.
_MASS, _ENDS = 0.95, (0.025, 0.975)

# Shares of the prior that are left. If prior and posterior are Normals with one centre, a posterior with a fifth of
# the prior's standard deviation leaves 0.32, one with a third 0.51, and one with two thirds 0.85.
NARROWED_BELOW = 0.45
UNTOUCHED_ABOVE = 0.85
_CROWDED_WITHIN = 0.1  # for half of the posterior: about what a fifth of the standard deviation gives

# A prior that fixes a parameter to better than this relative error is a known input, as of a calibration.
KNOWN_WITHIN = 0.25
_ONE_SD = np.array([0.16, 0.5, 0.84])


def own_prior(bound: BoundModel, n: int) -> Distribution | None:
    """Of the parameter at position `n`, if that prior is proper and depends on nothing."""
    declared = bound.model.parameters[base_name(bound.quantities[n].name)]
    return declared.prior if declared.is_at_top and declared.prior.is_proper else None


def prior_quantiles(prior: Distribution, shares: Floats) -> Floats:
    return prior.quantile(shares, lambda expr: np.asarray(expr.value))


def prior_errors(bound: BoundModel, n: int) -> tuple[float, float]:
    """About one standard deviation of a parameter's prior, and that relative to its size. Infinite if improper."""
    if not (prior := own_prior(bound, n)):
        return np.inf, np.inf
    low, middle, high = prior_quantiles(prior, _ONE_SD)
    error = (high - low) / 2
    return error, error / abs(middle)


def share_left(inference: Inference[ModelPosterior], n: int) -> float:
    """How much of the prior the posterior's interval holds: 1 if the data say nothing, 0 without a proper prior."""
    if not (prior := own_prior(inference.posterior.bound, n)):
        return 0.0
    below, above = prior_beyond(prior, interval_of(inference, n))
    return (1 - below - above) / _MASS


def has_peak(inference: Inference[ModelPosterior], n: int) -> bool:
    """Whether half of the posterior crowds into a small part of the prior, as a peak on a plateau does."""
    prior, drawn = own_prior(inference.posterior.bound, n), inference.widest_draws
    if not (prior and drawn):
        return False
    x = symbol("x")
    in_prior = np.sort(evaluate(exp(prior.log_cdf(x)), {x: drawn.values[..., n].ravel()}))
    half = len(in_prior) // 2
    return bool((in_prior[-half:] - in_prior[:half]).min() < _CROWDED_WITHIN)


def prior_beyond(prior: Distribution, interval: Floats) -> tuple[float, float]:
    """The prior's probability below an interval, and above it."""
    x = symbol("x")
    at_lower, at_upper = evaluate(exp(prior.log_cdf(x)), {x: interval})
    return float(at_lower), float(1 - at_upper)


def interval_of(inference: Inference[ModelPosterior], n: int) -> Floats:
    """The ends of a parameter's 95% interval, from the best that was computed."""
    if reference := inference.reference:
        return np.array([reference.quantiles[end][n] for end in _ENDS])
    posterior, peak = inference.posterior, inference.search.best.centre
    step = np.zeros(len(peak))
    step[n] = normal_half_width(_MASS) * from_fisher(posterior, peak).sd[n]
    return np.sort(posterior.readout.parameters(np.array([peak - step, peak + step]))[:, n])
