"""Bisection of many brackets at once, at any scale."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Bools, Floats

_SCALE = 1e-100


def bisect(reached: Callable[[Floats], Bools], lower: Floats, upper: Floats) -> Floats:
    """The least x in each bracket at which `reached` holds. The ends may be infinite."""
    # Halving on a signed logarithmic scale finds 1e-15 as surely as 1e15; the later, linear steps add the digits.
    low, high = (np.clip(end, -1e200, 1e200) for end in (lower, upper))
    for step in range(56):
        if step < 16:
            middle = np.clip(_SCALE * np.sinh((np.arcsinh(low / _SCALE) + np.arcsinh(high / _SCALE)) / 2), low, high)
        else:
            middle = (low + high) / 2
        holds = reached(middle)
        low, high = np.where(holds, low, middle), np.where(holds, middle, high)
    return high
