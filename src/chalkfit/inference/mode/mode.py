"""The mode of the density in the parameters as written, and its Gaussian error bars.

Without the Jacobian, a parameter can have its mode on a bound, which its coordinate reaches only at infinity.
Distances to a bound are in that coordinate, so each unit is a factor of e.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.climbing import Climb, climb
from chalkfit.inference.mode.delta import DeltaMethod
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.hessian import from_hessian
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.quadratics import is_outward
from chalkfit.inference.mode.search import find_peaks
from chalkfit.inference.policy import MOST_FOR_PROBING_EVERY_BOUND
from chalkfit.posterior import Density, Posterior

# From a peak, the mode is usually a few steps away. The long climb is for a curved valley, or a bound far off.
_SHORT_CLIMB = 20
_LONG_CLIMB = 1000
# As a squared distance in standard deviations: far finer than the digits that are printed.
_TOLERANCE = 1e-9
# Newton's method is tried if no bounded parameter has moved further than this, and so none is heading for its bound.
_NEAR_THE_START = 3
# A few steps then confirm its result, to about its own precision.
_CONFIRMING_CLIMB = 5
_CONFIRMING_TOLERANCE = 1e-7

# A parameter has run towards its bound if it ends e^12, or 160,000, times nearer than it began.
_RUN_TO_A_BOUND = 12
# Near a bound where the density stays finite, the gradient in the coordinate dies away. Below this it counts as none.
_FLAT_GRADIENT = 1e-3
# A parameter is on its bound if a move towards it costs no more than rounding, and some move away costs clearly more.
# The climb may have gone any distance along the flat stretch beside the bound, so moves away have several lengths.
_PROBE_TOWARDS = 3
_NO_FALL = 1e-6
_PROBES_AWAY = (3, 10, 20, 40)
_CLEAR_FALL = 1e-3
# A move from the bound that is long enough to show in the digits of whatever depends on the parameter.
_WELL_INSIDE = 25

# In standard deviations. If the gradient promises a top further off than this, the point is not at one.
_STILL_RISING = 0.3
# How far ahead a wall is looked for, as a share of the size of the coordinates.
_BESIDE_A_WALL = 1e-4

# For a second look: so many other ends of the search, which differ from the peak by this much in some coordinate, are
# climbed for so long. One must end higher by more than such a climb's error.
_MOST_OTHERS = 8
_ELSEWHERE = 1e-3
_SECOND_LOOK_CLIMB = 300
_HIGHER = 0.01
# A mode that is this much above the highest end of the search, with the Jacobian, lies on a peak that it missed.
_ABOVE_EVERY_PEAK = 1


@dataclass(frozen=True)
class Mode:
    """A maximum, with the value and the error of every quantity there."""

    posterior: Posterior
    gaussian: Gaussian  # in free coordinates, with those on a bound held fixed
    on_bound: Bools

    @property
    def is_singular(self) -> bool:
        return self.gaussian.curvature is Curvature.ROUGH

    @cached_property
    def values(self) -> Floats:
        """Of every quantity."""
        centre = self.gaussian.centre
        at_bounds = np.copysign(np.inf, _outward(self.posterior, centre))
        with np.errstate(all="ignore"):
            return self.posterior.readout.values(np.where(self.on_bound, at_bounds, centre)[None])[0]

    @cached_property
    def sd(self) -> Floats:
        """NaN for a quantity that has no error bar."""
        if not self._has_error.any():
            return np.full(len(self.values), np.nan)
        return np.where(self._has_error, self._delta.sd, np.nan)

    @cached_property
    def root(self) -> Floats:
        """How every quantity moves along the Gaussian's axes. With many of both this is large, unlike `sd`."""
        return self.root_of(len(self.values))

    def root_of(self, count: int) -> Floats:
        """The first rows of `root`."""
        if not self._has_error.any():
            return np.full((count, 1), np.nan)
        return np.where(self._has_error[:count, None], self._delta.root(count), np.nan)

    @cached_property
    def _delta(self) -> DeltaMethod:
        return DeltaMethod(self.posterior, self.gaussian)

    @cached_property
    def _has_error(self) -> Bools:
        posterior, centre = self.posterior, self.gaussian.centre
        if self.is_singular or not self.gaussian.root.size:
            return np.zeros(len(self.values), bool)
        if not self.on_bound.any():
            return np.ones(len(self.values), bool)
        # What depends on a parameter at its bound has no Gaussian error either.
        inside = np.where(posterior.structure.sides == 2, 0, centre - _WELL_INSIDE * _outward(posterior, centre))
        with np.errstate(all="ignore"):
            moved, here = posterior.readout.offsets(np.stack([np.where(self.on_bound, inside, centre), centre]))
        return moved == here


@dataclass(frozen=True)
class NoFiniteMode:
    reason: str  # follows "The density has no finite mode: "


@dataclass(frozen=True)
class UnknownMode:
    """A mode may exist, but cannot be given."""

    reason: str  # follows "No mode is given: "


ModeOutcome = Mode | NoFiniteMode | UnknownMode


def peaks_and_mode(posterior: Posterior, search: Search) -> tuple[Search, ModeOutcome]:
    """The mode, and the search to go with it: a new one, if the climb to the mode came upon a higher peak."""
    mode = _find_mode(posterior, search)
    if not isinstance(mode, Mode):
        return search, mode
    known = np.vstack([mode.gaussian.centre, search.others])
    at_mode, *at_ends = posterior.log_density(known)
    if at_mode <= max(at_ends) + _ABOVE_EVERY_PEAK:
        return search, mode
    search = find_peaks(posterior, known, rounds=1)
    return search, _find_mode(posterior, search)


def _find_mode(posterior: Posterior, search: Search) -> ModeOutcome:
    """The mode that the heaviest peak leads to, unless that is no proper maximum and a higher one exists."""
    first = mode_near(posterior, search.best.centre)
    if not isinstance(first, Mode):
        return first
    # A mode on a bound is kept if there are several peaks: a higher one might belong to a lighter peak.
    is_doubtful = first.is_singular or (first.on_bound.any() and len(search.peaks) == 1)
    if not is_doubtful:
        return first
    return _higher_mode(posterior, search, first.gaussian.value) or first


def _higher_mode(posterior: Posterior, search: Search, value: float) -> Mode | None:
    """A second look, from the other ends of the search. The Jacobian can rank a broad, poor fit above the best one."""
    is_elsewhere = np.abs(search.others - search.best.centre).max(axis=1) > _ELSEWHERE
    others = search.others[is_elsewhere][:_MOST_OTHERS]
    if not len(others):
        return None
    ends = climb(posterior, others, iterations=_SECOND_LOOK_CLIMB, jacobian=False).best_first()
    if ends.values[0] > value + _HIGHER:
        higher = mode_near(posterior, ends.points[0])
        if isinstance(higher, Mode):
            return higher
    return None


def mode_near(posterior: Posterior, start: Floats) -> ModeOutcome:
    """The mode that a climb from `start` reaches, or why there is none."""
    end = _climb_to_mode(posterior, start)
    point, value = end.points[0], end.values[0]
    names = posterior.readout.names
    gradient = posterior.gradient(point[None], jacobian=False)[0]
    is_flat = np.abs(gradient) < _FLAT_GRADIENT

    has_run = (point - start) * _outward(posterior, point) > _RUN_TO_A_BOUND
    leads_on = is_outward(point, gradient, posterior.structure.sides) | np.isnan(gradient)
    is_rising = has_run & ~is_flat & leads_on
    if is_rising.any() or not np.isfinite(value):
        return NoFiniteMode(f"it grows without limit as {names[np.argmax(is_rising)]} nears its bound")
    if posterior.guide.is_spike(point):
        return NoFiniteMode("it grows without limit as the scatter collapses onto single measurements")

    may_be_on_bound = is_flat & (posterior.structure.sides > 0)
    if posterior.dimension > MOST_FOR_PROBING_EVERY_BOUND:
        may_be_on_bound &= has_run
    on_bound = np.zeros(len(point), bool)
    for n in np.flatnonzero(may_be_on_bound).tolist():
        on_bound[n] = _is_on_bound(posterior, point, value, n, travelled=abs(point[n] - start[n]))

    gaussian = from_hessian(posterior, point, jacobian=False, free=~on_bound)
    if gaussian.curvature is Curvature.ROUGH and not end.is_done[0]:
        furthest = names[np.argmax(np.abs(point - start) / (np.abs(start) + 1))]
        return NoFiniteMode(f"it keeps rising as {furthest} moves on, so the search did not come to rest")
    if gaussian.curvature is Curvature.ROUGH and _is_held_back(posterior, gaussian, gradient):
        return UnknownMode("the search stopped against an edge of the density, short of a maximum")
    return Mode(posterior, gaussian, on_bound)


def _climb_to_mode(density: Density, start: Floats) -> Climb:
    end = climb(density, start[None], iterations=_SHORT_CLIMB, jacobian=False, tolerance=_TOLERANCE)
    travelled = np.abs(end.points[0] - start)[density.structure.sides > 0].max(initial=0)
    if not end.is_done[0] and travelled < _NEAR_THE_START:
        # Scoring is slow where the information is only roughly known, as under truncation.
        top = from_hessian(density, end.points[0], jacobian=False)
        if top.curvature is Curvature.HESSIAN:
            end = climb(
                density, top.centre[None], iterations=_CONFIRMING_CLIMB, jacobian=False, tolerance=_CONFIRMING_TOLERANCE
            )
    if end.is_done[0]:
        return end
    return climb(density, end.points, iterations=_LONG_CLIMB, jacobian=False, tolerance=_TOLERANCE)


def _outward(density: Density, point: Floats) -> Floats:
    """For each coordinate, the sign of a move towards its nearer bound; 0 if it has none."""
    sides = density.structure.sides
    return np.select([sides == 2, sides == 1], [np.sign(point), -1.0], default=0.0)


def _is_on_bound(density: Density, point: Floats, value: float, which: int, travelled: float) -> bool:
    """Whether the density is flat from the point to this coordinate's bound, and falls the other way."""

    def falls_after(outward_moves: Floats) -> Floats:
        probes = np.tile(point, (len(outward_moves), 1))
        probes[:, which] += _outward(density, point)[which] * outward_moves
        return value - density.log_density(probes, jacobian=False)

    # The far probes only if needed: they can make a differential equation stiff, and so very slow.
    if falls_after(np.array([_PROBE_TOWARDS]))[0] >= _NO_FALL:
        return False
    falls = falls_after(-np.array([*_PROBES_AWAY, travelled]))
    # A far probe can round onto the other bound, where a function may be -inf. That is no fall.
    return bool((falls[np.isfinite(falls)] > _CLEAR_FALL).any())


def _is_held_back(posterior: Posterior, rough: Gaussian, gradient: Floats) -> bool:
    """Whether the density still rises here, or ends right beside the point."""
    along_axes = (gradient * ~posterior.structure.is_stepwise) @ rough.root
    if np.linalg.norm(along_axes) > _STILL_RISING:
        return True
    if not posterior.has_walls:
        return False
    sizes = np.abs(rough.centre) + np.abs(rough.centre).mean()
    steps_uphill = np.diag(np.sign(gradient) * _BESIDE_A_WALL * sizes)
    return bool(np.isinf(posterior.log_density(rough.centre + steps_uphill)).any())
