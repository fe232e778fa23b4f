"""Tests on residuals that should be standard Normal. Each gives the size of a departure, and its z score."""

import math
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints

_NORMAL_L_KURTOSIS = 0.1226


class Departure(NamedTuple):
    size: float
    z: float


def spread(scores: Floats) -> Departure:
    """The variance as a multiple of the model's, with Wilson and Hilferty's z for a chi-square."""
    ratio, unit = float(np.median(np.mean(scores**2, axis=1))), 2 / (9 * scores.shape[1])
    return Departure(ratio, (ratio ** (1 / 3) - 1 + unit) / math.sqrt(unit))


def shape(scores: Floats) -> tuple[Departure, Departure]:
    """Skew, and the excess weight of the tails. As L-moment ratios they are close to Normal even for few rows."""
    n = scores.shape[1]
    ordered, rank = np.sort(scores, axis=1), np.arange(n)
    first = rank / (n - 1)
    second = first * (rank - 1) / (n - 2)
    third = second * (rank - 2) / (n - 3)
    weights = [2 * first - 1, 6 * second - 6 * first + 1, 20 * third - 30 * second + 12 * first - 1]
    scale, skew, tails = (ordered @ weight for weight in weights)
    if not (scale > 1e-9).all():
        return Departure(0, 0), Departure(0, 0)
    skewness, excess = float(np.mean(skew / scale)), float(np.mean(tails / scale)) - _NORMAL_L_KURTOSIS
    return (
        Departure(skewness, skewness / math.sqrt(0.1866 / n + 0.8 / n**2)),
        Departure(excess, excess / math.sqrt(0.0883 / n + 0.68 / n**2 + 4.9 / n**3)),
    )


def trend(residuals: Floats, x: Floats, freedom: float) -> tuple[Departure, int]:
    """The share of the variance that a smooth curve in x explains, and the row at which that curve is furthest out."""
    position, distinct = _ranks(x)
    degree = min(distinct - 1, 3 if len(x) < 40 else 6, int(freedom) - 3)
    centred = residuals - residuals.mean()
    if degree < 1 or not centred @ centred > 1e-12:
        return Departure(0, 0), 0
    basis = np.linalg.qr(np.polynomial.legendre.legvander(position, degree))[0]
    curve = basis @ (basis.T @ centred)
    share = min(float(curve @ curve / (centred @ centred)), 1 - 1e-12)
    # Paulson's z for the F ratio.
    root = (share / degree / ((1 - share) / (freedom - degree))) ** (1 / 3)
    top, bottom = 2 / (9 * degree), 2 / (9 * (freedom - degree))
    z = ((1 - bottom) * root - 1 + top) / math.sqrt(top + bottom * root**2)
    return Departure(share, max(z, 0)), int(np.argmax(np.abs(curve)))


def fanning(scores: Floats, x: Floats) -> Departure:
    """How many times wider the scatter is in the top third of x than in the bottom third."""
    position, widths = _ranks(x)[0], np.abs(scores).mean(axis=0)
    low, high = np.quantile(position, [1 / 3, 2 / 3])
    if low == high:  # Most rows share one x.
        low, high = position.min(), position.max()
    if not widths.std() > 1e-9:
        return Departure(1, 0)
    ratio = widths[position >= high].mean() / max(widths[position <= low].mean(), 1e-12)
    centred = position - position.mean()
    sizes = np.abs(scores)
    z = sizes @ centred / (np.maximum(sizes.std(axis=1), 1e-12) * math.sqrt(centred @ centred))
    return Departure(float(ratio), float(z.mean()))


def zeros(is_zero: Bools, chance: Floats) -> Departure:
    """The zeros that the model expects, and how far the count of them is from that."""
    expected, variance = chance.sum(axis=1), (chance * (1 - chance)).sum(axis=1)
    # The 1 keeps a few zeros where almost none are expected from counting as a Normal's many deviations.
    return Departure(float(expected.mean()), float(np.mean((is_zero.sum() - expected) / np.sqrt(variance + 1))))


def outliers(residuals: Floats, freedom: float) -> tuple[Ints, Floats]:
    """The most extreme rows, worst first, each with its z against the scatter of the less extreme ones."""
    order = np.argsort(-np.abs(residuals), kind="stable")
    count = max(0, min(1 + len(residuals) // 15, 10, int(freedom) - 4))
    squares = residuals[order] ** 2
    rest = np.maximum(np.cumsum(squares[::-1])[::-1][1 : count + 1], 1e-12)
    left = freedom - 1 - np.arange(count)
    # Wallace's z for Student's t.
    z = np.sqrt(left * np.log1p(squares[:count] / rest)) * (8 * left + 1) / (8 * left + 3)
    return order[:count], np.where(squares[:count] > 4, z, 0)


def _ranks(x: Floats) -> tuple[Floats, int]:
    """From -1 to 1, with ties alike; and the number of distinct values."""
    _, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    return ((2 * np.cumsum(counts) - counts) / len(x) - 1)[which], len(counts)
