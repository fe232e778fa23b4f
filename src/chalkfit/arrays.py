"""Names for the kinds of NumPy array that signatures mention."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# Numbers in one block of a long computation: 16 MB, so that a dozen intermediate arrays of that size do no harm.
BLOCK_VALUES = 2_000_000


def in_blocks(count: int, values_each: int, most_values: int = BLOCK_VALUES) -> list[slice]:
    """Cuts `count` items into runs that each hold at most `most_values`, or else one item."""
    step = max(1, most_values // max(values_each, 1))
    return [slice(first, first + step) for first in range(0, count, step)]
