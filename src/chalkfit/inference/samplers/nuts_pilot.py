"""What a few draws tell NUTS about a large posterior, where a wasted attempt would take many seconds."""

import math
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.mode.level_axes import LevelAxes

# Among hundreds of coordinates, chance alone makes the scatter of a pilot's draws up to about so many times too wide.
_WIDER_BY_CHANCE = 1.5
# For each standard deviation of the widest coordinate, a path may last from this long to twice as long. Its draw is
# then about a quarter of an orbit from its start, and so independent of it.
_DURATION = 1.7


def widened(shape: Gaussian, points: Floats) -> Gaussian | None:
    """Stretched along each coordinate in which the points clearly scatter further. None if there is none."""
    scatter = points.std(axis=0)
    is_too_narrow = scatter > _WIDER_BY_CHANCE * shape.sd
    if not is_too_narrow.any():
        return None
    axes = shape.axes
    if not isinstance(axes, LevelAxes):
        return replace(shape, axes=_stretched(axes, scatter, np.flatnonzero(is_too_narrow)))
    shared = axes.shared_places
    axes = replace(axes, shared=_stretched(axes.shared, scatter, shared[is_too_narrow[shared]]))
    # A level that is still too narrow gets the missing variance for itself alone.
    missing = np.where(is_too_narrow, np.maximum(scatter**2 - axes.sd**2, 0), 0)
    growth = np.sqrt(1 + missing[axes.places] / np.square(axes.own).sum(axis=2))
    return replace(shape, axes=replace(axes, own=axes.own * growth[..., None]))


def _stretched(root: Floats, scatter: Floats, coordinates: Ints) -> Floats:
    root = root.copy()
    for coordinate in coordinates:
        # The other coordinates follow as far as they are correlated with it, so that a ridge keeps its direction.
        sd = np.linalg.norm(root[coordinate])
        axis = root[coordinate] / sd
        root += max(scatter[coordinate] / sd - 1, 0) * np.outer(root @ axis, axis)
    return root


def sufficient_depth(shape: Gaussian, points: Floats, step_size: float) -> int:
    """How often a path need double.

    In hundreds of coordinates, NUTS turns only after a half to a whole orbit. Its draws then alternate from side to
    side at much the same distance, which is twice the work, and tells less of spreads and tails.
    """
    widest = max((points.std(axis=0) / shape.sd).max(), 1)
    return max(1, math.ceil(math.log2(_DURATION * widest / step_size)))
