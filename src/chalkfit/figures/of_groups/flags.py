"""How figures of many groups mark those that are flagged: by a sign as well as by a colour."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from chalkfit.arrays import Floats
from chalkfit.batch.fits import Flag
from chalkfit.figures.canvas import INK, ORANGE, VERMILION
from chalkfit.figures.scales import Scale

_SIGN = 0.62  # of its badge's width
_BADGE_IN_A_LEGEND = 9  # points
# A flagged group's values stretch a scale only if they lie within so many times the range of the others.
_REACH = 2


class Badge(NamedTuple):
    label: str
    sign: str
    shape: str
    colour: str
    ink: str
    tint: str  # of the group's panel


BADGES: dict[Flag, Badge] = {
    "no fit": Badge("no fit", "?", "s", INK, "white", "#e4e4e4"),
    "fail": Badge("failed: do not trust", "×", "s", VERMILION, "white", "#fadfcd"),
    "warn": Badge("warning", "!", "o", ORANGE, "black", "#fdf3d7"),
    "no signal": Badge("no signal", "–", "o", "#6b6b6b", "white", "#f4f4f4"),
}


def draw_badges(ax: Axes, places: Floats, flags: Sequence[Flag], size: float, **style: Any) -> None:
    """`places` has an x and a y for each flag. `size` is in points."""
    for flag, badge in BADGES.items():
        if len(own := places[[other == flag for other in flags]]):
            for layer in _layers(badge, size):
                ax.plot(*own.T, **layer, **style, zorder=5, clip_on=False, gid=flag)


def badge_entries(flags: Sequence[Flag]) -> dict[str, Any]:
    """For the legend, with the number of groups that have each."""
    return {
        f"{badge.label} ({count:,})": tuple(Line2D([], [], **layer) for layer in _layers(badge, _BADGE_IN_A_LEGEND))
        for flag, badge in BADGES.items()
        if (count := flags.count(flag))
    }


def _layers(badge: Badge, size: float) -> list[dict[str, Any]]:
    return [
        {"linestyle": "", "marker": badge.shape, "ms": size, "mfc": badge.colour, "mec": "white", "mew": 0.4},
        {"linestyle": "", "marker": _outline(badge.sign), "ms": _SIGN * size, "mfc": badge.ink, "mew": 0},
    ]


@functools.cache
def _outline(sign: str) -> Path:
    """A marker that is given as text would go through the parser of mathematics, which is not safe for threads."""
    path = TextPath((0, 0), sign, prop=FontProperties(family="DejaVu Sans", weight="bold"))
    box = path.get_extents()
    return Path(np.asarray(path.vertices) - box.get_points().mean(axis=0), path.codes)


def scale_among(values: Sequence[Floats], flags: Sequence[Flag], is_log: bool) -> Scale:
    """Covers each group's values, but for wild ones in a few flagged groups, which would flatten all the others."""
    shown = [own[np.isfinite(own) & ((own > 0) | (not is_log))] for own in values]
    every = np.concatenate([np.empty(0), *shown])
    sound = [own for own, flag in zip(shown, flags, strict=True) if flag == "ok" and len(own)]
    with_signal = sum(flag != "no signal" and len(own) > 0 for own, flag in zip(shown, flags, strict=True))
    if len(sound) > 1 and 2 * len(sound) >= with_signal:
        widest = Scale.of(np.concatenate(sound), is_log).widened(_REACH)
        every = every[widest.holds(every)]
    return Scale.of(every, is_log)
