"""Leave-one-out cross-validation without refitting, by Pareto-smoothed importance sampling (PSIS)."""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import at_points
from chalkfit.expressions import Program

_VALUES_IN_A_BLOCK = 500_000
# Log weights that span less than this need no smoothing. Their k would mislead, as it ignores their scale: a row far
# below a detection limit has weights that differ only in the tenth digit, with a heavy tail.
_EVEN_WEIGHTS = 0.5
# As Vehtari and others have them: beyond this k no number of draws will do, and the tail is so many root draws long.
_LARGEST_K, _TAIL_LENGTH = 0.7, 3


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
    step, total, done = max(1, _VALUES_IN_A_BLOCK // len(parameters)), sum(map(len, bound.observations)), 0
    for term in bound.likelihoods:
        term.units.require_single_rows()
        for start in range(0, len(term), step):
            progress.report("Leaving out one row at a time", done / total)
            block = term.on_rows(slice(start, start + step))
            values = Program([block.log_density]).run(at_points(parameters))[0]
            log_likelihood = np.broadcast_to(values, (len(parameters), len(block))).T
            found[term.name][:, block.rows] = _score(np.ascontiguousarray(log_likelihood), efficiency)
            done += len(block)
    return LeaveOneOut(
        elpd={name: values[0] for name, values in found.items()},
        pareto_k={name: values[1] for name, values in found.items()},
        p_loo=float(sum((values[2] - values[0]).sum() for values in found.values())),
        pareto_k_limit=min(_LARGEST_K, 1 - 1 / math.log10(len(parameters))),
    )


def _score(log_likelihood: Floats, efficiency: float) -> tuple[Floats, Floats, Floats]:
    """From rows × draws: each row's log density given the others, its Pareto k, and its log density given all."""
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
    elpd = logsumexp(log_weights + log_likelihood, axis=1) - logsumexp(log_weights, axis=1)
    fitted = logsumexp(log_likelihood, axis=1) - math.log(log_likelihood.shape[1])
    return elpd, np.where(np.isnan(k), np.inf, k), fitted
