"""The stretch of numbers, one turn long, in which an angle is fitted and reported.

A prior that is flat over a full turn is the same wherever the circle is cut open, and so is the evidence.
"""

from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import data
from chalkfit.distributions import UNIFORM
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import Expr, constant
from chalkfit.expressions.intervals import Interval, open_interval

# The ends of a window are one place on the circle. They cut nothing off, so there is no prior to widen.
_ON_A_CIRCLE = replace(UNIFORM, traits=replace(UNIFORM.traits, has_chosen_edges=False))


@dataclass(frozen=True)
class Window:
    starts: tuple[float, ...]  # one for each level
    turn: float  # in the angle's own units, such as 360 or 24

    @property
    def range(self) -> Interval:
        """What every level lies within."""
        return open_interval(min(self.starts), max(self.starts) + self.turn)

    def prior(self, name: str) -> Member:
        """With one row for each level."""
        starts = np.array(self.starts)
        return Member(_ON_A_CIRCLE, (_by_level(f"{name}_from", starts), _by_level(f"{name}_to", starts + self.turn)))

    def of_level(self, level: int) -> "Window":
        return Window((self.starts[level],), self.turn)


def wrapped(angles: Floats, starts: Floats | float, turn: Floats | float) -> Floats:
    """The same places on the circle, within a turn above `starts`. Values that lie there already keep every digit."""
    return angles - turn * np.floor((angles - starts) / turn)


def _by_level(name: str, values: Floats) -> Expr:
    return data(name, values) if np.ptp(values) else constant(values[0])
