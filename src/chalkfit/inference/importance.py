"""Importance sampling from a heavy-tailed stand-in for the posterior."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.mode.level_axes import LevelAxes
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
        return self.shape.centre + self.shape.offsets(stretch * rng.standard_normal((count, len(self.shape.centre))))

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
    mean = np.average(standard, axis=0, weights=weights)
    centre, count = earlier.centre + earlier.offsets(mean[None])[0], count or len(points)
    if isinstance(earlier.axes, LevelAxes):
        standard -= mean
        standard *= np.sqrt(1 / len(points) if weights is None else weights[:, None] / weights.sum())
        return replace(earlier, centre=centre, axes=_refitted_by_level(earlier.axes, standard, count))
    covariance = np.atleast_2d(np.cov(standard.T, aweights=weights, ddof=0))
    return replace(earlier, centre=centre, axes=earlier.root @ _cautious_roots(covariance, count))


def _refitted_by_level(earlier: LevelAxes, deviations: Floats, count: float) -> LevelAxes:
    """The levels stay independent given the rest. Products of the `deviations` add up to the scores' covariance."""
    of_shared, of_levels = deviations[:, earlier.shared_places], deviations.take(earlier.places.ravel(), axis=1)
    shared_root = _cautious_roots(of_shared.T @ of_shared, count)
    sources = of_shared @ np.linalg.inv(shared_root).T
    # How far the levels follow each source, beyond what the earlier axes say.
    ties = of_levels.T @ sources
    sd = np.sqrt(np.maximum(np.einsum("pi,pi->i", of_levels, of_levels), _LEAST_VARIANCE))
    ties *= [_share_kept(column / sd, len(column), count) for column in ties.T]
    of_levels -= sources @ ties.T

    left = of_levels.reshape(-1, *earlier.places.shape)
    own = _cautious_roots(np.einsum("pli,plj->lij", left, left), count)
    columns = np.empty(earlier.shared.shape)
    columns[earlier.shared_places], columns[earlier.places.ravel()] = shared_root, ties
    return earlier.followed_by(own, columns)


def _cautious_roots(covariances: Floats, count: float) -> Floats:
    """Of one matrix or several, with as much of their correlations as `count` points establish."""
    size = covariances.shape[-1]
    sd = np.sqrt(np.maximum(np.diagonal(covariances, axis1=-2, axis2=-1), _LEAST_VARIANCE))
    correlations = covariances / sd[..., None] / sd[..., None, :] * (1 - np.eye(size))
    kept = _share_kept(correlations, sd.size * (size - 1), count)
    return sd[..., None] * np.linalg.cholesky(kept * correlations + np.eye(size))


def _share_kept(correlations: Floats, number: int, count: float) -> float:
    """By chance alone each of their `number` has a square of about 1 / count. This is the share beyond that."""
    observed = np.square(correlations).sum()
    return float(np.clip(1 - number / count / observed, 0, _MOST_KEPT)) if observed else 0.0
