"""What a search finds, and how draws are shared among its peaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.inference.mode.gaussian import Gaussian

# Points are assigned as if each peak were a Student t with these degrees of freedom. With Normal tails, the far tail of
# a skewed peak would go to whichever peak is the broadest.
_FREEDOM = 4
# A peak counts as missed if it has less than this part of the draws that its weight calls for.
_MISSED_BELOW = 1 / 3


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


def shares_of(peaks: Sequence[Peak], points: Floats) -> Floats:
    """The share of the points that belongs to each peak."""
    owners = nearest_peak([peak.gaussian for peak in peaks], points)
    return np.bincount(owners, minlength=len(peaks)) / len(points)


def missed_weight(peaks: Sequence[Peak], points: Floats) -> float:
    """The weight of the peaks that draws have all but missed."""
    if len(peaks) < 2:
        return 0.0
    weights = np.array([peak.weight for peak in peaks])
    return float(weights[shares_of(peaks, points) < weights * _MISSED_BELOW].sum())
