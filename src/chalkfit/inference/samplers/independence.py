"""Exact draws from a posterior close to its peaks' Gaussians, by Metropolis–Hastings with independent proposals.

A draw costs one evaluation of the density, where NUTS takes several gradients, and all can be evaluated at once.
And it moves freely between peaks, which NUTS cannot.
"""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit import limits, progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.importance import Evidence, Proposal, WeightedSample
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.search import Search
from chalkfit.inference.samplers.mixing import is_enough, measure_mixing
from chalkfit.inference.summaries import CHAINS, Computed, summarise_draws
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

_FEWEST_ROWS = 2_000
_DISCARDED = 10


@dataclass(frozen=True)
class _Plan:
    batch: int  # draws for each chain between looks at the weights
    most_draws: int
    # A chain forgets its start at the rate 1 - 1/ratio, where ratio is the greatest weight over the mean weight.
    worst_ratio: float
    most_parameters: int  # with more, the weights would be too uneven


_FOR_MANY_ROWS = _Plan(50, 1_500, 2.5, 12)
_BETWEEN_PEAKS = _Plan(2_000, 10_000, 25, 30)


def sample_independently(
    posterior: Posterior, search: Search, settings: Settings, rng: np.random.Generator
) -> Computed | None:
    """None unless it has an advantage over NUTS, and the proposal covers the posterior closely."""
    size, peaks = posterior.dimension, search.peaks
    plan = _BETWEEN_PEAKS if len(peaks) > 1 else _FOR_MANY_ROWS
    if size > plan.most_parameters or any(peak.gaussian.curvature is Curvature.ROUGH for peak in peaks):
        return None
    if len(peaks) > 1:
        parts = [Proposal(peak.gaussian, freedom=2 + size / 2) for peak in peaks]
    else:
        parts = [Proposal(search.best, freedom=15 + 4 * size)]
        is_smooth = posterior.structure.is_smooth and search.best.curvature is Curvature.HESSIAN
        if posterior.structure.cost < _FEWEST_ROWS or not is_smooth or not _has_light_tails(posterior, parts[0]):
            return None
    shares = np.array([peak.weight + 0.02 for peak in peaks])
    shares /= shares.sum()

    points, heights, log_weights = np.empty((0, size)), np.empty(0), np.empty(0)
    least = max(400, (settings.draws or 0) // CHAINS + _DISCARDED + 1)
    for count in range(plan.batch, max(plan.most_draws, least) + plan.batch, plan.batch):
        progress.report("Sampling", min(count / (least + plan.batch), 0.99))
        counts = rng.multinomial(plan.batch * CHAINS, shares)
        new = rng.permutation(np.vstack([part.draw(rng, n) for part, n in zip(parts, counts, strict=True)]))
        proposed = np.logaddexp.reduce([part.log_density(new) for part in parts] + np.log(shares)[:, None])
        points, heights = np.vstack([points, new]), np.append(heights, posterior.log_density(new))
        log_weights = np.append(log_weights, heights[-len(new) :] - proposed)
        ratios = WeightedSample(points, log_weights).weights * len(points)
        if not ratios.max() < plan.worst_ratio:
            return None
        if count < least:
            continue
        visited = _walk(log_weights.reshape(count, CHAINS), rng)[:, _DISCARDED:]
        thinning = math.ceil(visited.size * len(posterior.readout.quantities) / limits.DRAWN_VALUES)
        visited = visited[:, ::thinning]
        values = posterior.readout.values(points[visited.ravel()]).reshape(*visited.shape, -1)
        if is_enough(mixing := measure_mixing(values)):
            total = float(np.logaddexp.reduce(log_weights) - np.log(len(points)))
            evidence = Evidence(total, float(ratios.std() / np.sqrt(len(points)))) if posterior.is_normalised else None
            description = f"{CHAINS} chains of {values.shape[1]:,} independence-sampler draws"
            summaries = summarise_draws(values, posterior.readout.quantities, settings.level)
            statistics = {"lp": heights[visited]}
            return Computed("mcmc", description, summaries, points[visited], values, evidence, mixing, statistics)
        if thinning > 1:
            break  # There is no room for more draws.
    return None


def _has_light_tails(posterior: Posterior, proposal: Proposal) -> bool:
    """Looks along each axis, further out than proposals go."""
    peak = proposal.shape
    probes = peak.centre + np.vstack([distance * peak.root.T for distance in (-8, -4, 4, 8)])
    top = peak.value - proposal.log_density(peak.centre[None])[0]
    return bool((posterior.log_density(probes) - proposal.log_density(probes) < top + 0.7).all())


def _walk(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """For each chain and step, the number of the proposal at which it stands."""
    count, each = len(log_weights), np.arange(CHAINS)
    thresholds = np.log(rng.random(log_weights.shape))
    held = np.zeros((count, CHAINS), dtype=np.intp)
    with np.errstate(invalid="ignore"):
        for step in range(1, count):
            accepts = thresholds[step] < log_weights[step] - log_weights[held[step - 1], each]
            held[step] = np.where(accepts, step, held[step - 1])
    return (held * CHAINS + each).T
