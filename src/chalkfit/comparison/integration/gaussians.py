"""A Gaussian in each fold's own parameters, for each draw of the shared ones, by Newton's method.

Slopes and curvatures are differences over a standard deviation. They need nothing of a likelihood but its values,
are exact for a Gaussian, and see across kinks. A poor Gaussian makes the integral noisier, not different.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.comparison.integration.elimination import Elimination, summing
from chalkfit.comparison.integration.integrand import NONE, Integrand, LogFactors

# A Gaussian has settled once it moves by less than this many standard deviations, and widens or narrows by less than
# this factor. Climbing stops when no fold has more than this share of its draws unsettled.
_SETTLED_MOVE = 0.3
_SETTLED_CHANGE = 2.0
_UNSETTLED_SHARE = 0.01
_MOST_CHANGE = 10.0  # of a difference's step at a time, since a steep wall would make it vanish
# A Gaussian that is this many times wider than the posterior of the parameter is taken for a lack of curvature.
_TOO_WIDE = 30.0
# Wide differences lead to the middle of a skewed peak, which lies a little below its top.
_ALLOWED_FALL = 0.5
_SHARES_OF_A_MOVE = (1, 1 / 3, 1 / 10, 1 / 100, 0)  # tried in turn, until it does not lead downhill


@dataclass(frozen=True)
class LocalGaussians:
    centre: Floats  # own parameters × draws
    precision: Floats  # as `Elimination` factorises it
    height: Floats  # folds × draws: the integrand's log at the centre


class GaussianFitter:
    def __init__(self, integrand: Integrand, width: Floats, first_step: Floats) -> None:
        """For each own parameter, `width` is that of its posterior, and `first_step` a guess at its Gaussian's."""
        self._integrand = integrand
        self._width, self._first_step = width[:, None], first_step[:, None]
        neighbours = _neighbours(integrand.members, len(width))
        self.elimination = Elimination(neighbours)

        # Parameters of one colour share no factor, so one evaluation gives the differences for them all.
        self._colour = _colours(neighbours)
        self._count = int(self._colour.max()) + 1
        factor, seat = np.nonzero(integrand.members != NONE)
        own = integrand.members[factor, seat]
        self._member = np.full((self._count, len(integrand.members)), NONE)  # of each colour, in each factor
        self._member[self._colour[own], factor] = own
        self._to_own = [summing(members, len(width)) for members in self._member]
        self._to_entries = {
            (a, b): summing(entries, self.elimination.entry_count)
            for a, b in itertools.combinations(range(self._count), 2)
            if ((entries := self._entries_between(a, b)) != NONE).any()
        }

    def _entries_between(self, a: int, b: int) -> Ints:
        pairs = zip(self._member[a].tolist(), self._member[b].tolist(), strict=True)
        return np.array([NONE if NONE in pair else self.elimination.entry(*pair) for pair in pairs])

    def fit(self, log_factors: LogFactors, starts: Iterable[Floats], most_moves: int) -> LocalGaussians:
        integrand, elimination = self._integrand, self.elimination
        centre = self._highest(log_factors, starts)
        at_centre = log_factors(centre)
        step = np.broadcast_to(self._first_step, centre.shape)
        least = (_TOO_WIDE * self._width) ** -2
        for _ in range(most_moves):
            slope, curvature = self._differences(log_factors, centre, at_centre, step)
            precision = elimination.factorise(curvature, least, fallback=step**-2)
            move = np.nan_to_num(elimination.solve(precision, slope))
            centre, at_centre = self._moved(log_factors, centre, at_centre, move)

            diagonal = curvature[: elimination.size]
            change = np.where(diagonal >= least, diagonal**-0.5 / step, 1).clip(1 / _MOST_CHANGE, _MOST_CHANGE)
            step = step * change
            is_unsettled = (move * slope > _SETTLED_MOVE**2) | (np.maximum(change, 1 / change) > _SETTLED_CHANGE)
            if is_unsettled.mean(axis=1).max() <= _UNSETTLED_SHARE:
                break
        return LocalGaussians(centre, precision, integrand.total(at_centre))

    def _highest(self, log_factors: LogFactors, starts: Iterable[Floats]) -> Floats:
        integrand = self._integrand
        best, *others = starts
        height = integrand.total(log_factors(best))
        for start in others:
            found = integrand.total(log_factors(start))
            best = np.where((found > height)[integrand.fold_of_own], start, best)
            height = np.maximum(height, found)
        return best

    def _differences(
        self, log_factors: LogFactors, centre: Floats, at_centre: Floats, step: Floats
    ) -> tuple[Floats, Floats]:
        """The slope, and minus the matrix of second derivatives."""
        size = self.elimination.size
        shifts = [step * (self._colour == colour)[:, None] for colour in range(self._count)]
        rise, bend = np.zeros_like(centre), np.zeros((self.elimination.entry_count, centre.shape[1]))
        bends = []
        for shift, to_own in zip(shifts, self._to_own, strict=True):
            above, below = log_factors(centre + shift), log_factors(centre - shift)
            bends.append(2 * at_centre - above - below)
            rise += to_own @ (above - below)
            bend[:size] += to_own @ bends[-1]
        for (a, b), to_entries in self._to_entries.items():
            shift = shifts[a] + shifts[b]
            together = 2 * at_centre - log_factors(centre + shift) - log_factors(centre - shift)
            bend += to_entries @ (
                (together - bends[a] - bends[b]) / (2 * step[self._member[a]] * step[self._member[b]])
            )

        # Where a step ends beyond a cliff, the Gaussian is made half as wide as that step.
        is_sound: Bools = np.isfinite(bend[:size])
        bend[:size] = np.where(is_sound, bend[:size], 4) / step**2
        return np.where(is_sound, rise, 0) / (2 * step), np.where(np.isfinite(bend), bend, 0)

    def _moved(self, log_factors: LogFactors, centre: Floats, at_centre: Floats, move: Floats) -> tuple[Floats, Floats]:
        """The centre after as much of the move as does not lead downhill, and the factors there."""
        integrand = self._integrand
        lowest = integrand.total(at_centre) - _ALLOWED_FALL
        shares, is_downhill = np.ones_like(lowest), np.ones(lowest.shape, bool)
        for share in _SHARES_OF_A_MOVE:
            shares[is_downhill] = share
            moved = centre + shares[integrand.fold_of_own] * move
            at_moved = log_factors(moved)
            is_downhill = integrand.total(at_moved) < lowest
            if not is_downhill.any():
                break
        return moved, at_moved


def _neighbours(members: Ints, count: int) -> list[set[int]]:
    """For each own parameter, those with which it shares a factor."""
    found: list[set[int]] = [set() for _ in range(count)]
    for row in members.tolist():
        for a, b in itertools.permutations((own for own in row if own != NONE), 2):
            found[a].add(b)
    return found


def _colours(neighbours: list[set[int]]) -> Ints:
    """Few numbers, such that neighbours never have the same."""
    found: list[int] = []
    for own, others in enumerate(neighbours):
        taken = {found[other] for other in others if other < own}
        found.append(next(colour for colour in itertools.count() if colour not in taken))
    return np.array(found)
