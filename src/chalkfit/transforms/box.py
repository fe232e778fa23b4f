"""Parameters whose bounds are fixed numbers, as those of a Python function or of most Stan programs are."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import at_points, data, slot
from chalkfit.expressions import INFINITY, MINUS_INFINITY, Expr, Program
from chalkfit.transforms.bounds import Bounds

# Beyond these, a logit rounds to 1 and an exponential to 0.
_FURTHEST_UP, _FURTHEST_DOWN = 36.0, -700.0


class Box:
    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper = lower, upper
        has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
        self.sides: Ints = has_lower.astype(np.intp) + has_upper
        # Parameters that have the same ends share one formula, with a row for each.
        kinds = has_lower + 2 * has_upper
        self._groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        self._to_parameters = self._compile(lambda bounds, own: bounds.bounded(own)[0])
        self._to_log_slopes = self._compile(lambda bounds, own: bounds.bounded(own)[1])
        self._to_free = self._compile(Bounds.unbounded)

    def parameters(self, points: Floats) -> Floats:
        # Rounding must not carry a value past its bound.
        return self._run(self._to_parameters, points).clip(self.lower, self.upper)

    def free(self, parameters: Floats) -> Floats:
        """NaN outside the box. A value on a bound counts as just inside."""
        points = self._run(self._to_free, parameters)
        return np.where(self.sides > 0, points.clip(_FURTHEST_DOWN, -_FURTHEST_DOWN), points)

    def log_jacobian(self, points: Floats) -> Floats:
        return self._run(self._to_log_slopes, points).sum(axis=-1)

    def _compile(self, formula: Callable[[Bounds, Expr], Expr]) -> Program:
        exprs = []
        for own in self._groups:
            lower = data("lower", self.lower[own]) if np.isfinite(self.lower[own[0]]) else MINUS_INFINITY
            upper = data("upper", self.upper[own]) if np.isfinite(self.upper[own[0]]) else INFINITY
            exprs.append(formula(Bounds(lower, upper), slot("parameter", own)))
        return Program(exprs)

    def _run(self, program: Program, inputs: Floats) -> Floats:
        rows = np.atleast_2d(inputs)
        outputs = np.empty(rows.shape)
        for own, values in zip(self._groups, program.run(at_points(rows)), strict=True):
            outputs[:, own] = values
        return outputs.reshape(inputs.shape)


def off_the_bounds(points: Floats) -> Floats:
    """A value that rounds to its bound has no finite coordinate. It gets the furthest that does not."""
    return np.nan_to_num(points, nan=np.nan, posinf=_FURTHEST_UP, neginf=_FURTHEST_DOWN)
