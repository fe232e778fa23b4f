"""Grids whose axes are the parameters as written."""

import numpy as np

from chalkfit.arrays import Axes, Floats, spanned_by
from chalkfit.inference.grids.grid import Grid, cell_volumes
from chalkfit.inference.grids.lattice import Lattice
from chalkfit.posterior import Posterior

# By the number of parameters, the points along each axis: enough for smooth contours, and at most 1.5 million in all.
_POINTS = {1: 801, 2: 241, 3: 81, 4: 35}
# An axis reaches past the draws by this share of their range.
_MARGIN = 0.15
# In the log of the integral. A grid that misses it by 3% does not resolve the posterior.
_TOLERANCE = 0.03


def rectangular(posterior: Posterior, axes: list[Floats], log_density: Floats) -> Lattice:
    def place(positions: Axes) -> Floats:
        values = [np.interp(positions[k], np.arange(len(axis)), axis) for k, axis in enumerate(axes)]
        return posterior.readout.free(spanned_by(values))

    return Lattice(posterior, log_density + np.log(cell_volumes(axes)), place)


def grid_over(posterior: Posterior, draws: Floats, log_total: float) -> Grid | None:
    """A grid over the bulk of the draws, or None if it does not give the known log of the integral."""
    size = posterior.dimension
    axes = [_axis_over(draws[:, n], _POINTS[size]) for n in range(size)]
    log_density = posterior.log_density_as_written(np.ix_(*axes))
    if not np.isfinite(log_density.max()):
        return None
    own_total = rectangular(posterior, axes, log_density).log_total
    if not abs(own_total - log_total) < _TOLERANCE:
        return None
    return Grid(dict(zip(posterior.readout.names[:size], axes, strict=True)), np.exp(log_density - own_total))


def _axis_over(draws: Floats, count: int) -> Floats:
    """Evenly spaced in the bulk, and more widely in the tails."""
    low, lower_quartile, median, upper_quartile, high = np.quantile(draws, [0, 0.25, 0.5, 0.75, 1])
    scale = 2 * (upper_quartile - lower_quartile)
    margin = _MARGIN * (high - low)
    first, last = np.arcsinh((np.array([low - margin, high + margin]) - median) / scale)
    # Neighbours on the axis of a very precise parameter can round to the same number.
    return np.unique(median + scale * np.sinh(np.linspace(first, last, count)))
