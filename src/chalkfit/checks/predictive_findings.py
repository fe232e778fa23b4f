"""Each way in which measurements can differ from the model's, in words and with a remedy.

A departure must be beyond chance, with a z past `threshold`. It must also be large enough to matter, since with
thousands of rows no real model is exactly right. `ordinary` are the rows that are not outliers.
"""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_parameters, main_responses
from chalkfit.binding.observations import Observations
from chalkfit.checks import predictive_statistics as statistics
from chalkfit.checks.predictive_residuals import Residuals
from chalkfit.distributions import BETA, BINOMIAL, EXPONENTIAL, GAMMA, LOG_NORMAL, NORMAL, POISSON, WEIBULL, Family
from chalkfit.distributions.distribution import Distribution
from chalkfit.errors import listing
from chalkfit.rounding import within, zero_if_rounding

# The least departures that matter. They are judgements, and benchmarks/check_rates.py measures what they give.
_LEAST_TREND = 0.01  # as a share of the residuals' variance
_LEAST_TREND_IN_HIDDEN_VALUES = 0.04  # A Normal prior for evenly spaced true values leaves a slight one by itself.
_WIDER_BY, _NARROWER_BY = 1.25, 0.8  # as ratios to the model's
_LEAST_ZEROS_OF_EXPECTED, _LEAST_ZEROS_OF_ROWS = 0.1, 0.01  # as shares, too many or too few
_LEAST_SKEW, _LEAST_TAIL_WEIGHT = 0.04, 0.03  # as L-moment ratios

# A z from which the ordinary rows count as leaning to one side.
_LEANING = 2
# One row in so many, those nearest to a trend's extreme, tell on which side of the curve it lies.
_ROWS_PER_NEIGHBOUR = 20
# A smaller ratio of variances is that of values that hardly vary at all, and its digits tell nothing.
_LEAST_RATIO_SHOWN = 1e-4
_TINY = 1e-12  # against a division by zero

_IF_TOO_NARROW: dict[Family | None, str] = {
    EXPONENTIAL: "Try Gamma or Weibull.",
    POISSON: "Are they averaged or scaled, or counted out of a fixed total, as a Binomial's are?",
    BINOMIAL: "Check the number of trials, and whether rows are repeated.",
}
# For positive values, from the least to the most skewed towards high ones.
_BY_SKEW = (WEIBULL, GAMMA, LOG_NORMAL)
# Random curves allow only two families.
_BESIDE_A_CURVE = "try the other of Normal and LogNormal, or a sigma that varies with the conditions"
_TRY_GROUPS = "Try a Mixture, or parameters for each group if the rows come from several."


class Finding(NamedTuple):
    kind: str  # as the check's figures name it
    size: float
    message: str


def trend(bound: BoundModel, residuals: Residuals, threshold: float) -> Finding | None:
    """The clearest trend in a column or, if there is none, one in the fitted value."""
    name, mean = residuals.seen.name, residuals.scores.mean(axis=0)
    remedy = "Try a curve of another shape, or add a term such as a baseline."

    def matters(departure: statistics.Departure) -> bool:
        return departure.z > threshold and departure.size > _LEAST_TREND

    tested = {column: statistics.trend(mean, x, residuals.freedom) for column, x in residuals.predictors.items()}
    if columns := [column for column, (departure, _) in tested.items() if matters(departure)]:
        column = max(columns, key=lambda column: tested[column][0].z)
        departure, row = tested[column]
        x = residuals.predictors[column]
        place = within(zero_if_rounding(x[row], x.min(), x.max()), np.ptp(x), least_digits=3)
        side = _side_near(mean, x, x[row])
        problem = f"The curve misses a trend in {column}: near {column} = {place}, {name} lies {side} it."
        return Finding("trend", departure.size, f"{problem} {remedy}")

    for hidden, draws in residuals.hidden.items():
        departure = _trend_within_draws(residuals, draws)
        if matters(departure) and departure.size > _LEAST_TREND_IN_HIDDEN_VALUES:
            problem = f"The curve misses a trend: the residuals of {name} follow {hidden}."
            return Finding("trend", departure.size, f"{problem} {remedy}")

    # A hierarchy shrinks its levels, which by itself makes residuals rise with the fitted value.
    is_hierarchy = any(parameter.parents for parameter in bound.model.parameters.values())
    if residuals.centre is None or is_hierarchy or hidden_parameters(bound.model):
        return None
    departure, _ = statistics.trend(mean, residuals.centre, residuals.freedom)
    if not matters(departure):
        return None
    problem = f"The model misses a trend: the residuals of {name} follow the fitted value."
    return Finding("trend", departure.size, f"{problem} {remedy}")


def _trend_within_draws(residuals: Residuals, hidden: Floats) -> statistics.Departure:
    """A row's residual and its hidden value are independent in each draw, though their means are not."""
    freedom = len(residuals.rows) - 1
    found = [statistics.trend(scores, x, freedom)[0] for scores, x in zip(residuals.scores, hidden, strict=True)]
    return statistics.Departure(*np.mean(found, axis=0).tolist())


def _side_near(residuals: Floats, x: Floats, place: float) -> str:
    count = max(len(x) // _ROWS_PER_NEIGHBOUR, 1)
    near = np.argsort(np.abs(x - place), kind="stable")[:count]
    return "above" if residuals[near].mean() > residuals.mean() else "below"


def spread(residuals: Residuals, ordinary: Ints, threshold: float) -> Finding | None:
    distribution = residuals.seen.distribution
    subject = f"The {'counts' if distribution.is_discrete else 'values'} of {residuals.seen.name}"
    # Outliers must not pass for a wide spread, nor their removal for a narrow one.
    wide = statistics.spread(residuals.scores[:, ordinary])
    narrow = statistics.spread(residuals.scores)
    if wide.z > threshold and wide.size > _WIDER_BY:
        wider = _wider_families(distribution)
        remedy = f"Try {wider}." if wider else "Estimate the scatter, under a wider prior."
        if residuals.seen.name not in (main := main_responses(residuals.seen.columns.model)):
            remedy = f"The errors of {listing(main)} may be the ones that are too small. Estimate its scatter."
        message = (
            f"{subject} vary about {_factor(wide.size)} times more than this {distribution.name} allows (in variance), "
            f"so the intervals are too narrow. {remedy}"
        )
        return Finding("spread", wide.size, message)
    if narrow.z < -threshold and narrow.size < _NARROWER_BY:
        remedy = _IF_TOO_NARROW.get(distribution.family, "Estimate the scatter, under a prior that allows less of it.")
        amount = f"about {_factor(1 / narrow.size)} times" if narrow.size > _LEAST_RATIO_SHOWN else "far"
        message = f"{subject} vary {amount} less than this {distribution.name} expects (in variance). {remedy}"
        return Finding("spread", narrow.size, message)
    return None


def zeros(residuals: Residuals, threshold: float) -> Finding | None:
    seen = residuals.seen
    if residuals.chance_of_zero is None or seen.sides.any():
        return None
    is_zero = seen.values[residuals.rows] == 0
    count = int(is_zero.sum())
    expected, z = statistics.zeros(is_zero, residuals.chance_of_zero)
    least = max(_LEAST_ZEROS_OF_EXPECTED * expected, _LEAST_ZEROS_OF_ROWS * len(is_zero))
    if abs(z) < threshold or abs(count - expected) < least:
        return None
    if z > 0:
        remedy = f"If some rows can only give 0, try Mixture(w, Poisson(0), {seen.distribution.name}(...))."
    else:
        remedy = f"If zeros go unrecorded, add: where {seen.name} > 0."
    message = f"{seen.name} is 0 in {count:,} rows, where the model expects about {expected:,.0f}. {remedy}"
    return Finding("zeros", count - expected, message)


def fanning(residuals: Residuals, ordinary: Ints, threshold: float) -> Finding | None:
    """Scatter that changes with the fitted value or, failing that, with a column."""
    seen, centre = residuals.seen, residuals.centre
    against = residuals.predictors if centre is None else {"the fitted value": centre} | residuals.predictors
    for label, x in against.items():
        if not np.ptp(x[ordinary]):
            continue
        ratio, z = statistics.fanning(residuals.scores[:, ordinary], x[ordinary])
        grows = z > threshold and ratio > _WIDER_BY
        shrinks = z < -threshold and ratio < _NARROWER_BY
        if not (grows or shrinks):
            continue
        remedy = f"Let the scatter depend on {label}."
        if seen.distribution.is_discrete and (wider := _wider_families(seen.distribution)):
            remedy = f"Try {wider}."
        elif grows and x is centre and seen.distribution.family is NORMAL:
            remedy = "Try a sigma that grows with the mean, as in Normal(mu, cv * mu), or a LogNormal."
        factor = ratio if grows else 1 / max(ratio, _TINY)
        message = (
            f"The scatter of {seen.name} {'grows' if grows else 'shrinks'} with {label} more than the model says: "
            f"by a factor of {_factor(factor)} from the lowest third to the highest. {remedy}"
        )
        return Finding("uneven_spread", ratio, message)
    return None


def shape(residuals: Residuals, ordinary: Ints, threshold: float) -> Finding | None:
    seen = residuals.seen
    name, family = seen.name, seen.distribution.name
    skew, tails = statistics.shape(residuals.scores[:, ordinary])
    # The far end of a long tail looks like outliers. It is skew if the other rows lean the same way.
    if abs(skew.z) > _LEANING:
        with_outliers, _ = statistics.shape(residuals.scores)
        if with_outliers.z / skew.z > 1:
            skew = with_outliers
    is_skewed = abs(skew.z) > threshold and abs(skew.size) > _LEAST_SKEW
    is_misshapen = abs(tails.z) > threshold and abs(tails.size) > _LEAST_TAIL_WEIGHT
    if is_skewed and not (is_misshapen and tails.z > abs(skew.z)):
        problem = f"{name} has a longer tail of {'high' if skew.z > 0 else 'low'} values than this {family}."
        kind, size, remedy = "skew", skew.size, _remedy_for_skew(seen, is_high=skew.z > 0)
    elif not is_misshapen:
        return None
    elif tails.z > 0:
        problem = f"{name} has more far-out values than this {family} allows."
        is_normal = seen.distribution.family is NORMAL
        remedy = "Try StudentT(4, mu, sigma), which is not led by them." if is_normal else _TRY_GROUPS
        kind, size = "tails", tails.size
    else:
        problem = f"{name} has a flatter top and shorter tails than this {family}, as two populations give."
        kind, size, remedy = "tails", tails.size, _TRY_GROUPS
    if seen.series:
        remedy = f"Look for sudden jumps that the formula lacks; if there are none, {_BESIDE_A_CURVE}."
    return Finding(kind, size, f"{problem} {remedy}")


def _remedy_for_skew(seen: Observations, is_high: bool) -> str:
    family = seen.distribution.family
    is_positive = bool((seen.highs > 0).all())
    if family and family.unshifted:
        family, is_positive = family.unshifted, True
    if seen.distribution.is_discrete or not is_positive or family in (None, BETA):
        return _TRY_GROUPS
    if family in _BY_SKEW:
        place = _BY_SKEW.index(family)
        better = _BY_SKEW[place + 1 :] if is_high else _BY_SKEW[:place]
    else:
        better = (GAMMA, LOG_NORMAL) if is_high else (WEIBULL,)  # Only a Weibull can lean towards low values.
    return f"Try {listing((other.name for other in better), last='or')}." if better else _TRY_GROUPS


def outliers(residuals: Residuals, rows: Ints) -> Finding:
    """`rows` are positions among the residuals, the worst first."""
    seen, worst = residuals.seen, int(residuals.rows[rows[0]])
    value = within(seen.values[worst], np.ptp(seen.values), least_digits=6)
    reading = seen.reading(worst) if seen.likelihood.ends and seen.sides[worst] else f"= {value}"
    problem = f"{seen.name} {reading} ({seen.place(worst)}) lies far from what the model gives"
    if others := len(rows) - 1:
        problem += f", and so {'does' if others == 1 else 'do'} {others} more"
    if seen.series:
        remedy = f"Check for a slip, or a sudden jump that the formula lacks; if there is none, {_BESIDE_A_CURVE}."
        return Finding("outliers", len(rows), f"{problem}. {remedy}")
    if seen.distribution.family is NORMAL:
        robust = "StudentT(4, mu, sigma)"
    else:
        robust = _wider_families(seen.distribution) or "a family with heavier tails"
    return Finding("outliers", len(rows), f"{problem}. Check for a slip; if there is none, try {robust}.")


def _wider_families(distribution: Distribution) -> str:
    """Empty unless its mean fixes its variance."""
    return listing(distribution.traits.wider, last="or")


def _factor(value: float) -> str:
    """To two digits, and without a power of ten."""
    return f"{float(f'{value:.2g}'):,.10g}"
