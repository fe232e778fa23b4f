"""Quantiles and draws of counts, as floats and at any size."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.expressions import Expr, Program, symbol

# NumPy's generators work in 64-bit integers and lose accuracy before those run out. Here skew is below 1e-6.
_HUGE = 1e12
# Lets a log CDF that equals log(p), but for rounding, reach it.
_ROUNDING = 1e-12
# Until the search has passed the answer, each trial is this many times the last, since the ceiling may be infinite.
_GROWTH = 8


def quantile_by_search(
    log_cdf: Callable[..., Expr], log_sf: Callable[..., Expr], top: Callable[..., Floats | float]
) -> Callable[..., Floats]:
    """The function that gives the smallest count whose CDF reaches p. `top` gives the largest possible count."""

    def quantile(p: Floats, *args: Floats) -> Floats:
        p, highest, *values = np.broadcast_arrays(p, top(*args), *args)
        inputs = [symbol(str(position)) for position in range(len(args) + 1)]
        lower_tail, upper_tail = Program([log_cdf(*inputs)]), Program([log_sf(*inputs)])

        def reaches(count: Floats, among: Bools) -> Bools:
            def tail(program: Program, chosen: Bools) -> Floats:
                return program.run(lambda leaf: (count, *values)[int(leaf.value)][chosen])[0]

            # The smaller tail keeps its digits.
            left, right = among & (p <= 0.5), among & (p > 0.5)
            reached = np.zeros(p.shape, bool)
            reached[left] = ~(tail(lower_tail, left) < np.log(p[left]) - _ROUNDING)
            reached[right] = ~(tail(upper_tail, right) > np.log1p(-p[right]) + _ROUNDING)
            return reached

        # The answer lies above `low` and at or below `high`.
        low, high = np.full(p.shape, -1.0), highest.astype(float)
        while True:
            middle = np.asarray(np.minimum(np.floor(low / 2 + high / 2), _GROWTH * (low + 1)))
            undecided = np.asarray((low < middle) & (middle < high) & (p < 1))
            if not undecided.any():
                return high
            reached = reaches(middle, undecided)
            low, high = np.where(undecided & ~reached, middle, low), np.where(reached, middle, high)

    return quantile


def draw_poisson(rng: np.random.Generator, size: tuple[int, ...], rate: Floats) -> Floats:
    usual = rate < _HUGE
    counts = np.asarray(rng.poisson(np.where(usual, rate, 0), size), dtype=float)
    if np.all(usual):
        return counts
    rounded_normal = np.rint(rate + np.sqrt(rate) * rng.standard_normal(size))
    return np.where(usual, counts, np.where(np.isfinite(rate), rounded_normal, np.nan))


def draw_binomial(rng: np.random.Generator, size: tuple[int, ...], n: Floats, p: Floats) -> Floats:
    usual = n < _HUGE
    counts = np.asarray(rng.binomial(np.where(usual, n, 0).astype(np.int64), p, size), dtype=float)
    if np.all(usual):
        return counts
    # A Poisson count of the rarer outcome, narrowed to the Binomial's variance.
    rarer = np.minimum(p, 1 - p)
    expected = n * rarer
    deviation = draw_poisson(rng, size, expected) - expected
    rare = np.rint(expected + np.sqrt(1 - rarer) * deviation)
    return np.where(usual, counts, np.where(p <= 0.5, rare, n - rare))
