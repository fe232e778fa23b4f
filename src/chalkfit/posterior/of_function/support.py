"""The fixed bounds beyond which a user's function returns -inf, found by trying.

Knowing them lets a mode lie on one. Any other edge, such as a < b, stays what it is: a place where the density ends.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.transforms.box import Box

# In units of the parameter's scale. A bound further away would cost more digits than it is worth.
_DISTANCES = 3.0 ** np.arange(-1, 11)
# Enough to close in on neighbouring doubles.
_HALVINGS = 70
_DIGITS_OF_A_DOUBLE = 17
# A bound must hold from other points too: so many, up to so many times a parameter's size from the start.
_WITNESSES, _FURTHEST_WITNESS = 60, 10
# It is tried at a witness's own distance beyond it, and at this share of that. A witness on it counts as this near.
_JUST_BEYOND, _LEAST_GAP = 1e-4, 1e-9


def find_bounds(function: LogPosterior, start: Floats, scales: Floats) -> Box:
    """`scales` say roughly how far each parameter can move from the start before the density changes."""
    rng = np.random.default_rng(0)
    reach = np.maximum(np.abs(start), scales)
    spread = np.geomspace(scales, _FURTHEST_WITNESS * reach, _WITNESSES)
    # With all of many parameters moved at once, hardly a point would lie within the support.
    is_moved = rng.random(spread.shape) < max(0.5, 2 / len(start))
    others = start + spread * is_moved * rng.standard_normal(spread.shape)
    witnesses = np.vstack([start, others[np.isfinite(function(others))]])
    ends = np.array([[_bound(function, witnesses, n, sign * reach[n]) for sign in (-1, 1)] for n in range(len(start))])
    return Box(ends[:, 0], ends[:, 1])


def confirmed(function: LogPosterior, box: Box, witnesses: Floats) -> Box:
    """The box without any bound that can be crossed from one of these points."""
    ends = np.array([box.lower, box.upper])
    for side, n in np.argwhere(np.isfinite(ends)):
        if not _holds(function, witnesses, n, ends[side, n], 2 * side - 1):
            ends[side, n] = (2 * side - 1) * np.inf
    return Box(*ends)


def _bound(function: LogPosterior, witnesses: Floats, n: int, reach: float) -> float:
    start, sign = witnesses[0], np.sign(reach)

    def is_inside(values: Floats) -> np.ndarray:
        return np.isfinite(function(np.where(np.arange(len(start)) == n, values[:, None], start)))

    tried = np.append(start[n], start[n] + reach * _DISTANCES)
    last = np.flatnonzero(is_inside(tried)).max(initial=0)
    if last == len(tried) - 1:
        return sign * np.inf
    inside, outside = tried[last], tried[last + 1]
    for _ in range(_HALVINGS):
        if (middle := (inside + outside) / 2) in (inside, outside):
            break
        inside, outside = (middle, outside) if is_inside(np.array([middle]))[0] else (inside, middle)
    # What the user typed is the number with the fewest digits.
    low, high = sorted((inside, outside))
    roundings = (0.0, *(float(f"{inside:.{digits}e}") for digits in range(_DIGITS_OF_A_DOUBLE)))
    edge = next(value for value in roundings if low <= value <= high)
    # A density that underflows on the way to zero ends at no fixed place, yet zero is a bound.
    candidates = [edge, 0.0] if sign * edge < 0 else [edge]
    return next((value for value in candidates if _holds(function, witnesses, n, value, sign)), sign * np.inf)


def _holds(function: LogPosterior, witnesses: Floats, n: int, bound: float, sign: float) -> bool:
    beyond = np.tile(witnesses, (2, 1))
    gaps = np.abs(witnesses[:, n] - bound) + _LEAST_GAP * abs(bound)
    beyond[:, n] = bound + sign * np.concatenate([_JUST_BEYOND * gaps, gaps])
    return not np.isfinite(function(beyond[sign * (beyond[:, n] - bound) > 0])).any()
