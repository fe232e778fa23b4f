"""Importance and bridge sampling from a heavy-tailed stand-in for the posterior."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior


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
        return float(1 / np.square(self.weights).sum()) if np.isfinite(self.log_weights.max()) else 0.0


@dataclass(frozen=True)
class Evidence:
    log_value: float
    error: float  # the standard error of the log


def importance_sample(
    posterior: Posterior, around: Gaussian, rng: np.random.Generator, count: int, rounds: int
) -> WeightedSample:
    """Each round after the first draws around the moments that the one before found."""
    for _ in range(rounds):
        proposal = Proposal(around, freedom=4 + posterior.dimension / 2)
        points = proposal.draw(rng, count)
        sample = WeightedSample(points, posterior.log_density(points) - proposal.log_density(points))
        if sample.effective_size > 2 * posterior.dimension:
            around = fit_gaussian(around, points, sample.weights, sample.effective_size)
    return sample


def fit_gaussian(
    earlier: Gaussian, points: Floats, weights: Floats | None = None, count: float | None = None
) -> Gaussian:
    """The moments of the points. Their correlations lean on an earlier estimate as far as `count` points need."""
    standard = earlier.whitened(points)
    mean = np.average(standard, axis=0, weights=weights)
    covariance = np.atleast_2d(np.cov(standard.T, aweights=weights, ddof=0))
    sd = np.sqrt(np.maximum(np.diagonal(covariance), 1e-12))
    correlation = covariance / sd[:, None] / sd * (1 - np.eye(len(sd)))
    noise = len(sd) * (len(sd) - 1) / (count or len(points))
    kept = np.clip(1 - noise / max(np.square(correlation).sum(), 1e-300), 0, 0.999)
    root = earlier.root @ (sd[:, None] * np.linalg.cholesky(kept * correlation + np.eye(len(sd))))
    return replace(earlier, centre=earlier.centre + earlier.root @ mean, root=root)


def bridge_evidence(
    posterior: Posterior, peak: Gaussian, chains: Floats, effective_share: float, rng: np.random.Generator
) -> Evidence | None:
    """Meng and Wong's optimal bridge. Half of each chain shapes the proposal; the other is compared with it."""
    half = chains.shape[1] // 2
    first, second = (part.reshape(-1, posterior.dimension) for part in (chains[:, :half], chains[:, half:]))
    thinning = math.ceil(len(second) / np.clip(4e5 / posterior.structure.cost, 500, 2000))
    second, effective_share = second[::thinning], min(1, effective_share * thinning)
    proposal = Proposal(
        fit_gaussian(peak, first, count=len(first) * effective_share), freedom=10 + 3 * posterior.dimension
    )
    both = np.vstack([second, proposal.draw(rng, len(second))])
    at_draws, at_proposed = np.split(posterior.log_density(both) - proposal.log_density(both), 2)

    estimate = float(np.median(at_draws))
    with np.errstate(all="ignore"):
        for _ in range(200):
            from_proposed, from_draws = 1 / (1 + np.exp(estimate - at_proposed)), 1 / (1 + np.exp(at_draws - estimate))
            change = np.log(from_proposed.mean() / from_draws.mean())
            estimate += change
            if not abs(change) > 1e-8:
                break
        spreads = [part.var() / part.mean() ** 2 / len(part) for part in (from_proposed, from_draws)]
        error = np.sqrt(spreads[0] + spreads[1] / effective_share)
    return Evidence(float(estimate), float(error)) if error < 0.5 else None
