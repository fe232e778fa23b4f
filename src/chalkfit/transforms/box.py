"""Parameters with fixed bounds, and Stan's map from free coordinates onto them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints

# Beyond these, a logit rounds to 1 and an exponential to 0.
_FURTHEST_UP, _FURTHEST_DOWN = 36.0, -700.0


@dataclass(frozen=True)
class Box:
    lower: Floats
    upper: Floats

    @cached_property
    def sides(self) -> Ints:
        return np.isfinite(self.lower).astype(np.intp) + np.isfinite(self.upper)

    def parameters(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            one_sided = np.where(np.isfinite(self.lower), self.lower + np.exp(points), self.upper - np.exp(points))
            gap = (self.upper - self.lower) / (1 + np.exp(np.abs(points)))
            two_sided = np.where(points < 0, self.lower + gap, self.upper - gap)
        return np.where(self.sides == 0, points, np.where(self.sides == 1, one_sided, two_sided))

    def free(self, parameters: Floats) -> Floats:
        """NaN outside the box. A value on a bound counts as just inside."""
        with np.errstate(all="ignore"):
            above, below = (np.log(gap).clip(min=-700) for gap in (parameters - self.lower, self.upper - parameters))
            one_sided = np.where(np.isfinite(self.lower), above, below)
            return np.where(self.sides == 0, parameters, np.where(self.sides == 1, one_sided, above - below))

    def log_jacobian(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            two_sided = np.log(self.upper - self.lower) - np.abs(points) - 2 * np.log1p(np.exp(-np.abs(points)))
            return np.where(self.sides == 0, 0, np.where(self.sides == 1, points, two_sided)).sum(axis=-1)


def off_the_bounds(points: Floats) -> Floats:
    """A value that rounds to its bound has no finite coordinate. It gets the furthest that does not."""
    return np.nan_to_num(points, nan=np.nan, posinf=_FURTHEST_UP, neginf=_FURTHEST_DOWN)
