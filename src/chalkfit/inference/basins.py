"""Draws sorted into separate modes, by the valleys in their marginals.

Those are the modes that make a mean or an interval mislead. They take no slope to find, so steps and plateaus count
too, and a mode's weight is its share of the very draws that the intervals come from.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints


class Origin(Enum):
    """Where a population's walkers came from, and so how widely other modes have been looked for."""

    PRIOR = auto()
    AFAR = auto()  # from around the starts of a search
    PEAKS = auto()


class _Window(NamedTuple):
    """A run of neighbouring draws, whose length measures the density at a top."""

    share: float  # of all the draws
    fewest: int
    shorter: int  # a valley is measured by a run that is so many times shorter
    depth: float  # the factor by which it must lie below the lower of its two tops


# A shorter run finds a lighter mode, but is noisier. Each depth is well beyond what chance gives.
_WINDOWS = (_Window(0.003, 16, 6, 40), _Window(0.008, 40, 2, 9), _Window(0.02, 100, 1, 3.5))


@dataclass(frozen=True)
class Basins:
    labels: Ints  # for each point, the number of its mode

    @property
    def weights(self) -> Floats:
        return np.bincount(self.labels) / len(self.labels)

    def led_by(self, label: int) -> "Basins":
        """With this mode first, and the others in their order."""
        return Basins(np.where(self.labels == label, 0, self.labels + (self.labels < label)))


class _Valley(NamedTuple):
    clarity: float  # above 1 if it counts
    place: float


def find_basins(points: Floats) -> Basins:
    """Cuts the points at their clearest valley, and then each part again. The heaviest mode comes first."""
    found, waiting = [], [np.arange(len(points))]
    while waiting:
        members = waiting.pop()
        valleys = [_clearest_valley(column, len(points)) for column in points[members].T]
        n = int(np.argmax([valley.clarity for valley in valleys]))
        if valleys[n].clarity > 1:
            is_below = points[members, n] < valleys[n].place
            waiting += [members[is_below], members[~is_below]]
        else:
            found.append(members)
    labels = np.empty(len(points), np.intp)
    for label, members in enumerate(sorted(found, key=len, reverse=True)):
        labels[members] = label
    return Basins(labels)


def _clearest_valley(values: Floats, total: int) -> _Valley:
    # A sampler that stays put repeats a value, which would look like a spike.
    ordered = np.unique(values)
    clearest = _Valley(0.0, 0.0)
    for window in _WINDOWS:
        length = max(window.fewest, int(window.share * total))
        if len(ordered) <= 3 * length:
            break
        # Mean spacings: of each run that could be a top, and of each that has a whole such run on both sides.
        across = length // window.shorter
        of_tops = (ordered[length:] - ordered[:-length]) / length
        of_valleys = (ordered[across:] - ordered[:-across])[length:-length] / across
        closest_before = np.minimum.accumulate(of_tops)[: len(of_valleys)]
        closest_after = np.minimum.accumulate(of_tops[::-1])[::-1][-len(of_valleys) :]
        depths = of_valleys / np.maximum(closest_before, closest_after)
        if depths.max() / window.depth > clearest.clarity:
            first = length + int(depths.argmax())
            gap = first + int(np.diff(ordered[first : first + across + 1]).argmax())
            clearest = _Valley(depths.max() / window.depth, ordered[gap + 1])
    return clearest
