"""Leave-one-out cross-validation without refitting, by Pareto-smoothed importance sampling (PSIS)."""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Bools, Floats, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import at_points
from chalkfit.binding.neighbours import log_density_given_others
from chalkfit.binding.terms import Term
from chalkfit.comparison.edges import is_at_an_edge
from chalkfit.expressions import Program
from chalkfit.results import Result

_VALUES_IN_A_BLOCK = 500_000
# Log weights that span less than this need no smoothing. Their k would mislead, as it ignores their scale: a row far
# below a detection limit has weights that differ only in the tenth digit, with a heavy tail.
_EVEN_WEIGHTS = 0.5
# As Vehtari and others have them: beyond this k no number of draws will do, and the tail is so many root draws long.
_LARGEST_K, _TAIL_LENGTH = 0.7, 3
# Effective draws per draw are not taken to be fewer than this, since a low estimate of them is itself rough.
_LEAST_EFFICIENCY = 0.1


@dataclass(frozen=True)
class LeaveOneOut:
    """By response, one value for each of its rows."""

    elpd: dict[str, Floats]
    pareto_k: dict[str, Floats]
    p_loo: float
    pareto_k_limit: float


def leave_one_out(bound: BoundModel, parameters: Floats, efficiency: float = 1.0) -> LeaveOneOut:
    """`efficiency` is the number of effective draws per draw."""
    found = {seen.name: np.empty((3, len(seen))) for seen in bound.observations}
    total, done = sum(map(len, bound.observations)), 0
    for term in bound.likelihoods:
        values_of_a_unit = len(parameters) * len(term) // term.units.count
        for units in in_blocks(term.units.count, values_of_a_unit, _VALUES_IN_A_BLOCK):
            progress.report("Leaving out one row at a time", done / total)
            block = term.on_units(units)
            found[term.name][:, block.rows] = _row_scores(block, parameters, efficiency)
            done += len(block)
        is_shared = np.ones(bound.layout.dimension, bool)
        found[term.name][1, term.rows[is_at_an_edge(term, parameters, is_shared)]] = np.inf
    return LeaveOneOut(
        elpd={name: values[0] for name, values in found.items()},
        pareto_k={name: values[1] for name, values in found.items()},
        p_loo=float(sum((values[2] - values[0]).sum() for values in found.values())),
        pareto_k_limit=pareto_k_limit(len(parameters)),
    )


def _row_scores(block: Term, parameters: Floats, efficiency: float) -> tuple[Floats, Floats, Floats]:
    """For each row: its log density given the others, its Pareto k, and its log density given all."""
    log_likelihood = _row_log_densities(block, parameters)
    elpd, fitted, is_even = _even_scores(log_likelihood)
    k = np.zeros(len(block))
    if not is_even.all():
        from scipy.special import logsumexp

        uneven = np.ascontiguousarray(log_likelihood.T[~is_even])
        elpd[~is_even], k[~is_even] = smoothed_scores(uneven, efficiency)
        fitted[~is_even] = logsumexp(uneven, axis=1) - math.log(len(parameters))
    return elpd, k, fitted


@np.errstate(all="ignore")
def _even_scores(log_likelihood: Floats) -> tuple[Floats, Floats, Bools]:
    """From draws × rows: each row's log density given the others and given all, and whether its weights are even.

    Only then are these right. They are the harmonic and the plain mean of its likelihood, and nothing can overflow.
    In a long table that is nearly every row.
    """
    highest = log_likelihood.max(axis=0)
    is_even = highest - log_likelihood.min(axis=0) <= _EVEN_WEIGHTS
    ratios = log_likelihood - highest
    fitted = highest + np.log(np.exp(ratios, out=ratios).mean(axis=0))
    elpd = highest - np.log(np.reciprocal(ratios, out=ratios).mean(axis=0))
    return elpd, fitted, is_even


def _row_log_densities(block: Term, parameters: Floats) -> Floats:
    """Draws × rows: each row's log density given the parameters and all other rows. The block holds whole units."""
    if block.series:
        return log_density_given_others(block, parameters)
    values = Program([block.log_density]).run(at_points(parameters))[0]
    return np.broadcast_to(values, (len(parameters), len(block)))


def pareto_k_limit(draws: int) -> float:
    return min(_LARGEST_K, 1 - 1 / math.log10(draws))


def draw_efficiency(fit: Result) -> float:
    """Effective draws per draw, for the median quantity."""
    effective = [estimate.ess for estimate in fit.estimates.values() if estimate.ess]
    if not effective:
        return 1.0
    draws = next(iter(fit.draws.values())).size
    return float(np.clip(np.median(effective) / draws, _LEAST_EFFICIENCY, 1))


def smoothed_scores(log_likelihood: Floats, efficiency: float) -> tuple[Floats, Floats]:
    """From rows or folds × draws: the log density of each given the others, and its Pareto k."""
    from arviz_stats.base import array_stats
    from scipy.special import logsumexp

    log_weights, k = -log_likelihood, np.zeros(len(log_likelihood))
    # psislw refuses a tail of equal weights, which a coarse grid can give. They are bounded, so they need no smoothing.
    at_top = (log_weights == log_weights.max(axis=1, keepdims=True)).sum(axis=1)
    is_uneven = (np.ptp(log_weights, axis=1) > _EVEN_WEIGHTS) & (
        at_top < _TAIL_LENGTH * math.sqrt(log_weights.shape[1]) - 1
    )
    if is_uneven.any():
        with np.errstate(all="ignore"):
            # It takes the log likelihood, and negates that itself.
            smoothed = array_stats.psislw(log_likelihood[is_uneven], r_eff=efficiency, axis=-1)
        log_weights[is_uneven], k[is_uneven] = smoothed
        # A gross outlier's weights span more than numbers do. No tail can be fitted to them, so they stay as they are.
        has_failed = np.isnan(log_weights).any(axis=1)
        log_weights[has_failed], k[has_failed] = -log_likelihood[has_failed], np.inf
    elpd = logsumexp(log_weights + log_likelihood, axis=1) - logsumexp(log_weights, axis=1)
    return elpd, np.where(np.isnan(k), np.inf, k)
