"""Turnbull's estimate of a distribution function, from values that are known only to lie in intervals.

The estimate is the distribution under which the intervals are likeliest. All its mass lies in the innermost
intervals: from a low end to the next end, where that is a high one. How it is spread inside those is not known.
"""

import numpy as np

from chalkfit.arrays import Floats

# The iteration has settled once no share moves by this much in a step, which is far less than a figure shows.
_SETTLED, _MOST_STEPS = 2e-5, 500


def turnbull_at(x: Floats, lows: Floats, highs: Floats) -> Floats:
    """The share at or below each x, as data sets × x, given the ends as data sets × rows.

    Equal ends are a measurement. Across an innermost interval the share rises evenly; across an open one it is NaN.
    """
    sets, rows = lows.shape
    # The high ends come first, so that at a tie one interval has ended before the next begins.
    ends = np.hstack([highs, np.where(lows == highs, np.nextafter(lows, -np.inf), lows)])
    order = np.argsort(ends, axis=1, kind="stable")
    is_low = order >= rows
    # Each end's place among the sorted ends of all data sets. The mass at a place lies between it and the one before.
    places = np.argsort(order, axis=1) + 2 * rows * np.arange(sets)[:, None]
    high_places, low_places = places[:, :rows].ravel(), places[:, rows:].ravel()

    masses = np.zeros(ends.shape)
    masses[:, 1:] = is_low[:, :-1] & ~is_low[:, 1:]
    masses /= masses.sum(axis=1, keepdims=True)
    shares = masses.cumsum(axis=1)
    for _ in range(_MOST_STEPS):
        # Each row hands its weight to the places inside its interval, in proportion to their masses.
        weights = 1 / (rows * (shares.flat[high_places] - shares.flat[low_places]))
        changes = np.zeros(ends.shape)
        changes.flat[low_places], changes.flat[high_places] = weights, -weights
        masses[:, 1:] *= changes.cumsum(axis=1)[:, :-1]
        earlier, shares = shares, masses.cumsum(axis=1)
        if np.abs(shares - earlier).max() < _SETTLED:
            break
    pairs = zip(np.take_along_axis(ends, order, axis=1), shares, strict=True)
    return np.array([_read_off(x, own_ends, own_shares) for own_ends, own_shares in pairs])


def _read_off(x: Floats, ends: Floats, shares: Floats) -> Floats:
    is_finite = np.isfinite(ends)
    ends, shares = ends[is_finite], shares[is_finite]
    before, after = (np.nan if shares[0] > 0 else 0), (1 if np.isclose(shares[-1], 1) else np.nan)
    return np.interp(x, ends, shares, left=before, right=after)
