"""Whether two peaks of a hierarchy are still two once its levels are integrated out.

The joint density favours small spreads, so that days and the plates within them can each give a peak at which the other
kind holds all the scatter. Integrated over the levels, those are one mode. The integral is Laplace's, which is exact
for Normal levels.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.peaks import Peak, Search
from chalkfit.posterior import ModelPosterior

# With the spreads held, the levels are nearly Gaussian, and a few steps find their top.
_ITERATIONS, _TOLERANCE = 10, 1e-6
# In standard deviations: the step of the differences, how far a spread may go, and how near two tops count as one.
_STEP, _FARTHEST, _SAME_TOP = 0.05, 30, 1.0
_MOST_CLIMBING_STEPS = 40
_FLAT = 0.01  # a slope of the log density, for each standard deviation, at which a climb ends


class _Ascent(NamedTuple):
    peak: Peak
    start_height: float
    top: Floats


def with_true_rivals(posterior: ModelPosterior, search: Search, is_spread: Bools) -> Search:
    """Of the peaks that lead to one top, only the most probable is kept, with the weight of them all."""
    if len(search.peaks) < 2 or not is_spread.any():
        return search
    unit = np.min([peak.gaussian.sd for peak in search.peaks], axis=0)
    ascents = sorted((_ascend(posterior, peak, is_spread) for peak in search.peaks), key=lambda own: -own.start_height)
    weights: dict[int, float] = {}
    for n, ascent in enumerate(ascents):
        same = (other for other in weights if (np.abs(ascents[other].top - ascent.top) < _SAME_TOP * unit).all())
        kept = next(same, n)
        weights[kept] = weights.get(kept, 0) + ascent.peak.weight
    peaks = sorted((Peak(ascents[n].peak.gaussian, weight) for n, weight in weights.items()), key=lambda p: -p.weight)
    return replace(search, peaks=tuple(peaks), arrivals=search.arrivals + len(search.peaks) - len(peaks))


def _ascend(posterior: ModelPosterior, peak: Peak, is_spread: Bools) -> _Ascent:
    from scipy.optimize import minimize

    centre, count = peak.gaussian.centre, int(is_spread.sum())
    moves = np.diag(peak.gaussian.sd)[is_spread]
    stencil = _STEP * np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])

    def depth_and_slope(offset: Floats) -> tuple[float, Floats]:
        _, heights = _integrated(posterior, centre + (offset + stencil) @ moves, is_spread)
        above, below = np.split(heights[1:], 2)
        return -heights[0], np.nan_to_num((below - above) / (2 * _STEP), posinf=0, neginf=0)

    options = {"maxiter": _MOST_CLIMBING_STEPS, "gtol": _FLAT}
    bounds = [(-_FARTHEST, _FARTHEST)] * count
    end = minimize(depth_and_slope, np.zeros(count), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    points, heights = _integrated(posterior, np.array([centre, centre + end @ moves]), is_spread)
    return _Ascent(peak, heights[0], points[1])


def _integrated(posterior: ModelPosterior, points: Floats, is_spread: Bools) -> tuple[Floats, Floats]:
    """The points with the other coordinates at their top, and the log density integrated over those."""
    held = np.broadcast_to(is_spread, points.shape)
    ends = climb(posterior, points, iterations=_ITERATIONS, tolerance=_TOLERANCE, fixed=held)
    curvatures = posterior.slope(ends.points).curvature[:, ~is_spread][:, :, ~is_spread]
    heights = ends.values - 0.5 * np.linalg.slogdet(curvatures)[1]
    return ends.points, np.where(np.isfinite(heights), heights, -np.inf)
