"""Whether solving fails where the posterior has mass.

The density is zero there, so no draw shows it. Short moves from the draws do, if they end at such a wall while the
density just before it is as high as elsewhere. Before a solution blows up it has mostly left the data far behind.
"""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model.solutions import Unsolved, find_unsolved, in_density, is_unsolved

# As a share of the posterior's width. Of 1,000 such moves, about three pass a wall that cuts off half a percent.
_MOVE = 0.5
_MOST_FOLLOWED, _HALVINGS = 30, 8
# A wall matters if the density before it is no more than this below that of all but so small a share of the points.
_MARGIN, _LOWEST_SHARE = 1, 0.002


def find_wall(posterior: ModelPosterior, points: Floats) -> Unsolved | None:
    """`points` are spread as the posterior is."""
    centre = np.median(points, axis=0)
    others = np.random.default_rng(0).permutation(points)
    moved = centre + np.sqrt(1 - _MOVE**2) * (points - centre) + _MOVE * (others - centre)
    exprs = in_density(posterior.bound)

    def has_failed(tried: Floats) -> Bools:
        return is_unsolved(exprs, posterior.readout.parameters(tried))

    beyond = np.flatnonzero(np.isneginf(posterior.log_density(moved)))
    beyond = beyond[has_failed(moved[beyond])]
    if not len(beyond):
        return None
    inside, outside = points[beyond[:_MOST_FOLLOWED]], moved[beyond[:_MOST_FOLLOWED]]
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        is_outside = has_failed(middle)[:, None]
        inside, outside = np.where(is_outside, inside, middle), np.where(is_outside, middle, outside)

    heights = posterior.log_density(inside)
    matters = heights > np.quantile(posterior.log_density(points), _LOWEST_SHARE) - _MARGIN
    if not matters.any():
        return None
    return find_unsolved(posterior.bound, exprs, posterior.readout.parameters(outside)[heights.argmax()])
