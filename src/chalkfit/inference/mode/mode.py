"""The mode of the density in the parameters as written, and its Gaussian error bars."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.mode.climbing import climb, is_outward
from chalkfit.inference.mode.delta import DeltaMethod
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, from_hessian
from chalkfit.inference.mode.search import Search
from chalkfit.posterior import Posterior


@dataclass(frozen=True)
class Mode:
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
        return np.where(self._has_error, self._delta.sd, np.nan) if self._has_error.any() else np.nan * self.values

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
        inside = np.where(posterior.structure.sides == 2, 0, centre - 25 * _outward(posterior, centre))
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


def find_mode(posterior: Posterior, search: Search) -> ModeOutcome:
    """The mode that the heaviest peak leads to, unless that is no proper maximum and a higher one exists."""
    first = mode_near(posterior, search.best.centre)
    if isinstance(first, Mode) and not first.is_singular and not first.on_bound.any():
        return first
    others = search.others[np.abs(search.others - search.best.centre).max(axis=1) > 1e-3][:8]
    ends = climb(posterior, others, iterations=300, jacobian=False, settling=True).best_first() if len(others) else None
    if ends and isinstance(first, Mode) and ends.values[0] > first.gaussian.value + 0.01:
        higher = mode_near(posterior, ends.points[0])
        is_same_peak = len(search.peaks) == 1 or first.is_singular
        if isinstance(higher, Mode) and is_same_peak:
            return higher
    return first


def mode_near(posterior: Posterior, start: Floats) -> ModeOutcome:
    end = climb(posterior, start[None], iterations=20, jacobian=False, tolerance=1e-9)
    if not end.is_done[0] and np.abs(end.points[0] - start)[posterior.structure.sides > 0].max(initial=0) < 3:
        # Scoring is slow where the information is only roughly known, as under truncation.
        top = from_hessian(posterior, end.points[0], jacobian=False)
        if top.curvature is Curvature.HESSIAN:
            end = climb(posterior, top.centre[None], iterations=5, jacobian=False, tolerance=1e-7)
    if not end.is_done[0]:
        end = climb(posterior, end.points, iterations=1000, jacobian=False, tolerance=1e-9, settling=True)
    point, value, names = end.points[0], end.values[0], posterior.readout.names
    gradient = posterior.gradient(point[None], jacobian=False)[0]
    outward = _outward(posterior, point)

    has_run = (point - start) * outward > 12
    is_rising = (
        has_run
        & ~(np.abs(gradient) < 1e-3)
        & (is_outward(point, gradient, posterior.structure.sides) | np.isnan(gradient))
    )
    if is_rising.any() or not np.isfinite(value):
        return NoFiniteMode(f"it grows without limit as {names[np.argmax(is_rising)]} nears its bound")

    if posterior.guide.is_spike(point):
        return NoFiniteMode("it grows without limit as the scatter collapses onto single measurements")

    on_bound = np.zeros(len(point), bool)
    for n in np.flatnonzero((posterior.structure.sides > 0) & (np.abs(gradient) < 1e-3)):
        if posterior.dimension <= 50 or has_run[n]:
            probes = np.tile(point, (6, 1))
            probes[:, n] += outward[n] * np.array([3, -3, -10, -20, -40, -abs(point[n] - start[n])])
            # The far probes only if needed: they can make a differential equation stiff, and so very slow.
            if posterior.log_density(probes[:1], jacobian=False)[0] - value > -1e-6:
                on_bound[n] = posterior.log_density(probes[1:], jacobian=False).min() - value < -1e-3

    gaussian = from_hessian(posterior, point, jacobian=False, free=~on_bound)
    if gaussian.curvature is Curvature.ROUGH and not end.is_done[0]:
        moved = np.abs(point - start) / (np.abs(start) + 1)
        return NoFiniteMode(
            f"it keeps rising as {names[np.argmax(moved)]} moves on, so the search did not come to rest"
        )
    if gaussian.curvature is Curvature.ROUGH and _is_held_back(posterior, gaussian, gradient):
        return UnknownMode("the search stopped against an edge of the density, short of a maximum")
    return Mode(posterior, gaussian, on_bound)


def _outward(posterior: Posterior, point: Floats) -> Floats:
    """For each coordinate, the sign of a move towards its nearer bound; 0 if it has none."""
    return np.where(posterior.structure.sides == 2, np.sign(point), -1.0) * (posterior.structure.sides > 0)


def _is_held_back(posterior: Posterior, rough: Gaussian, gradient: Floats) -> bool:
    """Whether the density still rises here, or ends right beside the point."""
    if np.linalg.norm((gradient * ~posterior.structure.is_stepwise) @ rough.root) > 0.3:
        return True
    if not posterior.has_walls:
        return False
    steps = np.diag(np.sign(gradient) * 1e-4 * (np.abs(rough.centre) + np.abs(rough.centre).mean()))
    return bool(np.isinf(posterior.log_density(rough.centre + steps)).any())
