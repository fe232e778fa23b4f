"""R² and χ², as least squares defines them. They describe a fit, and no verdict rests on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import BLOCK_VALUES, Floats, Ints, in_blocks
from chalkfit.binding import BoundModel
from chalkfit.binding.centres import Centre, Footing, known_trials, written_centre
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.binding.leaves import SlotLeaf, known_values, take, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.distributions import BERNOULLI
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import Expr, leaves

if TYPE_CHECKING:
    from chalkfit.results.result import Result

# So many draws give an effective number of parameters to 7% at worst. With many rows that hardly counts, so few do.
_FEWEST_DRAWS, _MOST_DRAWS = 5, 400
# In standard deviations: short enough for a curve to be straight, and long enough to outweigh a solver's errors.
_STEP = 0.1
# A curve that varies by less than this share of its size is level, but for rounding.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Goodness:
    """Of one response. What would mean nothing is None."""

    scale: Footing
    r_squared: float | None = None
    is_weighted: bool = False  # whether R² weighs each row by 1 / error²
    chi_squared: float | None = None
    degrees_of_freedom: float | None = None  # an int if the parameters could be counted
    chi_squared_per_dof: float | None = None
    is_pearson: bool = False  # whether the errors are those that the fitted counts imply


@np.errstate(all="ignore")
def goodness_of(result: Result) -> dict[str, Goodness]:
    """By response, for those that have either number."""
    bound = result.bound
    if not bound or result.status == "fail":
        return {}
    found = {seen.name: _of_response(result, bound, seen) for seen in bound.observations}
    return {name: goodness for name, goodness in found.items() if goodness}


def _of_response(result: Result, bound: BoundModel, seen: Observations) -> Goodness | None:
    centre = written_centre(seen.distribution)
    if centre is None or not _has_plain_residuals(bound, seen, centre):
        return None
    fitted = _fitted(result, bound, seen, centre.expr)
    if fitted is None:
        return None
    measured = np.log(seen.values) if centre.footing == "log" else seen.values
    errors = _stated_errors(seen)
    is_pearson = errors is None and _is_fixed_by_its_mean(seen)
    is_weighted = errors is not None and bool(np.ptp(errors))

    r_squared = None
    if len(_positions_in(centre.expr)) < len(seen):  # With a parameter for each row, any data would be met.
        trials = known_trials(seen)
        if trials is None:
            r_squared = _r_squared(measured, fitted, errors if is_weighted else None)
        else:
            r_squared = _r_squared((measured / trials)[trials > 0], (fitted / trials)[trials > 0], None)

    if is_pearson:
        errors = _errors_of_counts(seen, fitted)
    freedom = None if errors is None else _degrees_of_freedom(result, bound, seen, centre.expr, errors)
    if errors is None or freedom is None or not freedom >= 1:
        return None if r_squared is None else Goodness(centre.footing, r_squared, is_weighted)
    chi_squared = float(np.square(_in_errors(measured - fitted, errors)).sum())
    return Goodness(centre.footing, r_squared, is_weighted, chi_squared, freedom, chi_squared / freedom, is_pearson)


def _has_plain_residuals(bound: BoundModel, seen: Observations, centre: Centre) -> bool:
    """A limit has no residual, and a yes or no a useless one. Hidden values and random curves follow each row."""
    hidden = {parameter.name for parameter in hidden_parameters(bound.model)}
    has_hidden = any(leaf.name in hidden for leaf in leaves(SlotLeaf, *seen.arguments))
    if has_hidden or seen.series or seen.sides.any() or seen.distribution.family is BERNOULLI:
        return False
    trials = known_trials(seen)
    return centre.footing != "share" or (trials is not None and bool((trials > 1).any()))


def _fitted(result: Result, bound: BoundModel, seen: Observations, centre: Expr) -> Floats | None:
    """The curve at the mode or, where there is none, the median of the posterior's curves."""
    points = _mode(result, bound)
    if points is None:
        points = _some_draws(result, bound, len(seen))
    if points is None:
        return None
    fitted = np.median(bound.valuation(points, len(seen))(centre), axis=0)
    return fitted if np.isfinite(fitted).all() else None


def _r_squared(measured: Floats, fitted: Floats, errors: Floats | None) -> float | None:
    """None for a level line, which has no predictor whose effect there would be to measure."""
    if np.ptp(fitted) <= _ROUNDING * np.abs(fitted).max() or not np.ptp(measured):
        return None
    weights = None if errors is None else np.square(errors.min() / errors)
    left_over = np.average(np.square(measured - fitted), weights=weights)
    total = np.average(np.square(measured - np.average(measured, weights=weights)), weights=weights)
    return float(1 - left_over / total)


def _stated_errors(seen: Observations) -> Floats | None:
    """The standard deviations of a Normal or LogNormal, if the model or the data give them."""
    distribution = seen.distribution
    if not isinstance(distribution, Member) or not distribution.traits.normal_on or uncertain(distribution.args[1]):
        return None
    return known_values(distribution.args[1], len(seen))


def _is_fixed_by_its_mean(seen: Observations) -> bool:
    traits = seen.distribution.traits
    return bool(traits.wider) and (traits.counts_events or traits.has_trials)


def _errors_of_counts(seen: Observations, fitted: Floats) -> Floats:
    trials = known_trials(seen)
    return np.sqrt(fitted if trials is None else fitted * (1 - fitted / trials))


def _in_errors(differences: Floats, errors: Floats) -> Floats:
    """A count that is certain, as 0 is at a rate of 0, adds nothing."""
    return np.where(errors > 0, differences / errors, 0)


def _degrees_of_freedom(
    result: Result, bound: BoundModel, seen: Observations, centre: Expr, errors: Floats
) -> float | None:
    """The rows less the parameters. One that a hierarchy or another response also holds counts only in part."""
    rows = int((errors > 0).sum())
    own = _positions_in(centre)
    elsewhere = _positions_in(*(expr for other in bound.observations if other is not seen for expr in other.arguments))
    is_pooled = any(not bound.model.parameters[leaf.name].is_at_top for leaf in leaves(SlotLeaf, centre))
    if not is_pooled and not np.isin(own, elsewhere).any():
        return rows - len(own)
    spent = _effective_parameters(result, bound, centre, errors)
    return None if spent is None else rows - spent


def _effective_parameters(result: Result, bound: BoundModel, centre: Expr, errors: Floats) -> float | None:
    """The sum of the rows' leverages. Each is the posterior variance of a row's curve over that of its error."""
    points = _around_the_mode(result, bound)
    # What turns the sum of squares about the points' mean into a variance.
    factor = 1 / (2 * _STEP**2)
    if points is None:
        points = _some_draws(result, bound, len(errors))
        if points is None:
            return None
        factor = 1 / (len(points) - 1)
    total = 0.0
    for block in in_blocks(len(errors), len(points)):
        curves = bound.valuation(points, len(errors[block]))(take([centre], block)[0])
        total += float(np.square(_in_errors(curves - curves.mean(axis=0), errors[block])).sum())
    return factor * total


def _positions_in(*exprs: Expr) -> Ints:
    """Of the parameters that they use, counting each level."""
    positions = [leaf.positions.ravel() for leaf in leaves(SlotLeaf, *exprs)]
    return np.unique(np.concatenate([np.zeros(0, np.intp), *positions]))


def _mode(result: Result, bound: BoundModel) -> Floats | None:
    """A hidden value has none. No response that gets here uses one."""
    mode = np.array([[result.estimates[name].map for name in bound.parameter_names]], float)
    for parameter in hidden_parameters(bound.model):
        mode[:, bound.layout.positions[parameter.name]] = 0
    return mode if np.isfinite(mode).all() else None


def _some_draws(result: Result, bound: BoundModel, rows: int) -> Floats | None:
    if not result.draws:
        return None
    draws = [result.draws[name] for name in bound.parameter_names]
    count = min(max(BLOCK_VALUES // rows, _FEWEST_DRAWS), _MOST_DRAWS, draws[0].size)
    chosen = np.linspace(0, draws[0].size - 1, count).astype(int)
    return np.stack([own.flat[chosen] for own in draws], axis=1)


def _around_the_mode(result: Result, bound: BoundModel) -> Floats | None:
    """A step to either side along each axis of the Gaussian there."""
    mode, covariance = _mode(result, bound), result.covariance
    if mode is None or not covariance:
        return None
    varying = {name: n for n, name in enumerate(bound.parameter_names) if name in covariance}
    try:
        root = np.linalg.cholesky([[covariance[a][b] for b in varying] for a in varying])
    except np.linalg.LinAlgError:
        return None
    steps = np.zeros((len(varying), mode.shape[1]))
    steps[:, list(varying.values())] = _STEP * root.T
    return np.vstack([mode + steps, mode - steps])
