"""The mode of the density in the parameters as written, and its Gaussian error bars."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.peaks.climbing import climb, is_outward
from chalkfit.inference.peaks.gaussian import Gaussian, from_hessian
from chalkfit.inference.peaks.search import Search
from chalkfit.posterior import Posterior


@dataclass(frozen=True)
class Mode:
    gaussian: Gaussian  # in free coordinates, with those on a bound held fixed
    on_bound: Bools
    values: Floats  # of every quantity
    # How every quantity moves along the Gaussian's axes; NaN where it has no error bar.
    root: Floats

    @property
    def is_singular(self) -> bool:
        return self.gaussian.source == "fisher"

    @property
    def sd(self) -> Floats:
        return np.linalg.norm(self.root, axis=1)


@dataclass(frozen=True)
class NoMode:
    reason: str  # follows "The density has no finite mode: "


class UnknownMode(NoMode):
    """A mode may exist, but cannot be given. The reason follows "No mode is given: "."""


def find_mode(posterior: Posterior, search: Search) -> Mode | NoMode:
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


def mode_near(posterior: Posterior, start: Floats) -> Mode | NoMode:
    end = climb(posterior, start[None], iterations=20, jacobian=False, tolerance=1e-9)
    if not end.is_done[0] and np.abs(end.points[0] - start)[posterior.sides > 0].max(initial=0) < 3:
        # Scoring is slow where the information is only roughly known, as under truncation.
        top = from_hessian(posterior, end.points[0], jacobian=False)
        if top.source == "hessian":
            end = climb(posterior, top.centre[None], iterations=5, jacobian=False, tolerance=1e-7)
    if not end.is_done[0]:
        end = climb(posterior, end.points, iterations=1000, jacobian=False, tolerance=1e-9, settling=True)
    point, value, names = end.points[0], end.values[0], posterior.names
    gradient = posterior.gradient(point[None], jacobian=False)[0]
    outward = np.where(posterior.sides == 2, np.sign(point), -1.0) * (posterior.sides > 0)

    has_run = (point - start) * outward > 12
    is_rising = (
        has_run & ~(np.abs(gradient) < 1e-3) & (is_outward(point, gradient, posterior.sides) | np.isnan(gradient))
    )
    if is_rising.any() or not np.isfinite(value):
        return NoMode(f"it grows without limit as {names[np.argmax(is_rising)]} nears its bound")

    if posterior.is_spike(point):
        return NoMode("it grows without limit as the scatter collapses onto single measurements")

    on_bound = np.zeros(len(point), bool)
    for n in np.flatnonzero((posterior.sides > 0) & (np.abs(gradient) < 1e-3)):
        if posterior.dimension <= 50 or has_run[n]:
            probes = np.tile(point, (6, 1))
            probes[:, n] += outward[n] * np.array([3, -3, -10, -20, -40, -abs(point[n] - start[n])])
            # The far probes only if needed: they can make a differential equation stiff, and so very slow.
            if posterior.log_density(probes[:1], jacobian=False)[0] - value > -1e-6:
                on_bound[n] = posterior.log_density(probes[1:], jacobian=False).min() - value < -1e-3

    gaussian = from_hessian(posterior, point, jacobian=False, free=~on_bound)
    if gaussian.source == "fisher" and not end.is_done[0]:
        moved = np.abs(point - start) / (np.abs(start) + 1)
        return NoMode(f"it keeps rising as {names[np.argmax(moved)]} moves on, so the search did not come to rest")
    if gaussian.source == "fisher" and _is_held_back(posterior, gaussian, gradient):
        return UnknownMode("the search stopped against an edge of the density, short of a maximum")
    centre = np.where(on_bound, np.copysign(np.inf, outward), gaussian.centre)
    values = posterior.values(centre[None])[0]
    return Mode(gaussian, on_bound, values, _propagate(posterior, gaussian, on_bound, outward))


def _is_held_back(posterior: Posterior, rough: Gaussian, gradient: Floats) -> bool:
    """Whether the density still rises here, or ends right beside the point."""
    if np.linalg.norm((gradient * ~posterior.is_stepwise) @ rough.root) > 0.3:
        return True
    if not posterior.has_walls:
        return False
    steps = np.diag(np.sign(gradient) * 1e-4 * (np.abs(rough.centre) + np.abs(rough.centre).mean()))
    return bool(np.isinf(posterior.log_density(rough.centre + steps)).any())


def _propagate(posterior: Posterior, gaussian: Gaussian, on_bound: Bools, outward: Floats) -> Floats:
    """The delta method."""
    centre, root = gaussian.centre, gaussian.root
    if gaussian.source == "fisher" or not root.size:
        return np.full((len(posterior.quantities), 1), np.nan)
    values, moved = posterior.values(centre[None])[0], np.full((len(posterior.quantities), root.shape[1]), np.nan)
    is_open = np.ones(len(moved), bool)
    with np.errstate(all="ignore"):
        # A longer step is needed where a value has so many digits that a short one is lost in its rounding.
        for step in (3e-3, 0.1, 10):
            steps = np.minimum(step, min(step, 0.1) / np.abs(root[posterior.sides > 0]).max(axis=0, initial=0))
            offsets = (root * steps).T
            changes = (posterior.values(centre + offsets) - posterior.values(centre - offsets)).T
            moved[is_open] = (changes / (2 * steps))[is_open]
            is_open &= np.linalg.norm(changes, axis=1) < 1e3 * np.spacing(np.abs(values))
            # What is derived from such a parameter inherits its rounding.
            is_open[len(centre) :] |= is_open[: len(centre)][~on_bound].any()
            if not is_open.any():
                break
        if on_bound.any():
            # What depends on a parameter at its bound has no Gaussian error either.
            inward = np.where(on_bound, np.where(posterior.sides == 2, 0, centre - 25 * outward), centre)
            moved[posterior.values(inward[None])[0] != posterior.values(centre[None])[0]] = np.nan
    return moved
