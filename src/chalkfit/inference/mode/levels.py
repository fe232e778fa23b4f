"""A search for each level of a large hierarchy, with the shared parameters held.

One climb in hundreds of coordinates is enough for most levels, but can leave any of them on a false peak. Starting that
climb anew would only leave others there. Points here are in centred coordinates.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.climbing import climb
from chalkfit.posterior.of_model.levels import LevelDensity, Levels

# For each level, so many starts come from the prior, and as many from where other levels are. Of them all, the highest
# few and a few at random are climbed from.
_SCREENED, _HIGHEST, _AT_RANDOM = 48, 3, 2
# The prior is widened by this factor, since it is too narrow while some levels are astray.
_WIDENING = 2
_ITERATIONS, _TOLERANCE = 30, 0.01
# In standard deviations: two ends that are nearer are one peak.
_APART = 4
# A level's other peak is a rival if it has this share of the first's mass, which is enough to move a 95% interval.
LEAST_SHARE = 0.02

# In the scatter of the bulk of the levels. Of a few hundred Normal values, hardly ever is one so far out.
OUTLYING = 5
# The median distance of Normal values from their median, in standard deviations.
_MEDIAN_DISTANCE = 0.6745
# A prior that is so many times as wide as the bulk lets a level go wherever its data lead.
_RELEASE = 30


@dataclass(frozen=True)
class LevelPeaks:
    point: Floats  # with every level on its heaviest peak
    has_moved: bool  # whether that is another peak for some level
    rivals: list[Floats]  # each with one level on a rival peak, the heaviest first


def search_levels(
    levels: Levels, point: Floats, spreads: tuple[Floats, Floats], rng: np.random.Generator
) -> LevelPeaks:
    """Under Normal priors with these centres and widths."""
    centres, widths = spreads
    density = LevelDensity(levels, point, centres, widths)
    starts = _starts(density, point[levels.places], centres, widths, rng)
    ends = climb(density, starts.reshape(-1, density.dimension), iterations=_ITERATIONS, tolerance=_TOLERANCE)

    # From here on, arrays are starts × levels. The first start is where the level was.
    values = ends.points[:, :-1].reshape(*starts.shape[:2], -1)
    curvatures = density.slope(ends.points).curvature[:, :-1, :-1].reshape(*values.shape, -1)
    masses = ends.values.reshape(starts.shape[:2]) - 0.5 * np.linalg.slogdet(curvatures)[1]
    is_peak = np.isfinite(masses) & ends.is_done.reshape(masses.shape)
    is_peak[0] = np.isfinite(masses[0])
    masses = np.where(is_peak, masses, -np.inf)

    each, best = np.arange(len(centres)), masses.argmax(axis=0)
    offsets = values - values[best, each]
    is_apart = np.einsum("sli,lij,slj->sl", offsets, curvatures[best, each], offsets) > _APART**2
    found = point.copy()
    found[levels.places] = values[best, each]

    log_shares = np.where(is_apart, masses - masses[best, each], -np.inf)
    rivals = []
    for level in np.argsort(-log_shares.max(axis=0)):
        if log_shares[:, level].max() > np.log(LEAST_SHARE):
            rivals.append(found.copy())
            rivals[-1][levels.places[level]] = values[log_shares[:, level].argmax(), level]
    return LevelPeaks(found, bool(is_apart[0].any()), rivals)


def _starts(
    density: LevelDensity, present: Floats, centres: Floats, widths: Floats, rng: np.random.Generator
) -> Floats:
    """Starts × levels × coordinates."""
    drawn = centres + _WIDENING * widths * rng.standard_normal((_SCREENED, *centres.shape))
    of_others = present[rng.integers(len(present), size=(_SCREENED, len(present)))]
    values = np.concatenate([present[None], drawn, of_others])
    numbers = np.broadcast_to(np.arange(len(centres), dtype=float)[:, None], (*values.shape[:2], 1))
    proposed = np.concatenate([values, numbers], axis=2)

    kept, screened = proposed[: 1 + _AT_RANDOM], proposed[1 + _AT_RANDOM :]
    heights = density.log_density(screened.reshape(-1, density.dimension)).reshape(screened.shape[:2])
    highest = np.argsort(-heights, axis=0)[:_HIGHEST]
    return np.concatenate([kept, screened[highest, np.arange(len(centres))]])


def other_accounts(levels: Levels, point: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """If some levels lie far from the rest: for each parameter, a point at which it alone makes them differ.

    A well in which nothing grows may have no capacity, or no rate, or a long lag. Whichever spread widens to allow
    that, all such wells follow it, and then none gains by changing alone.
    """
    centres, _ = levels.spreads(point)
    centres, widths = bulk_of(point[levels.places], centres)
    is_outlying = (np.abs(point[levels.places] - centres) > OUTLYING * widths).any(axis=1)
    if not (is_outlying.any() and widths.all()) or centres.shape[1] == 1:
        return
    start = point.copy()
    start[levels.places[is_outlying]] = centres[is_outlying]
    for member in range(centres.shape[1]):
        released = widths.copy()
        released[is_outlying, member] *= _RELEASE
        yield search_levels(levels, start, (centres, released), rng).point


def bulk_of(values: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """The centres and widths that most levels follow. The levels, or else draws, run along the first axis."""
    centres = centres + np.median(values - centres, axis=0)
    widths = np.median(np.abs(values - centres), axis=0) / _MEDIAN_DISTANCE
    return centres, np.full(values.shape, widths)
