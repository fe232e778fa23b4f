"""Empirical distribution functions, with and without limits in the data."""

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.observations import Observations
from chalkfit.figures.turnbull import turnbull_at

_MOST_STEPS = 600  # about one for each dot of a figure's height
_STEPS_IN_A_TAIL = 20  # The outermost values lie far apart, so each of them is kept.


def ecdf_at(x: Floats, values: Floats, sides: Ints | None = None) -> Floats:
    """The share at or below each x; by Kaplan and Meier's estimate where rows are limits. NaN where it is unknown.

    With limits on both sides, it is given only from the highest of the lower ones upwards.
    """
    if sides is None or not sides.any():
        return np.searchsorted(np.sort(values), x, side="right") / len(values)
    if (sides > 0).any():
        times, survival = kaplan_meier(values, sides <= 0)
        found = 1 - np.append(1, survival)[np.searchsorted(times, x, side="right")]
        is_unknown = (x < values[sides < 0].max(initial=-np.inf)) | ((x > times[-1]) & (survival[-1] > 0))
    else:
        # With the values negated, a row below a limit becomes one that outlasts it.
        times, survival = kaplan_meier(-values, sides == 0)
        found = np.append(1, survival)[np.searchsorted(times, -x, side="left")]
        is_unknown = (-x > times[-1]) & (survival[-1] > 0)
    return np.where(is_unknown, np.nan, found)


def observed_ecdf(x: Floats, seen: Observations, rows: Ints | slice = slice(None)) -> Floats:
    """As `ecdf_at`, for rows of a likelihood. If it has two ends, by Turnbull's estimate."""
    if seen.likelihood.ends:
        return turnbull_at(x, seen.lows[None, rows], seen.highs[None, rows])[0]
    return ecdf_at(x, seen.values[rows], seen.sides[rows])


def ecdf_while_known(x: Floats, seen: Observations, rows: Ints) -> Floats:
    """As `observed_ecdf`. Once no row is known to be left, Turnbull's must reach 1, however many were lost before."""
    shares = observed_ecdf(x, seen, rows)
    if seen.likelihood.ends and (seen.sides[rows] > 0).any():
        shares[x > seen.lows[rows].max()] = np.nan
    return shares


def known_ends(seen: Observations, rows: Ints | slice = slice(None)) -> Floats:
    """The values and limits of these rows, with both ends of an interval."""
    return np.append(seen.values[rows], seen.floors[rows][seen.is_between[rows]] + seen.distribution.is_discrete)


def kaplan_meier(values: Floats, is_event: Bools) -> tuple[Floats, Floats]:
    """The values in order, and the share that outlasts each. At a tie the events come first."""
    order = np.lexsort((~is_event, values))
    return values[order], np.cumprod(1 - is_event[order] / np.arange(len(values), 0, -1), dtype=float)


def steps_of(values: Floats) -> Floats:
    """The values at which to draw an ECDF: all of them, or enough that no step is seen to be missing."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_STEPS:
        return distinct
    by_rank = np.quantile(values, np.linspace(0, 1, _MOST_STEPS), method="nearest")
    return np.unique(np.concatenate([by_rank, distinct[:_STEPS_IN_A_TAIL], distinct[-_STEPS_IN_A_TAIL:]]))


def confidence_band(shares: Floats, count: int, mass: float) -> tuple[Floats, Floats]:
    """Dvoretzky, Kiefer and Wolfowitz's: it holds the whole true distribution function, whatever that is."""
    half = np.sqrt(np.log(2 / (1 - mass)) / (2 * count))
    return np.maximum(shares - half, 0), np.minimum(shares + half, 1)
