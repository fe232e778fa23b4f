"""Whether Stan's density is ours.

A model has two separate evaluations of its density, so a fault in either need never become a wrong result.
A user's Stan program has only one, and so only its gradient is tested here.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.stan.runtime import Nuts
from chalkfit.posterior import Density

_COORDINATES_TRIED = 8
# Beyond this, an exponential underflows and the parameter is its bound, where either side may fail.
_ON_A_BOUND = 700
# In the log density, the two may differ by a constant, by what moves no estimate, and by the rounding of a long sum.
_HARMLESS, _RELATIVE_ROUNDING = 0.05, 1e-9


def extremes_of(chains: Floats) -> Floats:
    """The draws at both ends of the first few coordinates, where a formula is likeliest to lose its digits."""
    points = chains.reshape(-1, chains.shape[-1])
    lowest, highest = points.argmin(axis=0), points.argmax(axis=0)
    return points[np.r_[lowest[:_COORDINATES_TRIED], highest[:_COORDINATES_TRIED]]]


def agrees_with_stan(density: Density, nuts: Nuts, points: Floats) -> bool:
    is_inside = np.abs(points[:, density.structure.sides > 0]).max(axis=1, initial=0) < _ON_A_BOUND
    points = points[is_inside]
    if not len(points):
        return True
    theirs, gradients = map(np.array, zip(*map(nuts.log_density_and_gradient, points), strict=True))
    if not np.isfinite(gradients).all():
        return False
    ours = density.log_density(points)
    differences = (ours - theirs)[np.isfinite(ours) | np.isfinite(theirs)]
    tolerance = _HARMLESS + _RELATIVE_ROUNDING * np.abs(theirs).max()
    return not len(differences) or bool(np.ptp(differences) < tolerance)
