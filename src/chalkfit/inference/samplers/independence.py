"""Exact draws from a posterior that is close to its Gaussian, by Metropolis–Hastings with independent proposals.

A draw costs one evaluation of the density, where NUTS takes several gradients, and all can be evaluated at once.
"""

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.peaks.gaussian import Gaussian
from chalkfit.inference.peaks.importance import Evidence, Proposal, WeightedSample
from chalkfit.inference.peaks.search import Search
from chalkfit.inference.samplers.mixing import is_enough, measure_mixing
from chalkfit.inference.summaries import CHAINS, Computed, summarise_draws
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

_FEWEST_ROWS = 2_000
_MOST_PARAMETERS = 12
# The chain forgets its start at the rate 1 - 1/ratio, where ratio is the greatest weight over the mean weight.
_WORST_WEIGHT_RATIO = 2.5
_BATCH = 50
_MOST_DRAWS_PER_CHAIN = 1_500
_DISCARDED = 10


def is_worth_trying(posterior: Posterior, search: Search) -> bool:
    is_plain = len(search.peaks) == 1 and search.best.source == "hessian" and posterior.is_smooth
    return is_plain and posterior.cost >= _FEWEST_ROWS and posterior.dimension <= _MOST_PARAMETERS


def sample_independently(
    posterior: Posterior, peak: Gaussian, settings: Settings, rng: np.random.Generator
) -> Computed | None:
    """None if the proposal does not cover the posterior closely, so that NUTS is needed."""
    proposal = Proposal(peak, freedom=15 + 4 * posterior.dimension)
    points, log_weights = np.empty((0, posterior.dimension)), np.empty(0)
    if not _has_light_tails(posterior, proposal):
        return None
    for count in range(_BATCH, _MOST_DRAWS_PER_CHAIN + (settings.draws or 0) // CHAINS, _BATCH):
        progress.report("Sampling", min(count / 450, 0.99))
        new = proposal.draw(rng, _BATCH * CHAINS)
        points = np.vstack([points, new])
        log_weights = np.concatenate([log_weights, posterior.log_density(new) - proposal.log_density(new)])
        ratios = WeightedSample(points, log_weights).weights * len(points)
        if not ratios.max() < _WORST_WEIGHT_RATIO:
            return None
        if count < max(400, (settings.draws or 0) / CHAINS + _DISCARDED):
            continue
        visited = _walk(log_weights.reshape(count, CHAINS), rng)[:, _DISCARDED:]
        values = posterior.values(points)[visited]
        if is_enough(mixing := measure_mixing(values)):
            total = float(np.logaddexp.reduce(log_weights) - np.log(len(points)))
            evidence = Evidence(total, float(ratios.std() / np.sqrt(len(points)))) if posterior.is_normalised else None
            description = f"{CHAINS} chains of {values.shape[1]:,} independence-sampler draws"
            statistics = {"lp": (log_weights + proposal.log_density(points))[visited]}
            summaries = summarise_draws(values, posterior.quantities, settings.level)
            return Computed("mcmc", description, summaries, points[visited], values, evidence, mixing, statistics)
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
