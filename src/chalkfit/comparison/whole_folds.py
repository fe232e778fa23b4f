"""Cross-validation that leaves out a whole level or row: integrate its own parameters out, reweight, perhaps refit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from chalkfit import progress
from chalkfit.arrays import Bools, Floats, Ints, in_blocks
from chalkfit.comparison.edges import is_at_an_edge
from chalkfit.comparison.integration.marginals import EFFORTS, FoldDensities, Marginaliser
from chalkfit.comparison.integration.starts import evenly_spaced
from chalkfit.comparison.loo import draw_efficiency, pareto_k_limit, smoothed_scores
from chalkfit.comparison.ownership import SHARED, Ownership
from chalkfit.comparison.refits import RefitScore, by_bridge, by_evidence, refit_without
from chalkfit.results import Result
from chalkfit.settings import FEWEST_DRAWS

_VALUES_IN_A_BLOCK = 500_000  # folds times draws, which bounds the memory
_DRAWS_TIMES_ROWS = 1_000_000  # Large tables use only so many of their draws, though never fewer than sampling makes.
# Points times draws times rows that each further effort may spend: about ten seconds. The noisiest folds come first.
_WORK_OF_AN_EFFORT = 200_000_000
# A relative variance of the integrals that adds about 0.007 to the error of a fold's score. Below the second, they
# are exact, and more effort cannot lower a Pareto k.
_LOW_NOISE, _NO_NOISE = 0.1, 1e-6
# A score is unreliable if the draws' own points are nearly all of the integrals, or if more than this share of the
# draws show a missed peak, which can raise it by as much.
_HIGH_NOISE = 0.9
_MOST_MISSED = 0.03
_LARGEST_REFIT_ERROR = 0.3  # of one fold's score: small beside the least lead that counts


@dataclass(frozen=True)
class FoldScores:
    """One value for each fold."""

    elpd: Floats
    fitted: Floats  # its log density given all folds, still with its own parameters integrated out
    pareto_k: Floats
    pareto_k_limit: float
    noise: Floats  # about the relative variance of its integrals: how far the draws' own points exceed their share
    is_rough: Bools  # whether the integral over its own parameters is in doubt
    is_tried: Bools  # whether a refit was made without it
    is_refitted: Bools  # whether an accurate score from a refit has replaced the reweighted one

    @property
    def is_unreliable(self) -> Bools:
        return ((self.pareto_k > self.pareto_k_limit) | self.is_rough) & ~self.is_refitted

    def worst_first(self) -> Ints:
        """The unreliable folds."""
        folds = np.flatnonzero(self.is_unreliable)
        return folds[np.argsort(-self.pareto_k[folds], kind="stable")]


def leave_out_folds(fit: Result, ownership: Ownership, most_refits: int, seed: int) -> FoldScores:
    scorer = _FoldScorer(fit, ownership, seed)
    scorer.reweight()
    doubtful = scorer.scores.worst_first()[:most_refits]
    for done, fold in enumerate(doubtful):
        progress.report(f"Refitting without {ownership.left_out.name_of(fold)}", done / len(doubtful))
        with progress.listening(None):
            scorer.refit(fold)
    return scorer.scores


class _FoldScorer:
    """Fills in `scores`, and then improves those that need it."""

    def __init__(self, fit: Result, ownership: Ownership, seed: int) -> None:
        self._fit, self._ownership, self._seed = fit, ownership, seed
        count = ownership.left_out.count
        rows = np.concatenate([*ownership.fold_of_row.values(), ownership.owner[ownership.owner != SHARED]])
        self._rows = np.bincount(rows, minlength=count)  # of each fold, with one for each own parameter's prior

        draws = fit.parameter_draws()
        self._draws = evenly_spaced(draws, max(FEWEST_DRAWS, _DRAWS_TIMES_ROWS // len(rows)))
        self._efficiency = min(1.0, draw_efficiency(fit) * len(draws) / len(self._draws))
        self._marginaliser = Marginaliser(ownership, self._draws, seed)
        self.scores = FoldScores(
            elpd=np.zeros(count),
            fitted=np.zeros(count),
            pareto_k=np.zeros(count),
            pareto_k_limit=pareto_k_limit(len(self._draws)),
            noise=np.zeros(count),
            is_rough=np.zeros(count, bool),
            is_tried=np.zeros(count, bool),
            is_refitted=np.zeros(count, bool),
        )

    def reweight(self) -> None:
        left_out = self._ownership.left_out
        for effort in EFFORTS:
            folds = np.arange(left_out.count) if effort is EFFORTS[0] else self._noisy_folds(effort.points)
            for block in in_blocks(len(folds), len(self._draws), _VALUES_IN_A_BLOCK):
                progress.report(f"Leaving out one {left_out.singular} at a time", block.start / len(folds))
                self._record(folds[block], self._marginaliser.densities(folds[block], self._draws, effort))
        for term in self._ownership.bound.likelihoods:
            rows = term.rows[is_at_an_edge(term, self._draws, self._ownership.owner == SHARED)]
            self.scores.pareto_k[self._ownership.fold_of_row[term.name][rows]] = np.inf

    def _noisy_folds(self, points: int) -> Ints:
        """Those that would gain from so many points, as far as the budget goes."""
        scores = self.scores
        is_doubtful = scores.is_unreliable & (np.abs(scores.noise) > _NO_NOISE)
        folds = np.flatnonzero(is_doubtful | (scores.noise > _LOW_NOISE))
        folds = folds[np.lexsort((-scores.noise[folds], ~is_doubtful[folds]))]
        work = np.cumsum(self._rows[folds]) * len(self._draws) * points
        return folds[work <= _WORK_OF_AN_EFFORT]

    @np.errstate(all="ignore")
    def _record(self, folds: Ints, densities: FoldDensities) -> None:
        scores = self.scores
        # At a draw of the posterior the density cannot be zero, unless the draw was rounded onto a bound.
        is_lost = ~np.isfinite(densities.log_density)
        highest = np.where(is_lost, -np.inf, densities.log_density).max(axis=1, keepdims=True)
        log_density = np.where(is_lost, highest, densities.log_density)
        scores.elpd[folds], scores.pareto_k[folds] = smoothed_scores(log_density, self._efficiency)

        # The other points hold a share of the integral, which their ratio to the whole estimates without bias.
        others = np.where(is_lost, -np.inf, densities.log_of_others)
        log_share = logsumexp(others - log_density, axis=1) - math.log(len(self._draws))
        scores.fitted[folds] = logsumexp(others, axis=1) - math.log(len(self._draws)) - log_share
        scores.noise[folds] = 1 - 1 / densities.points - np.exp(log_share)
        missed = np.maximum(densities.is_missed, is_lost).mean(axis=1)
        scores.is_rough[folds] = (missed > _MOST_MISSED) | (np.exp(log_share) < 1 - _HIGH_NOISE)

    def refit(self, fold: int) -> None:
        self.scores.is_tried[fold] = True
        refit = refit_without(self._ownership, fold, self._seed)
        if refit is None:
            return
        estimates = [self._bridged(fold, refit), by_evidence(self._fit, refit)]
        if best := min(filter(None, estimates), key=lambda estimate: estimate.error, default=None):
            self.scores.elpd[fold] = best.elpd
            self.scores.is_refitted[fold] = best.error <= _LARGEST_REFIT_ERROR

    def _bridged(self, fold: int, refit: Result) -> RefitScore | None:
        # The refit may have cut the circle of an angle elsewhere.
        draws = self._ownership.bound.in_windows(evenly_spaced(refit.parameter_draws(), len(self._draws)))
        folds, effort = np.array([fold]), EFFORTS[1]
        with_fold = self._marginaliser.densities(folds, self._draws, effort)
        without_fold = self._marginaliser.densities(folds, draws, effort, has_seen_folds=False)
        efficiency = min(self._efficiency, draw_efficiency(refit))
        return by_bridge(with_fold.log_density[0], without_fold.log_density[0], efficiency)
