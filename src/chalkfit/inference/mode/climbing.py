"""Damped Fisher scoring (Levenberg–Marquardt for any likelihood), from many starts at once.

Each iteration tries three dampings for each climber, and keeps the step that ends highest. A damping is added to a
curvature whose diagonal is 1, so one far below 1 gives Newton's step, and one far above a short step up the gradient.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.inference.mode.quadratics import quadratics_at
from chalkfit.inference.mode.steps import along_line, highest_of, settle
from chalkfit.posterior import Density

# As the square of the distance to the top in standard deviations, so a hundredth of one.
_TOLERANCE = 1e-4

# The three steps, in the order in which they are stacked.
_UNDAMPED, _BOLDER, _SAFER = _KINDS_OF_STEP = range(3)
# The damping of the first is just enough to solve with a singular curvature. The others' are factors on the climber's.
_NEXT_TO_NO_DAMPING = 1e-13
_BOLDER_FACTOR = 1 / 8
_SAFER_FACTOR = 2

# A climber's own damping, and the factors on it after each outcome. All were chosen by trial.
_FIRST_DAMPING = 0.1
_FIRST_DAMPING_IF_CAUTIOUS = 100
_AFTER_A_BOLD_GAIN = 0.25
_AFTER_A_SAFE_GAIN = 1.5
_AFTER_NO_GAIN = 16
_LEAST_DAMPING = 1e-12
# If steps a billion times shorter than Newton's gain nothing, the climber is at a kink, a wall or the rounding.
_MOST_DAMPING = 1e9

# The diagonal that the damping multiplies falls to no less than this share in an iteration. That keeps a parameter
# that has just lost its effect from flying off.
_DIAGONAL_REMEMBERED = 0.3
# A step that is straight in a logarithm changes the parameter by at most e^4, or about 50 times.
_LONGEST_LOG_STEP = 4.0

# A climber's pace is a running mean of its gains, in which the latest has this weight. It begins so high that about
# twenty iterations pass before a climber that is a little behind can be given up.
_WEIGHT_OF_LATEST_GAIN = 0.3
_FIRST_PACE = 1e3
# A climber is given up if so many more iterations at its pace (a few times what it has left) would still leave
# it so far below the best. A peak that is lower by 30 needs 1e13 times the volume to matter.
_ITERATIONS_FORESEEN = 300
_HOPELESS_GAP = 30


@dataclass(frozen=True)
class Climb:
    """Where some climbers have got to."""

    points: Floats
    values: Floats
    is_done: Bools  # no step gains any more

    @classmethod
    def empty(cls, dimension: int) -> "Climb":
        return cls(np.empty((0, dimension)), np.empty(0), np.empty(0, bool))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Ints | Bools) -> "Climb":
        return Climb(self.points[which], self.values[which], self.is_done[which])

    def joined(self, other: "Climb") -> "Climb":
        return Climb(
            np.concatenate([self.points, other.points]),
            np.concatenate([self.values, other.values]),
            np.concatenate([self.is_done, other.is_done]),
        )

    def replaced(self, which: Ints, further: "Climb") -> "Climb":
        """With the climbers `which` where `further` has them."""
        rows = np.arange(len(self))
        rows[which] = len(self) + np.arange(len(further))
        return self.joined(further).take(rows)

    def best_first(self) -> "Climb":
        return self.take(np.argsort(-self.values, kind="stable"))


class _Moves(NamedTuple):
    """The best step of each climber."""

    kinds: Ints  # of _KINDS_OF_STEP
    points: Floats
    values: Floats


def climb(
    density: Density,
    starts: Floats,
    *,
    iterations: int,
    jacobian: bool = True,
    tolerance: float = _TOLERANCE,
    fixed: Bools | None = None,
    settling: bool = False,
    cautious: Bools | None = None,
    give_up_below: float | None = None,
) -> Climb:
    """Goes uphill from each start, and never down.

    Args:
        density: What to climb.
        starts: Points × coordinates. One at which the density is zero stays where it is, and is not done.
        iterations: The most steps that a climber takes.
        jacobian: Whether the density includes it.
        tolerance: A climber is done when the square of Newton's step, in standard deviations, is below this.
        fixed: For each start, the coordinates that stay put.
        settling: Whether to solve for the linear parameters after every step, which follows curved valleys.
        cautious: Which starts begin with short steps, and never try an undamped one.
        give_up_below: A climber that has no prospect of reaching this value, or the best climber's if that is
            higher, stops without being done. Without it, none is given up.
    """
    count = len(starts)
    if fixed is None:
        fixed = np.zeros(starts.shape, bool)
    if cautious is None:
        cautious = np.zeros(count, bool)
    fixed = fixed | density.structure.is_stepwise

    points = starts.copy()
    values = density.log_density(points, jacobian)
    damping = np.where(cautious, _FIRST_DAMPING_IF_CAUTIOUS, _FIRST_DAMPING)
    diagonals = np.zeros(points.shape)
    pace = np.full(count, np.inf)
    is_done = np.zeros(count, bool)
    is_active = np.isfinite(values)

    for _ in range(iterations):
        active = np.flatnonzero(is_active)
        if not len(active):
            break
        here = points[active]
        quadratics = quadratics_at(density, here, jacobian, fixed[active])
        remembered = _DIAGONAL_REMEMBERED * diagonals[active]
        diagonals[active] = np.maximum(quadratics.diagonals, remembered)
        steps = quadratics.damped_steps(diagonals[active], _dampings_to_try(damping[active]))
        moves = _best_moves(density, here, steps, cautious[active], jacobian, settling)

        gain = moves.values - values[active]
        has_gained = gain > 0
        points[active[has_gained]] = moves.points[has_gained]
        values[active[has_gained]] = moves.values[has_gained]
        damping[active] = _next_damping(damping[active], has_gained, moves.kinds)
        pace[active] = _next_pace(pace[active], gain)

        with np.errstate(all="ignore"):
            squared_distance = np.abs(np.einsum("sp,sp->s", quadratics.gradient, steps[_UNDAMPED]))
        is_done[active] = (squared_distance < tolerance) | (damping[active] > _MOST_DAMPING)
        is_active &= ~is_done
        if give_up_below is not None:
            prospect = values + _HOPELESS_GAP + _ITERATIONS_FORESEEN * pace
            is_active &= prospect > max(give_up_below, values.max())
    return Climb(points, values, is_done)


def _dampings_to_try(damping: Floats) -> Floats:
    return np.stack([np.full(len(damping), _NEXT_TO_NO_DAMPING), damping * _BOLDER_FACTOR, damping * _SAFER_FACTOR])


def _best_moves(
    density: Density, here: Floats, steps: Floats, cautious: Bools, jacobian: bool, settling: bool
) -> _Moves:
    """Each step is tried straight in the parameters as written and, if any has a bound, straight in the coordinates."""
    sides = density.structure.sides
    tried = along_line(here, steps, sides)
    if sides.any():
        shortened = np.where(sides > 0, steps.clip(-_LONGEST_LOG_STEP, _LONGEST_LOG_STEP), steps)
        tried = np.concatenate([tried, here + shortened])
    kinds = np.arange(len(tried)) % len(_KINDS_OF_STEP)

    heights = density.log_density(tried.reshape(-1, here.shape[1]), jacobian).reshape(len(tried), -1)
    is_forbidden = (kinds == _UNDAMPED)[:, None] & cautious
    best, points, values = highest_of(tried, np.where(is_forbidden, -np.inf, heights))
    moves = _Moves(kinds[best], points, values)
    return _settled(density, moves, tried[_BOLDER], jacobian) if settling else moves


def _settled(density: Density, moves: _Moves, bolder: Floats, jacobian: bool) -> _Moves:
    """The bolder step competes again, since it may be the better one once the linear parameters have followed."""
    settled, heights = settle(density, np.concatenate([moves.points, bolder]), jacobian)
    best, points, values = highest_of(settled.reshape(2, *bolder.shape), heights.reshape(2, -1))
    return _Moves(np.where(best == 0, moves.kinds, _BOLDER), points, values)


def _next_damping(damping: Floats, has_gained: Bools, kinds: Ints) -> Floats:
    after_a_gain = np.where(kinds == _SAFER, _AFTER_A_SAFE_GAIN, _AFTER_A_BOLD_GAIN)
    return np.maximum(damping * np.where(has_gained, after_a_gain, _AFTER_NO_GAIN), _LEAST_DAMPING)


def _next_pace(pace: Floats, gain: Floats) -> Floats:
    """The pace is infinite before the first step."""
    running_mean = (1 - _WEIGHT_OF_LATEST_GAIN) * pace + _WEIGHT_OF_LATEST_GAIN * np.maximum(gain, 0)
    return np.where(np.isinf(pace), _FIRST_PACE, running_mean)
