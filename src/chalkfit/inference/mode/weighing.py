"""From the ends of many climbs to a few separate peaks, each with its share of the mass."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.climbing import Climb
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, from_fisher
from chalkfit.inference.mode.hessian import from_hessian
from chalkfit.inference.mode.peaks import Peak, nearest_peak
from chalkfit.inference.policy import MOST_FOR_A_HESSIAN
from chalkfit.posterior import Density

# Each peak costs a Hessian and a sample. Twice as many candidates are kept, since some turn out to be the same peak.
MOST_PEAKS = 12
_MOST_CANDIDATES = 2 * MOST_PEAKS

# Ends that are within so many standard deviations of each other are one place.
_SAME_PLACE = 0.5
# An end is dropped if it is lower than the best by this, and by 1 more for each parameter: no breadth makes up for it.
NEGLIGIBLE_HEIGHT = 25
# Under flat priors a poor fit can have any volume at all, so only fits within this of the best height compete.
_COMPETING_UNDER_FLAT_PRIORS = 8
# A candidate is dropped if its Gaussian has less than e^-12 of the first's mass. That leaves a Gaussian room to be
# wrong by about fifteen times before a peak of the least weight is lost.
_NEGLIGIBLE_LOG_MASS = 12
LEAST_WEIGHT = 1e-4

# Where the line between two tops is probed, and how far below the lower top a valley must reach: to about a fifth.
_PROBES_BETWEEN = np.linspace(0.05, 0.95, 13)
VALLEY_DEPTH = 1.5  # A sampler crosses a shallower one.
# In standard deviations. A sampler that is tuned to one top does not reach another so far off, valley or not.
_OUT_OF_REACH = 20

# The draws that weigh a peak: as many as this many terms allow, within these bounds. 2,000 weigh it to a few percent.
_TERMS_PER_PEAK = 1e7
_FEWEST_DRAWS = 200
_MOST_DRAWS = 2000
# Peaks whose Gaussians agree so closely in log mass are taken for mirror images, as when two labels can be swapped.
_MIRROR_TOLERANCE = 0.01
# Weights that agree to so many decimals are tied.
_WEIGHT_DECIMALS = 6


def distinct_ends(density: Density, ends: Climb) -> list[Gaussian]:
    """A rough Gaussian at each place where climbs ended, if that is high enough to matter. `ends` are best first."""
    found: list[Gaussian] = []
    left = ends.take(ends.values >= ends.values[0] - NEGLIGIBLE_HEIGHT - density.dimension)
    while left and len(found) < _MOST_CANDIDATES:
        highest = from_fisher(density, left.points[0])
        found.append(highest)
        is_apart = np.linalg.norm(highest.whitened(left.points), axis=1) > _SAME_PLACE
        is_apart[0] = False
        left = left.take(is_apart)
    return found


def weigh(
    density: Density, candidates: list[Gaussian], first_guess: Floats, rng: np.random.Generator
) -> tuple[Peak, ...]:
    """The separate peaks among the candidates, which come highest first. The heaviest peak is returned first.

    Of peaks that weigh the same, the one nearest to `first_guess` comes first.
    """
    if density.dimension > MOST_FOR_A_HESSIAN:
        return (Peak(candidates[0], 1.0),)
    separate = _separate(density, _competing(density, candidates))
    if len(separate) == 1:
        return (Peak(separate[0], 1.0),)
    log_masses = np.array([_log_mass(density, separate, n, rng) for n in range(len(separate))])
    if not np.isfinite(max(log_masses)):
        return (Peak(separate[0], 1.0),)

    weights = _equal_for_mirrors(separate, np.exp(log_masses - np.logaddexp.reduce(log_masses)))
    distances = np.nan_to_num([gaussian.distance_to(first_guess) for gaussian in separate])
    order = np.lexsort([distances, -weights.round(_WEIGHT_DECIMALS)])
    return tuple(Peak(separate[n], float(weights[n])) for n in order if weights[n] > LEAST_WEIGHT)


def _competing(density: Density, candidates: list[Gaussian]) -> list[Gaussian]:
    has_flat_prior = density.structure.has_improper_prior & ~density.structure.is_noise
    if not has_flat_prior.any():
        return candidates
    lowest = candidates[0].value - _COMPETING_UNDER_FLAT_PRIORS
    return [candidate for candidate in candidates if candidate.value >= lowest]


def _separate(density: Density, candidates: list[Gaussian]) -> list[Gaussian]:
    """The candidates that have a Hessian and are apart from all before them. If the first has none, it is alone."""
    first = from_hessian(density, candidates[0].centre)
    separate = [first]
    if first.curvature is Curvature.ROUGH:
        return separate

    def is_new(gaussian: Gaussian) -> bool:
        return all(_are_apart(density, gaussian, other) for other in separate)

    for candidate in candidates[1:]:
        if len(separate) == MOST_PEAKS:
            break
        if candidate.log_mass < first.log_mass - _NEGLIGIBLE_LOG_MASS or not is_new(candidate):
            continue
        # Newton's method moves the centre, perhaps onto a peak that is known.
        exact = from_hessian(density, candidate.centre)
        if exact.curvature is not Curvature.ROUGH and is_new(exact):
            separate.append(exact)
    return separate


def _are_apart(density: Density, one: Gaussian, other: Gaussian) -> bool:
    """Whether a valley lies between them, or `one` is far outside `other`, as a broad shoulder is from a spike."""
    if other.curvature is Curvature.HESSIAN and other.distance_to(one.centre) > _OUT_OF_REACH:
        return True
    between = one.centre + _PROBES_BETWEEN[:, None] * (other.centre - one.centre)
    return bool(density.log_density(between).min() < min(one.value, other.value) - VALLEY_DEPTH)


def _log_mass(density: Density, gaussians: list[Gaussian], which: int, rng: np.random.Generator) -> float:
    """A Gaussian misjudges the mass of a skewed peak, so it is measured over the points that are nearest to it."""
    count = int(np.clip(_TERMS_PER_PEAK / density.structure.work, _FEWEST_DRAWS, _MOST_DRAWS))
    sample = importance_sample(density, gaussians[which], rng, count=count, rounds=1)
    is_own = nearest_peak(gaussians, sample.points) == which
    return np.logaddexp.reduce(np.where(is_own, sample.log_weights, -np.inf)) - np.log(len(is_own))


def _equal_for_mirrors(gaussians: list[Gaussian], weights: Floats) -> Floats:
    """Mirror images weigh the same, so each gets the mean of their sampled weights."""
    log_masses = np.array([gaussian.log_mass for gaussian in gaussians])
    is_mirror = np.isclose(log_masses[:, None], log_masses, rtol=0, atol=_MIRROR_TOLERANCE, equal_nan=True)
    return is_mirror @ weights / is_mirror.sum(axis=1)
