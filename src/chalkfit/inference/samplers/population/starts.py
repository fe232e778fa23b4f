"""Where walkers start if there is no prior to draw from, or no budget to come all the way from it."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import Gaussian, tamed
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.posterior import Posterior
from chalkfit.posterior.target import Target

# Every peak gets at least about this share, in case the search has underrated it.
_SHARE_FOR_ANY_PEAK = 0.05
# A broad start has a component for the span that holds each of these shares of so many of a search's starts.
_SEARCH_STARTS, _SPANS = 400, (0.5, 0.95)
# It also has one around the peaks for each of these scales: in a logarithm or a logit, or else in multiples of the
# parameter's size. A narrower start would favour the known peaks at every stage, and walkers would lose the others.
_LOG_SCALES, _LINEAR_SCALES = (2.0, 4.0), (2.0, 15.0)
# A parameter's size counts as at least and at most so many of its errors. Each decade costs a stage or two.
_SIZES = (2, 1000)


def peak_shapes(posterior: Posterior, search: Search, target: Target) -> StudentMixture:
    weights = np.array([peak.weight + _SHARE_FOR_ANY_PEAK for peak in search.peaks])
    return shapes_of([tamed(posterior, peak.gaussian) for peak in search.peaks], weights, target)


def shapes_of(gaussians: Sequence[Gaussian], weights: Floats, target: Target) -> StudentMixture:
    """In the target's coordinates."""
    centres, axes = [], []
    for gaussian in gaussians:
        centre, *ends = target.reduced(np.vstack([gaussian.centre, gaussian.centre + gaussian.root.T]))
        centres.append(centre)
        axes.append((ends - centre).T)
    return StudentMixture.of_axes(weights, np.array(centres), np.array(axes))


class _FromStandIn(Target):
    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        self.dimension = posterior.dimension

    @abstractmethod
    def _log_start(self, points: Floats) -> Floats: ...

    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        starts = self._log_start(points)
        return starts, self._posterior.log_density(points) - starts


class FromPeaks(_FromStandIn):
    """The walkers find little that the search has missed. They weigh its peaks, and fill them out."""

    def __init__(self, posterior: Posterior, search: Search) -> None:
        super().__init__(posterior)
        self._peaks = peak_shapes(posterior, search, self)

    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        return self._peaks.draw(rng, count)

    def _log_start(self, points: Floats) -> Floats:
        return self._peaks.log_density(points)


class FromAfar(_FromStandIn):
    """Each coordinate by itself lies anywhere that a search might start, or near one of the peaks."""

    def __init__(self, posterior: Posterior, search: Search) -> None:
        super().__init__(posterior)
        peaks = peak_shapes(posterior, search, self)
        sd = np.linalg.norm(peaks.roots, axis=2)
        sizes = np.clip(np.abs(peaks.centres), _SIZES[0] * sd, _SIZES[1] * sd)
        starts = posterior.guide.starts(np.random.default_rng(0), _SEARCH_STARTS)
        self._marginals = []
        for n, sides in enumerate(posterior.structure.sides):
            scales = np.outer(_LOG_SCALES, np.ones(len(peaks))) if sides else np.outer(_LINEAR_SCALES, sizes[:, n])
            parts = [StudentMixture(peaks.weights, peaks.centres[:, n, None], own[:, None, None]) for own in scales]
            parts.append(_across(starts[:, n], narrowest=scales.min()))
            self._marginals.append(StudentMixture.blend(*((1, part) for part in parts)))

    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        return np.hstack([marginal.draw(rng, count) for marginal in self._marginals])

    def _log_start(self, points: Floats) -> Floats:
        return np.sum([marginal.log_density(points[:, n, None]) for n, marginal in enumerate(self._marginals)], axis=0)


def _across(starts: Floats, narrowest: float) -> StudentMixture:
    spans = np.array(_SPANS)
    low, high = np.quantile(starts[np.isfinite(starts)], [(1 - spans) / 2, (1 + spans) / 2])
    scales = np.maximum((high - low) / 2, narrowest)
    return StudentMixture(np.ones(len(spans)), (low + high)[:, None] / 2, scales[:, None, None])
