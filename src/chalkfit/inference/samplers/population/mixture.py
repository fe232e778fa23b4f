"""A mixture of multivariate Student t distributions, as a stand-in for the posterior that can be drawn from."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, in_blocks

# Tails this heavy cover the exponential tail that a logarithm has. With more parameters they must be lighter.
_LEAST_FREEDOM, _FREEDOM_PER_PARAMETER = 6, 0.5
# Numbers in one intermediate array: few enough for the processor's cache.
_BLOCK = 60_000
# The log of a share that is as good as none. Exponentials that underflow are many times slower.
_NO_SHARE = -60
# A width is at least this share of its centre, and at least this. So a root stays invertible if points coincide.
_ROUNDING, _LEAST_WIDTH = 2e-16, 1e-100


@dataclass(frozen=True)
class StudentMixture:
    weights: Floats  # they need not add up to 1
    centres: Floats  # components × dimension
    roots: Floats  # of each component's scale matrix; lower triangular

    @classmethod
    def around(cls, points: Floats, stretch: float = 1) -> StudentMixture:
        """One component, with the points' mean and their covariance stretched."""
        centre = points.mean(axis=0)
        deviations = (points - centre) / math.sqrt(len(points))
        return cls.of_axes(np.ones(1), centre[None], stretch * deviations.T[None])

    @classmethod
    def of_axes(cls, weights: Floats, centres: Floats, axes: Floats) -> StudentMixture:
        """`axes` are roots of any shape, as components × dimension × axes."""
        floors = (_ROUNDING * np.abs(centres) + _LEAST_WIDTH)[:, None] * np.eye(centres.shape[1])
        # Going by way of their squares would lose half the digits.
        triangles = upper_triangles(np.concatenate([axes.transpose(0, 2, 1), floors], axis=1))
        return cls(weights, centres, triangles.transpose(0, 2, 1))

    @classmethod
    def blend(cls, *parts: tuple[float, StudentMixture]) -> StudentMixture:
        """Each mixture comes with its weight."""
        return cls(
            np.concatenate([weight * part.shares for weight, part in parts]),
            np.concatenate([part.centres for _, part in parts]),
            np.concatenate([part.roots for _, part in parts]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.centres.shape[1]

    @property
    def freedom(self) -> float:
        return _LEAST_FREEDOM + _FREEDOM_PER_PARAMETER * self.dimension

    @property
    def shares(self) -> Floats:
        return self.weights / self.weights.sum()

    @cached_property
    def inverse_roots(self) -> Floats:
        return np.asarray(np.linalg.inv(self.roots), float)

    def take(self, components: Ints) -> StudentMixture:
        return StudentMixture(self.weights[components], self.centres[components], self.roots[components])

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        components = rng.choice(len(self), count, p=self.shares)
        stretch = np.sqrt(self.freedom / rng.chisquare(self.freedom, (count, 1)))
        return self.placed(components, stretch * rng.standard_normal((count, self.dimension)))

    def placed(self, components: Ints, scores: Floats) -> Floats:
        """The points that lie so many scales from the centres of these components."""
        return self.centres[components] + np.einsum("nij,nj->ni", self.roots[components], scores)

    def scores(self, points: Floats) -> Floats:
        """The inverse of `placed` for every component, as components × dimension × points."""
        with_ones = np.vstack([points.T, np.ones(len(points))])
        return (self._to_scores @ with_ones).reshape(len(self), self.dimension, len(points))

    def log_density(self, points: Floats) -> Floats:
        blocks = in_blocks(max(len(points), 1), self.centres.size, _BLOCK)
        return np.concatenate([self._densities(self.scores(points[block]))[1] for block in blocks])

    def claims(self, scores: Floats) -> Floats:
        """The share that each component has in the density at each point, as components × points."""
        relative, _ = self._densities(scores)
        return relative / relative.sum(axis=0)

    def _densities(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each component's relative to the greatest, and the log of their sum. The steps are in place, for speed."""
        found = np.einsum("kdn,kdn->kn", scores, scores)
        found += self.freedom
        np.log(found, out=found)
        found *= -(self.freedom + self.dimension) / 2
        found += self._log_factors[:, None]
        greatest = found.max(axis=0)
        found -= greatest
        np.maximum(found, _NO_SHARE, out=found)
        np.exp(found, out=found)
        return found, greatest + np.log(found.sum(axis=0))

    @cached_property
    def _to_scores(self) -> Floats:
        shifts = self.inverse_roots @ self.centres[:, :, None]
        return np.concatenate([self.inverse_roots, -shifts], axis=2).reshape(-1, self.dimension + 1)

    @cached_property
    def _log_factors(self) -> Floats:
        size, freedom = self.dimension, self.freedom
        of_student = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2)
        of_student += freedom / 2 * math.log(freedom) - size / 2 * math.log(math.pi)
        log_volumes = np.log(np.abs(np.diagonal(self.roots, axis1=1, axis2=2))).sum(axis=1)
        return np.log(self.shares) - log_volumes + of_student


def upper_triangles(matrices: Floats) -> Floats:
    """Of their QR decompositions."""
    return np.asarray(np.linalg.qr(matrices, mode="r"))
