"""Where a density ends."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats

_HALVINGS = 40  # which leave a trillionth of the distance


def edge_between(log_density: Callable[[Floats], Floats], inside: Floats, outside: Floats) -> tuple[Floats, float]:
    """The point just beyond the edge, and the log density just within it. It must be finite `inside`."""
    height = log_density(inside[None])[0]
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        value = log_density(middle[None])[0]
        if np.isfinite(value):
            inside, height = middle, value
        else:
            outside = middle
    return outside, float(height)
