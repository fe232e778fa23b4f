"""Where along x a curve is computed: evenly, on both sides of its jumps, and more closely where it bends."""

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.figures.scales import Scale

PLACES = 90  # spread evenly along a curve as wide as the figure
NO_EVENTS: Floats = np.empty(0)
_FINE_PLACES = 2000  # Further places are chosen among these, which are closer than a figure's dots.
# A line may miss its curve by this share of the curve's height, divided by the even places. That is less than a dot.
_MISS = 0.1
# A curve whose range is a smaller share of its height is flat, but for rounding.
_FLAT = 1e-9
# In multiples of the even places: refining stops past so many, and only so many events get places.
_MOST_PLACES, _MOST_EVENTS = 12, 12
# As shares of the axis: how far from an event its two sides are, and where a rise too fast for the fine places may end.
_BESIDE, _SOON_AFTER = 1e-9, np.logspace(-8, -3.5, 10)
# In units of a log axis's threshold: the two ends of the stretch that stands for zero, and a place for the gap.
_PLACES_OF_ZERO = (-0.25, 0.25, 0.5)


def places_on(scale: Scale, count: int, heights_at: Callable[[Floats], Floats], events: Floats = NO_EVENTS) -> Floats:
    """`count` even places, and those that it takes for straight lines between them to follow some curves.

    `heights_at` gives a row for each curve, on the scale on which it is drawn. At `events`, of which the first
    matter most, they may jump.
    """
    ends = scale.forward(np.array([scale.low, scale.high]))
    width = np.ptp(ends)
    at = scale.forward(events[scale.holds(events)])
    at = at[np.sort(np.unique(at, return_index=True)[1])][: _MOST_EVENTS * count, None]
    beside, soon_after = (scale.back(at + width * shares) for shares in (np.array([-_BESIDE, _BESIDE]), _SOON_AFTER))

    def on_axis(*parts: Floats) -> Floats:
        return np.unique(np.concatenate([part.ravel() for part in parts]).clip(scale.low, scale.high))

    required = on_axis(scale.spaced(count), beside)
    fine = on_axis(required, scale.spaced(_FINE_PLACES), soon_after)
    is_kept = np.isin(fine, required)
    along, heights = scale.forward(fine), _as_shares(heights_at(fine))
    while is_kept.sum() < len(required) + _MOST_PLACES * count:
        misses = _misses(along, heights, is_kept)
        stretch = np.cumsum(is_kept) - 1
        worst = np.maximum.reduceat(misses, np.flatnonzero(is_kept))
        wanted = np.flatnonzero((misses == worst[stretch]) & (misses > _MISS / count))
        if not len(wanted):
            break
        is_kept[wanted[np.unique(stretch[wanted], return_index=True)[1]]] = True
    return fine[is_kept]


def _as_shares(heights: Floats) -> Floats:
    """Of each curve's range. Where one has no value it is put below that, so that its ends are found as jumps are."""
    is_known = np.isfinite(heights)
    heights, is_known = heights[is_known.any(axis=1)], is_known[is_known.any(axis=1)]
    low = heights.min(axis=1, where=is_known, initial=np.inf, keepdims=True)
    high = heights.max(axis=1, where=is_known, initial=-np.inf, keepdims=True)
    with np.errstate(all="ignore"):
        shares = (heights - low) / np.maximum(high - low, _FLAT * np.abs(high))
    return np.where(is_known, np.nan_to_num(shares), -1)


def _misses(along: Floats, heights: Floats, is_kept: Bools) -> Floats:
    """At each place, the most by which lines between the kept ones miss any of the curves."""
    found = np.zeros(len(along))
    for curve in heights:
        found = np.maximum(found, np.abs(curve - np.interp(along, along[is_kept], curve[is_kept])))
    return np.where(is_kept, 0, found)


def with_zero(scale: Scale, places: Floats) -> tuple[Floats, Floats]:
    """Where to compute a curve, and where to draw it. The zero of a log axis gets a short stretch of its own."""
    if not scale.has_zero:
        return places, places
    of_zero = np.array(_PLACES_OF_ZERO)
    return np.concatenate([np.zeros(len(of_zero)), places]), np.concatenate([of_zero * scale.threshold, places])


def part_from_zero(scale: Scale, values: Floats) -> None:
    """Opens the gap between that stretch and the rest."""
    if scale.has_zero:
        values[..., len(_PLACES_OF_ZERO) - 1] = np.nan
