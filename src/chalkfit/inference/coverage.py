"""Whether there is positive evidence that the peak found by the search holds the whole posterior.

Only then may chains start at that peak unchecked. Doubt costs a few tenths of a second, so every test errs towards it.
"""

import numpy as np

from chalkfit.inference import policy
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.steps import settle
from chalkfit.posterior import Posterior

# The share of a search's climbs that must reach the peak, and how many there must be. A mode that draws a quarter of
# all climbs is then missed once in 300.
_SHARE_ARRIVING, _FEWEST_CLIMBS = 0.9, 20
# With more rows than this, a population takes seconds. So many arrivals are then enough, whatever their share.
_MOST_ROWS_FOR_UNANIMITY, _FEWEST_ARRIVALS = 2_000, 4
# Of so many draws from around the peak, this share must be effective once they are weighted.
_DRAWS_AROUND, _LEAST_EFFECTIVE_SHARE = 200, 0.45
_POINTS_AFAR = 200
# The log of a share of the posterior that moves no estimate.
_NEGLIGIBLE = -7
# A point belongs to the peak if it is within so many times the distance at which a Gaussian is as low, and a little.
_REACH_OF_A_PEAK, _BULK = 2, 3


def is_covered_by_peak(posterior: Posterior, search: Search) -> bool:
    structure, peak = posterior.structure, search.best
    if len(search.peaks) > 1:
        return False
    if structure.is_regression or peak.curvature is Curvature.SAMPLED:
        return True
    if not structure.is_smooth:
        return False
    if not policy.can_be_explored(posterior):
        return True  # Nothing within the budget would look further. The check `modes` says what has been tried.
    return (
        peak.curvature is Curvature.HESSIAN
        and _has_agreed(search, structure.cost)
        and _is_near_gaussian(posterior, peak)
        and not _may_have_plateau(posterior, peak)
    )


def _has_agreed(search: Search, rows: int) -> bool:
    if rows > _MOST_ROWS_FOR_UNANIMITY:
        return search.arrivals >= _FEWEST_ARRIVALS
    return search.starts >= _FEWEST_CLIMBS and search.arrivals >= _SHARE_ARRIVING * search.starts


def _is_near_gaussian(posterior: Posterior, peak: Gaussian) -> bool:
    sample = importance_sample(posterior, peak, np.random.default_rng(0), _DRAWS_AROUND, rounds=1)
    return sample.effective_size > _LEAST_EFFECTIVE_SHARE * _DRAWS_AROUND


def _may_have_plateau(posterior: Posterior, peak: Gaussian) -> bool:
    """A curve that can go flat has one. There is no top on it for a climb to find, but it may fill much of the prior.

    So this looks for a point away from the peak that would matter if the density were as high everywhere.
    """
    starts = posterior.guide.starts(np.random.default_rng(0), _POINTS_AFAR)
    starts = starts[np.isfinite(starts).all(axis=1)]
    points, heights = settle(posterior, starts)
    low, high = np.quantile(starts, [0.025, 0.975], axis=0)
    log_volume = np.log(np.maximum(high - low, peak.sd)).sum()
    could_matter = heights + log_volume > peak.log_mass + _NEGLIGIBLE

    distances = np.linalg.norm(peak.whitened(points), axis=1)
    expected = np.sqrt(2 * np.maximum(peak.value - heights, 0))
    return bool((could_matter & (distances > _REACH_OF_A_PEAK * expected + _BULK)).any())
