"""The delta method: how every quantity moves along the axes of a Gaussian, by central differences."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats, in_blocks
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior

# In standard deviations. A longer step is needed where a value has so many digits that a short one is lost in them.
_STEPS = (3e-3, 0.1, 10)
# A step changes a bounded parameter by at most a tenth, over which its transform is nearly straight.
_LONGEST_LOG_STEP = 0.1
# A change that is a smaller share of its value has fewer than three digits.
_LEAST_CHANGE = 1e3 * np.finfo(float).eps


class DeltaMethod:
    """Takes the axes in blocks, since there may be thousands of them, and of quantities."""

    @np.errstate(all="ignore")
    def __init__(self, posterior: Posterior, gaussian: Gaussian) -> None:
        self._posterior = posterior
        self._gaussian = gaussian
        parameters = posterior.dimension
        offsets = posterior.readout.offsets(gaussian.centre[None])[0]
        # For each quantity: its error, and the shortest of the steps that gave it enough digits.
        self.sd = np.empty(len(offsets))
        self._steps = np.empty(len(offsets))
        needs_longer = np.ones(len(offsets), bool)
        for step in _STEPS:
            variance, squared_change = np.zeros((2, len(offsets)))
            for slopes, lengths in self._slopes(step):
                squares = np.square(slopes)
                variance += squares.sum(axis=1)
                squared_change += squares @ np.square(lengths)
            self.sd[needs_longer] = np.sqrt(variance[needs_longer])
            self._steps[needs_longer] = step
            needs_longer &= np.sqrt(squared_change) < _LEAST_CHANGE * np.abs(offsets)
            # What is derived from such a parameter inherits its rounding.
            needs_longer[parameters:] |= needs_longer[:parameters][gaussian.sd > 0].any()
            if not needs_longer.any():
                break

    @np.errstate(all="ignore")
    def root(self, count: int) -> Floats:
        """An array of the first `count` quantities × axes."""
        found = np.empty((count, self._gaussian.root.shape[1]))
        steps = self._steps[:count]
        for step in np.unique(steps):
            rows = np.flatnonzero(steps == step)
            found[rows] = np.hstack([slopes[rows] for slopes, _ in self._slopes(step)])
        return found

    def _slopes(self, step: float) -> Iterator[tuple[Floats, Floats]]:
        """For each block of axes: the slopes as quantities × axes, and the length that each was measured over."""
        posterior, centre, root = self._posterior, self._gaussian.centre, self._gaussian.root
        for block in in_blocks(root.shape[1], len(posterior.readout.quantities)):
            axes = root[:, block]
            widest_log = np.abs(axes[posterior.structure.sides > 0]).max(axis=0, initial=0)
            steps = np.minimum(step, min(step, _LONGEST_LOG_STEP) / widest_log)
            moves = (axes * steps).T
            changes = posterior.readout.offsets(centre + moves) - posterior.readout.offsets(centre - moves)
            yield changes.T / (2 * steps), 2 * steps
