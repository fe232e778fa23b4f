"""How fast the posterior's tails fall: whether it can be normalised, and which moments exist.

Each parameter with an improper or heavy-tailed prior is walked outwards from the peak, both ways, with the others at
their best. Its marginal density on the way comes from Laplace's approximation.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.mode.quadratics import log_volumes
from chalkfit.inference.mode.steps import highest_of
from chalkfit.inference.policy import MOST_TAILS_FOLLOWED
from chalkfit.posterior import Density, Posterior

# A walk stops at so many distances, each a few times the last, so that the other parameters can follow.
_STOPS = 14
# The first is so many standard deviations out.
_FIRST_STOP = 2
# A logarithm goes 20 out, and any other coordinate 1e5 times its size: far, yet short of where rounding rules.
_FURTHEST_LOG = 20
_FURTHEST_MULTIPLE = 1e5
# The climb at each stop begins near its top, and a fall is judged only to a few hundredths.
_ITERATIONS = 40
_TOLERANCE = 1e-3

# Past a few hundred, a parameter inside exp() overflows, so a density that ends there has not truly ended.
_OVERFLOWS_BEYOND = 300
# A fall is judged from the last three stops. Of the two slopes between them, the steeper counts.
_STOPS_JUDGED = 3
# A tail whose mass falls as a lower power than this is taken not to fall at all.
_LEAST_ORDER = 0.05


@dataclass(frozen=True)
class Tails:
    # For each parameter, the power of the distance at which the mass beyond it falls. Lower moments exist.
    orders: Floats
    endless: str | None = None  # words for a direction in which the mass never runs out


@dataclass(frozen=True)
class _Walks:
    """Two for each suspect parameter. Each array has one entry, or one column, for each walk."""

    coordinates: Ints
    signs: Floats
    is_log: Bools  # whether the coordinate is a logarithm or a logit
    distances: Floats  # stops × walks


def follow_tails(posterior: Posterior, peak: Gaussian) -> Tails:
    orders = np.full(posterior.dimension, np.inf)
    if not posterior.structure.has_heavy_prior.any():
        return Tails(orders)
    walks = _plan(posterior, peak)
    posterior = posterior.thinned(np.random.default_rng(0))
    log_marginals, ends = _walk(posterior, peak.centre, walks)
    falls, last_masses = _falls(walks, log_marginals)

    # Towards a bound the parameter stays finite, and so do its moments.
    sides = posterior.structure.sides[walks.coordinates]
    nears_bound = (sides == 2) | ((sides == 1) & (walks.signs < 0))
    np.minimum.at(orders, walks.coordinates, np.where(nears_bound, np.inf, falls))

    is_endless = (falls < _LEAST_ORDER) & posterior.structure.has_improper_prior[walks.coordinates]
    if not is_endless.any():
        return Tails(orders)
    heaviest = int(np.argmax(np.where(is_endless, last_masses, -np.inf)))
    return Tails(orders, _direction(posterior, peak.centre, walks, heaviest, ends[heaviest]))


def _plan(density: Density, peak: Gaussian) -> _Walks:
    suspects = np.flatnonzero(density.structure.has_heavy_prior)
    if len(suspects) > MOST_TAILS_FOLLOWED:
        suspects = suspects[np.argsort(-peak.sd[suspects])[:MOST_TAILS_FOLLOWED]]
    coordinates = np.repeat(suspects, 2)
    signs = np.tile([-1.0, 1.0], len(suspects))
    is_log = density.structure.sides[coordinates] > 0
    sizes = np.abs(peak.centre[coordinates])
    # A singular peak has endless errors, so the first stop is also kept within the coordinate's own size.
    first = np.minimum(_FIRST_STOP * peak.sd[coordinates], np.where(is_log, 1, sizes + 1))
    last = np.where(is_log, _FURTHEST_LOG, _FURTHEST_MULTIPLE * (sizes + first))
    return _Walks(coordinates, signs, is_log, np.geomspace(first, last, _STOPS))


def _walk(density: Density, centre: Floats, walks: _Walks) -> tuple[Floats, Floats]:
    """The log of the marginal density, as stops × walks, and the point at which each walk ends."""
    each = np.arange(len(walks.coordinates))
    fixed = np.arange(density.dimension) == walks.coordinates[:, None]
    points = earlier = np.tile(centre, (len(each), 1))
    log_marginals = []
    for stop, distance in enumerate(walks.distances):
        if stop == 0:
            stride_ratio = np.zeros(len(each))
        else:
            last_stride = np.abs(points - earlier)[each, walks.coordinates]
            stride_ratio = (distance - walks.distances[stop - 1]) / last_stride
        guesses = _extrapolations(points, earlier, stride_ratio)
        guesses[:, each, walks.coordinates] = centre[walks.coordinates] + walks.signs * distance
        heights = density.log_density(guesses.reshape(-1, density.dimension)).reshape(len(guesses), -1)
        _, starts, _ = highest_of(guesses, heights)

        ends = climb(density, starts, iterations=_ITERATIONS, tolerance=_TOLERANCE, fixed=fixed)
        earlier, points = points, ends.points
        log_marginals.append(np.where(ends.is_done, ends.values, -np.inf) + log_volumes(density, points, fixed))
    return np.array(log_marginals), points


@np.errstate(all="ignore")
def _extrapolations(points: Floats, earlier: Floats, stride_ratio: Floats) -> Floats:
    """Where the other coordinates may be at the next stop, from where they were at the last two."""
    in_a_line = points + stride_ratio[:, None] * (points - earlier)
    # The distances grow by a constant factor, so a power of them does too, and their logarithm by a constant amount.
    as_a_power = points * points / earlier
    as_a_logarithm = 2 * points - earlier
    return np.stack([points, in_a_line, as_a_power, as_a_logarithm])


@np.errstate(invalid="ignore")
def _falls(walks: _Walks, log_marginals: Floats) -> tuple[Floats, Floats]:
    """For each walk: the power of the distance at which the mass falls in the end, and the log of the mass there."""
    # Both are taken over the logarithm of the distance, unless the coordinate is a logarithm already.
    log_distances = np.where(walks.is_log, walks.distances, np.log(walks.distances))
    log_masses = log_marginals + np.where(walks.is_log, 0, log_distances)
    slopes = np.diff(log_masses, axis=0) / np.diff(log_distances, axis=0)

    has_overflowed = ~np.isfinite(log_masses) & (walks.distances > _OVERFLOWS_BEYOND) & ~walks.is_log
    before_overflow = np.maximum(has_overflowed.argmax(axis=0), _STOPS_JUDGED)
    last_stop = np.where(has_overflowed.any(axis=0), before_overflow, _STOPS) - 1
    each = np.arange(len(last_stop))
    last_slopes = slopes[[last_stop - 2, last_stop - 1], each]
    falls = np.where(np.isfinite(last_slopes).all(axis=0), -last_slopes.min(axis=0), np.inf)
    return falls, log_masses[last_stop, each]


def _direction(posterior: Posterior, centre: Floats, walks: _Walks, which: int, end: Floats) -> str:
    """Words for where one walk was heading, in terms of its parameter."""
    coordinate = walks.coordinates[which]
    name = posterior.readout.names[coordinate]
    if walks.is_log[which] and walks.signs[which] < 0:
        return f"{name} nears its bound"
    at_centre, at_end = posterior.readout.values(np.stack([centre, end]))[:, coordinate]
    return f"{name} goes to {'plus' if at_end > at_centre else 'minus'} infinity"
