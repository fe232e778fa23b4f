"""Quantiles from a lattice, whose lines are cut into pieces so short that the density is even within each."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats

# In the log density. A node counts as at most so far below the top of its line, so that a zero does not upset the
# cubic. And the cubic may rise only so far above the nodes on either side, since beside a cliff it would overshoot.
_DEEPEST, _MOST_OVERSHOOT = 60, 0.3
# The lightest pieces, which hold at most this in all, are left out.
_NEGLIGIBLE = 1e-7
# A sample of so many pieces brackets each quantile, with a margin of so many standard errors and so many pieces.
_SAMPLE, _MARGIN_IN_ERRORS, _MARGIN_IN_PIECES = 20_000, 5, 2
_HALVINGS = 24  # which narrow the bracket to under a ten-millionth
_TINY = 1e-300  # for the length of a piece on which a quantity is constant


def masses_between(log_masses: Floats, cuts: Floats) -> Floats:
    """Lines × pieces, up to a factor for each line, from lines × nodes. `cuts` are positions along the lines."""
    middles = (cuts[1:] + cuts[:-1]) / 2
    floored = np.maximum(log_masses, log_masses.max(axis=1, keepdims=True) - _DEEPEST)
    # A cubic through the log density is exact for a Gaussian.
    cubic = floored @ _cubic_weights(log_masses.shape[1], middles)
    ceilings = np.maximum(floored[:, :-1], floored[:, 1:]) + _MOST_OVERSHOOT
    return np.exp(np.minimum(cubic, ceilings[:, np.floor(middles).astype(int)]))


def _cubic_weights(length: int, positions: Floats) -> Floats:
    """Nodes × positions: Lagrange's weights for the four nodes around each position."""
    first = np.clip(np.floor(positions).astype(int) - 1, 0, length - 4)
    t, columns = positions - first, np.arange(len(positions))
    weights = np.zeros((length, len(positions)))
    weights[first, columns] = (t - 1) * (t - 2) * (t - 3) / -6
    weights[first + 1, columns] = t * (t - 2) * (t - 3) / 2
    weights[first + 2, columns] = t * (t - 1) * (t - 3) / -2
    weights[first + 3, columns] = t * (t - 1) * (t - 2) / 6
    return weights


def quantiles_of(masses: Floats, ends: Floats, wanted: Sequence[float]) -> list[float]:
    """`ends` has a quantity's values at the cuts, and each piece's mass is spread evenly between two of them."""
    low = np.minimum(ends[:, :-1], ends[:, 1:]).ravel()
    high = np.maximum(ends[:, :-1], ends[:, 1:]).ravel()
    usable = np.isfinite(low) & np.isfinite(high) & (masses.ravel() > _NEGLIGIBLE / masses.size)
    if not usable.any():
        return [np.nan] * len(wanted)
    low, high, mass = low[usable], high[usable], masses.ravel()[usable]
    mass = mass / mass.sum()

    # A quantile lies between those of the lower and of the upper ends, which a sample of the pieces gives roughly.
    sample = np.searchsorted(np.cumsum(mass)[:-1], (np.arange(_SAMPLE) + 0.5) / _SAMPLE)
    lows = np.r_[low.min(), np.sort(low[sample])]
    highs = np.r_[np.sort(high[sample]), high.max()]
    found = []
    for p in wanted:
        margin = _MARGIN_IN_ERRORS * (_SAMPLE * p * (1 - p)) ** 0.5 + _MARGIN_IN_PIECES
        least = lows[max(int(_SAMPLE * p - margin), 0)]
        most = highs[min(int(_SAMPLE * p + margin), _SAMPLE)]
        found.append(_bisect(low, high, mass, p, least, most))
    return found


def _bisect(low: Floats, high: Floats, mass: Floats, p: float, least: float, most: float) -> float:
    """The quantile between `least` and `most`. Each round keeps only the pieces that reach into the bracket."""
    needed = p - mass @ (high <= least)
    is_kept = (high > least) & (low < most)
    for _ in range(_HALVINGS):
        low, high, mass = low[is_kept], high[is_kept], mass[is_kept]
        middle = (least + most) / 2
        shares_below = np.clip((middle - low) / np.maximum(high - low, _TINY), 0, 1)
        if mass @ shares_below >= needed:
            most = middle
            is_kept = low < middle
        else:
            least = middle
            is_kept = high > middle
            needed -= mass @ ~is_kept
    return (least + most) / 2
