"""Names for the kinds of NumPy array that signatures mention, and ways to lay arrays out."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# One array per parameter, which broadcast against each other. On a grid each varies along few axes.
Axes = Sequence[Floats]

# Numbers in one block of a long computation: 16 MB, so that a dozen intermediate arrays of that size do no harm.
BLOCK_VALUES = 2_000_000
# Few enough for the processor's cache, and enough to outweigh Python's overhead.
CACHED_VALUES = 1 << 16


def in_blocks(count: int, values_each: int, most_values: int = BLOCK_VALUES) -> list[slice]:
    """Cuts `count` items into runs that each hold at most `most_values`, or else one item."""
    step = max(1, most_values // max(values_each, 1))
    return [slice(first, first + step) for first in range(0, count, step)]


def by_blocks(work: Callable[[Floats], Floats], points: Floats) -> Floats:
    """For work that maps each point to another. Its intermediate arrays then stay in the cache."""
    if points.size <= CACHED_VALUES:
        return work(points)
    found = np.empty(points.shape)
    for block in in_blocks(len(points), points.shape[1], CACHED_VALUES):
        found[block] = work(points[block])
    return found


def spanned_by(axes: Axes) -> Floats:
    """Every point of the axes, as an array of shape (count, dimension)."""
    return np.stack(np.broadcast_arrays(*axes)).reshape(len(axes), -1).T


def combined(first: Ints, *others: Ints | Floats) -> Ints:
    """A number for each combination that occurs, from 0. The first changes most slowly."""
    found = np.unique(first, return_inverse=True)[1]
    for other in others:
        distinct, codes = np.unique(other, return_inverse=True)
        found = np.unique(found * len(distinct) + codes, return_inverse=True)[1]
    return found


def evenly_from(items: NDArray[Any], count: int) -> NDArray[Any]:
    """So many, each from the middle of an equal stretch of them. They repeat if there are fewer."""
    return items[((np.arange(count) + 0.5) * len(items) / count).astype(np.intp)]
