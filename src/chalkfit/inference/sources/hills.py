"""Starts towards the modes that a search has missed.

A Stan program or a Python function shows no prior to draw starts from, and its starts may all climb one hill. So the
density is followed far out along straight lines from that hill, to see where it rises again.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.mode.weighing import VALLEY_DEPTH
from chalkfit.posterior import Posterior

_POINTS_PER_RAY = 100  # spaced geometrically, each about 7% further out than the last
# An unbounded parameter is followed to the greater of these: in standard deviations, and in multiples of its value.
_MOST_SDS, _MOST_MULTIPLES = 1000, 10
_MOST_LOG_UNITS = 7  # for a bounded one: a factor of about 1,000
_LEAST_CORRELATION = 0.3  # with less, it makes little difference whether the other parameters follow
_FURTHEST_TURN = 3  # the multiple of the peak, with its signs turned, to which the last ray goes
_POINTS_ACROSS = 15  # between two tops, in the look for a valley
_MOST_HILLS = 6  # since each costs a climb


@np.errstate(all="ignore")
def other_hills(posterior: Posterior, peak: Gaussian, coordinates: Iterable[int]) -> Floats:
    """The highest points beyond a valley, on rays from the peak in these coordinates."""
    points, heights = np.empty((0, posterior.dimension)), np.empty(0)
    for ray in _rays(posterior, peak, coordinates):
        along = posterior.log_density(ray)
        has_risen = along > np.minimum.accumulate(along) + VALLEY_DEPTH
        # The last point is no top: the density may rise for ever there.
        is_top = np.r_[False, (along[1:-1] > along[:-2]) & (along[1:-1] >= along[2:]), False]
        points = np.vstack([points, ray[has_risen & is_top]])
        heights = np.append(heights, along[has_risen & is_top])
    return points[np.argsort(-heights)[:_MOST_HILLS]]


def has_valley_between(posterior: Posterior, one: Floats, other: Floats) -> bool:
    along = posterior.log_density(np.linspace(one, other, _POINTS_ACROSS))
    return bool(along.min() < min(along[0], along[-1]) - VALLEY_DEPTH)


def _rays(posterior: Posterior, peak: Gaussian, coordinates: Iterable[int]) -> Iterator[Floats]:
    """Both ways in each coordinate, with the others fixed or following; and to where every sign is turned."""
    centre, sd, is_unbounded = peak.centre, peak.sd, posterior.structure.sides == 0
    reach = np.where(is_unbounded, np.maximum(_MOST_SDS * sd, _MOST_MULTIPLES * np.abs(centre)), _MOST_LOG_UNITS)
    for n in coordinates:
        if not 0 < sd[n] < reach[n]:
            continue
        is_own = np.arange(len(centre)) == n
        directions = [is_own.astype(float)]
        covariances = peak.root @ peak.root[n]
        if (np.abs(covariances / sd / sd[n])[~is_own] > _LEAST_CORRELATION).any():
            directions.append(covariances / sd[n] ** 2)
        for direction in directions:
            # Those that follow must stay within their own reach.
            farthest = np.min(reach / np.abs(direction))
            offsets = np.outer(np.geomspace(sd[n], farthest, _POINTS_PER_RAY), direction)
            yield centre + offsets
            yield centre - offsets
    if is_unbounded.sum() > 1:
        factors = np.linspace(1, -_FURTHEST_TURN, _POINTS_PER_RAY + 1)  # -1 is among them
        yield np.where(is_unbounded, np.outer(factors, centre), centre)
