"""How well each x along a standard curve suits a sample's readings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.optimize import brentq

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding.leaves import data
from chalkfit.errors import OptionError
from chalkfit.expressions import Expr
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.design import Design
from chalkfit.prediction.samples import Sample

_VALUES_IN_A_BLOCK = 1_000_000  # 8 MB an array
_DRAWS_FOR_THE_SHAPE = 500  # A dozen of them then lie in a tail of 2.5%.
_DOUBT_OF_A_SLOPE = 0.025  # One tail of a 95% interval.
_LEAST_TURN = 0.01  # of the curve's height: a smaller turn would hardly be seen
_FAR = 37.0  # in standard deviations: beyond this a probability underflows
_PRECISION_OF_A_CROSSING = 1e-9  # of a step of the grid: far more digits than are shown
_NARROWEST_SPAN = 1e-6  # in standard deviations: the mean over a narrower span would lose its digits


@dataclass(frozen=True)
class Scan:
    """One sample against the curve. `grid` holds the values of `column` between which crossings are sought."""

    design: Design
    column: str
    sample: Sample
    draws: Floats
    grid: Floats
    jumps: tuple[float, ...] = ()  # Each is in the grid, and so is a value just beyond it.

    def surprise(self, xs: Sequence[float] | Floats) -> Floats:
        """At each x, by how many standard deviations the readings lie above what is predicted."""
        return np.clip(np.concatenate([self._surprise(block) for block in self.in_blocks(xs)]), -_FAR, _FAR)

    def in_blocks(self, xs: Sequence[float] | Floats) -> list[Sequence[float] | Floats]:
        values_each = len(self.draws) * len(self.sample.rows)
        return [xs[block] for block in in_blocks(len(xs), values_each, _VALUES_IN_A_BLOCK)]

    def _surprise(self, xs: Sequence[float] | Floats) -> Floats:
        if side := self.sample.side:
            # The chance that every reading is beyond its limit. No x makes that too likely.
            below, above = self._tails(xs)
            log_chances = above[0] if side > 0 else below[1]
            chance = _average(np.exp(log_chances.sum(axis=2)))
            return -side * np.minimum(special.ndtri(chance), 0)
        combined = self.pooled(self.scores(xs))
        under, over = _average(special.ndtr(combined)), _average(special.ndtr(-combined))
        return np.where(under < over, special.ndtri(under), -special.ndtri(over))

    def scores(self, xs: Sequence[float] | Floats) -> Floats:
        """Each reading as a standard Normal value: draws × xs × readings."""
        return _scores(*self._tails(xs))

    def pooled(self, scores: Floats) -> Floats:
        """One standard Normal value for all the readings."""
        return scores.sum(axis=2) / math.sqrt(len(self.sample.rows))

    def curve(self, xs: Sequence[float] | Floats) -> Curve:
        return self.design.curve([row | {self.column: float(x)} for x in xs for row in self.sample.rows])

    def _tails(self, xs: Sequence[float] | Floats) -> tuple[list[Floats], list[Floats]]:
        """The log chances of lying below, and above, each end of each reading: draws × xs × readings."""
        curve, sample = self.curve(xs), self.sample
        is_defined = curve.is_defined(self.draws)

        def tail(function: Callable[[Expr], Expr], ends: Floats, at_infinity: float) -> Floats:
            tiled = np.tile(ends, len(xs))
            finite = np.where(np.isfinite(ends), ends, sample.values)
            found = curve.value(function(data("end", np.tile(finite, len(xs)))), self.draws)
            found = np.where(np.isfinite(tiled), found, np.where(tiled == at_infinity, 0.0, -np.inf))
            return np.where(is_defined, found, np.nan).reshape(len(self.draws), len(xs), -1)

        ends = [sample.lows] if sample.is_exact else [sample.lows, sample.highs]
        return (
            [tail(curve.distribution.log_cdf, end, np.inf) for end in ends],
            [tail(curve.distribution.log_sf, end, -np.inf) for end in ends],
        )

    @cached_property
    def on_grid(self) -> Floats:
        found = self.surprise(self.grid)
        if np.isnan(found).any():
            raise OptionError(
                f"The model has no meaning at {self.column} = {self.grid[np.isnan(found)][0]:g}, which lies between "
                f"the standards, so {self.column} cannot be read off it. Write a curve that holds throughout."
            )
        return found

    def crossings(self, height: float) -> list[float]:
        """The values of x at which the surprise is this high."""
        return [self._crossing(height, self.grid[n], self.grid[n + 1]) for n in self._steps_across(height)]

    def jumps_past(self, height: float) -> list[float]:
        return [float(self.grid[n]) for n in self._steps_across(height) if self.grid[n] in self.jumps]

    def _steps_across(self, height: float) -> Ints:
        is_above = self.on_grid > height
        return np.flatnonzero(is_above[1:] != is_above[:-1])

    def _crossing(self, height: float, low: float, high: float) -> float:
        if low in self.jumps:
            return float(low)
        precision = _PRECISION_OF_A_CROSSING * (high - low)
        return float(brentq(lambda x: self.surprise([x])[0] - height, low, high, xtol=precision))

    def stretches(self, margin: float) -> list[tuple[float, float]]:
        """Where the surprise is within the margin. Each crossing of it enters such a stretch or leaves one."""
        edges = sorted([*self.crossings(margin), *self.crossings(-margin)])
        if -margin < self.on_grid[0] <= margin:
            edges.insert(0, float(self.grid[0]))
        if len(edges) % 2:
            edges.append(float(self.grid[-1]))
        # A jump across the whole margin is no stretch.
        return [
            (low, high)
            for low, high in zip(edges[::2], edges[1::2], strict=True)
            if low < high or low not in self.jumps
        ]

    @cached_property
    def _curves(self) -> Floats:
        thinned = self.draws[:: max(1, len(self.draws) // _DRAWS_FOR_THE_SHAPE)]
        values = self.curve(self.grid).expected(thinned).reshape(len(thinned), len(self.grid), -1)
        return values.mean(axis=2)

    @cached_property
    def shape(self) -> Floats:
        """The typical curve on the grid."""
        return np.nanmedian(self._curves, axis=0)

    @property
    def is_flat(self) -> bool:
        """Whether it is in doubt that the curve's highest point is above its lowest."""
        is_reversed = self._curves[:, self.shape.argmax()] <= self._curves[:, self.shape.argmin()]
        return bool(is_reversed.mean() > _DOUBT_OF_A_SLOPE)

    def turns_within(self, low: float, high: float) -> bool:
        steps = np.diff(self.shape)[(self.grid[1:] >= low) & (self.grid[:-1] <= high)]
        rise, fall = steps[steps > 0].sum(), -steps[steps < 0].sum()
        return bool(min(rise, fall) > _LEAST_TURN * np.ptp(self.shape))

    @property
    def is_monotonic(self) -> bool:
        return not self.turns_within(-np.inf, np.inf)

    def chance_of_scatter(self, x: float) -> float:
        """That replicates differ as much as these."""
        scores = self.scores([x])[:, 0]
        if (count := scores.shape[1]) == 1:
            return 1.0
        return float(np.nanmean(special.chdtrc(count - 1, count * scores.var(axis=1))))


def _scores(below: list[Floats], above: list[Floats]) -> Floats:
    """Each reading as the standard Normal value of the same rank. For a count or a limit, the mean of such values."""
    ends = [
        np.clip(np.where(under < over, 1, -1) * special.ndtri_exp(np.minimum(under, over)), -_FAR, _FAR)
        for under, over in zip(below, above, strict=True)
    ]
    if len(ends) == 1:
        return ends[0]
    low, high = ends
    with np.errstate(all="ignore"):
        mass = np.where(low > 0, special.ndtr(-low) - special.ndtr(-high), special.ndtr(high) - special.ndtr(low))
        mean = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / math.sqrt(2 * math.pi) / mass
    return np.where(high - low > _NARROWEST_SPAN, mean, low)


def _average(values: Floats) -> Floats:
    """Over the draws at which the model has a meaning."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)
