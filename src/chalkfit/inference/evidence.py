"""The evidence: the integral of the unnormalised density."""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.importance import Proposal, WeightedSample, fit_gaussian
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Density

# Draws in the bridge: as many as go through so many rows, within these bounds.
_ROWS, _FEWEST_DRAWS, _MOST_DRAWS = 4e5, 500, 2000
# The proposal's freedom: a constant, and so much for each parameter. A bridge needs overlap, not heavy tails.
_FREEDOM, _FREEDOM_PER_PARAMETER = 10, 3
_MOST_ITERATIONS, _SETTLED = 200, 1e-8
# With a larger error in its logarithm, the two samples hardly overlap, and the error itself is unreliable.
_LARGEST_ERROR = 0.5


@dataclass(frozen=True)
class Evidence:
    log_value: float
    error: float  # the standard error of the log


def importance_evidence(sample: WeightedSample) -> Evidence:
    count = len(sample.points)
    log_mean_weight = np.logaddexp.reduce(sample.log_weights) - np.log(count)
    return Evidence(float(log_mean_weight), float((sample.weights * count).std() / np.sqrt(count)))


def bridge_evidence(
    density: Density, peak: Gaussian, chains: Floats, effective_share: float, rng: np.random.Generator
) -> Evidence | None:
    """Meng and Wong's optimal bridge. Half of each chain shapes the proposal; the other is compared with it."""
    half = chains.shape[1] // 2
    shaping, compared = (part.reshape(-1, density.dimension) for part in (chains[:, :half], chains[:, half:]))
    thinning = math.ceil(len(compared) / np.clip(_ROWS / density.structure.work, _FEWEST_DRAWS, _MOST_DRAWS))
    compared = compared[::thinning]
    effective_share = min(1, effective_share * thinning)

    shape = fit_gaussian(peak, shaping, count=len(shaping) * effective_share)
    proposal = Proposal(shape, _FREEDOM + _FREEDOM_PER_PARAMETER * density.dimension)
    both = np.vstack([compared, proposal.draw(rng, len(compared))])
    at_draws, at_proposed = np.split(density.log_density(both) - proposal.log_density(both), 2)
    return solve_bridge(at_draws, at_proposed, effective_share)


@np.errstate(all="ignore")
def solve_bridge(at_draws: Floats, at_proposed: Floats, effective_share: float) -> Evidence | None:
    """From the log ratios of the two densities, at the posterior's draws and at as many of the proposal's."""
    estimate = float(np.median(at_draws))
    for _ in range(_MOST_ITERATIONS):
        from_proposed = 1 / (1 + np.exp(estimate - at_proposed))
        from_draws = 1 / (1 + np.exp(at_draws - estimate))
        change = np.log(from_proposed.mean() / from_draws.mean())
        estimate += change
        if not abs(change) > _SETTLED:
            break
    of_proposed, of_draws = (part.var() / part.mean() ** 2 / len(part) for part in (from_proposed, from_draws))
    error = float(np.sqrt(of_proposed + of_draws / effective_share))
    return Evidence(float(estimate), error) if error < _LARGEST_ERROR else None
