"""What a search finds, and how draws are shared among its peaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.inference.mode.gaussian import Gaussian

# Points are assigned as if each peak were a Student t with these degrees of freedom. With Normal tails, the far tail of
# a skewed peak would go to whichever peak is the broadest.
_FREEDOM = 4
# A peak counts as missed if less than this part of its weight in draws lies beyond it. About half should.
_MISSED_BELOW = 0.02
# In standard deviations within a mode. What differs by less between modes has overlapping peaks, so its mean is of use.
LEAST_APART = 3


@dataclass(frozen=True)
class Peak:
    gaussian: Gaussian
    weight: float  # its share of the mass of all the peaks


@dataclass(frozen=True)
class Search:
    peaks: tuple[Peak, ...]  # the heaviest first; valleys separate them
    # The distinct places where climbs ended, the highest first. The mode as written may lie beyond one of them.
    others: Floats
    starts: int
    arrivals: int  # of the starts, how many reached the highest value

    @classmethod
    def of_one_climb(cls, gaussian: Gaussian) -> "Search":
        return cls((Peak(gaussian, 1.0),), gaussian.centre[None], starts=1, arrivals=1)

    @property
    def best(self) -> Gaussian:
        return self.peaks[0].gaussian


def nearest_peak(gaussians: Sequence[Gaussian], points: Floats) -> Ints:
    """For each point, the peak that best accounts for it."""
    power = (points.shape[1] + _FREEDOM) / 2
    heights = []
    for gaussian in gaussians:
        squared_distance = np.square(gaussian.whitened(points)).sum(axis=1)
        heights.append(gaussian.value - power * np.log1p(squared_distance / _FREEDOM))
    return np.argmax(heights, axis=0)


def missed_weight(peaks: Sequence[Peak], points: Floats) -> float:
    """The weight of the peaks that lie beyond nearly all of the draws, in a coordinate that tells peaks apart."""
    if len(peaks) < 2:
        return 0.0
    centres = np.array([peak.gaussian.centre for peak in peaks])
    is_telling = np.ptp(centres, axis=0) > LEAST_APART * np.min([peak.gaussian.sd for peak in peaks], axis=0)
    missed = 0.0
    for peak, centre in zip(peaks, centres, strict=True):
        below = (points[:, is_telling] < centre[is_telling]).mean(axis=0)
        missed += peak.weight * (np.minimum(below, 1 - below).min(initial=1) < _MISSED_BELOW * peak.weight)
    return missed
