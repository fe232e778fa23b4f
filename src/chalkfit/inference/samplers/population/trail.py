"""Modes that walkers passed through early on, and then lost.

With precise data each mode comes into focus suddenly. Whichever does so first takes all the walkers, however heavy the
others turn out to be. But climbs from where the walkers were before still reach those.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Gaussian, tamed
from chalkfit.inference.mode.weighing import MOST_PEAKS, distinct_ends
from chalkfit.posterior import Posterior

_MOST_CLIMBS, _CLIMBING_STEPS = 32, 40
# A top matters if its log mass is within this of the heaviest one's.
_LIGHTEST = 9


def lost_peaks(posterior: Posterior, trail: Floats, walkers: Floats) -> list[Gaussian]:
    """The tops that climbs from the trail reach, where no walker is now. Both are in the posterior's coordinates."""
    starts = trail[np.linspace(0, len(trail) - 1, min(len(trail), _MOST_CLIMBS)).astype(int)]
    ends = climb(posterior, starts, iterations=_CLIMBING_STEPS).best_first()
    ends = ends.take(np.isfinite(ends.values) & ~np.array(list(map(posterior.guide.is_spike, ends.points))))
    if not ends:
        return []
    tops = [tamed(posterior, top) for top in distinct_ends(posterior, ends)]
    lightest = max(top.log_mass for top in tops) - _LIGHTEST
    return [top for top in tops if top.log_mass > lightest and _is_empty(top, walkers)][:MOST_PEAKS]


def _is_empty(top: Gaussian, walkers: Floats) -> bool:
    """Whether no walker is within twice the usual distance of its draws, and a little."""
    distances = np.linalg.norm(top.whitened(walkers), axis=1)
    return bool(distances.min() > 2 * np.sqrt(len(top.centre)) + 1)
