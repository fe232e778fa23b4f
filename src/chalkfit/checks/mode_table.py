"""Each mode's weight, and where every quantity lies within it: from the draws, or else from a search's peaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.basins import Basins
from chalkfit.inference.mode.peaks import LEAST_APART, Peak
from chalkfit.inference.mode.weighing import MOST_PEAKS
from chalkfit.normal import normal_cdf
from chalkfit.posterior import Posterior

# A share of the posterior: a fifth of what lies beyond each end of a 95% interval.
WORTH_MENTION = 0.005
# In standard deviations, the step over which errors are carried from the coordinates to the quantities.
_STEP = 0.1
# If modes that are lighter than the first hold more than the second, many are too light for the draws to show.
_BARELY_SEEN, _MUCH_BARELY_SEEN = 0.015, 0.1
_ONE_SD_EACH_WAY = (normal_cdf(-1), 0.5, normal_cdf(1))


@dataclass(frozen=True)
class ModeTable:
    """The heaviest mode comes first, but for near ties. `values` and `sd` are modes × quantities."""

    weights: Floats
    values: Floats
    sd: Floats
    may_be_more: bool = False

    @property
    def count(self) -> int:
        return len(self.weights)

    @np.errstate(all="ignore")
    def differing(self) -> list[int]:
        """The quantities that tell the modes apart, the clearest first. There is always one."""
        # Against the narrower mode: beside a plateau, a mean would fall on neither.
        distances = np.abs(self.values[1:] - self.values[0]) / np.minimum(self.sd[1:], self.sd[0])
        apart = np.nan_to_num(distances, posinf=LEAST_APART + 1).max(axis=0)
        return [int(n) for n in np.argsort(-apart) if apart[n] > LEAST_APART] or [int(apart.argmax())]

    def as_figures(self, names: Sequence[str]) -> list[dict[str, Any]]:
        rows = zip(self.weights.tolist(), self.values.tolist(), strict=True)
        return [{"weight": weight, "at": dict(zip(names, values, strict=True))} for weight, values in rows]


def of_basins(basins: Basins, values: Floats) -> ModeTable:
    """A mode is placed at the medians of its draws."""
    flat = values.reshape(len(basins.labels), -1)
    if len(basins.weights) == 1:
        return ModeTable(basins.weights, flat[:0], flat[:0])
    quantiles = [np.quantile(flat[basins.labels == n], _ONE_SD_EACH_WAY, axis=0) for n in range(len(basins.weights))]
    low, median, high = np.swapaxes(quantiles, 0, 1)
    may_be_more = basins.weights[basins.weights < _BARELY_SEEN].sum() > _MUCH_BARELY_SEEN
    return ModeTable(basins.weights, median, (high - low) / 2, bool(may_be_more))


def of_peaks(posterior: Posterior, peaks: Sequence[Peak], least_weight: float = WORTH_MENTION) -> ModeTable:
    kept = [peak for peak in peaks if peak.weight > least_weight]
    if len(kept) < 2:
        return ModeTable(np.ones(1), np.empty((0, 0)), np.empty((0, 0)))
    values = posterior.readout.values(np.array([peak.gaussian.centre for peak in kept]))
    sd = np.array([_errors(posterior, peak) for peak in kept])
    return ModeTable(np.array([peak.weight for peak in kept]), values, sd, may_be_more=len(peaks) == MOST_PEAKS)


@np.errstate(all="ignore")
def _errors(posterior: Posterior, peak: Peak) -> Floats:
    """Of every quantity, within this one peak."""
    centre, steps = peak.gaussian.centre, _STEP * peak.gaussian.root.T
    changes = posterior.readout.offsets(centre + steps) - posterior.readout.offsets(centre - steps)
    return np.linalg.norm(changes, axis=0) / (2 * _STEP)
