"""Where walkers start if there is no prior to draw from, or no budget to come all the way from it."""

from abc import abstractmethod

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.mode.gaussian import tamed
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.posterior import Posterior
from chalkfit.posterior.target import Target

# Every peak gets at least about this share, in case the search has underrated it.
_SHARE_FOR_ANY_PEAK = 0.05
# A broad start is described by so many of a search's starts: by the spans that hold these shares of them.
_SEARCH_STARTS, _SPANS = 400, (0.5, 0.95)
# Half of its weight lies around the peaks, so many times wider than they are.
_WIDER_THAN_A_PEAK = 3
# The scale of a Student t that is about as wide as the logit of a Uniform.
_SCALE_OF_A_LOGIT = 1.6


def peak_shapes(posterior: Posterior, search: Search, target: Target) -> StudentMixture:
    """In the target's coordinates."""
    centres, axes = [], []
    for peak in search.peaks:
        gaussian = tamed(posterior, peak.gaussian)
        centre, *ends = target.reduced(np.vstack([gaussian.centre, gaussian.centre + gaussian.root.T]))
        centres.append(centre)
        axes.append((ends - centre).T)
    weights = np.array([peak.weight + _SHARE_FOR_ANY_PEAK for peak in search.peaks])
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
        near = _WIDER_THAN_A_PEAK * np.linalg.norm(peaks.roots, axis=2)
        starts = posterior.guide.starts(np.random.default_rng(0), _SEARCH_STARTS)
        self._marginals = []
        for n, sides in enumerate(posterior.structure.sides):
            around_peaks = StudentMixture(peaks.weights, peaks.centres[:, n, None], near[:, n, None, None])
            anywhere = _across_a_range() if sides == 2 else _across(starts[:, n], narrowest=near[:, n].min())
            self._marginals.append(StudentMixture.blend((1, around_peaks), (1, anywhere)))

    def draw_start(self, rng: np.random.Generator, count: int) -> Floats:
        return np.hstack([marginal.draw(rng, count) for marginal in self._marginals])

    def _log_start(self, points: Floats) -> Floats:
        return np.sum([marginal.log_density(points[:, n, None]) for n, marginal in enumerate(self._marginals)], axis=0)


def _across_a_range() -> StudentMixture:
    return StudentMixture(np.ones(1), np.zeros((1, 1)), np.full((1, 1, 1), _SCALE_OF_A_LOGIT))


def _across(starts: Floats, narrowest: float) -> StudentMixture:
    spans = np.array(_SPANS)
    low, high = np.quantile(starts[np.isfinite(starts)], [(1 - spans) / 2, (1 + spans) / 2])
    scales = np.maximum((high - low) / 2, narrowest)
    return StudentMixture(np.ones(len(spans)), (low + high)[:, None] / 2, scales[:, None, None])
