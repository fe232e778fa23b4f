"""Derivatives by differences, for densities that are known only by their values or their gradients.

Each step is sized by trial to a small share of a standard deviation, so the parameters' units do not matter.
"""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.scaling import unit_diagonal

# From an array of points to an array with a row for each.
Batched = Callable[[Floats], Floats]

# In standard deviations: far above the noise of an ODE solver, and too short to feel a posterior's skew.
VALUE_STEP = 0.02
_GRADIENT_STEP = 1e-3
# The rest were chosen by trial. A step starts as the first, and is resized so often, by at most this factor each time.
_FIRST_STEP, _TRIALS, _LARGEST_RESIZE = 1e-4, 14, 1e3
# It is good enough within about a factor of two. This is that factor's logarithm.
_CLOSE_ENOUGH = 0.7
# A step that leaves the support counts as this many times too long, and no later one may be more than this share of it.
_EXCESS_IF_BLOCKED, _SHARE_IF_BLOCKED = 30, 1 / 8
# Relative to the coordinate, the shortest and the longest step; and the shortest of all, whose square is a number.
_SHORTEST, _LONGEST, _TINY = 1e-13, 1e6, 1e-150
_LONGEST_LOG_STEP = 0.1
# Far from the mode the density is huge, so a bend must exceed this share of it. On a slope a step may change the
# density by so many times the bend that is aimed at.
_ROUNDING, _LARGEST_SLOPE = 1e-8, 1e4
# An entry of a scaled curvature beyond this is noise from a diagonal that is nearly zero.
_LARGEST_ENTRY = 1e3


class Differences:
    """Remembers its steps, since the next point mostly needs about the same.

    Coarse steps give the average curvature of a density with kinks, whose own is either zero or infinite.
    """

    def __init__(self, sides: Ints, is_coarse: bool = False) -> None:
        self._sides = sides
        self._value_step, self._gradient_step = (1.0, 1.0) if is_coarse else (VALUE_STEP, _GRADIENT_STEP)
        self._longest_log_step = 1.0 if is_coarse else _LONGEST_LOG_STEP
        self.steps = np.full(len(sides), _FIRST_STEP)

    def along_axes(self, density: Batched, point: Floats, value: float) -> tuple[Floats, Floats]:
        """The density one step above the point and one step below, in each coordinate."""
        wanted = max(self._value_step**2, _ROUNDING * abs(value))

        def measure(offsets: Floats, _: Ints) -> tuple[Floats, Floats]:
            above, below = np.split(density(np.vstack([point + offsets, point - offsets])), 2)
            by_bend = np.sqrt(np.abs(above + below - 2 * value) / wanted)
            by_slope = abs(above - below) / wanted / _LARGEST_SLOPE
            return np.stack([above, below], axis=1), np.maximum(by_bend, by_slope)

        above, below = self._sized(point, measure).T
        return above, below

    def of_values(self, density: Batched, point: Floats, with_curvature: bool) -> tuple[Floats, Floats]:
        """The gradient, to fourth order, and if wanted minus the Hessian, to second order."""
        size, value = len(point), density(point[None])[0]
        if not np.isfinite(value):
            return np.full(size, np.nan), np.full((size, size), np.nan)
        above, below = self.along_axes(density, point, value)
        steps, offsets = self.steps, np.diag(self.steps)
        with np.errstate(all="ignore"):
            inner = np.subtract(*np.split(density(np.vstack([point + offsets / 2, point - offsets / 2])), 2))
            gradient = (8 * inner - (above - below)) / (6 * steps)
            bends = above + below - 2 * value
            hessian = np.diag(bends)
            if with_curvature:
                i, j = np.triu_indices(size, 1)
                pairs = offsets[i] + offsets[j]
                both = np.add(*np.split(density(np.vstack([point + pairs, point - pairs])), 2))
                hessian[i, j] = hessian[j, i] = (both - 2 * value - bends[i] - bends[j]) / 2
            return gradient, -hessian / steps[:, None] / steps

    def of_gradient(self, gradient: Batched, point: Floats) -> tuple[Floats, Floats]:
        """The gradient and minus the Hessian."""
        here = gradient(point[None])[0]
        if not np.isfinite(here).all():
            return here, np.full((len(point), len(point)), np.nan)

        def measure(offsets: Floats, which: Ints) -> tuple[Floats, Floats]:
            changes = (gradient(point - offsets) - gradient(point + offsets)) / 2
            own = changes[np.arange(len(which)), which]
            return changes, np.sqrt(np.abs(own) * self.steps[which]) / self._gradient_step

        with np.errstate(all="ignore"):
            curvature = self._sized(point, measure) / self.steps[:, None]
            return here, (curvature + curvature.T) / 2

    def _sized(self, point: Floats, measure: Callable[[Floats, Ints], tuple[Floats, Floats]]) -> Floats:
        """`measure` gives a row for each offset, and how many times too long that step is."""
        shortest = np.maximum(_SHORTEST * (np.abs(point) + (self._sides > 0)), _TINY)
        longest = np.where(self._sides > 0, self._longest_log_step, _LONGEST * (np.abs(point) + 1))
        which, wanted = np.arange(len(point)), self.steps
        rows: dict[int, Floats] = {}
        for _ in range(_TRIALS):
            # Steps that the point can take exactly.
            self.steps = self.steps.copy()
            self.steps[which] = (point[which] + wanted.clip(shortest[which], longest[which])) - point[which]
            with np.errstate(all="ignore"):
                found, excess = measure(np.diag(self.steps)[which], which)
            rows.update(zip(which.tolist(), found, strict=True))
            is_blocked = ~np.isfinite(excess)
            longest[which[is_blocked]] = np.maximum(self.steps[which] * _SHARE_IF_BLOCKED, shortest[which])[is_blocked]
            excess = np.where(is_blocked, _EXCESS_IF_BLOCKED, excess).clip(1 / _LARGEST_RESIZE, _LARGEST_RESIZE)
            wanted = (self.steps[which] / excess).clip(shortest[which], longest[which])
            again = np.abs(np.log(wanted / self.steps[which])) > _CLOSE_ENOUGH
            which, wanted = which[again], wanted[again]
            if not len(which):
                break
        self.steps = np.where(np.isfinite(self.steps), self.steps, _FIRST_STEP)
        return np.array(list(rows.values()))


def turned_downward(curvature: Floats) -> Floats:
    """A positive semi-definite stand-in: the same matrix with its eigenvalues made positive, whatever its scales."""
    curvature = np.where(np.isfinite(curvature), curvature, 0)
    scaled, units = unit_diagonal(curvature, np.abs(np.diagonal(curvature)))
    strengths, axes = np.linalg.eigh(scaled.clip(-_LARGEST_ENTRY, _LARGEST_ENTRY))
    with np.errstate(all="ignore"):
        return (axes * np.abs(strengths)) @ axes.T / units[:, None] / units
