"""How much the priors matter to each quantity, by power scaling.

Raising a prior to a power changes any posterior mean at a rate that is its covariance with the log prior. So the
draws tell, with no refit, how far a prior pulls each quantity and what share of its precision the prior supplies.
The likelihood's share is the rest, and its pull the opposite, so the rows need not be evaluated at every draw.
"""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.hidden import is_per_row
from chalkfit.binding.leaves import at_points, known_values, uncertain
from chalkfit.distributions import BETA, Axis
from chalkfit.distributions.distribution import untruncated
from chalkfit.expressions import Program
from chalkfit.language import Model, Parameter
from chalkfit.normal import normal_score

# Hundreds of other priors add noise, so their effect counts only beyond this many Monte Carlo errors.
_LEAST_REAL_EFFECT = 3.5
# Those errors allow for chains in which this many draws are worth one independent draw.
_DRAWS_PER_EFFECTIVE_DRAW = 2
# Across a flat prior: enough to show separate modes, and few enough that each holds some draws.
_BINS = 20


@dataclass(frozen=True)
class Influence:
    """One entry for each quantity."""

    pull: Floats  # of all the scaled priors, in posterior standard deviations
    share: Floats  # of the posterior's precision
    # Likewise of the quantity's own prior; zero where it has none that is scaled.
    own_pull: Floats
    own_share: Floats


def is_scaled(model: Model, parameter: BoundParameter) -> bool:
    return parameter.prior.is_proper and not is_below_top(model, parameter.declared)


def is_below_top(model: Model, parameter: Parameter) -> bool:
    """In a hierarchy, the priors below the top are part of the model of the data. So is that of a hidden value."""
    return bool(parameter.parents) or parameter.is_standardised or is_per_row(model, parameter)


def influence(bound: BoundModel, draws: Floats) -> Influence:
    """`draws` is draws × quantities."""
    count, quantities = draws.shape
    log_priors = np.zeros((count, bound.layout.dimension))
    filled = np.zeros(quantities)
    for parameter, term in zip(bound.parameters.values(), bound.priors, strict=True):
        if is_scaled(bound.model, parameter):
            values = draws[:, parameter.positions]
            log_prior = np.broadcast_to(Program([term.formula]).run(at_points(draws))[0], values.shape)
            log_priors[:, parameter.positions] = _informative_part(parameter, log_prior, values)
            filled[parameter.positions] = _share_filled(parameter, values)
    total = log_priors.sum(axis=1, keepdims=True)

    pull, own_pull, share, own_share = np.empty((4, quantities))
    for block in in_blocks(quantities, count):
        scores = _rank_scores(draws[:, block])
        own = log_priors[:, block]
        own = np.pad(own, [(0, 0), (0, scores.shape[1] - own.shape[1])])  # A derived quantity has no prior.
        pull[block], own_pull[block] = _effects(scores, own, total - own)
        share[block], own_share[block] = _effects(1 - scores**2, own, total - own)
    return Influence(pull, np.maximum(share, filled), own_pull, np.maximum(own_share, filled))


def _rank_scores(values: Floats) -> Floats:
    """Each column's ranks as Normal scores. They are the same for its logarithm, and they tame heavy tails."""
    share_below = (np.arange(len(values)) + 0.5) / len(values)
    lesser_tail = np.minimum(share_below, 1 - share_below)
    ladder = np.sign(share_below - 0.5) * normal_score(np.log(lesser_tail))
    scores = np.empty_like(values)
    np.put_along_axis(scores, np.argsort(values, axis=0), ladder[:, None] / ladder.std(), axis=0)
    varies = values.max(axis=0) > values.min(axis=0)
    scores[:, ~varies] = 0
    return scores


def _effects(weights: Floats, own: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """The covariance of the weights with all the log priors, and with each quantity's own."""
    products = weights * rest
    through_others = products.mean(axis=0)
    error = products.std(axis=0) * math.sqrt(_DRAWS_PER_EFFECTIVE_DRAW / len(weights))
    is_real = np.abs(through_others) > _LEAST_REAL_EFFECT * error
    direct = (weights * own).mean(axis=0)
    return direct + np.where(is_real, through_others, 0), direct


@np.errstate(all="ignore")
def _informative_part(parameter: BoundParameter, log_prior: Floats, values: Floats) -> Floats:
    """The log prior about its mean, less any slope between that of a prior flat in x and one flat in log(x).

    Either says nothing, and otherwise the answer would depend on which of the two the model happens to estimate.
    """
    lower = parameter.prior.support()[0]
    distances = []
    if lower.is_constant and lower.value >= 0:
        distances.append(values)
    if parameter.prior.family is BETA:
        distances.append(1 - values)
    found = _centred(log_prior)
    for distance in distances:
        logs = _centred(np.log(distance))
        slope = np.nan_to_num((found * logs).sum(axis=0) / (logs * logs).sum(axis=0))
        found = found - np.clip(slope, -1, 0) * logs
    return found


def _centred(array: Floats) -> Floats:
    """Each column less the mean of its finite values. The others become 0."""
    is_finite = np.isfinite(array)
    mean = np.where(is_finite, array, 0).sum(axis=0) / np.maximum(is_finite.sum(axis=0), 1)
    return np.where(is_finite, array - mean, 0)


def _share_filled(parameter: BoundParameter, values: Floats) -> Floats | float:
    """A power leaves a flat prior as it is. Its share is the posterior's variance as a part of its own."""
    base = untruncated(parameter.prior)
    lower, upper = parameter.prior.support()
    is_peakless_beta = base.family is BETA and all(arg.is_constant and arg.value <= 1 for _, _, arg in base.arguments())
    is_flat = base.traits.flat_on or is_peakless_beta
    if not is_flat or uncertain(lower, upper):
        return 0.0
    low, high = (known_values(end, values.shape[1]) for end in (lower, upper))
    if base.traits.flat_on is Axis.LOG:
        places = np.log(values / low) / np.log(high / low)
    else:
        places = (values - low) / (high - low)
    # Places that are uniform from 0 to 1 have the variance 1/12. But narrow modes far apart have as much.
    return np.minimum(12 * np.var(places, axis=0), _occupied(places) ** 2)


def _occupied(places: Floats) -> Floats:
    """For each column, the length of a uniform distribution with the same entropy."""
    shares = np.array([np.histogram(column, _BINS, (0, 1))[0] for column in places.T]) / len(places)
    return np.exp(-(shares * np.log(np.maximum(shares, 1 / len(places)))).sum(axis=1)) / _BINS
