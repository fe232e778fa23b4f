"""A scale for cells that have no axes of their own: where values go, and the ticks that axes would have."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from chalkfit.arrays import Floats
from chalkfit.figures.scales import Scale

MARGIN = 0.07  # of the range, at each end. It keeps marks off the frame of a small cell.


class Ruler(NamedTuple):
    share_of: Callable[[Floats], Floats]  # 0 at the start of the axis and 1 at its end
    ticks: list[tuple[float, str]]  # the share and the label of each
    factor: str  # what the labels leave out, such as 1e6


def rulers_for(scales: Sequence[Scale], ticks: int) -> list[Ruler]:
    """Each is read off real axes, so it agrees with every other figure."""
    ax = Figure().add_subplot()
    rulers = {}
    for scale in dict.fromkeys(scales):
        ax.set_yscale("linear")
        scale.apply(ax, "y", MARGIN, ticks)
        share_of = _between(ax.yaxis.get_transform().transform, np.array(ax.get_ylim()), scale)
        values, formatter = ax.yaxis.get_majorticklocs(), ax.yaxis.get_major_formatter()
        marks = zip(share_of(values).tolist(), formatter.format_ticks(list(values)), strict=True)
        rulers[scale] = Ruler(share_of, [mark for mark in marks if 0 <= mark[0] <= 1], formatter.get_offset())
    return [rulers[scale] for scale in scales]


def _between(forward: Callable[[Floats], Floats], limits: Floats, scale: Scale) -> Callable[[Floats], Floats]:
    start, end = forward(limits)

    def share_of(values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            shares = (np.ravel(forward(np.asarray(values, float))) - start) / (end - start)
        return np.where(np.isnan(values), np.nan, shares) if scale.is_log else shares

    return share_of
