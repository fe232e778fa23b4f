"""Where a curve with states turns or jumps. Doses and oscillations put these closer together than the standards are."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats

_POINTS = 4000  # enough for some hundreds of doses
# A step that is so many times the larger of its neighbours may hold a jump.
_STEEPER = 4
_HALVINGS = 30  # leave a gap of 2e-13 of the range, which is still many times the rounding
_LEAST_SHARE_IN_THE_GAP = 0.5  # of the step, where it is a jump and not just steep
_NEGLIGIBLE = 1e-4  # of the curve's height: well above the error of a solution


class Landmarks(NamedTuple):
    points: Floats  # each turn, and both sides of each jump
    jumps: Floats  # the left side of each


def find_landmarks(curve: Callable[[Floats], Floats], low: float, high: float) -> Landmarks:
    xs = np.linspace(low, high, _POINTS)
    heights = np.nan_to_num(curve(xs))
    steps = np.diff(heights)
    negligible = _NEGLIGIBLE * np.ptp(heights)
    turns = 1 + np.flatnonzero((steps[:-1] * steps[1:] < 0) & (np.abs(heights[1:-1] - heights[0]) > negligible))

    sizes = np.pad(np.abs(steps), 1)
    steep = np.flatnonzero(sizes[1:-1] > np.maximum(_STEEPER * np.maximum(sizes[:-2], sizes[2:]), negligible))
    left, right, at_left, at_right = xs[steep], xs[steep + 1], heights[steep], heights[steep + 1]
    for _ in range(_HALVINGS if len(steep) else 0):
        middle = (left + right) / 2
        at_middle = np.nan_to_num(curve(middle))
        is_before = np.abs(at_middle - at_left) < np.abs(at_middle - at_right)
        left, at_left = np.where(is_before, middle, left), np.where(is_before, at_middle, at_left)
        right, at_right = np.where(is_before, right, middle), np.where(is_before, at_right, at_middle)
    is_jump = np.abs(at_right - at_left) > _LEAST_SHARE_IN_THE_GAP * np.abs(steps[steep])
    return Landmarks(np.concatenate([xs[turns], left[is_jump], right[is_jump]]), left[is_jump])
