"""What NUTS is told of a posterior's shape.

A dense metric costs the square of the parameters in every step, and a diagonal one ignores their correlations. In a
large hierarchy the strong ones are with a few shared parameters: if a common slope rises, every intercept must fall.
A shear removes those, at a cost that grows only as the levels do.
"""

import math

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference import policy
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.mode.hierarchy import sets_spread
from chalkfit.posterior import ModelPosterior
from chalkfit.transforms.shear import Shear

# A coordinate is followed if its squared correlations with the others add up to more than this. With less, a diagonal
# metric makes a path at most about a third longer.
_LEAST_ENTANGLEMENT = 0.1
# Each leader costs every step about as much as one more row for each level.
_MOST_LEADERS = 12
# Leaders that only repeat each other, to within this share of their variance, count as one.
_LEAST_OWN_VARIANCE = 1e-12
_ROUNDING = 4e-16


def metric_of(shape: Gaussian, rows: float, shear: Shear | None) -> Floats:
    """The covariance, with enough added to its diagonal that rounding leaves it positive definite; or its diagonal."""
    if shear:
        shape = shape.with_long_axes(shear.applied_to_axes(shape.long_axes))
    size = len(shape.centre)
    if not policy.suits_a_dense_metric(size, rows, lambda: _elongation(shape)):
        return shape.sd**2
    covariance = shape.covariance
    return (covariance + covariance.T) / 2 + np.diag(_ROUNDING * math.sqrt(size) * shape.sd**2)


def _elongation(shape: Gaussian) -> float:
    """How many times longer than wide it is, with each coordinate in its own standard deviations."""
    variances = np.linalg.eigvalsh(shape.covariance / np.outer(shape.sd, shape.sd))
    return math.sqrt(variances[-1] / variances[0]) if variances[0] > 0 else math.inf


def shear_for(posterior: ModelPosterior, shape: Gaussian) -> Shear | None:
    """The one that leaves the coordinates uncorrelated with their leaders. None if no correlation is worth it."""
    # The Fisher information does not tell how the rest go with a spread or a scatter, and tuned levels follow those.
    takes_part = ~(sets_spread(posterior) | posterior.structure.is_scatter)
    axes = shape.long_axes / shape.sd[:, None]
    candidates = np.flatnonzero(takes_part & _can_lead(posterior))
    correlations = (axes @ axes[candidates].T) * takes_part[:, None]
    entanglement = np.square(correlations).sum(axis=0) - 1
    strongest = np.sort(np.argsort(-entanglement)[:_MOST_LEADERS])
    chosen = strongest[entanglement[strongest] > _LEAST_ENTANGLEMENT]
    if not len(chosen):
        return None
    leaders = candidates[chosen]
    slopes = _slopes(posterior, leaders, correlations[:, chosen])
    return Shear(leaders, shape.centre[leaders], slopes * shape.sd[:, None] / shape.sd[leaders])


def _can_lead(posterior: ModelPosterior) -> Bools:
    """Those whose coordinates depend on no other parameter."""
    found = np.zeros(posterior.dimension, bool)
    for transform in posterior.coordinates.transforms.values():
        own = transform.parameter
        found[own.positions] = not transform.spread and own.lower.is_constant and own.upper.is_constant
    return found


def _slopes(posterior: ModelPosterior, leaders: Ints, correlations: Floats) -> Floats:
    """Of the regression of each coordinate on the leaders, in standard deviations."""
    slopes = np.zeros(correlations.shape)
    for parameter in posterior.bound.parameters.values():
        own = parameter.positions
        # A parameter that leads follows only those before it.
        followed = np.flatnonzero(leaders < own.min() if np.isin(leaders, own).any() else leaders >= 0)
        among = correlations[np.ix_(leaders[followed], followed)]
        inverse = np.linalg.pinv(among, rtol=_LEAST_OWN_VARIANCE, hermitian=True)
        slopes[np.ix_(own, followed)] = correlations[np.ix_(own, followed)] @ inverse
    return slopes
