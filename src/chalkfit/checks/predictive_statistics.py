"""Tests on residuals that should be standard Normal. Each gives the size of a departure, and its z score.

`scores` is draws × rows, and `residuals` has their mean for each row.
"""

import math
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints

_NORMAL_L_KURTOSIS = 0.1226
# Residuals that scatter by less are all the same. A sum of squares or a divisor is kept above the second.
_NO_SCATTER, _TINY = 1e-9, 1e-12
# The degree of a trend: a cubic for a few dozen rows, and with more, enough for a few wiggles.
_FEW_ROWS, _DEGREE_FOR_FEW, _DEGREE_FOR_MANY = 40, 3, 6
# The degrees of freedom that are left over, for the scatter against which a trend or an outlier is judged.
_FREEDOM_LEFT_BY_A_TREND, _FREEDOM_LEFT_BY_OUTLIERS = 3, 4
# More outliers than one in so many rows, or than so many in all, are a heavy tail.
_ROWS_PER_OUTLIER, _MOST_OUTLIERS = 15, 10
# A smaller score is ordinary under the model, however closely the other rows agree.
_LEAST_OUTLYING_SCORE = 2


class Departure(NamedTuple):
    size: float
    z: float


def spread(scores: Floats) -> Departure:
    """The variance as a multiple of the model's, with Wilson and Hilferty's z for a chi-square."""
    ratio = float(np.median(np.mean(scores**2, axis=1)))
    variance = 2 / (9 * scores.shape[1])
    return Departure(ratio, (ratio ** (1 / 3) - 1 + variance) / math.sqrt(variance))


def shape(scores: Floats) -> tuple[Departure, Departure]:
    """Skew, and the excess weight of the tails. As L-moment ratios they are close to Normal even for few rows."""
    n = scores.shape[1]
    scale, skew, tails = _l_moments(scores)
    if not (scale > _NO_SCATTER).all():
        return Departure(0, 0), Departure(0, 0)
    skewness = float(np.mean(skew / scale))
    excess = float(np.mean(tails / scale)) - _NORMAL_L_KURTOSIS
    # Their standard errors in a Normal sample of this size.
    error_of_skewness = math.sqrt(0.1866 / n + 0.8 / n**2)
    error_of_excess = math.sqrt(0.0883 / n + 0.68 / n**2 + 4.9 / n**3)
    return Departure(skewness, skewness / error_of_skewness), Departure(excess, excess / error_of_excess)


def _l_moments(scores: Floats) -> list[Floats]:
    """The second, third and fourth for each draw, times the number of rows."""
    n = scores.shape[1]
    ordered, rank = np.sort(scores, axis=1), np.arange(n)
    first = rank / (n - 1)
    second = first * (rank - 1) / (n - 2)
    third = second * (rank - 2) / (n - 3)
    weights = [2 * first - 1, 6 * second - 6 * first + 1, 20 * third - 30 * second + 12 * first - 1]
    return [ordered @ weight for weight in weights]


def trend(residuals: Floats, x: Floats, freedom: float) -> tuple[Departure, int]:
    """The share of the variance that a smooth curve in x explains, and the row at which that curve is furthest out."""
    position, distinct = ranks_of(x)
    wanted = _DEGREE_FOR_FEW if len(x) < _FEW_ROWS else _DEGREE_FOR_MANY
    degree = min(wanted, distinct - 1, int(freedom) - _FREEDOM_LEFT_BY_A_TREND)
    centred = residuals - residuals.mean()
    if degree < 1 or not centred @ centred > _TINY:
        return Departure(0, 0), 0
    basis = np.linalg.qr(np.polynomial.legendre.legvander(position, degree))[0]
    curve = basis @ (basis.T @ centred)
    share = min(float(curve @ curve / (centred @ centred)), 1 - _TINY)
    f_ratio = share / degree / ((1 - share) / (freedom - degree))
    z = z_of_f_ratio(f_ratio, degree, freedom - degree)
    return Departure(share, max(z, 0)), int(np.argmax(np.abs(curve)))


def z_of_f_ratio(ratio: float, freedom_above: float, freedom_below: float) -> float:
    """Paulson's approximation."""
    root = ratio ** (1 / 3)
    above, below = 2 / (9 * freedom_above), 2 / (9 * freedom_below)
    return ((1 - below) * root - 1 + above) / math.sqrt(above + below * root**2)


def fanning(scores: Floats, x: Floats) -> Departure:
    """How many times wider the scatter is in the top third of x than in the bottom third."""
    sizes = np.abs(scores)
    widths = sizes.mean(axis=0)
    if not widths.std() > _NO_SCATTER:
        return Departure(1, 0)
    position, _ = ranks_of(x)
    low, high = np.quantile(position, [1 / 3, 2 / 3])
    if low == high:  # Most rows share one x.
        low, high = position.min(), position.max()
    ratio = widths[position >= high].mean() / max(widths[position <= low].mean(), _TINY)
    centred = position - position.mean()
    errors = np.maximum(sizes.std(axis=1), _TINY) * math.sqrt(centred @ centred)
    return Departure(float(ratio), float((sizes @ centred / errors).mean()))


def zeros(is_zero: Bools, chance: Floats) -> Departure:
    """The zeros that the model expects, and how far the count of them is from that."""
    expected = chance.sum(axis=1)
    variance = (chance * (1 - chance)).sum(axis=1)
    # Without the 1, a few zeros where almost none are expected would count as very many standard deviations.
    z = (is_zero.sum() - expected) / np.sqrt(variance + 1)
    return Departure(float(expected.mean()), float(z.mean()))


def outliers(residuals: Floats, freedom: float) -> tuple[Ints, Floats]:
    """The most extreme rows, worst first, each with its z against the scatter of the less extreme ones."""
    most = min(1 + len(residuals) // _ROWS_PER_OUTLIER, _MOST_OUTLIERS)
    count = max(0, min(most, int(freedom) - _FREEDOM_LEFT_BY_OUTLIERS))
    order = np.argsort(-np.abs(residuals), kind="stable")
    squares = residuals[order] ** 2
    sums_from_here = np.cumsum(squares[::-1])[::-1]
    of_the_rest = np.maximum(sums_from_here[1 : count + 1], _TINY)
    left = freedom - 1 - np.arange(count)
    # Wallace's z for Student's t.
    z = np.sqrt(left * np.log1p(squares[:count] / of_the_rest)) * (8 * left + 1) / (8 * left + 3)
    return order[:count], np.where(squares[:count] > _LEAST_OUTLYING_SCORE**2, z, 0)


def ranks_of(x: Floats) -> tuple[Floats, int]:
    """From -1 to 1, with ties alike; and the number of distinct values."""
    _, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    positions = (2 * np.cumsum(counts) - counts) / len(x) - 1
    return positions[which], len(counts)
