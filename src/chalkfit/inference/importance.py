"""Importance sampling from a heavy-tailed stand-in for the posterior."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Density

# Tails this heavy cover a skewed posterior. With more parameters they must be lighter, or most draws are wasted.
_LEAST_FREEDOM = 4
# Both keep a covariance positive definite, even if the points coincide or lie on a line.
_LEAST_VARIANCE, _MOST_KEPT = 1e-12, 0.999


@dataclass(frozen=True)
class Proposal:
    """A multivariate Student t with the centre and the scale of a Gaussian."""

    shape: Gaussian
    freedom: float

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        stretch = np.sqrt(self.freedom / rng.chisquare(self.freedom, (count, 1)))
        return self.shape.centre + stretch * rng.standard_normal((count, len(self.shape.centre))) @ self.shape.root.T

    def log_density(self, points: Floats) -> Floats:
        size, freedom = points.shape[1], self.freedom
        scale = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2) - size / 2 * math.log(freedom / 2)
        distance = np.square(self.shape.whitened(points)).sum(axis=1)
        return scale - self.shape.log_volume - (freedom + size) / 2 * np.log1p(distance / freedom)


@dataclass(frozen=True)
class WeightedSample:
    points: Floats
    log_weights: Floats

    @property
    def weights(self) -> Floats:
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    @property
    def effective_size(self) -> float:
        return effective_size(self.log_weights)


def effective_size(log_weights: Floats) -> float:
    """How many independent draws so many weighted ones are worth."""
    if not np.isfinite(greatest := log_weights.max()):
        return 0.0
    weights = np.exp(log_weights - greatest)
    return float(weights.sum() ** 2 / np.square(weights).sum())


def importance_sample(
    density: Density, around: Gaussian, rng: np.random.Generator, count: int, rounds: int
) -> WeightedSample:
    """Each round after the first draws around the moments that the one before found."""
    for _ in range(rounds):
        proposal = Proposal(around, freedom=_LEAST_FREEDOM + density.dimension / 2)
        points = proposal.draw(rng, count)
        sample = WeightedSample(points, density.log_density(points) - proposal.log_density(points))
        if sample.effective_size > 2 * density.dimension:  # Fewer cannot fix a covariance.
            around = fit_gaussian(around, points, sample.weights, sample.effective_size)
    return sample


def fit_gaussian(
    earlier: Gaussian, points: Floats, weights: Floats | None = None, count: float | None = None
) -> Gaussian:
    """The moments of the points. Their correlations lean on an earlier estimate as far as `count` points need."""
    standard = earlier.whitened(points)
    size = standard.shape[1]
    mean = np.average(standard, axis=0, weights=weights)
    covariance = np.atleast_2d(np.cov(standard.T, aweights=weights, ddof=0))
    sd = np.sqrt(np.maximum(np.diagonal(covariance), _LEAST_VARIANCE))
    correlations = covariance / sd[:, None] / sd * (1 - np.eye(size))

    # By chance alone each squared correlation is about 1 / count. Only the share of their sum beyond that is kept.
    by_chance = size * (size - 1) / (count or len(points))
    observed = np.square(correlations).sum()
    kept = np.clip(1 - by_chance / observed, 0, _MOST_KEPT) if observed else 0
    root = earlier.root @ (sd[:, None] * np.linalg.cholesky(kept * correlations + np.eye(size)))
    return replace(earlier, centre=earlier.centre + earlier.root @ mean, root=root)
