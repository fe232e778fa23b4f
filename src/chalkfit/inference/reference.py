"""A quick look at the true posterior, by which to judge a fit that asks only for the mode."""

import numpy as np

from chalkfit.inference.grids.automatic import settle_grid
from chalkfit.inference.importance import importance_sample
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.mode.search import Search
from chalkfit.inference.summaries import Summaries, probabilities
from chalkfit.posterior import Posterior

_WORK = 4e7  # points times rows
_MOST_FOR_A_GRID = 100  # quantities, each of which a grid integrates anew


def is_plainly_gaussian(posterior: Posterior, mode: Mode) -> bool:
    """With many rows for each parameter: whether the density falls as it should, 2 errors out in each parameter."""
    size = posterior.dimension
    if posterior.structure.cost < 300 * size or mode.on_bound.any():
        return False
    root = mode.root_of(size)
    shifts = 2 * root @ root.T / mode.sd[:size, None]
    heights = posterior.log_density(
        posterior.readout.free(mode.values[:size] + np.vstack([shifts, -shifts])), jacobian=False
    )
    return bool((np.abs(mode.gaussian.value - heights - 2) < 0.25).all())


def reference_summaries(posterior: Posterior, search: Search, level: float) -> Summaries | None:
    """Only its quantiles are meant. None if the posterior is too far from its Gaussian to be measured quickly."""
    if search.best.curvature is Curvature.ROUGH:
        return None
    if (
        posterior.dimension <= 3
        and posterior.structure.cost * 2000 < _WORK
        and len(posterior.readout.quantities) <= _MOST_FOR_A_GRID
    ):
        settled = settle_grid(posterior, search, level, 3 * _WORK, tolerance=0.05)
        if not settled.failure:
            return settled.summaries
    count = int(np.clip(_WORK / posterior.structure.cost / 3, 1500, 8000))
    sample = importance_sample(posterior, search.best, np.random.default_rng(0), count, rounds=3)
    if sample.effective_size < 400:
        return None
    wanted, everything = probabilities(level), np.arange(len(posterior.readout.quantities))
    quantiles = np.empty((len(wanted), len(everything)))
    for which, offsets in posterior.readout.offsets_in_blocks(sample.points, everything):
        order = np.argsort(offsets, axis=0)
        below = np.cumsum(sample.weights[order], axis=0)
        ranks = np.array([(below < p).sum(axis=0).clip(max=count - 1) for p in wanted])
        quantiles[:, which] = np.take_along_axis(offsets, np.take_along_axis(order, ranks, axis=0), axis=0)
    unknown = np.full(len(everything), np.nan)
    return Summaries(unknown, unknown, dict(zip(wanted, quantiles, strict=True))).plus(posterior.readout.origins)
