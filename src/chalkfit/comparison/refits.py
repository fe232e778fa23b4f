"""A fold's score from a second fit without it, for where the first fit's draws cannot be reweighted to that."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.observations import observe
from chalkfit.comparison.ownership import Ownership
from chalkfit.errors import ChalkfitError
from chalkfit.fitting import fit_model
from chalkfit.results import Result
from chalkfit.settings import Settings

_BEYOND_ALL_DRAWS = 50  # in log density: so far out, the two sides of a bridge are surely out of balance


@dataclass(frozen=True)
class RefitScore:
    elpd: float
    error: float  # its Monte Carlo error


def refit_without(ownership: Ownership, fold: int, seed: int) -> Result | None:
    """None if that fit fails. The fold's own parameters stay, without data, so the vector of all keeps its layout."""
    bound = ownership.bound
    kept = [(seen, seen.rows[ownership.fold_of_row[seen.name] != fold]) for seen in bound.observations]
    try:
        observations = tuple(observe(bound.binder, seen.likelihood, rows) for seen, rows in kept if len(rows))
        refit = fit_model(BoundModel(bound.layout, observations), Settings(seed=seed))
    except ChalkfitError:
        return None
    return refit if refit.draws and refit.status != "fail" else None


def by_evidence(fit: Result, refit: Result) -> RefitScore | None:
    """The density of a fold given the others is the ratio of the evidences with and without it."""
    if fit.log_evidence is None or refit.log_evidence is None:
        return None
    error = math.hypot(fit.log_evidence_error or 0, refit.log_evidence_error or 0)
    return RefitScore(fit.log_evidence - refit.log_evidence, error)


def by_bridge(with_fold: Floats, without_fold: Floats, efficiency: float) -> RefitScore | None:
    """From the fold's log density at the draws of both fits, by bridge sampling.

    The mean density over the refit's draws alone would rest on a few of them, just where a level is unusual.
    """

    def log_shares(elpd: float) -> tuple[Floats, Floats]:
        return log_expit(without_fold - elpd), log_expit(elpd - with_fold)

    def imbalance(elpd: float) -> float:
        forward, backward = (logsumexp(logs) - math.log(len(logs)) for logs in log_shares(elpd))
        return forward - backward

    both = np.concatenate([with_fold, without_fold])
    finite = both[np.isfinite(both)]
    if not len(finite):
        return None
    low, high = finite.min() - _BEYOND_ALL_DRAWS, finite.max() + _BEYOND_ALL_DRAWS
    if not imbalance(low) > 0 > imbalance(high):
        return None
    elpd = brentq(imbalance, low, high, disp=False)
    shares = [np.exp(logs - logs.max()) for logs in log_shares(elpd)]
    variance = sum(side.var() / side.mean() ** 2 / (efficiency * len(side)) for side in shares)
    # Where the two sets hardly overlap, their own scatter says too little. A mean share of a half is full overlap.
    overlap = max(np.exp(log_shares(elpd)[1]).mean(), np.finfo(float).eps)
    least_variance = (1 / overlap - 2) / len(with_fold)
    return RefitScore(elpd, math.sqrt(max(variance, least_variance)))
