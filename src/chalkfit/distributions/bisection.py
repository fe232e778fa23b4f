"""Bisection of many brackets at once, at any scale."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Bools, Floats

# The signed logarithmic scale is linear within this distance of zero.
_SCALE = 1e-100
# Stands for an infinite end. Divided by _SCALE, it is still a finite float.
_FARTHEST = 1e200
# These leave a bracket that is about 2% of its value wide, and the linear steps narrow that to 2 parts in 1e14.
_LOG_STEPS = 16
_LINEAR_STEPS = 40


def bisect(reached: Callable[[Floats], Bools], lower: Floats, upper: Floats) -> Floats:
    """The least x in each bracket at which `reached` holds. The ends may be infinite."""
    # Halving on a signed logarithmic scale finds 1e-15 as surely as 1e15; the later, linear steps add the digits.
    low, high = (np.clip(end, -_FARTHEST, _FARTHEST) for end in (lower, upper))
    for step in range(_LOG_STEPS + _LINEAR_STEPS):
        if step < _LOG_STEPS:
            log_middle = (np.arcsinh(low / _SCALE) + np.arcsinh(high / _SCALE)) / 2
            middle = np.clip(_SCALE * np.sinh(log_middle), low, high)
        else:
            middle = (low + high) / 2
        holds = reached(middle)
        low, high = np.where(holds, low, middle), np.where(holds, middle, high)
    return high
