"""A first view of the whole posterior: walkers that have come to it from as far away as the budget allows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.basins import Origin, find_basins
from chalkfit.inference.coverage import is_near_gaussian
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.peaks import Search, nearest_peak
from chalkfit.inference.samplers.population.halves import Halves
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.inference.samplers.population.starts import FromAfar, FromPeaks, peak_shapes, shapes_of
from chalkfit.inference.samplers.population.tempering import Size, temper
from chalkfit.inference.samplers.population.trail import lost_peaks
from chalkfit.inference.samplers.population.walkers import Ground
from chalkfit.parallel import without_blas_threads
from chalkfit.posterior import Posterior
from chalkfit.posterior.target import Target

# Walkers in each half: as many as go through so many rows in a step, within these bounds.
_ROWS_IN_A_STEP, _FEWEST_WALKERS, _MOST_WALKERS = 200_000, 300, 1_000
_WALKERS_FOR_A_FUNCTION = 700  # whose cost is not known
_FIRST_DRAWS_PER_WALKER = 4
# Tempering may use this share of the budget.
_SHARE_FOR_TEMPERING = 0.6
# With fewer, the data are too weak for one mode to come into focus ahead of another.
_FEWEST_EARLY_STAGES = 3
# Where there are so many modes, or so few of a search's climbs reach the best, more may be hiding.
_MANY_MODES, _FEW_ARRIVALS = 4, 0.25
# Each further population is so many times larger. In so few coordinates, first draws are by far the cheapest way to
# find a narrow mode, so the second population has so many times more of those and no more walkers.
_MORE_WALKERS, _MORE_FIRST_DRAWS = 2, 4
_FEW_COORDINATES, _MANY_MORE_FIRST_DRAWS = 2, 50
# First draws that are worth so many draws from the posterior have met each mode that matters several times.
_RESOLVING = 60
# A gap between neighbouring walkers of one population holds a new place if another has so many times its due there.
_CROWDED = 16
# The share of a population that may lie in new places. What even it has missed is several times less.
_LITTLE_NEW = 0.05
# Walkers from a peak spread at least this share as widely as its curvature says, unless they are confined.
_LEAST_WIDTH = 0.3

_SIMPLIFY = "Narrow the vaguest priors, or leave out a term that the data barely show."
_STILL_FINDING = (
    "The posterior has more separate regions than the budget allows to find: the last look put {share:.0%} of it in "
    f"new places. {_SIMPLIFY}"
)
_ON_A_RIDGE = f"The walkers cover only a part of a thin, curved ridge in {{name}}. {_SIMPLIFY}"
_OUT_OF_BUDGET = (
    f"The walkers did not get from the prior to the posterior within the budget, so parts may be missed. {_SIMPLIFY}"
)


@dataclass(frozen=True)
class Survey:
    population: Halves
    origin: Origin
    points: Floats  # the walkers on arrival, in all of the posterior's coordinates
    modes: int
    # Why the walkers may not cover the posterior, however well they mix from here on, as a sentence with a remedy.
    failure: str | None = None


@without_blas_threads()
def survey(posterior: Posterior, search: Search, budget: int, rng: np.random.Generator) -> Survey | None:
    """None if the walkers cannot reach the posterior within so many evaluations, even from its peaks."""
    walkers = int(np.clip(_ROWS_IN_A_STEP / posterior.structure.work, _FEWEST_WALKERS, _MOST_WALKERS))
    if posterior.structure.is_black_box:
        walkers = _WALKERS_FOR_A_FUNCTION
    size = Size(_FIRST_DRAWS_PER_WALKER * walkers, walkers)
    reserve = int((1 - _SHARE_FOR_TEMPERING) * budget)
    has_run_out = False
    for origin, target in _targets(posterior, search):
        ground, peaks = Ground(target, budget), peak_shapes(posterior, search, target)
        if not (population := temper(ground, size, peaks, reserve, rng)):
            has_run_out |= ground.evaluations_left < reserve
            continue
        found = _on_arrival(posterior, population, origin, rng)
        if origin is Origin.PEAKS:
            return replace(found, failure=_failure_near_peaks(posterior, search, found.points, has_run_out))
        if found.modes < _MANY_MODES and search.arrivals >= _FEW_ARRIVALS * search.starts:
            return found
        larger, share_new = _until_nothing_is_new(population, size, reserve, rng)
        if larger is not population:
            found = _on_arrival(posterior, larger, origin, rng)
        return replace(found, failure=_STILL_FINDING.format(share=share_new) if share_new else None)
    return None


def _on_arrival(posterior: Posterior, population: Halves, origin: Origin, rng: np.random.Generator) -> Survey:
    """Also tells the population of the modes that it has lost, so that it can return there."""
    target = population.ground.target
    points = target.completed(population.walkers.points, rng)
    lost = []
    if len(population.trail) >= _FEWEST_EARLY_STAGES:
        lost = lost_peaks(posterior, target.completed(np.vstack(population.trail), rng), points)
    if lost:
        population.known = StudentMixture.blend((1, population.known), (1, shapes_of(lost, np.ones(len(lost)), target)))
    return Survey(population, origin, points, len(find_basins(points).weights) + len(lost))


def _failure_near_peaks(posterior: Posterior, search: Search, points: Floats, has_run_out: bool) -> str | None:
    """On a thin, curved ridge, walkers from its top gather on one short stretch, and mix well within that."""
    peak, names = search.best, posterior.readout.names
    if posterior.structure.is_smooth and peak.curvature is Curvature.HESSIAN:
        own = points[nearest_peak([each.gaussian for each in search.peaks], points) == 0]
        widths = own.std(axis=0) / peak.sd if len(own) else np.ones(1)
        if widths.min() < _LEAST_WIDTH:
            return _ON_A_RIDGE.format(name=names[int(widths.argmin())])
    return _OUT_OF_BUDGET if has_run_out and not is_near_gaussian(posterior, peak) else None


def _targets(posterior: Posterior, search: Search) -> Iterator[tuple[Origin, Target]]:
    """The most searching first."""
    if policy.can_be_explored(posterior):
        if from_prior := posterior.from_prior():
            yield Origin.PRIOR, from_prior
        elif posterior.dimension <= policy.MOST_FOR_A_START_FROM_AFAR:
            yield Origin.AFAR, FromAfar(posterior, search)
    yield Origin.PEAKS, FromPeaks(posterior, search)


def _until_nothing_is_new(
    population: Halves, size: Size, reserve: int, rng: np.random.Generator
) -> tuple[Halves, float]:
    """Sends ever larger populations, each told of what the last one found. Returns the last.

    With it comes the share of its walkers in new places, if that is too much to stop at and the budget is spent.
    """
    ground, share_new = population.ground, 0.0
    last_cost = ground.evaluations - 2 * size.first_draws  # of its stages
    for planned in _larger_sizes(size, ground.target.dimension):
        left = ground.evaluations_left
        affordable = (left - reserve - last_cost * planned.walkers // size.walkers) // 2
        if affordable < _MORE_FIRST_DRAWS * size.first_draws:
            break
        size = Size(min(planned.first_draws, affordable), planned.walkers)
        known = StudentMixture.blend(*((1, mixture) for mixture in (population.known, *population.mixtures)))
        if not (larger := temper(ground, size, known, reserve, rng)):
            break
        share_new = share_in_gaps(larger.walkers.points, population.walkers.points)
        population, last_cost = larger, left - ground.evaluations_left - 2 * size.first_draws
        if share_new < _LITTLE_NEW or population.first_worth > _RESOLVING:
            return population, 0.0
    return population, share_new


def _larger_sizes(size: Size, dimension: int) -> Iterator[Size]:
    if dimension <= _FEW_COORDINATES:
        size = Size(_MANY_MORE_FIRST_DRAWS * size.first_draws, size.walkers)
        yield size
    while True:
        size = Size(_MORE_FIRST_DRAWS * size.first_draws, _MORE_WALKERS * size.walkers)
        yield size


def share_in_gaps(points: Floats, earlier: Floats) -> float:
    """The share of the points that lies where no earlier ones did, in the coordinate in which it is largest."""
    shares = []
    for column, earlier_column in zip(points.T, earlier.T, strict=True):
        edges = np.unique(earlier_column)
        in_gaps = np.bincount(np.searchsorted(edges, column)) / len(column)
        shares.append(in_gaps[in_gaps > _CROWDED / len(edges)].sum())
    return float(max(shares))
