"""What a model says along a curve: its centre, the doubt about that, and where new measurements fall."""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.distributions.distribution import Member
from chalkfit.figures.arrangement import Arrangement
from chalkfit.figures.sample import Sample
from chalkfit.figures.scales import Scale
from chalkfit.prediction.curves import Curve

_MOST_VALUES = 4_000_000
_QUICK_QUANTILES = ("Normal", "LogNormal", "Laplace", "Logistic", "Cauchy", "Exponential", "Weibull")


class Bands(NamedTuple):
    """The last axis runs along the curve. NaN where the model has no meaning, or nothing is known."""

    centre: Floats
    curves: Floats  # one for each draw
    credible: Floats  # both ends
    prediction: Floats


def bands_of(plan: Arrangement, curve: Curve, sample: Sample, level: float, predicts: bool = True) -> Bands:
    divisor, draws = plan.divisor(curve), sample.draws
    ends = [(1 - level) / 2, (1 + level) / 2]
    curves = curve.expected(draws) / divisor if len(draws) else np.empty((0, curve.size))
    measured = np.empty((0, curve.size))
    if predicts and len(draws):
        # Each draw keeps one quantile of its scatter all along the curve, so the band's edges are smooth.
        is_cheap = isinstance(curve.distribution, Member) and curve.distribution.name in _QUICK_QUANTILES
        repeats = 4 if is_cheap else 1
        count, value = len(draws) * repeats, curve.bound.valuation(draws, curve.size)
        shares = ((np.arange(count) + 0.5) / count).reshape(len(draws), repeats).T[..., None]
        shares = np.stack([np.roll(part, n * len(draws) // repeats) for n, part in enumerate(shares)])
        measured = curve.distribution.quantile(shares, value)
        measured = np.where(np.isnan(curves), np.nan, measured).reshape(count, -1) / divisor
    centre = quantiles(curves, [0.5])[0] if sample.best is None else curve.expected(sample.best)[0] / divisor
    return Bands(centre, curves, quantiles(curves, ends), quantiles(measured, ends))


def centre_of(plan: Arrangement, curve: Curve, sample: Sample) -> Floats:
    """The curve at the mode or, if there is none, the median of the drawn curves."""
    draws = sample.draws[: np.clip(_MOST_VALUES // curve.size, 5, 200)] if sample.best is None else sample.best
    if not len(draws):
        return np.full(curve.size, np.nan)
    return quantiles(curve.expected(draws), [0.5])[0] / plan.divisor(curve)


def quantiles(values: Floats, shares: list[float]) -> Floats:
    """Over the first axis, leaving out NaN; NaN where most values are."""
    if not len(values):
        return np.full((len(shares), values.shape[1]), np.nan)
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    places = np.clip(np.outer(shares, counts).astype(int), 0, np.maximum(counts - 1, 0))
    found = np.take_along_axis(ordered, places, axis=0)
    return np.where((2 * counts > len(values)) & np.isfinite(found), found, np.nan)


def places_along(plan: Arrangement, rows: Ints, scale: Scale, sample: Sample, count: int) -> Floats:
    """Values of x, closer together where the curve moves, so that a narrow peak keeps its shape."""
    fine = scale.spaced(2000)
    heights = centre_of(plan, plan.curve_for(rows, fine), Sample(sample.draws[:5], sample.best, sample.source))
    rises = np.nan_to_num(np.abs(np.diff(heights)))
    length = np.concatenate([[0], np.cumsum(1 / len(rises) + rises / (rises.sum() or 1))])
    return fine[np.unique(np.searchsorted(length, np.linspace(0, length[-1], count)))]


def bands_along(
    plan: Arrangement, rows: Ints, scale: Scale, sample: Sample, level: float, predicts: bool, count: int
) -> tuple[Floats, Bands]:
    """The zero of a log axis gets a short stretch of its own, apart from the rest."""
    x = places_along(plan, rows, scale, sample, count)
    if not scale.has_zero:
        return x, bands_of(plan, plan.curve_for(rows, x), sample, level, predicts)
    bands = bands_of(plan, plan.curve_for(rows, np.concatenate([[0, 0, 0], x])), sample, level, predicts)
    for values in bands:
        values[..., 2] = np.nan
    return np.concatenate([np.array([-0.25, 0.25, 0.5]) * scale.threshold, x]), bands
