"""Logs of tail probabilities: SciPy's where its result does not underflow, and a continued fraction beyond."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from chalkfit.arrays import Floats

_Tail = Callable[..., Floats]

# Below this, a probability is near enough to underflow for the continued fraction to take over.
_TINY = 1e-250
# This far into a tail the fractions settle within a few dozen terms.
_MOST_TERMS = 500
# A fraction has settled once a term changes it by a few roundings.
_SETTLED = 1e-15
# The terms of a beta-binomial sum that are held at once, which bounds the memory.
_BLOCK = 1 << 18
# Above this, the log of a probability has more digits if it comes from the other tail.
_NEAR_ONE = 0.99
# For a huge shape, SciPy cuts its series short from 4.5 standard deviations below the mean. These leave a margin.
_HUGE_SHAPE = 1e5
_CUT_SHORT_SDS = 4
# From here, the first term that Stirling's series leaves out, 1 / (360 a³), is below 3e-15.
_STIRLING_SHAPE = 1e4


def log_gamma_p(a: Any, x: Any) -> Floats:
    """log P(X <= x) for X ~ Gamma(a, 1)."""
    return _log_tail(_gamma_p, special.gammaincc, _far_gamma_p, a, x)


def log_gamma_q(a: Any, x: Any) -> Floats:
    """log P(X > x) for X ~ Gamma(a, 1)."""
    return _log_tail(special.gammaincc, _gamma_p, _far_gamma_q, a, x)


def log_beta_i(a: Any, b: Any, x: Any) -> Floats:
    """log P(X <= x) for X ~ Beta(a, b)."""
    return _log_tail(special.betainc, special.betaincc, _far_beta_i, a, b, x)


def log_beta_binomial_p(k: Any, n: Any, a: Any, b: Any) -> Floats:
    """log P(X <= k) for X ~ BetaBinomial(n, a, b)."""
    k, n, a, b = np.broadcast_arrays(*(np.asarray(arg, dtype=float) for arg in (np.floor(k), n, a, b)))
    valid = (a > 0) & (b > 0) & (n >= 0) & np.isfinite(a + b + n) & ~np.isnan(k)
    result = np.where(valid, np.where(k >= n, 0.0, -np.inf), np.nan)
    inside = valid & (k >= 0) & (k < n)
    result[inside] = np.minimum(_sum_beta_binomial(k[inside], n[inside], a[inside], b[inside]), 0)
    return result[()]


def _sum_beta_binomial(k: Floats, n: Floats, a: Floats, b: Floats) -> Floats:
    """The log of the sum of the probabilities of 0 to k, each found by its ratio to the one before."""
    total = special.betaln(a + b, n + 1) - special.betaln(b, n + 1) + np.log1p(a / (b + n))
    last_term = total.copy()
    done = 0
    while (rows := np.flatnonzero(k > done)).size:
        steps = int(min(max(_BLOCK // rows.size, 1), k[rows].max() - done))
        top, trials = k[rows, None], n[rows, None]
        counts = done + np.arange(steps)
        j = np.minimum(counts, top - 1)
        log_ratios = np.log((trials - j) / (j + 1) * (a[rows, None] + j) / (b[rows, None] + (trials - j - 1)))
        terms = last_term[rows, None] + np.cumsum(log_ratios, axis=1)
        total[rows] = np.logaddexp(total[rows], np.logaddexp.reduce(np.where(counts < top, terms, -np.inf), axis=1))
        last_term[rows] = terms[:, -1]
        done += steps
    return total


def _gamma_p(a: Floats, x: Floats) -> Floats:
    p = np.asarray(special.gammainc(a, x))
    cut_short = (a > _HUGE_SHAPE) & (x > 0) & (x < a - _CUT_SHORT_SDS * np.sqrt(a))
    if cut_short.any():
        p[cut_short] = np.exp(_far_gamma_p(a[cut_short], x[cut_short]))
    return p


def _log_tail(tail: _Tail, other_tail: _Tail, far: _Tail, *args: Any) -> Floats:
    """The log of `tail`. `other_tail` is its complement, and `far` gives the log itself where `tail` is tiny."""
    arrays = np.broadcast_arrays(*(np.asarray(arg, dtype=float) for arg in args))
    with np.errstate(all="ignore"):
        p = tail(*arrays)
        result = np.asarray(np.log(p))
        if (near_one := p > _NEAR_ONE).any():
            result[near_one] = np.log1p(-other_tail(*(array[near_one] for array in arrays)))
        x = arrays[-1]
        if (tiny := (p < _TINY) & (x > 0) & (x < np.inf)).any():
            result[tiny] = far(*(array[tiny] for array in arrays))
    return result[()]


def _continued_fraction(first: Floats, term: Callable[[int], tuple[Floats, Floats]]) -> Floats:
    """first + a1 / (b1 + a2 / (b2 + ...)), where term(m) is (am, bm), by Lentz's method."""
    value = c = first
    d = np.zeros_like(first)
    for m in range(1, _MOST_TERMS):
        numerator, denominator = term(m)
        c = denominator + numerator / c
        d = 1 / (denominator + numerator * d)
        value = value * (c * d)
        if not (np.abs(c * d - 1) > _SETTLED).any():
            break
    return value


def _log_gamma_front(a: Floats, x: Floats) -> Floats:
    """log(x^a exp(-x) / gamma(a)). For a large shape, Stirling's series cancels the large terms by hand."""
    log_ratio = np.where(x > a / 2, np.log1p((x - a) / a), np.log(x) - np.log(a))
    stirling = a * log_ratio - (x - a) + 0.5 * np.log(a / (2 * np.pi)) - 1 / (12 * a)
    return np.where(a > _STIRLING_SHAPE, stirling, a * np.log(x) - x - special.gammaln(a))


def _far_gamma_p(a: Floats, x: Floats) -> Floats:
    fraction = _continued_fraction(a - x, lambda m: (m * x, a - x + m))
    return _log_gamma_front(a, x) - np.log(fraction)


def _far_gamma_q(a: Floats, x: Floats) -> Floats:
    fraction = _continued_fraction(x - a + 1, lambda m: (m * (a - m), x - a + 1 + 2 * m))
    return _log_gamma_front(a, x) - np.log(fraction)


def _far_beta_i(a: Floats, b: Floats, x: Floats) -> Floats:
    # DiDonato and Morris's form of the fraction, which takes the one difference that cancels only once.
    gap = a * (1 - x) - b * x

    def term(m: int) -> tuple[Floats, Floats]:
        s = a + 2 * m - 1
        numerator = (a + m - 1) / s * (a + b + m - 1) / s * m * ((b - m) * x) * x
        return numerator, m + m * (b - m) * x / s + (a + m) / (s + 2) * (gap + 1 + m * (2 - x))

    front = a * np.log(x) + b * np.log1p(-x) - special.betaln(a, b)
    return front - np.log(_continued_fraction(a / (a + 1) * (gap + 1), term))
