"""Ways to propose a step for every walker. Each leaves the posterior exact under Metropolis and Hastings' rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference.samplers.population.mixture import StudentMixture

# Over the root of twice the dimension, the best multiple of a difference in a Gaussian (ter Braak, 2006). Steps are
# longer or shorter than that by these decades, and at most a whole difference, which can lead from mode to mode.
_STRIDE, _STRIDE_DECADES = 2.38, (-1.3, 0.5)
# The least and the greatest share of a walker's place within its component that a slide draws afresh.
_REFRESHED = (0.1, 0.9)
# A marginal is described by so many quantiles.
_QUANTILES = 100


@dataclass(frozen=True)
class Chart:
    """What walkers know of the posterior. It comes from other walkers, and stays fixed while they use it."""

    mixture: StudentMixture
    others: Floats  # the points of those walkers
    strays: Floats  # draws from the start, which lead to where no walker is
    levels: Sequence[tuple[Ints, StudentMixture]] = ()  # the target's blocks, each with a mixture for its marginal

    @cached_property
    def edges(self) -> list[Floats]:
        """For each coordinate, those of bins that hold about as many points each."""
        ordered = np.sort(np.vstack([self.others, self.strays]), axis=0)
        return [np.unique(edges) for edges in ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)].T]


class Proposed(NamedTuple):
    points: Floats
    # The log chance of the step back, over that of this step.
    log_ratios: Floats | float


Move = Callable[[Floats, Chart, np.random.Generator], Proposed]


def jump(points: Floats, chart: Chart, rng: np.random.Generator) -> Proposed:
    """To a fresh draw from the mixture. This is what carries walkers between modes."""
    return _relative_to(chart.mixture, points, chart.mixture.draw(rng, len(points)))


def slide(points: Floats, chart: Chart, rng: np.random.Generator) -> Proposed:
    """Part of the way to a fresh draw from the walker's own component, and so along a ridge."""
    mixture, count = chart.mixture, len(points)
    every_score = mixture.scores(points)
    passed = np.cumsum(mixture.claims(every_score), axis=0) < rng.random(count)
    own = passed.sum(axis=0).clip(max=len(mixture) - 1)
    scores = every_score[own, :, np.arange(count)]

    # A Student t is a Gaussian of random width. The width is drawn given the point, and kept for the step.
    squares = mixture.freedom + np.square(scores).sum(axis=1)
    widths = np.sqrt(squares / rng.chisquare(mixture.freedom + mixture.dimension, count))
    fresh = widths[:, None] * rng.standard_normal(scores.shape)
    share = rng.uniform(*_REFRESHED, (count, 1))
    return _relative_to(mixture, points, mixture.placed(own, np.sqrt(1 - share**2) * scores + share * fresh))


def stride(points: Floats, chart: Chart, rng: np.random.Generator) -> Proposed:
    """By a part of the difference between two other walkers. It needs no mixture, and so reaches past it."""
    count, size = points.shape
    one, other = chart.others[rng.integers(len(chart.others), size=(2, count))]
    parts = _STRIDE / np.sqrt(2 * size) * 10 ** rng.uniform(*_STRIDE_DECADES, (count, 1))
    return Proposed(points + np.minimum(parts, 1) * (one - other), 0.0)


def redraw(points: Floats, chart: Chart, rng: np.random.Generator) -> Proposed:
    """One coordinate or several, each from its own marginal."""
    is_redrawn = _one_or_several(points.shape, rng)
    proposed, log_ratios = points.copy(), np.zeros(len(points))
    for n, edges in enumerate(chart.edges):
        if len(edges) < 2:
            continue
        rows, widths = np.flatnonzero(is_redrawn[:, n]), np.diff(edges)
        bins = rng.integers(len(widths), size=len(rows))
        proposed[rows, n] = edges[bins] + widths[bins] * rng.random(len(rows))
        # There is no way back to a point beyond the last edge.
        own_widths = np.concatenate([[np.inf], widths, [np.inf]])[np.searchsorted(edges, points[rows, n])]
        log_ratios[rows] += np.log(widths[bins]) - np.log(own_widths)
    return Proposed(proposed, log_ratios)


def jump_by_level(points: Floats, chart: Chart, rng: np.random.Generator) -> Proposed:
    """One level or several, each as a whole. Ten levels with two modes each make more than any one mixture can hold."""
    is_moved = _one_or_several((len(points), len(chart.levels)), rng)
    proposed, log_ratios = points.copy(), np.zeros(len(points))
    for (coordinates, mixture), is_own in zip(chart.levels, is_moved.T, strict=True):
        cells = np.ix_(is_own, coordinates)
        proposed[cells], own_ratios = _relative_to(mixture, points[cells], mixture.draw(rng, int(is_own.sum())))
        log_ratios[is_own] += own_ratios
    return Proposed(proposed, log_ratios)


def _one_or_several(shape: tuple[int, ...], rng: np.random.Generator) -> Bools:
    """Walkers × parts. Half of the walkers take one part, and the others each part with a chance of up to 1."""
    count, parts = shape
    lots = rng.random(shape)
    chances = np.where(rng.random((count, 1)) < 1 / 2, 0, float(parts) ** -rng.random((count, 1)))
    return lots <= np.maximum(chances, lots.min(axis=1, keepdims=True))


def _relative_to(mixture: StudentMixture, points: Floats, proposed: Floats) -> Proposed:
    """For a move that would leave the mixture itself unchanged."""
    return Proposed(proposed, mixture.log_density(points) - mixture.log_density(proposed))
