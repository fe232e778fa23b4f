"""All the readings of one sample against the curve, each at its own dilution of one undiluted value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.dilution.scale import ConcentrationScale
from chalkfit.prediction.scan import Scan

# Rounding must not bring a dilution that is at the end of the standards' range back inside it.
_SLACK_OF_AN_END = 1e-9  # of the range
_TELLING_SCORE = 1.0  # in standard deviations: what a degree of freedom adds on average


@dataclass(frozen=True, kw_only=True)
class SeriesScan(Scan):
    """Its x is that of the undiluted sample. No dilution is taken beyond the standards: it stays at their end."""

    scale: ConcentrationScale
    dilution_of: Ints  # for each reading, which dilution it has
    # For each dilution:
    factors: Floats
    ends: Floats  # two columns: the lowest and the highest standard
    slopes: Floats  # 1 if the curve rises throughout, -1 if it falls, and 0 if it turns
    weights: Floats = field(default_factory=lambda: np.zeros(0))  # whose squares add up to 1

    def curve(self, xs: Sequence[float] | Floats) -> Curve:
        places = np.clip(self._diluted(xs), *self.ends.T)[:, self.dilution_of].tolist()
        rows = [row | {self.column: x} for own in places for row, x in zip(self.sample.rows, own, strict=True)]
        return self.design.curve(rows)

    def pooled(self, scores: Floats) -> Floats:
        return self._by_dilution(scores) @ self.weights

    def best_weights(self, estimates: Floats, x: float, step: float) -> Floats:
        """Those of generalised least squares around x, so a dilution counts for less where the curve is flat or unsure.

        Any weights would give an interval of the right level. These make it short. Each dilution's doubt is taken at
        its own estimate, so that it does not lose weight for differing from the others.
        """
        scores = self._by_dilution(self.scores([x - step, x + step, *estimates]))
        scores = scores[np.isfinite(scores).all(axis=(1, 2))]
        changes = (scores[:, 0] - scores[:, 1]).mean(axis=0)
        at_estimates = np.diagonal(scores[:, 2:], axis1=1, axis2=2)
        weights = np.linalg.solve(np.eye(len(changes)) + np.cov(at_estimates.T), changes)
        # With a weight of the wrong sign, a higher reading would give a lower answer.
        weights = np.where(weights * changes > 0, weights, 0)
        return weights / np.linalg.norm(weights)

    def chance_of_disagreement(self, is_in_range: Bools) -> float:
        """That dilutions of one sample differ as much as these, at the x on the grid that suits them best.

        It is a chi-square test for each draw of the curve, averaged over them.
        """
        scores = np.concatenate([self._by_dilution(self.scores(xs)) for xs in self.in_blocks(self.grid)], axis=1)
        scores = np.where(self._is_explained(scores), 0, scores)
        # Between two points of the grid the scores are nearly linear, so the least sum of squares has a formula.
        starts, steps = scores[:, :-1], np.diff(scores, axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = np.nan_to_num(np.clip(-(starts * steps).sum(axis=2) / (steps**2).sum(axis=2), 0, 1))
        nearest = starts + shares[..., None] * steps
        squares = (nearest**2).sum(axis=2)
        best = np.arange(len(squares)), np.nan_to_num(squares, nan=np.inf).argmin(axis=1)
        # A dilution that is out of range, as it should be, tells nothing. Counting it would blunt the test.
        counts = (is_in_range | (np.abs(nearest[best]) > _TELLING_SCORE)).sum(axis=1)
        freedom = np.maximum(counts - 1, 1)
        return float(np.nanmean(special.chdtrc(freedom, squares[best])))

    def _is_explained(self, scores: Floats) -> Bools:
        """Where a dilution lies beyond the standards, and so does its reading. Past a turn, any reading could."""
        lowest, highest = self.ends.T
        slack, diluted = _SLACK_OF_AN_END * (highest - lowest), self._diluted(self.grid)
        upwards = scores * self.slopes
        return ((diluted >= highest - slack) & (upwards >= 0)) | ((diluted <= lowest + slack) & (upwards <= 0))

    def _diluted(self, xs: Sequence[float] | Floats) -> Floats:
        """xs × dilutions."""
        return self.scale.times(np.asarray(xs, float)[:, None], 1 / self.factors)

    def _by_dilution(self, scores: Floats) -> Floats:
        """One standard Normal score for the replicates of each dilution."""
        return scores @ self._membership

    @cached_property
    def _membership(self) -> Floats:
        is_member = self.dilution_of[:, None] == np.arange(len(self.factors))
        return is_member / np.sqrt(is_member.sum(axis=0))
