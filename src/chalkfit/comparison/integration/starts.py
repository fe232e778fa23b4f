"""Where a fold's own parameters are likely to lie, given the shared ones.

A start is a function of the shared parameters alone. A climb from the draw's own values would always find the peak
that the draw is on, and the integral would then miss every other.
"""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.comparison.ownership import SHARED, Ownership
from chalkfit.transforms.coordinates import Coordinates

_DRAWS_STUDIED = 500  # enough for rough medians and slopes
_MOST_PREDICTORS = 50  # which leaves ten of those draws for each
_SDS_PER_MEDIAN_DISTANCE = 1.48  # as for a Normal
_ON_A_BOUND = 35.0  # the free coordinate of a value that was rounded onto one: the logit of the last digit


def evenly_spaced(draws: Floats, most: int) -> Floats:
    return draws if len(draws) <= most else draws[np.arange(most) * len(draws) // most]


class LikelyValues:
    """Learnt from the posterior draws. Points and parameters are arrays of draws × all parameters."""

    def __init__(self, ownership: Ownership, coordinates: Coordinates, draws: Floats) -> None:
        self._coordinates = coordinates
        self._studied = evenly_spaced(draws, _DRAWS_STUDIED)
        self._median = np.median(self._studied, axis=0)
        points = self.free(self._studied)
        # The top of a hierarchy comes first in the vector.
        self._predictors = np.flatnonzero(ownership.owner == SHARED)[:_MOST_PREDICTORS]
        self._middle = np.median(points, axis=0)
        # For each parameter: the width of its posterior, and roughly what is left of that given the shared ones.
        self.width = _width(points - self._middle)
        self._slopes = np.linalg.lstsq(self._design(points), self._studied - self._median, rcond=None)[0]
        own = np.flatnonzero(ownership.owner != SHARED)
        regressed = self._placed(self._studied, own, self._regressed(points, own))
        self.conditional_width = self.width.copy()
        self.conditional_width[own] = np.minimum(_width(points[:, own] - regressed.T), self.width[own])

    def free(self, parameters: Floats) -> Floats:
        """A value beyond its bound has no free coordinate, and gets the centre of the prior."""
        return np.nan_to_num(self._coordinates.free(parameters), posinf=_ON_A_BOUND, neginf=-_ON_A_BOUND)

    def starts(self, parameters: Floats, points: Floats, own: Ints, extra: int) -> Iterator[Floats]:
        """Values of the parameters at the places `own`. `extra` more are taken from as many fixed draws."""
        # The centre of the hierarchy suits weak data, and the level's usual value strong data.
        yield np.zeros((len(own), len(points)))
        yield self._placed(parameters, own, self._median[own])
        # In mu + tau * z[g] it is the sum that the data fix, so z moves with mu and tau.
        yield self._placed(parameters, own, self._regressed(points, own))
        for draw in evenly_spaced(self._studied, extra) if extra else ():
            yield self._placed(parameters, own, draw[own])

    def _design(self, points: Floats) -> Floats:
        used = self._predictors
        return np.column_stack([np.ones(len(points)), (points[:, used] - self._middle[used]) / self.width[used]])

    def _regressed(self, points: Floats, own: Ints) -> Floats:
        return self._median[own] + self._design(points) @ self._slopes[:, own]

    def _placed(self, parameters: Floats, own: Ints, values: Floats) -> Floats:
        """The free coordinates of these values, given the other parameters."""
        changed = parameters.copy()
        changed[:, own] = values
        return self.free(changed).T[own]


def _width(offsets: Floats) -> Floats:
    found = _SDS_PER_MEDIAN_DISTANCE * np.median(np.abs(offsets), axis=0)
    # On a coarse grid, most draws can be equal.
    return np.where(found > 0, found, 1.0)
