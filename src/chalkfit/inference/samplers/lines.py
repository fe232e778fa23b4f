"""A last look for missed mass, where no population has come from afar: along each coordinate through the peak."""

import numpy as np

from chalkfit.arrays import Floats, in_blocks
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior

# On each line, the places at which a search might start. The lines are given up if they would take more rows than this.
_PLACES, _MOST_ROWS = 24, 1e8


def mass_beyond(posterior: Posterior, peak: Gaussian, points: Floats) -> Floats:
    """For each coordinate, roughly the share of the posterior that lies beyond all of these draws in it alone."""
    size = posterior.dimension
    if _PLACES * size * posterior.structure.cost > _MOST_ROWS:
        return np.zeros(size)
    places = np.sort(posterior.guide.starts(np.random.default_rng(0), _PLACES), axis=0)
    lowest, highest = points.min(axis=0), points.max(axis=0)
    place, coordinate = np.nonzero((places < lowest) | (places > highest))

    densities = np.zeros(places.shape)
    for block in in_blocks(len(place), size):
        probes = np.tile(peak.centre, (len(place[block]), 1))
        probes[np.arange(len(probes)), coordinate[block]] = places[place[block], coordinate[block]]
        densities[place[block], coordinate[block]] = np.exp(posterior.log_density(probes) - peak.value)

    # The lower of each two neighbours counts, so that a steep flank is not taken for a plateau.
    between = np.minimum(densities[1:], densities[:-1]) * np.diff(places, axis=0)
    spans_draws = (places[:-1] < lowest) & (places[1:] > highest)
    beyond = np.nansum(np.where(spans_draws, 0, between), axis=0)
    return np.nan_to_num(beyond / (beyond + np.sqrt(2 * np.pi) * points.std(axis=0)))
