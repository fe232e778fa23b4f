"""Residuals with what the fit has absorbed taken out, and the tests on them.

A fit bends its curve towards the data, which makes the residuals of a correct model less alike than independent
values, and hides part of any pattern. Once the curve's slopes are projected out, both effects are known exactly for a
linear model with Normal scatter, whatever its priors, and nearly so for others.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.checks.predictive_statistics import z_of_f_ratio

# A direction of which less is left, as a share of its squared length, has been absorbed.
_ABSORBED = 1e-8
# The degrees of freedom that must be left over, for the scatter against which a pattern is judged.
LEAST_FREEDOM = 3
# Keeps a pattern that accounts for all the scatter finite.
_LEAST_SHARE_LEFT = 1e-12


@dataclass(frozen=True)
class Partition:
    """Rows sorted into levels."""

    codes: Ints  # each row's level, or -1 if it shares one with no other row
    count: int

    @classmethod
    def of(cls, labels: Ints) -> "Partition":
        """A negative label is a missing one."""
        distinct, which, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        is_shared = (sizes > 1) & (distinct >= 0)
        codes = np.where(is_shared, np.cumsum(is_shared) - 1, -1)
        return cls(codes[which], int(is_shared.sum()))

    def crossed(self, other: "Partition") -> "Partition":
        in_both = (self.codes >= 0) & (other.codes >= 0)
        return Partition.of(np.where(in_both, self.codes * other.count + other.codes, -1))

    @cached_property
    def order(self) -> Ints:
        """The rows that have a level, level by level."""
        order = np.argsort(self.codes, kind="stable")
        return order[self.codes[order] >= 0]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.order], minlength=self.count)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def key(self) -> bytes:
        """The same for the same levels, however they are numbered."""
        return self.spread((self.order[self._starts] + 1).astype(float)).tobytes()

    def sums(self, values: Floats) -> Floats:
        """Over each level, along the last axis."""
        return np.add.reduceat(values.take(self.order, axis=-1), self._starts, axis=-1)

    def spread(self, values: Floats) -> Floats:
        """Each level's value on its rows, and 0 on the others."""
        padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], axis=-1)
        return padded.take(self.codes, axis=-1)


class Neighbours(NamedTuple):
    """Pairs of rows that follow each other. No row is twice the earlier, or twice the later."""

    earlier: Ints
    later: Ints


class Explained(NamedTuple):
    """What some further directions account for, against the rest: an analysis of variance."""

    squares: float
    freedom: float
    other_squares: float
    other_freedom: float

    @property
    def is_testable(self) -> bool:
        return self.freedom >= 1 and self.other_freedom >= LEAST_FREEDOM and self.squares > 0

    @property
    def noise(self) -> float:
        """The variance that is left."""
        return max(self.other_squares, _LEAST_SHARE_LEFT * self.squares) / self.other_freedom

    @property
    def ratio(self) -> float:
        return self.squares / self.freedom / self.noise

    @property
    def z(self) -> float:
        return z_of_f_ratio(self.ratio, self.freedom, self.other_freedom) if self.is_testable else 0.0

    @property
    def gain(self) -> float:
        """In log likelihood, if the directions get random effects of the best size. Exact for levels of one size."""
        if not self.is_testable or self.ratio <= 1:
            return 0.0
        freedom = self.freedom + self.other_freedom
        pooled = (self.freedom * self.ratio + self.other_freedom) / freedom
        return (freedom * math.log(pooled) - self.freedom * math.log(self.ratio)) / 2


class Serial(NamedTuple):
    """How alike neighbours are."""

    correlation: float  # beyond what the fit alone would give
    z: float
    gain: float  # in log likelihood, if each row is predicted from the one before


@dataclass(frozen=True)
class Leftover:
    values: Floats  # draws × rows
    basis: Floats  # directions × rows: orthonormal, and absent from the values
    freedom: int
    # Further directions that are absent, one for each level of a partition. Each array has length 1 in each level.
    by_level: tuple[Floats, ...] = ()

    @classmethod
    def of(cls, scores: Floats, directions: Floats) -> "Leftover":
        rows = scores.shape[1]
        return cls(scores, np.zeros((0, rows)), rows).without(directions)

    @cached_property
    def squares(self) -> float:
        return _mean_squares(self.values)

    def without(self, directions: Floats) -> "Leftover":
        """For directions × rows. They must be taken out before any levels are."""
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        scaled = directions / np.where(lengths > 0, lengths, 1)
        new = _orthonormal(scaled - scaled @ self.basis.T @ self.basis)
        values = self.values - self.values @ new.T @ new
        return Leftover(values, np.vstack([self.basis, new]), self.freedom - len(new))

    def against(self, less: "Leftover") -> Explained:
        """What was taken out of this to leave `less`."""
        return Explained(self.squares - less.squares, self.freedom - less.freedom, less.squares, less.freedom)

    def between(self, levels: Partition, weights: Floats) -> Explained:
        """What is explained if each level moves its rows by its own multiple of the weights."""
        unit, lengths = self._unit(levels, weights)
        totals, overlap = levels.sums(self.values * unit), levels.sums(self.basis * unit)
        # The levels' directions overlap with the basis in only a few ways, so no matrix of levels × levels is needed.
        shares, ways = np.linalg.eigh(overlap @ overlap.T)
        is_left = 1 - shares > _ABSORBED
        hidden = totals @ overlap.T @ ways[:, is_left] / np.sqrt(1 - shares[is_left])
        squares = _mean_squares(totals) + _mean_squares(hidden)
        freedom = int(np.count_nonzero(lengths) - np.count_nonzero(~is_left))
        return Explained(squares, freedom, self.squares - squares, self.freedom - freedom)

    def variance_between(self, levels: Partition, weights: Floats) -> float:
        """Of those multiples, from what they explain beyond chance."""
        explained = self.between(levels, weights)
        if not explained.is_testable:
            return 0.0
        unit, lengths = self._unit(levels, weights)
        visible = lengths**2 @ (1 - np.square(levels.sums(self.basis * unit)).sum(axis=0))
        return max(float((explained.squares - explained.freedom * explained.noise) / visible), 0.0)

    def without_levels(self, levels: Partition, weights: Floats) -> "Leftover":
        """What `between` leaves. Further levels that are taken out, or tested, must be the same ones."""
        unit, lengths = self._unit(levels, weights)

        def within(vectors: Floats) -> Floats:
            return vectors - unit * levels.spread(levels.sums(vectors * unit))

        basis, values = _orthonormal(within(self.basis)), within(self.values)
        freedom = self.freedom - int(np.count_nonzero(lengths)) + len(self.basis) - len(basis)
        return Leftover(values - values @ basis.T @ basis, basis, freedom, (*self.by_level, unit))

    def serial(self, pairs: Neighbours) -> Serial:
        """Durbin and Watson's test, by the exact mean and variance of the correlation. For use before any levels go."""
        earlier, later = self.values[:, pairs.earlier], self.values[:, pairs.later]
        in_pairs = math.sqrt(_mean_squares(earlier) * _mean_squares(later))
        if self.freedom < LEAST_FREEDOM or not in_pairs > 0:
            return Serial(0.0, 0.0, 0.0)
        count, freedom = len(pairs.earlier), self.freedom
        beside = np.zeros_like(self.basis)
        beside[:, pairs.earlier] += self.basis[:, pairs.later] / 2
        beside[:, pairs.later] += self.basis[:, pairs.earlier] / 2
        inner = self.basis @ beside.T
        trace = -float(inner.trace())
        trace_of_square = count / 2 - 2 * np.square(beside).sum() + np.square(inner).sum()
        variance = 2 * (freedom * trace_of_square - trace**2) / (freedom**2 * (freedom + 2))
        if not variance > 0:
            return Serial(0.0, 0.0, 0.0)

        products = float((earlier * later).sum()) / len(earlier)
        excess = products - trace / freedom * self.squares
        # So few pairs cannot show a higher correlation.
        highest = 1 - 1 / count
        correlation = float(np.clip(excess / in_pairs, -highest, highest))
        # Near 1, the correction for the fit would gain more than the rows can. So the gain gets less of it there.
        seen = 2 * products / (_mean_squares(earlier) + _mean_squares(later))
        predicting = float(np.clip(seen + (excess - products) / in_pairs * (1 - seen), -highest, highest))
        gain = -count * freedom / self.values.shape[1] * math.log1p(-(predicting**2)) / 2
        return Serial(correlation, excess / self.squares / math.sqrt(variance), gain)

    def _unit(self, levels: Partition, weights: Floats) -> tuple[Floats, Floats]:
        """What is left of the weights, scaled to length 1 in each level; and the lengths that it had."""
        whole = levels.sums(weights**2)
        for unit in self.by_level:
            weights = weights - unit * levels.spread(levels.sums(weights * unit))
        squares = levels.sums(weights**2) if self.by_level else whole
        lengths = np.sqrt(np.where(squares > _ABSORBED * whole, squares, 0))
        return weights * levels.spread(1 / np.where(lengths > 0, lengths, np.inf)), lengths


def _mean_squares(values: Floats) -> float:
    """Summed over rows, and averaged over draws."""
    return float(np.square(values).sum()) / len(values)


def _orthonormal(directions: Floats) -> Floats:
    """A basis for what is left of directions that had length 1."""
    _, lengths, basis = np.linalg.svd(directions, full_matrices=False)
    return basis[lengths**2 > _ABSORBED]
