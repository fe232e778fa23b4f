"""Whether the measurements look like data that the fitted model would give."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.checks import predictive_statistics as statistics
from chalkfit.checks.check import Check
from chalkfit.checks.predictive_residuals import MOST_ROWS, Residuals, normal_score, residuals_of, trusted_draws
from chalkfit.errors import listing
from chalkfit.inference.record import Inference
from chalkfit.rounding import within

_DRAWS = 24
_FEWEST_ROWS = 4
_FEWEST_ROWS_FOR_SHAPE = 12
# The chance of a warning on a correct model, which all the tests share.
_FALSE_ALARMS = 0.025

_WIDER = {"Poisson": "NegBinomial", "Binomial": "BetaBinomial", "Exponential": "Gamma or Weibull"}
# For positive values, from the least to the most skewed towards high ones.
_BY_SKEW = ("Normal", "Weibull", "Gamma", "LogNormal")


class Finding(NamedTuple):
    kind: str
    size: float
    message: str


def check_predictive(inference: Inference) -> Check | None:
    draws, bound = trusted_draws(inference, _DRAWS), inference.bound
    if draws is None or bound is None:
        return None
    judged = [seen for seen in bound.observations if len(seen) >= _FEWEST_ROWS]
    if not judged:
        return None
    rng, parameters = np.random.default_rng(0), draws[:, : bound.layout.dimension]
    found = {
        seen.name: list(_findings(bound, residuals_of(bound, seen, parameters, rng), _FALSE_ALARMS / len(judged)))
        for seen in judged
    }
    figures = {"findings": [{"response": name, "kind": f.kind, "size": f.size} for name in found for f in found[name]]}
    sample = f" This rests on a sample of {MOST_ROWS:,} rows." * any(len(seen) > MOST_ROWS for seen in judged)
    if messages := [finding.message for own in found.values() for finding in own[:2]]:
        return Check("warn", " ".join(messages[:4]) + sample, figures)
    return Check("ok", f"The measurements look like data from the model in spread, tails and trend.{sample}", figures)


def _findings(bound: BoundModel, residuals: Residuals, chance: float) -> Iterator[Finding]:
    """Causes before their likely effects.

    Each must be beyond chance, and large enough to matter: with thousands of rows, no real model is exactly right.
    """
    seen, scores = residuals.seen, residuals.scores
    tests = 4 + seen.distribution.is_discrete + 2 * (len(residuals.predictors) + (residuals.centre is not None))
    limit = _critical(chance / tests)
    trend = _trend(bound, residuals, limit)
    yield from trend
    if seen.distribution.name == "Bernoulli":  # A 0 or a 1 has no spread or shape of its own.
        return

    extreme, z = statistics.outliers(scores.mean(axis=0), residuals.freedom)
    is_far = z > _critical(chance / tests / len(residuals.rows))
    outliers = extreme[: np.flatnonzero(is_far)[-1] + 1] if is_far.any() else extreme[:0]
    ordinary = np.delete(np.arange(len(residuals.rows)), outliers)

    found = _spread(residuals, ordinary, limit)
    # Counts that vary too much have a few zeros too many, which is no fault of its own.
    found += [zeros for zeros in _zeros(residuals, limit) if not found or abs(zeros.size) > 0.1 * len(ordinary)]
    if len(ordinary) >= _FEWEST_ROWS_FOR_SHAPE and not found:
        found = _fanning(residuals, ordinary, limit) or ([] if trend else _shape(residuals, ordinary, limit))
    yield from found
    if len(outliers):
        yield _outliers(bound, residuals, outliers)


def _critical(chance: float) -> float:
    return float(normal_score(np.array(math.log(chance / 2))))


def _trend(bound: BoundModel, residuals: Residuals, limit: float) -> list[Finding]:
    name, mean, against = residuals.seen.name, residuals.scores.mean(axis=0), dict(residuals.predictors)
    # A hierarchy shrinks its levels, which by itself makes residuals rise with the fitted value.
    if residuals.centre is not None and not any(parameter.parents for parameter in bound.model.parameters.values()):
        against[""] = residuals.centre
    tested = {column: statistics.trend(mean, x, residuals.freedom) for column, x in against.items()}
    found = [column for column, (test, _) in tested.items() if test.z > limit and test.size > 0.01]
    if not found:
        return []
    column = max(found, key=lambda column: (bool(column), tested[column][0].z))
    (share, _), row = tested[column]
    near = np.argsort(np.abs(against[column] - against[column][row]), kind="stable")[: max(len(mean) // 20, 1)]
    side = "above" if mean[near].mean() > mean.mean() else "below"
    place = within(against[column][row], np.ptp(against[column]), least_digits=3)
    problem = (
        f"The curve misses a trend in {column}: near {column} = {place}, {name} lies {side} it."
        if column
        else f"The model misses a trend: the residuals of {name} follow the fitted value."
    )
    message = f"{problem} Try a curve of another shape, or add a term such as a baseline."
    return [Finding("trend", share, message)]


def _spread(residuals: Residuals, ordinary: Ints, limit: float) -> list[Finding]:
    name, family = residuals.seen.name, residuals.seen.distribution.name
    subject = f"The {'counts' if residuals.seen.distribution.is_discrete else 'values'} of {name}"
    # Outliers must not pass for a wide spread, nor their removal for a narrow one.
    wide, narrow = statistics.spread(residuals.scores[:, ordinary]), statistics.spread(residuals.scores)
    if wide.z > limit and wide.size > 1.25:
        remedy = f"Try {_WIDER[family]}." if family in _WIDER else "Estimate the scatter, under a wider prior."
        message = (
            f"{subject} vary about {_factor(wide.size)} times more than this {family} allows (in variance), "
            f"so the intervals are too narrow. {remedy}"
        )
        return [Finding("spread", wide.size, message)]
    if narrow.z < -limit and narrow.size < 0.8:
        remedy = {
            "Exponential": "Try Gamma or Weibull.",
            "Poisson": "Are they averaged or scaled, or counted out of a fixed total, as a Binomial's are?",
            "Binomial": "Check the number of trials, and whether rows are repeated.",
        }.get(family, "Estimate the scatter, under a prior that allows less of it.")
        amount = f"about {_factor(1 / narrow.size)} times" if narrow.size > 1e-4 else "far"
        message = f"{subject} vary {amount} less than this {family} expects (in variance). {remedy}"
        return [Finding("spread", narrow.size, message)]
    return []


def _zeros(residuals: Residuals, limit: float) -> list[Finding]:
    seen = residuals.seen
    if residuals.chance_of_zero is None or seen.sides.any():
        return []
    is_zero = seen.values[residuals.rows] == 0
    (expected, z), count = statistics.zeros(is_zero, residuals.chance_of_zero), int(is_zero.sum())
    if abs(z) < limit or abs(count - expected) < max(0.1 * expected, 0.01 * len(is_zero)):
        return []
    remedy = (
        f"If some rows can only give 0, try Mixture(w, Poisson(0), {seen.distribution.name}(...))."
        if z > 0
        else f"If zeros go unrecorded, add: where {seen.name} > 0."
    )
    message = f"{seen.name} is 0 in {count:,} rows, where the model expects about {expected:,.0f}. {remedy}"
    return [Finding("zeros", count - expected, message)]


def _fanning(residuals: Residuals, ordinary: Ints, limit: float) -> list[Finding]:
    seen, centre = residuals.seen, residuals.centre
    against = ({} if centre is None else {"the fitted value": centre}) | residuals.predictors
    for label, x in against.items():
        if not np.ptp(x[ordinary]):
            continue
        ratio, z = statistics.fanning(residuals.scores[:, ordinary], x[ordinary])
        if abs(z) > limit and (ratio > 1.25 if z > 0 else ratio < 0.8):
            remedy = f"Let the scatter depend on {label}."
            if seen.distribution.name in ("Poisson", "Binomial"):
                remedy = f"Try {_WIDER[seen.distribution.name]}."
            elif x is centre and z > 0 and seen.distribution.name == "Normal":
                remedy = "Try a sigma that grows with the mean, as in Normal(mu, cv * mu), or a LogNormal."
            message = (
                f"The scatter of {seen.name} {'grows' if z > 0 else 'shrinks'} with {label} more than the model says: "
                f"by a factor of {_factor(max(ratio, 1 / max(ratio, 1e-12)))} from the lowest third to the highest. "
            )
            return [Finding("uneven_spread", ratio, message + remedy)]
    return []


def _shape(residuals: Residuals, ordinary: Ints, limit: float) -> list[Finding]:
    seen = residuals.seen
    name, family = seen.name, seen.distribution.name
    skew, tails = statistics.shape(residuals.scores[:, ordinary])
    # The far end of a long tail looks like outliers. It is skew if the other rows lean the same way.
    if abs(skew.z) > 2 and (whole := statistics.shape(residuals.scores)[0]).z / skew.z > 1:
        skew = whole
    is_skewed = abs(skew.z) > limit and abs(skew.size) > 0.04
    is_misshapen = abs(tails.z) > limit and abs(tails.size) > 0.03
    other = "Try a Mixture, or parameters for each group if the rows come from several."
    if is_skewed and not (is_misshapen and tails.z > abs(skew.z)):
        place = _BY_SKEW.index(family) if family in _BY_SKEW else 0
        families = _BY_SKEW[max(place + 1, 2) :] if skew.z > 0 else _BY_SKEW[1 : place or 2]
        is_positive = not seen.distribution.is_discrete and seen.values.min() > 0 and family not in ("Mixture", "Beta")
        remedy = f"Try {listing(families, last='or')}." if is_positive and families else other
        side = "high" if skew.z > 0 else "low"
        return [Finding("skew", skew.size, f"{name} has a longer tail of {side} values than this {family}. {remedy}")]
    if is_misshapen and tails.z > 0:
        remedy = "Try StudentT(4, mu, sigma), which is not led by them." if family == "Normal" else other
        return [Finding("tails", tails.size, f"{name} has more far-out values than this {family} allows. {remedy}")]
    if is_misshapen:
        message = f"{name} has a flatter top and shorter tails than this {family}, as two populations give. {other}"
        return [Finding("tails", tails.size, message)]
    return []


def _outliers(bound: BoundModel, residuals: Residuals, outliers: Ints) -> Finding:
    seen, worst = residuals.seen, int(residuals.rows[outliers[0]])
    place = bound.layout.columns[bound.model.columns_in(seen.likelihood.response)[0]].place(seen.rows[worst])
    family = seen.distribution.name
    robust = "StudentT(4, mu, sigma)" if family == "Normal" else _WIDER.get(family, "a family with heavier tails")
    others = (
        f", and so do {len(outliers) - 1} more" if len(outliers) > 2 else ", and so does 1 more" * (len(outliers) - 1)
    )
    value = within(seen.values[worst], np.ptp(seen.values), least_digits=6)
    message = (
        f"{seen.name} = {value} ({place}) lies far from what the model gives{others}. "
        f"Check for a slip; if there is none, try {robust}."
    )
    return Finding("outliers", len(outliers), message)


def _factor(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"
