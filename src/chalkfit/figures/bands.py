"""What a model says along a curve: its centre, the doubt about that, and where new measurements fall."""

import math
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.distributions.distribution import Truncated
from chalkfit.figures.arrangement import Arrangement
from chalkfit.figures.draws import ParameterDraws
from chalkfit.figures.scales import Scale
from chalkfit.prediction.bands import band_of
from chalkfit.prediction.curves import Curve

# A median curve takes as many draws as fit into 32 MB, within these bounds.
_MOST_VALUES = 4_000_000
_FEWEST_DRAWS_OF_A_CENTRE, _MOST_DRAWS_OF_A_CENTRE = 5, 200
PLACES = 90  # along a curve as wide as the figure, which then looks smooth
_PLACES_OF_A_SERIES = 3  # times as many, since a random curve turns often
_WIDE_GAP = 0.02  # between rows, as a share of the axis
_FINE_PLACES = 2000  # Places are chosen among these, which are closer than a figure's dots.
# In units of a log axis's threshold: the two ends of the stretch that stands for zero, and a place for the gap.
_PLACES_OF_ZERO = (-0.25, 0.25, 0.5)
# Measurements for each draw. From 1,000 draws, the ends of a Normal's 95% band are then good to 0.04 standard
# deviations, which is a hundredth of its width.
_REPEATS = 4
# Counts cannot be drawn in step along a curve, so it takes more of them to keep the band's edges from flickering.
_REPEATS_OF_COUNTS = 8
# Draws from a prior or a Gaussian often have no meaning, so a figure shows the band of the rest unless most have none.
_MOST_UNDEFINED = 0.5


class Bands(NamedTuple):
    """The last axis runs along the curve. NaN where the model has no meaning, or nothing is known."""

    centre: Floats
    curves: Floats  # one for each draw
    credible: Floats  # both ends
    prediction: Floats
    # If the centre holds random curves: the formula without them, and then their sum alone.
    components: Floats


def bands_of(plan: Arrangement, curve: Curve, parameters: ParameterDraws, mass: float, predicts: bool = True) -> Bands:
    """On the scale of the figure. Without `predicts`, the prediction band is NaN."""
    divisor = plan.divisor(curve)
    draws = (
        curve.completed(parameters.values, np.random.default_rng(0)) if len(parameters.values) else parameters.values
    )
    mode = None if parameters.mode is None else curve.completed(parameters.mode, None)
    curves = curve.expected(draws) / divisor if len(draws) else np.empty((0, curve.size))
    credible = shown_band(curves, mass)
    centre = credible[0] if mode is None else curve.expected(mode)[0] / divisor
    prediction = np.full((3, curve.size), np.nan)
    if predicts and len(draws):
        measured = curve.measurements_in_step(draws, _repeats(curve), seed=0)
        prediction = shown_band(measured, mass, curve.distribution.is_discrete) / divisor
    return Bands(centre, curves, credible[1:], prediction[1:], _components(curve, draws if mode is None else mode))


def _components(curve: Curve, completed: Floats) -> Floats:
    if not curve.random_parts or not len(completed):
        return np.empty((0, curve.size))
    formula = median_of(curve.expected(curve.without_random_curves(completed)))
    return np.array([formula, median_of(curve.expected(completed)) - formula])


def _repeats(curve: Curve) -> int:
    distribution = curve.distribution
    # A truncated distribution is drawn through its quantiles, and slow ones leave time for only one a draw.
    if isinstance(distribution, Truncated) and not distribution.traits.has_quick_quantile:
        return 1
    return _REPEATS_OF_COUNTS if distribution.is_discrete else _REPEATS


def centre_of(plan: Arrangement, curve: Curve, parameters: ParameterDraws) -> Floats:
    """The curve at the mode or, if there is none, the median of the drawn curves."""
    if parameters.mode is not None:
        centre = curve.expected(curve.completed(parameters.mode, None))[0]
        return np.where(np.isfinite(centre), centre, np.nan) / plan.divisor(curve)
    if not len(parameters.values):
        return np.full(curve.size, np.nan)
    count = np.clip(_MOST_VALUES // curve.size, _FEWEST_DRAWS_OF_A_CENTRE, _MOST_DRAWS_OF_A_CENTRE)
    return median_of(curve.expected(curve.completed(parameters.values[:count], None))) / plan.divisor(curve)


def shown_band(draws: Floats, mass: float, is_count: bool = False) -> Floats:
    """The median and both ends for each column of draws, wherever at least half of them are defined."""
    return band_of(draws, mass, is_count, _MOST_UNDEFINED)


def median_of(draws: Floats) -> Floats:
    return shown_band(draws, mass=0)[0]


def places_along(plan: Arrangement, rows: Ints, scale: Scale, parameters: ParameterDraws, count: int) -> Floats:
    """Values of x, closer together where the curve moves, so that a narrow peak keeps its shape."""
    if plan.seen.series:
        return _places_of_series(plan, rows, scale, _PLACES_OF_A_SERIES * count)
    fine = scale.spaced(_FINE_PLACES)
    heights = centre_of(plan, plan.curve_for(rows, fine), parameters.first(_FEWEST_DRAWS_OF_A_CENTRE))
    rises = np.nan_to_num(np.abs(np.diff(heights)))
    # Half of the places go by the distance along x, and half by the distance up and down.
    steps = 1 / len(rises) + rises / (rises.sum() or 1)
    length = np.concatenate([[0], np.cumsum(steps)])
    return fine[np.unique(np.searchsorted(length, np.linspace(0, length[-1], count)))]


def _places_of_series(plan: Arrangement, rows: Ints, scale: Scale, count: int) -> Floats:
    """A drift has a corner at each row. The places keep to the stretch in which these rows were measured."""
    assert plan.x
    measured = np.unique(plan.numbers(plan.x)[rows])
    even = scale.spaced(count)
    even = even[(measured[0] < even) & (even < measured[-1])]
    # Between close rows the band of a drift would swell and shrink too fast to be read.
    is_in_gap = np.diff(measured)[np.searchsorted(measured, even) - 1] > _WIDE_GAP * np.ptp(scale.spaced(2))
    places = np.union1d(measured[:: math.ceil(len(measured) / count)], even[is_in_gap])
    return places[places > 0] if scale.has_zero else places


def bands_along(
    plan: Arrangement, rows: Ints, scale: Scale, parameters: ParameterDraws, mass: float, predicts: bool, count: int
) -> tuple[Floats, Bands]:
    """The zero of a log axis gets a short stretch of its own, apart from the rest."""
    x = places_along(plan, rows, scale, parameters, count)
    if not scale.has_zero:
        return x, bands_of(plan, plan.curve_for(rows, x), parameters, mass, predicts)
    bands = bands_of(
        plan, plan.curve_for(rows, np.concatenate([np.zeros(len(_PLACES_OF_ZERO)), x])), parameters, mass, predicts
    )
    for values in bands:
        values[..., len(_PLACES_OF_ZERO) - 1] = np.nan
    return np.concatenate([np.array(_PLACES_OF_ZERO) * scale.threshold, x]), bands
