"""A quick approximation of the posterior, by which to judge a fit that asks only for the mode."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.grids.automatic import settle_grid
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.summaries import Summaries, probabilities
from chalkfit.posterior import Posterior

# With so many rows for each parameter, a posterior is usually close to its Gaussian, and a few probes can confirm it.
_ROWS_PER_PARAMETER = 300
# The probes lie this many errors out, about where a 95% interval ends. The log density's fall may be off by this much.
_PROBED_AT, _FALL_TOLERANCE = 2, 0.25

# Budgets in points times rows, which keep the method "map" quick.
_WORK = 4e7
_WORK_FOR_A_GRID = 3 * _WORK
# A grid is tried if the budget pays for so many points, and there are so few quantities: it integrates each anew.
_FEWEST_GRID_POINTS, _MOST_QUANTITIES = 2000, 100
# In standard deviations: a tenth of the miss at which the check `gaussian` warns.
_GRID_TOLERANCE = 0.05
# Otherwise draws are weighed, in so many rounds that share the budget.
_ROUNDS, _FEWEST_DRAWS, _MOST_DRAWS = 3, 1500, 8000
# Which leaves ten beyond each end of a 95% interval.
_FEWEST_EFFECTIVE_DRAWS = 400


def is_plainly_gaussian(posterior: Posterior, mode: Mode) -> bool:
    """With many rows for each parameter: whether the density falls as it should, to both sides in each parameter."""
    size = posterior.dimension
    if posterior.structure.cost < _ROWS_PER_PARAMETER * size or mode.on_bound.any():
        return False
    root = mode.root_of(size)
    shifts = _PROBED_AT * root @ root.T / mode.sd[:size, None]
    probes = posterior.readout.free(mode.values[:size] + np.vstack([shifts, -shifts]))
    falls = mode.gaussian.value - posterior.log_density(probes, jacobian=False)
    return bool((np.abs(falls - _PROBED_AT**2 / 2) < _FALL_TOLERANCE).all())


def reference_summaries(posterior: Posterior, search: Search, mass: float) -> Summaries | None:
    """Only its quantiles are meant. None if the posterior is too far from its Gaussian to be measured quickly."""
    if search.best.curvature is Curvature.ROUGH:
        return None
    return _from_grid(posterior, search, mass) or _from_weighted_draws(posterior, search, mass)


def _from_grid(posterior: Posterior, search: Search, mass: float) -> Summaries | None:
    is_affordable = (
        posterior.dimension <= policy.MOST_FOR_A_SPARE_GRID
        and posterior.structure.work * _FEWEST_GRID_POINTS < _WORK
        and len(posterior.readout.quantities) <= _MOST_QUANTITIES
    )
    if not is_affordable:
        return None
    grid = settle_grid(posterior, search, mass, _WORK_FOR_A_GRID, _GRID_TOLERANCE)
    return None if grid.failure else grid.summaries


def _from_weighted_draws(posterior: Posterior, search: Search, mass: float) -> Summaries | None:
    count = int(np.clip(_WORK / posterior.structure.work / _ROUNDS, _FEWEST_DRAWS, _MOST_DRAWS))
    sample = importance_sample(posterior, search.best, np.random.default_rng(0), count, rounds=_ROUNDS)
    if sample.effective_size < _FEWEST_EFFECTIVE_DRAWS:
        return None
    wanted = probabilities(mass)
    everything = np.arange(len(posterior.readout.quantities))
    quantiles = np.empty((len(wanted), len(everything)))
    for which, offsets in posterior.readout.offsets_in_blocks(sample.points, everything):
        quantiles[:, which] = _weighted_quantiles(offsets, sample.weights, wanted)
    unknown = np.full(len(everything), np.nan)
    return Summaries(unknown, unknown, dict(zip(wanted, quantiles, strict=True))).plus(posterior.readout.origins)


def _weighted_quantiles(values: Floats, weights: Floats, wanted: list[float]) -> Floats:
    """Of each column."""
    order = np.argsort(values, axis=0)
    below = np.cumsum(weights[order], axis=0)
    ranks = np.array([(below < p).sum(axis=0) for p in wanted]).clip(max=len(values) - 1)
    rows = np.take_along_axis(order, ranks, axis=0)
    return np.take_along_axis(values, rows, axis=0)
