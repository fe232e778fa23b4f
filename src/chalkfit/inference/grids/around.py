"""Given axes for angles. One that covers an arc decides the window; one that goes right round follows it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.windows import Window, wrapped
from chalkfit.settings import Settings

# An axis goes right round if so many of its steps close the circle. An arc then has room for a step past each end,
# which is how a grid finds that it cuts the posterior off.
_STEPS_TO_CLOSE = 2
# As a share of a turn: more than rounding, and too little to hold any mass.
_INSIDE_BY = 1e-9


def windows_for_axes(
    bound: BoundModel, windows: Mapping[str, Window], axes: Mapping[str, ArrayLike]
) -> dict[str, Window]:
    """The windows, but centred on each axis that covers only an arc."""
    starts = {name: list(window.starts) for name, window in windows.items()}
    for name, level, _, axis in _axes_of_angles(bound, axes):
        turn = windows[name].turn
        if not _goes_round(axis, turn):
            starts[name][level] = float(axis[0] + axis[-1] - turn) / 2
    return {name: Window(tuple(starts[name]), window.turn) for name, window in windows.items()}


def with_axes_in_windows(settings: Settings, bound: BoundModel) -> Settings:
    """Each axis that goes right round keeps its places on the circle, but starts at the seam."""
    if settings.axes is None:
        return settings
    axes = dict(settings.axes)
    for name, level, label, axis in _axes_of_angles(bound, settings.axes):
        start, turn = bound.windows[name].starts[level], bound.windows[name].turn
        if _goes_round(axis, turn):
            # From a turn on, points would fall on earlier ones or between them.
            once_round = axis[axis < axis[0] + turn - (axis[1] - axis[0]) / 2]
            axes[label] = _from_seam_to_seam(wrapped(once_round, start, turn), start, turn)
    return replace(settings, axes=axes)


def _from_seam_to_seam(points: Floats, start: float, turn: float) -> Floats:
    """With a point on each end, so that no sliver of the circle is left out. The ends themselves have no coordinate."""
    margin = _INSIDE_BY * turn
    first, last = start + margin, start + turn - margin
    inner = points[(first + margin < points) & (points < last - margin)]
    return np.concatenate([[first], np.sort(inner), [last]])


def _goes_round(axis: Floats, turn: float) -> bool:
    longest_end_step = max(axis[1] - axis[0], axis[-1] - axis[-2])
    return bool(axis[-1] - axis[0] + _STEPS_TO_CLOSE * longest_end_step >= turn)


def _axes_of_angles(bound: BoundModel, axes: Mapping[str, ArrayLike]) -> Iterator[tuple[str, int, str, Floats]]:
    """Each with its parameter, its level and its label. Faulty axes are left for the grid to explain."""
    for name in bound.windows:
        for level, label in enumerate(bound.layout.labels(bound.model.parameters[name])):
            try:
                axis = np.asarray(axes[label], dtype=float)
            except (KeyError, TypeError, ValueError):
                continue
            if axis.ndim == 1 and len(axis) > 1 and np.isfinite(axis).all() and (np.diff(axis) > 0).all():
                yield name, level, label, axis
