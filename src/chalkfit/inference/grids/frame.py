"""Where an automatic grid lies.

It lies in free coordinates, so bounds vanish. It is sheared along the Gaussian's correlations, by a triangular
map, so that a parameter still varies along few axes. And its spacing widens outwards, to reach heavy tails.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, spanned_by
from chalkfit.inference.grids.lattice import Lattice
from chalkfit.inference.mode.peaks import Search
from chalkfit.posterior import Posterior

# Lengths are in standard deviations. Beyond this one, the spacing grows in proportion to the distance.
_EVEN_WITHIN = 3.0
# Far enough for a Cauchy's tail to hold nothing that matters.
_FARTHEST = _EVEN_WITHIN * math.asinh(1e10)
# The first frame reaches a little past every peak, and then so far that a Gaussian has under 1e-10 beyond.
_PAST_PEAKS, _FIRST_REACH = 1.2, 6.5
# Its step, by the number of parameters: with more, each point saved counts for more.
_FIRST_STEPS, _COARSEST_STEP = {1: 0.2, 2: 0.4}, 0.65
# The error of a logarithm or a logit counts as at most this, since the parameter changes so much over it.
_WIDEST_LOG = 2
# Each round widens or refines by this factor, which about halves an error that goes as the square of the step.
_GROWTH = 1.4
# A frame is trimmed only where the density is this share of negligible, so that it need not grow again,
_TRIMMED_BELOW = 0.1
# and never to less than this on either side.
_LEAST_REACH = 2


@dataclass(frozen=True)
class Frame:
    centre: Floats
    root: Floats  # triangular, in the order of the axes
    extents: Floats  # axes × 2, before stretching
    step: float

    @classmethod
    def around(cls, posterior: Posterior, search: Search) -> Frame:
        """A first frame, which holds every peak."""
        peak = search.best
        # Noise scales go last: the costly sums over rows then span one axis fewer.
        order = np.argsort(posterior.structure.is_scatter, kind="stable")
        correlation_root = peak.root / peak.sd[:, None]
        triangle = np.linalg.qr(correlation_root[order].T).R.T
        widths = np.where(posterior.structure.sides > 0, np.minimum(peak.sd, _WIDEST_LOG), peak.sd)
        root = np.empty_like(triangle)
        root[order] = triangle * np.sign(np.diagonal(triangle))
        root *= widths[:, None]

        peaks = np.array([np.linalg.solve(root, other.gaussian.centre - peak.centre) for other in search.peaks])
        lowest = peaks.min(axis=0) * _PAST_PEAKS - _FIRST_REACH
        highest = peaks.max(axis=0) * _PAST_PEAKS + _FIRST_REACH
        extents = _EVEN_WITHIN * np.arcsinh(np.stack([lowest, highest], axis=1) / _EVEN_WITHIN)
        return cls(peak.centre, root, extents, _FIRST_STEPS.get(posterior.dimension, _COARSEST_STEP))

    @property
    def ticks(self) -> list[Floats]:
        """Along each axis, before stretching."""
        return [self.step * np.arange(math.floor(a / self.step), math.ceil(b / self.step) + 1) for a, b in self.extents]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.ticks))

    def ticks_at(self, positions: Axes) -> list[Floats]:
        """For positions that count nodes, and need not be whole."""
        return [ticks[0] + self.step * positions[k] for k, ticks in enumerate(self.ticks)]

    def coordinates(self, ticks: Sequence[Floats]) -> list[Floats]:
        stretched = [_EVEN_WITHIN * np.sinh(tick / _EVEN_WITHIN) for tick in ticks]
        # Without the zero weights, a coordinate's array spans only the axes along which it varies.
        return [
            centre + sum(weight * axis for weight, axis in zip(weights, stretched, strict=True) if weight)
            for centre, weights in zip(self.centre, self.root, strict=True)
        ]

    def log_volume(self, ticks: Sequence[Floats]) -> Floats:
        """Of a cell at these ticks."""
        at_centre = np.linalg.slogdet(self.root)[1] + len(ticks) * math.log(self.step)
        return at_centre + sum(np.log(np.cosh(tick / _EVEN_WITHIN)) for tick in ticks)

    def evaluate(self, posterior: Posterior) -> Lattice:
        spanned = np.ix_(*self.ticks)
        log_mass = posterior.log_density_on(self.coordinates(spanned)) + self.log_volume(spanned)
        return Lattice(posterior, log_mass, lambda positions: spanned_by(self.coordinates(self.ticks_at(positions))))

    def parameter_along(self, axis: int) -> int:
        """The one that moves most with this axis."""
        return int(np.abs(self.root[:, axis] / np.linalg.norm(self.root, axis=1)).argmax())

    def widened(self, ends: Bools) -> Frame:
        """`ends` is axes × 2."""
        extents = np.where(ends, self.extents * _GROWTH, self.extents)
        return replace(self, extents=extents.clip(-_FARTHEST, _FARTHEST))

    def refined(self, lattice: Lattice, negligible: float) -> Frame:
        """With a finer step, and without the ends in which this frame's lattice has found nothing."""
        extents = []
        for k, ticks in enumerate(self.ticks):
            inner = np.flatnonzero(lattice.profile(k) / self.step > _TRIMMED_BELOW * negligible)
            first = max(ticks[max(inner[0] - 1, 0)], self.extents[k, 0])
            last = min(ticks[min(inner[-1] + 1, len(ticks) - 1)], self.extents[k, 1])
            extents.append([min(first, -_LEAST_REACH), max(last, _LEAST_REACH)])
        return replace(self, extents=np.array(extents), step=self.step / _GROWTH)
