"""Each fold's density at each draw of the shared parameters, by importance sampling over its own.

The points are a lattice in the quantiles of a Gaussian, shifted so that one of them is the draw's own value. That
value comes from the very distribution that is integrated, so the *reciprocal* of the estimate is unbiased, however
poor the Gaussian and however few the points. And the reciprocal is all that leaving out needs: it is the draw's
weight. Where the integrand is Gaussian, as in a Normal hierarchy, the estimate is exact.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.comparison.integration.gaussians import GaussianFitter, LocalGaussians
from chalkfit.comparison.integration.integrand import Integrand, LogFactors
from chalkfit.comparison.integration.ordering import log_chances_of_order
from chalkfit.comparison.integration.starts import LikelyValues
from chalkfit.comparison.ownership import Ownership
from chalkfit.errors import OptionError
from chalkfit.transforms.coordinates import Coordinates

_VALUES_AT_ONCE = 100_000  # draws times rows: few enough for the processor's cache
# The differences take the square of this many evaluations for each move of a Gaussian.
_MOST_TIED = 30
# A draw whose own values are this much more probable, in log density, than the peak that was found shows a missed peak.
_MISSED_BY = 4.0


@dataclass(frozen=True)
class Effort:
    points: int  # a prime, so that the lattice is one in every coordinate
    generator: int  # its powers give the lattice's step in each coordinate; near 0.4 of the points, they spread well
    widening: float  # of the Gaussian in one dimension, so that more points also reach further
    most_moves: int
    extra_starts: int


# Each is tried on the folds for which the one before is too noisy.
EFFORTS = (Effort(5, 2, 1.0, 6, 0), Effort(31, 12, 1.5, 15, 6), Effort(127, 53, 3.0, 30, 20))


@dataclass(frozen=True)
class FoldDensities:
    """Arrays of folds × draws."""

    log_density: Floats
    # The same sum without the draw's own point. That point can be far above the rest, which no reciprocal minds.
    log_of_others: Floats
    is_missed: Floats  # 1 where the draw lies far above the peak that was found
    points: int


class Marginaliser:
    def __init__(self, ownership: Ownership, draws: Floats, seed: int) -> None:
        """`draws` are the posterior's, as draws × parameters."""
        self._ownership = ownership
        self._rng = np.random.default_rng(seed)
        self._coordinates = Coordinates(ownership.bound)
        self._likely = LikelyValues(ownership, self._coordinates, draws)

    @np.errstate(all="ignore")
    def densities(self, chosen: Ints, draws: Floats, effort: Effort, has_seen_folds: bool = True) -> FoldDensities:
        """Draws that have not seen these folds say nothing of their parameters, so the lattices shift at random."""
        integrand = Integrand(self._ownership, self._coordinates, chosen)
        # Each draw also passes once through the whole vector of parameters, at about a tenth of the cost of a row.
        values_each = max(integrand.row_count, draws.shape[1] // 10)
        batches = [draws[block] for block in in_blocks(len(draws), values_each, _VALUES_AT_ONCE)]
        found = np.concatenate(list(self._integrals(integrand, batches, effort, has_seen_folds)), axis=-1)
        logs = found[:2] - log_chances_of_order(self._ownership, chosen, draws, self._rng)
        if not has_seen_folds:
            # These folds' data may have set a bound on a parameter, beyond which they are impossible.
            others = np.delete(self._coordinates.free(draws), integrand.positions, axis=1)
            logs[..., np.isnan(others).any(axis=1)] = -np.inf
        return FoldDensities(logs[0], logs[1], found[2], effort.points)

    def _integrals(
        self, integrand: Integrand, batches: list[Floats], effort: Effort, has_seen_folds: bool
    ) -> Iterator[Floats]:
        """For each batch of draws, the three arrays of `FoldDensities`."""
        likely, own = self._likely, integrand.positions
        if not len(own):
            for parameters in batches:
                exact = integrand.total(integrand.given(likely.free(parameters))(np.zeros((0, len(parameters)))))
                yield np.stack([exact, exact + math.log(1 - 1 / effort.points), np.zeros_like(exact)])
            return
        self._require_few_ties(integrand)
        fitter = GaussianFitter(integrand, likely.width[own], likely.conditional_width[own])
        lattice = _ShiftedLattice(integrand, fitter, effort)
        for parameters in batches:
            points = likely.free(parameters)
            log_factors = integrand.given(points)
            starts = likely.starts(parameters, points, own, effort.extra_starts)
            gaussians = fitter.fit(log_factors, starts, effort.most_moves)
            if has_seen_folds:
                shift = lattice.standardise(gaussians, points.T[own])
            else:
                shift = self._rng.standard_normal(gaussians.centre.shape)
            yield lattice.integrate(log_factors, gaussians, shift)

    def _require_few_ties(self, integrand: Integrand) -> None:
        tied = integrand.members.shape[1]
        if tied > _MOST_TIED:
            raise OptionError(
                f"In {self._ownership.name}, one {self._ownership.left_out.singular} has {tied} parameters of its own "
                f"that act on one measurement or series. compare can integrate over {_MOST_TIED}. Give it fewer."
            )


class _ShiftedLattice:
    def __init__(self, integrand: Integrand, fitter: GaussianFitter, effort: Effort) -> None:
        self._integrand, self._elimination, self._points = integrand, fitter.elimination, effort.points
        folds = integrand.fold_of_own
        dimensions = np.bincount(folds)[folds]
        # In many dimensions, the points of a wide Gaussian would all miss the peak.
        self._widening = (1 + (effort.widening - 1) / dimensions)[:, None]
        order = np.argsort(folds, kind="stable")
        ranks = np.empty(len(folds), np.intp)  # of each parameter within its fold
        ranks[order] = np.arange(len(folds)) - np.searchsorted(folds[order], folds[order])
        self._steps = np.array([pow(effort.generator, rank, effort.points) for rank in ranks.tolist()])[:, None]

    def standardise(self, gaussians: LocalGaussians, own: Floats) -> Floats:
        return self._elimination.standardise(gaussians.precision, own - gaussians.centre) / self._widening

    def integrate(self, log_factors: LogFactors, gaussians: LocalGaussians, shift: Floats) -> Floats:
        """`shift` is the first point, standardised."""
        integrand, elimination = self._integrand, self._elimination
        widths = self._widening / np.sqrt(gaussians.precision[: elimination.size])
        log_volume = integrand.sum_over_own(np.log(math.sqrt(2 * math.pi) * widths)) - math.log(self._points)

        def weigh(standard: Floats) -> tuple[Floats, Floats]:
            """The integrand's log at a point, and the point's log weight."""
            own = gaussians.centre + elimination.unstandardise(gaussians.precision, standard * self._widening)
            height = integrand.total(log_factors(own))
            return height, height + integrand.sum_over_own(standard * standard) / 2

        first_height, first = weigh(shift)
        quantiles = ndtr(shift)
        others = np.full_like(first, -np.inf)
        for point in range(1, self._points):
            moved = quantiles + point * self._steps % self._points / self._points
            others = np.logaddexp(others, weigh(ndtri(moved - (moved >= 1)))[1])
        is_missed = first_height > gaussians.height + _MISSED_BY
        return np.stack([np.logaddexp(first, others) + log_volume, others + log_volume, is_missed])
