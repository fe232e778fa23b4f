"""What a model says along a curve: its centre, the doubt about that, and where new measurements fall."""

import math
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.distributions.distribution import Truncated, expressions_in
from chalkfit.expressions import Expr
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.places import NO_EVENTS, part_from_zero, places_on, with_zero
from chalkfit.figures.scales import Scale
from chalkfit.figures.trajectories import events_along, solved_once
from chalkfit.prediction.bands import MOST_UNDEFINED_IN_A_FIGURE, band_of
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.draws import DrawnFrom, ParameterDraws

# A median curve takes as many draws as fit into 32 MB, within these bounds.
_MOST_VALUES = 4_000_000
_FEWEST_DRAWS_OF_A_CENTRE, _MOST_DRAWS_OF_A_CENTRE = 5, 200
_PLACES_OF_A_SERIES = 3  # times as many, since a random curve turns often
_WIDE_GAP = 0.02  # between rows, as a share of the axis
# A jump whose time is uncertain is upright in so many of the drawn curves. Their times also outline that of the band.
_DRAWS_WITH_JUMPS = 50
_BELOW_THE_DATA = 0.01  # On a log axis, a curve is out of sight below this share of the least measurement.
# Measurements for each draw. From 1,000 draws, the ends of a Normal's 95% band are then good to 0.04 standard
# deviations, which is a hundredth of its width.
_REPEATS = 4
# Counts cannot be drawn in step along a curve, so it takes more of them to keep the band's edges from flickering.
_REPEATS_OF_COUNTS = 8


class Bands(NamedTuple):
    """The last axis runs along the curve. NaN where the model has no meaning, or nothing is known."""

    centre: Floats
    curves: Floats  # one for each draw
    credible: Floats  # both ends
    prediction: Floats
    # If the centre holds random curves: the formula without them, and then their sum alone.
    components: Floats
    parts: Floats  # for each named one: its centre, and both ends of its credible band


def bands_of(plan: Arrangement, curve: Curve, parameters: ParameterDraws, mass: float, predicts: bool = True) -> Bands:
    """On the scale of the figure. Without `predicts`, the prediction band is NaN."""
    divisor, curve = plan.divisor(curve), solved_once(curve)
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
    components = _components(curve, draws if mode is None else mode)
    return Bands(centre, curves, credible[1:], prediction[1:], components, _parts(curve, draws, mode, mass))


def _parts(curve: Curve, draws: Floats, mode: Floats | None, mass: float) -> Floats:
    found = np.empty((len(curve.parts), 3, curve.size))
    for n, part in enumerate(curve.parts.values()):
        found[n] = shown_band(curve.value(part, draws) if len(draws) else np.empty((0, curve.size)), mass)
        if mode is not None:
            found[n, 0] = curve.value(part, mode)[0]
    return found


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
    return band_of(draws, mass, is_count, MOST_UNDEFINED_IN_A_FIGURE)


def median_of(draws: Floats) -> Floats:
    return shown_band(draws, mass=0)[0]


def places_along(
    plan: Arrangement, rows: Ints, scale: Scale, parameters: ParameterDraws, count: int, is_log: bool
) -> Floats:
    """Values of x, closer together where the curve bends, on a y axis that `is_log` or not."""
    if plan.seen.series and not plan.course:
        return _places_of_series(plan, rows, scale, _PLACES_OF_A_SERIES * count)
    guides = guiding(parameters, is_trajectory=bool(plan.course))

    def heights_at(x: Floats) -> Floats:
        curve = solved_once(plan.curve_for(rows, x))
        if not len(guides):
            return np.empty((0, len(x)))
        completed = curve.completed(guides, None)
        heights = np.vstack(
            [curve.expected(completed), *(curve.value(part, completed) for part in curve.parts.values())]
        )
        return np.log(np.maximum(heights, _BELOW_THE_DATA * plan.y[plan.y > 0].min())) if is_log else heights

    def bound_at(x: Floats) -> list[Expr]:
        return expressions_in(plan.curve_for(rows, x).distribution)

    events = events_along(plan.bound, bound_at, scale, jumping(parameters)) if plan.course else NO_EVENTS
    return places_on(scale, count, heights_at, events)


def guiding(parameters: ParameterDraws, is_trajectory: bool) -> Floats:
    """The parameter values whose curves the places must follow. From priors, each trajectory has a shape of its own."""
    if parameters.mode is not None:
        return parameters.mode
    are_unlike = is_trajectory and parameters.source is DrawnFrom.PRIOR
    return parameters.values[: _DRAWS_WITH_JUMPS if are_unlike else _FEWEST_DRAWS_OF_A_CENTRE]


def jumping(parameters: ParameterDraws) -> Floats:
    """The parameter values whose jumps must be upright."""
    drawn = parameters.values[:_DRAWS_WITH_JUMPS]
    return drawn if parameters.mode is None else np.vstack([parameters.mode, drawn])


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
    plan: Arrangement,
    rows: Ints,
    scale: Scale,
    parameters: ParameterDraws,
    mass: float,
    predicts: bool,
    count: int,
    is_log: bool = False,
) -> tuple[Floats, Bands]:
    """With the places at which they are drawn."""
    x, drawn_at = with_zero(scale, places_along(plan, rows, scale, parameters, count, is_log))
    bands = bands_of(plan, plan.curve_for(rows, x), parameters, mass, predicts)
    for values in bands:
        part_from_zero(scale, values)
    return drawn_at, bands
