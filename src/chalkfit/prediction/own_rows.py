"""What a fit says of the rows that it was fitted to: the curve on each, with its bands."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import BLOCK_VALUES, Floats, Ints, combined, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import per_row, rowwise_leaves, slot
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import Truncated, expressions_in
from chalkfit.prediction.bands import MOST_UNDEFINED_IN_A_FIGURE, band_of
from chalkfit.prediction.curves import Curve
from chalkfit.prediction.curves_on_own_rows import CurveSums, with_sums
from chalkfit.prediction.draws import ParameterDraws
from chalkfit.prediction.scattered import on_a_typical_row

# Draws times distinct rows, which take a few seconds. Past that there are fewer draws, but never fewer than these.
_MOST_VALUES, _FEWEST_DRAWS = 50_000_000, 200
# Likewise for the draws that pass through the filter of random curves. A long series leaves little doubt in them.
_MOST_FILTERED_VALUES, _FEWEST_FILTERED = 500_000, 20
# New measurements for each of 1,000 draws. The ends of a Normal's 95% band are then good to 0.04 and 0.013 standard
# deviations. A table of few rows gets as many as fill one block.
_FEWEST_REPEATS, _MOST_REPEATS = 4, 40
# On more distinct rows the scatter is well known, and a formula gives the prediction band.
_MOST_ROWS_SIMULATED, _MOST_ROWS_SIMULATED_SLOWLY = 5_000, 300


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
    whole = Curve(bound, seen.distribution, len(seen))
    every_row = np.arange(len(seen))
    firsts, set_of_row = (every_row, every_row) if seen.series else _alike_rows(whole)
    curve = whole.on_rows(firsts)
    found = np.full((len(OnOwnRows._fields), curve.size), np.nan)
    if len(parameters.values):
        draws = parameters.values[: max(_FEWEST_DRAWS, _MOST_VALUES // curve.size)]
        found = _from_all_draws(curve, seen, draws, mass)
    if (mode := parameters.mode) is not None:
        fitted = formula = curve.expected(mode)[0]
        if seen.series:
            with_curves, extended = with_sums(curve, mode, CurveSums.at(bound, seen, mode).means)
            fitted = with_curves.expected(extended)[0]
        # A mode on a bound, as where a spread is 0, may have no curve.
        found[[0, -1]] = np.where(np.isfinite(fitted), [fitted, formula], found[[0, -1]])
    return OnOwnRows(*np.where(np.isfinite(found), found, np.nan)[:, set_of_row])


def _from_all_draws(curve: Curve, seen: Observations, draws: Floats, mass: float) -> Floats:
    """A row for each field of `OnOwnRows`, computed in blocks of bounded size."""
    sums = None
    if seen.series:
        filtered = draws[: max(_FEWEST_FILTERED, _MOST_FILTERED_VALUES // len(seen))]
        sums = CurveSums.at(curve.bound, seen, filtered)
        draws = np.resize(filtered, draws.shape)
    typical = None if _can_be_simulated(curve) else _typical_draw(draws)
    repeats = _repeats(curve, len(draws)) if typical is None else 1

    found = np.full((len(OnOwnRows._fields), curve.size), np.nan)
    every_row = np.arange(curve.size)
    for block in in_blocks(curve.size, len(draws) * repeats):
        progress.report("Computing the fitted values", block.start / curve.size)
        part, extended = curve.on_rows(every_row[block]), draws
        if sums:
            found[-1, block] = _band(part.expected(filtered), mass)[0]
            part, extended = with_sums(part, draws, sums.drawn(every_row[block], len(draws)))
        found[:-1, block] = _from_draws(part, extended, typical, repeats, mass)
    return found


def _alike_rows(curve: Curve) -> tuple[Ints, Ints]:
    """The first of each set of rows with one distribution, in their order; and for each row, the number of its set."""
    varying = rowwise_leaves(*expressions_in(curve.distribution))
    codes = combined(np.zeros(curve.size, np.intp), *(leaf.value.array for leaf in varying))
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


def _from_draws(curve: Curve, draws: Floats, typical: int | None, repeats: int, mass: float) -> Floats:
    """Five rows: the median curve, and the ends of each band. Without a `typical` draw, measurements are simulated."""
    if typical is None or curve.bound.model.solves:
        curve, draws = _with_arguments_known(curve, draws)
    if typical is not None:
        credible = _band(curve.expected(draws), mass)
        return np.vstack([credible, _widened_scatter(curve, draws[[typical]], credible, mass)])
    measurements = curve.measurements_in_step(draws, repeats, seed=0)
    prediction = _band(measurements, mass, curve.distribution.is_discrete)
    return np.vstack([_band(curve.expected(draws), mass), prediction[1:]])


def _band(draws: Floats, mass: float, is_count: bool = False) -> Floats:
    return band_of(draws, mass, is_count, MOST_UNDEFINED_IN_A_FIGURE)


def _with_arguments_known(curve: Curve, draws: Floats) -> tuple[Curve, Floats]:
    """The arguments' values become further parameters, so that the formula is computed only once."""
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


def _typical_draw(draws: Floats) -> int:
    """Which is nearest to the medians. The medians themselves may lie between two modes."""
    spread = draws.std(axis=0)
    distances = np.square((draws - np.median(draws, axis=0)) / np.where(spread > 0, spread, 1)).sum(axis=1)
    return int(np.argmin(distances))
