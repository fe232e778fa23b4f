"""Which cause accounts best for a subject's patterns, and how large it is.

One cause shows in many tests: litters that stand in blocks also make neighbours in the file alike. So each cause that
a test points to is fitted roughly, and the one that gains the most likelihood is told.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.independence.arrangement import Division, Ordering
from chalkfit.checks.independence.leftover import Explained, Leftover, Neighbours
from chalkfit.checks.independence.patterns import Examined, LevelMove, Pattern
from chalkfit.checks.predictive_statistics import ranks_of

# Once one test has passed the threshold for a warning, this z, or a chance of 1 in 100, settles a further question.
CLEAR = 2.33
# Gains that differ by less are a tie, which goes to the plainer cause: levels before a series, and whole levels
# before their parts at each x.
_NEAR_TIE = 1.5
# Where a condition switches, the error of its estimate breaks a series that in truth goes on. That is worth this much.
_AT_A_SWITCH = 5
_MOST_MOVES_TOLD = 3
# Day 1 may be one day for all conditions, or a number that each reuses. This z, a chance of 1 in 20, says it is one.
_SHARED_BY_CONDITIONS = 1.64
# A bend is a polynomial in the ranks of x, with up to so many terms that the curve does not have already.
_MOST_TERMS, _ROWS_PER_TERM = 6, 6
# It stands out if each of its terms accounts for so many times more than the roughness beside it would give.
_STANDS_OUT = 8
# A feature that the curve lacks has this share of the neighbours' likeness in so small a share of the rows. Drift
# goes on everywhere, which takes so many rows to see.
_SHARE_IN_A_FEATURE, _WIDTH_OF_A_FEATURE, _FEWEST_FOR_A_FEATURE = 0.85, 0.15, 40
# The steps of a smooth curve are alike with this z, whereas those of drift are not alike at all.
_SMOOTH_STEPS = 3
# The fading of a correlation is read from up to so many lags, and a quarter of a series' length.
_MOST_LAGS, _LAGS_PER_LENGTH = 30, 0.25
_MEMORIES_TRIED = np.geomspace(0.3, 300, 60)


@dataclass(frozen=True)
class SharedShifts:
    """The rows of each level are moved together."""

    division: Division
    variances: dict[LevelMove, float]  # between levels, in units of each move's weights
    noise: float  # the variance that is left to each row
    share: float  # of the residuals' variance, that the levels account for
    # If each level holds several conditions: how those parts of it are moved besides.
    of_parts: "SharedShifts | None" = None


@dataclass(frozen=True)
class Wandering:
    """Neighbours are alike, by `share` times exp(-steps / memory)."""

    ordering: Ordering
    division: Division | None
    correlation: float  # of next neighbours
    share: float
    memory: float
    variance: float  # of the residuals
    is_smooth: bool


@dataclass(frozen=True)
class Bend:
    """The residuals follow a shape that the curve lacks: along x, or along the file's order."""

    ordering: Ordering
    share: float  # of the residuals' variance
    variance: float


Dependence = SharedShifts | Wandering | Bend


def causes(examined: Examined, patterns: Iterable[Pattern]) -> Iterator[Dependence]:
    """For patterns that are beyond chance, with the likeliest cause first."""
    diagnosis = _Diagnosis(examined)
    distinct = {(id(pattern.division), id(pattern.ordering)): pattern for pattern in patterns}
    for pattern in sorted(distinct.values(), key=diagnosis.merit, reverse=True):
        if pattern.ordering:
            yield diagnosis.of_series(pattern.ordering, pattern.division)
        elif pattern.division and pattern.division.is_design:
            yield diagnosis.of_replicates(pattern.division)
        elif pattern.division and diagnosis.is_more_than_a_bend(pattern.division):
            yield diagnosis.of_levels(pattern.division)


@dataclass(frozen=True)
class _Diagnosis:
    examined: Examined

    def merit(self, pattern: Pattern) -> float:
        division, left = pattern.division, self.examined.evened
        if pattern.ordering:
            gain = left.serial(self._pairs(pattern.ordering, division)).gain - _NEAR_TIE
            if division and not pattern.ordering.name and self.examined.plan.is_modelled(division):
                gain -= _AT_A_SWITCH
        else:
            assert division
            gain = self._moves(division, left)[1]
            if len(division.factors) > 1 and (crossed := self.examined.plan.crossed_with_labels(division)):
                gain += self._wholes_against_parts(*crossed, left).gain
        is_cut_up = division and not division.is_design and self.examined.plan.is_at_one_x(division)
        return gain - _NEAR_TIE if is_cut_up else gain

    def _pairs(self, ordering: Ordering, within: Division | None) -> Neighbours:
        return ordering.neighbours(within.levels if within else None)

    def _moves(self, division: Division, left: Leftover) -> tuple[list[LevelMove], float]:
        """The ways in which the levels differ, the clearest first, and what they gain together."""
        examined, levels = self.examined, division.levels
        open_moves = examined.moves[:1] if examined.plan.is_at_one_x(division) else list(examined.moves)
        chosen: list[LevelMove] = []
        gain = 0.0
        while open_moves and len(chosen) < _MOST_MOVES_TOLD:
            tested = {move: left.between(levels, move.weights * examined.evening) for move in open_moves}
            # A parameter of the model is a better thing to vary than an offset that it does not have.
            best = max(tested, key=lambda move: tested[move].gain - _NEAR_TIE * (move.parameter is None))
            if chosen and tested[best].z < CLEAR:
                break
            chosen.append(best)
            open_moves.remove(best)
            gain += tested[best].gain
            left = left.without_levels(levels, best.weights * examined.evening)
        return chosen, gain

    def _wholes_against_parts(self, whole: Division, parts: Division, left: Leftover) -> Explained:
        weights = self.examined.moves[0].weights * (self.examined.evening if left is self.examined.evened else 1)
        outer, both = left.between(whole.levels, weights), left.between(parts.levels, weights)
        return Explained(outer.squares, outer.freedom, both.squares - outer.squares, both.freedom - outer.freedom)

    def of_levels(self, division: Division) -> SharedShifts:
        """A day that shifts every condition mostly changes their differences too, so it gets shifts of both kinds."""
        moves, _ = self._moves(division, self.examined.evened)
        crossed = self.examined.plan.crossed_with_labels(division)
        if not crossed or moves != self.examined.moves[:1]:
            return self._shifts(division, moves)
        whole, parts = crossed
        is_shared = self._wholes_against_parts(whole, parts, self.examined.evened).z > _SHARED_BY_CONDITIONS
        strata = self._wholes_against_parts(whole, parts, self.examined.plain)
        if not strata.is_testable or not (is_shared or len(division.factors) == 1):
            return self._shifts(division, moves)
        (offset,) = moves
        both = self._shifts(parts, moves)
        inner = max(strata.noise - both.noise, 0) / parts.levels.sums(offset.weights**2).mean()
        outer = max(both.variances[offset] - inner, inner / parts.levels.count)
        return replace(
            both, division=whole, variances={offset: outer}, of_parts=replace(both, variances={offset: inner})
        )

    def _shifts(self, division: Division, moves: list[LevelMove]) -> SharedShifts:
        levels, variances = division.levels, {}
        for move in moves:
            left = self.examined.plain
            for other in moves:
                if other is not move:
                    left = left.without_levels(levels, other.weights)
            variances[move] = left.variance_between(levels, move.weights)
        rest = left.without_levels(levels, moves[-1].weights)
        noise = rest.squares / max(rest.freedom, 1)
        return SharedShifts(division, variances, noise, max(1 - noise / self._variance, 0))

    def is_more_than_a_bend(self, division: Division) -> bool:
        """Levels that each hold a stretch of x differ under any wrong curve."""
        straight = self.examined.evened
        for axis in self.examined.plan.axes:
            less = self._straightened(straight, axis, _MOST_TERMS)
            if straight.against(less).z > CLEAR:
                straight = less
        weights = [move.weights * self.examined.evening for move in self.examined.moves]
        return any(straight.between(division.levels, each).z > CLEAR for each in weights)

    def of_replicates(self, design: Division) -> Dependence:
        """Their means miss the curve: smoothly if it is wrong, and each in its own way if they share an error."""
        left, weights = self.examined.evened, self.examined.moves[0].weights * self.examined.evening
        between = left.between(design.levels, weights)
        for axis in self.examined.plan.axes:
            straight = self._straightened(left, axis, int(between.freedom) // 2)
            bend, rough = left.against(straight), straight.between(design.levels, weights)
            if not bend.is_testable or not rough.is_testable:
                continue
            contrast = Explained(bend.squares, bend.freedom, rough.squares, rough.freedom)
            if contrast.ratio > _STANDS_OUT or contrast.z > CLEAR:
                return self._bend(axis, bend)
            pairs = self._pairs(axis, None)
            if len(pairs.earlier) >= _FEWEST_FOR_A_FEATURE and straight.serial(pairs).z > CLEAR:
                return self.of_series(axis, None)
        return self.of_levels(design)

    def of_series(self, ordering: Ordering, within: Division | None) -> Wandering | Bend:
        left, pairs = self.examined.evened, self._pairs(ordering, within)
        axes = self.examined.plan.axes
        for axis in axes if ordering.name else [*axes, ordering]:
            straight = self._straightened(left, axis, _MOST_TERMS)
            bend, after = left.against(straight), straight.serial(pairs)
            if bend.z < CLEAR:
                continue
            # Drift makes a polynomial fit better too, by about this factor.
            from_drift = (1 + after.correlation) / (1 - after.correlation)
            is_enough = after.z < CLEAR and bend.gain > left.serial(pairs).gain + _NEAR_TIE
            if is_enough or bend.ratio > _STANDS_OUT * from_drift:
                return self._bend(axis, bend)
        if ordering.name and not within and (share := self._share_of_a_feature(pairs)):
            return Bend(ordering, share, self._variance)
        share, memory = self._fading(pairs)
        correlation = self.examined.plain.serial(pairs).correlation
        return Wandering(ordering, within, correlation, share, memory, self._variance, self._is_smooth(pairs))

    @cached_property
    def _variance(self) -> float:
        return self.examined.plain.squares / self.examined.plain.freedom

    def _bend(self, axis: Ordering, bend: Explained) -> Bend:
        return Bend(axis, bend.squares / (bend.squares + bend.other_squares), self._variance)

    def _straightened(self, left: Leftover, axis: Ordering, most_terms: int) -> Leftover:
        """Without a smooth shape along the axis."""
        place, distinct = ranks_of(axis.x)
        terms = min(most_terms, _MOST_TERMS, max(left.freedom // _ROWS_PER_TERM, 1))
        powers = np.polynomial.legendre.legvander(place, min(distinct - 1, 2 * _MOST_TERMS)).T * self.examined.evening
        straight = left
        for power in powers:
            if left.freedom - straight.freedom >= terms:
                break
            straight = straight.without(power[None])
        return straight

    def _share_of_a_feature(self, pairs: Neighbours) -> float:
        """Of the variance, if nearly all the likeness is in one stretch, as at a peak that the curve lacks; else 0."""
        left = self.examined.plain
        if len(pairs.earlier) < _FEWEST_FOR_A_FEATURE:
            return 0.0
        products = (left.values[:, pairs.earlier] * left.values[:, pairs.later]).mean(axis=0)
        width, running = round(_WIDTH_OF_A_FEATURE * len(products)), np.cumsum([0, *products])
        most = float((running[width:] - running[:-width]).max())
        return min(most / left.squares, 1) if most > _SHARE_IN_A_FEATURE * running[-1] > 0 else 0.0

    def _is_smooth(self, pairs: Neighbours) -> bool:
        values = self.examined.plain.values
        steps = values[:, pairs.later] - values[:, pairs.earlier]
        follows = np.flatnonzero(pairs.later[:-1] == pairs.earlier[1:])
        likeness = (steps[:, follows] * steps[:, follows + 1]).sum() / np.square(steps).sum()
        return bool(likeness * math.sqrt(len(follows)) > _SMOOTH_STEPS)

    def _fading(self, pairs: Neighbours) -> tuple[float, float]:
        """The share and the memory that best match the correlations at the first few lags."""
        left = self.examined.plain
        following = np.full(len(self.examined.plan), -1)
        following[pairs.earlier] = pairs.later
        series = len(np.setdiff1d(pairs.earlier, pairs.later))
        lags = int(np.clip(_LAGS_PER_LENGTH * len(pairs.earlier) / series, 2, _MOST_LAGS))
        correlations: list[float] = []
        while len(correlations) < lags and len(pairs.earlier) > 1:
            correlations.append(left.serial(pairs).correlation)
            # Beyond the first that has faded, there is only noise.
            if correlations[-1] <= 0:
                break
            goes_on = following[pairs.later] >= 0
            pairs = Neighbours(pairs.earlier[goes_on], following[pairs.later[goes_on]])
        return _best_fading(np.array(correlations))


def _best_fading(correlations: Floats) -> tuple[float, float]:
    """Each curve passes through the first correlation, which is the best known, as far as a share of 1 allows."""
    lags = np.arange(1, len(correlations) + 1)
    curves = np.exp(-lags / _MEMORIES_TRIED[:, None])
    shares = np.clip(correlations[0] / curves[:, 0], 0, 1)
    misses = np.square(shares[:, None] * curves - correlations) @ (1 / lags**2)
    best = int(np.argmin(misses))
    return float(shares[best]), float(_MEMORIES_TRIED[best])
