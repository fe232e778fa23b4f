"""Whether there is positive evidence that the peak found by the search holds the whole posterior.

Only then may chains start at that peak unchecked. Doubt costs a few tenths of a second, so every test errs towards it.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.steps import settle
from chalkfit.inference.samplers.population.starts import FromAfar
from chalkfit.posterior import Posterior

# The share of climbs that must reach the peak, and how many are added to the search's own to confirm it. A mode that
# draws a quarter of all climbs is then missed about once in a thousand.
_SHARE_ARRIVING, _CONFIRMING_CLIMBS = 0.75, 16
# With more rows than this, a population takes seconds. So many arrivals are then enough, whatever their share.
_MOST_ROWS_FOR_CONFIRMING, _FEWEST_ARRIVALS = 2_000, 4
# A climb that ends within so many standard deviations has reached the peak. One that takes more steps has not.
_ARRIVED_WITHIN, _CLIMBING_STEPS = 1, 40
# As a squared distance from the top, in standard deviations.
_ROUGH_TOLERANCE = 0.05
# Of so many draws from around the peak, this share must be effective once they are weighted.
_DRAWS_AROUND, _LEAST_EFFECTIVE_SHARE = 200, 0.45
_ROUNDS_OF_FITTING = 3
_POINTS_AFAR = 200
# The log of a share of the posterior that moves no estimate.
_NEGLIGIBLE = -7
# A point belongs to the peak if it is within so many times the distance at which a Gaussian is as low, and a little.
_REACH_OF_A_PEAK, _BULK = 2, 3


def is_covered_by_peak(posterior: Posterior, search: Search) -> bool:
    structure, peak = posterior.structure, search.best
    if len(search.peaks) > 1:
        return False
    if peak.curvature is Curvature.SAMPLED:
        return True  # Pilot chains from far apart have come to it.
    # A random curve can stand in for the noise, which makes a plateau. In a large model the look for that is too slow.
    is_plain = not structure.has_series or posterior.dimension > policy.MOST_FOR_A_QUICK_POPULATION
    if structure.is_regression and is_plain and search.arrivals >= _SHARE_ARRIVING * search.starts:
        return True
    if not structure.is_smooth:
        return False
    if not policy.can_be_explored(posterior):
        return True  # Nothing within the budget would look further. The check `modes` says what has been tried.
    # A Python function's cost is only a guess, and its own search is short.
    has_many_rows = structure.cost > _MOST_ROWS_FOR_CONFIRMING and not structure.is_black_box
    fewest_arrivals = _FEWEST_ARRIVALS if has_many_rows else _SHARE_ARRIVING * search.starts
    if peak.curvature is not Curvature.HESSIAN or search.arrivals < fewest_arrivals:
        return False
    if not is_near_gaussian(posterior, peak):
        return False
    starts = _starts_afar(posterior, search)
    lowest = _lowest_that_matters(peak, starts)
    points, heights = settle(posterior, starts)
    if _has_plateau(peak, points, heights, lowest):
        return False
    return has_many_rows or _all_lead_to(peak, posterior, points[np.isfinite(heights)][-_CONFIRMING_CLIMBS:], lowest)


def _starts_afar(posterior: Posterior, search: Search) -> Floats:
    """A function's own lie close to the user's guess, so it gets those of a population."""
    rng = np.random.default_rng(1)
    propose = FromAfar(posterior, search).draw_start if posterior.structure.is_black_box else posterior.guide.starts
    starts = propose(rng, _POINTS_AFAR)
    return starts[np.isfinite(starts).all(axis=1)]


def is_near_gaussian(posterior: Posterior, peak: Gaussian) -> bool:
    # Beside a quadrature the sampler fits its own proposal, so there the Gaussian may be refitted too.
    rounds = _ROUNDS_OF_FITTING if posterior.structure.has_quadrature else 1
    sample = importance_sample(posterior, peak, np.random.default_rng(0), _DRAWS_AROUND, rounds)
    return sample.effective_size > _LEAST_EFFECTIVE_SHARE * _DRAWS_AROUND


def _lowest_that_matters(peak: Gaussian, starts: Floats) -> float:
    """A lower density would hold a negligible mass even if it filled all the room that the starts span."""
    low, high = np.quantile(starts, [0.025, 0.975], axis=0)
    return peak.log_mass + _NEGLIGIBLE - float(np.log(np.maximum(high - low, peak.sd)).sum())


def _has_plateau(peak: Gaussian, points: Floats, heights: Floats, lowest: float) -> bool:
    """A curve that can go flat has one. There is no top on it for a climb to find, but it can fill much of a prior."""
    distances = np.linalg.norm(peak.whitened(points), axis=1)
    expected = np.sqrt(2 * np.maximum(peak.value - heights, 0))
    return bool(((heights > lowest) & (distances > _REACH_OF_A_PEAK * expected + _BULK)).any())


def _all_lead_to(peak: Gaussian, posterior: Posterior, starts: Floats, lowest: float) -> bool:
    """Or nearly all, if the others end too low to matter."""
    if len(starts) < _CONFIRMING_CLIMBS:
        return False
    ends = climb(posterior, starts, iterations=_CLIMBING_STEPS, tolerance=_ROUGH_TOLERANCE)
    has_arrived = np.linalg.norm(peak.whitened(ends.points), axis=1) < _ARRIVED_WITHIN
    return bool(has_arrived.mean() >= _SHARE_ARRIVING and (ends.values[~has_arrived] < lowest).all())
