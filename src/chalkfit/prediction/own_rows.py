"""What a fit says of the rows that it was fitted to: the curve on each, with its bands."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import BLOCK_VALUES, Floats, Ints, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import per_row, rowwise_leaves, slot
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.distributions.distribution import Truncated, expressions_in
from chalkfit.prediction.bands import band_of
from chalkfit.prediction.curves import Curve, curve_on
from chalkfit.prediction.draws import ParameterDraws
from chalkfit.prediction.scattered import on_a_typical_row

# Draws times distinct rows, which take a few seconds. Past that there are fewer draws, but never fewer than these.
_MOST_VALUES, _FEWEST_DRAWS = 100_000_000, 200
# A random curve costs this many times as much on each row.
_COST_OF_A_RANDOM_CURVE = 20
# New measurements for each of 1,000 draws. The ends of a Normal's 95% band are then good to 0.04 and 0.013 standard
# deviations. A table of few rows gets as many as fill one block.
_FEWEST_REPEATS, _MOST_REPEATS = 4, 40
# On more distinct rows the scatter is well known, and a formula gives the prediction band.
_MOST_ROWS_SIMULATED, _MOST_ROWS_SIMULATED_SLOWLY = 5_000, 300
# As in a figure: draws from a Gaussian often have no meaning, so the band is that of the rest unless most have none.
_MOST_UNDEFINED = 0.5


class OnOwnRows(NamedTuple):
    """Each has an entry for each row of the response. NaN where the model has no meaning, or nothing is known."""

    fitted: Floats
    credible_lower: Floats
    credible_upper: Floats
    prediction_lower: Floats
    prediction_upper: Floats
    without_random_curves: Floats


@np.errstate(all="ignore")
def on_own_rows(bound: BoundModel, seen: Observations, parameters: ParameterDraws, mass: float) -> OnOwnRows:
    """The fitted value is the curve at the mode or, where there is none, the median of the drawn curves."""
    whole = _curve_of(bound, seen)
    firsts, kind_of_row = _alike_rows(whole)
    curve = whole.on_rows(firsts)
    cost = len(seen) * _COST_OF_A_RANDOM_CURVE if seen.series else curve.size
    draws = parameters.values[: max(_FEWEST_DRAWS, _MOST_VALUES // cost)]
    if len(draws):
        draws = curve.completed(draws, np.random.default_rng(0))
    centres = draws if parameters.mode is None else curve.completed(parameters.mode, None)

    found = np.full((len(OnOwnRows._fields), curve.size), np.nan)
    typical = None if not len(draws) or _can_be_simulated(curve) else _typical_draw(draws)
    repeats = _repeats(curve, len(draws)) if typical is None else 1
    for block in in_blocks(curve.size, len(draws) * repeats):
        progress.report("Computing the fitted values", block.start / curve.size)
        part = curve.on_rows(np.arange(curve.size)[block])
        if len(draws):
            found[:-1, block] = _from_draws(part, draws, typical, repeats, mass)
        if parameters.mode is not None:
            # A mode on a bound, as where a spread is 0, may have no curve.
            at_mode = part.expected(centres)[0]
            found[0, block] = np.where(np.isfinite(at_mode), at_mode, found[0, block])
    if seen.series and len(centres):
        found[-1] = _band(curve.expected(curve.without_random_curves(centres)), mass)[0]
    return OnOwnRows(*np.where(np.isfinite(found), found, np.nan)[:, kind_of_row])


def _curve_of(bound: BoundModel, seen: Observations) -> Curve:
    if not seen.series:
        return Curve(bound, seen.distribution, len(seen))
    columns, labels = seen.columns, level_columns(bound.model)
    cells = {
        name: (columns[name].labels() if name in labels else columns[name].numbers())[seen.rows]
        for name in predictors(bound.model, seen.likelihood)
    }
    return curve_on(bound, seen.name, cells)


def _alike_rows(curve: Curve) -> tuple[Ints, Ints]:
    """The first of each set of rows with one distribution, in their order; and for each row, the number of its set."""
    codes = np.zeros(curve.size, np.intp)
    for leaf in rowwise_leaves(*expressions_in(curve.distribution)):
        own = np.unique(leaf.value.array, return_inverse=True)[1]
        codes = np.unique(codes * curve.size + own, return_inverse=True)[1]
    # In the file's order the rows of a trajectory tend to stay together, so that few blocks must solve for it.
    first_of_each_row = np.unique(codes, return_index=True)[1][codes]
    return np.unique(first_of_each_row, return_inverse=True)


def _can_be_simulated(curve: Curve) -> bool:
    distribution = curve.distribution
    if on_a_typical_row(distribution) is not distribution:  # No formula covers the scatter of hidden values.
        return True
    return curve.size <= (_MOST_ROWS_SIMULATED_SLOWLY if _is_slow_to_draw(curve) else _MOST_ROWS_SIMULATED)


def _is_slow_to_draw(curve: Curve) -> bool:
    """A truncated distribution is drawn through its quantiles, which for most families are slow."""
    return isinstance(curve.distribution, Truncated) and not curve.distribution.traits.has_quick_quantile


def _repeats(curve: Curve, draws: int) -> int:
    if _is_slow_to_draw(curve):
        return _FEWEST_REPEATS
    return min(max(BLOCK_VALUES // max(curve.size * draws, 1), _FEWEST_REPEATS), _MOST_REPEATS)


def _from_draws(curve: Curve, draws: Floats, typical: Floats | None, repeats: int, mass: float) -> Floats:
    """Five rows: the median curve, and the ends of each band. Without a `typical` draw, measurements are simulated."""
    if typical is not None:
        credible = _band(curve.expected(draws), mass)
        return np.vstack([credible, _widened_scatter(curve, typical, credible, mass)])
    curve, draws = _with_arguments_known(curve, draws)
    measurements = curve.measurements_in_step(draws, repeats, seed=0)
    prediction = _band(measurements, mass, curve.distribution.is_discrete)
    return np.vstack([_band(curve.expected(draws), mass), prediction[1:]])


def _band(draws: Floats, mass: float, is_count: bool = False) -> Floats:
    return band_of(draws, mass, is_count, _MOST_UNDEFINED)


def _with_arguments_known(curve: Curve, draws: Floats) -> tuple[Curve, Floats]:
    """The arguments' values become further parameters, so that states are solved for only once."""
    exprs = list(dict.fromkeys(expressions_in(curve.distribution)))
    varying = per_row(*exprs)
    values, slots = [draws], {}
    for expr in filter(varying.__contains__, exprs):
        first = sum(array.shape[1] for array in values)
        slots[expr] = slot("argument", first + np.arange(curve.size))
        values.append(curve.value(expr, draws))
    return replace(curve, distribution=curve.distribution.map(lambda expr: slots.get(expr, expr))), np.hstack(values)


def _widened_scatter(curve: Curve, typical: Floats, credible: Floats, mass: float) -> Floats:
    """The ends of the scatter around a typical curve, with the doubt about that curve added in quadrature."""
    shares = (0.5, (1 - mass) / 2, (1 + mass) / 2)
    scatter = np.vstack([curve.quantile(typical, share) for share in shares])
    doubt = credible
    family = curve.distribution.family
    is_relative = family is not None and family.kind == "positive"
    if is_relative:
        scatter, doubt = np.log(scatter), np.log(doubt)
    own_curve = curve.expected(typical)[0]
    middle = scatter[0] + doubt[0] - (np.log(own_curve) if is_relative else own_curve)
    reaches = np.hypot(scatter[1:] - scatter[0], doubt[1:] - doubt[0])
    ends = middle + np.array([[-1], [1]]) * reaches
    ends = np.exp(ends) if is_relative else ends
    lowest, highest = (curve.value(end, typical)[0] for end in curve.distribution.support())
    return np.clip(np.round(ends) if curve.distribution.is_discrete else ends, lowest, highest)


def _typical_draw(draws: Floats) -> Floats:
    """The one nearest to the medians. The medians themselves may lie between two modes."""
    spread = draws.std(axis=0)
    distances = np.square((draws - np.median(draws, axis=0)) / np.where(spread > 0, spread, 1)).sum(axis=1)
    return draws[[np.argmin(distances)]]
