"""Whether the measurements look like data that the fitted model would give."""

from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.checks import predictive_findings as findings
from chalkfit.checks import predictive_statistics as statistics
from chalkfit.checks.check import Check
from chalkfit.checks.draws import sound_draws_around_the_mode, trusted_draws
from chalkfit.checks.predictive_findings import Finding
from chalkfit.checks.predictive_residuals import MOST_ROWS, Residuals, residuals_of
from chalkfit.distributions import BERNOULLI
from chalkfit.errors import listing
from chalkfit.inference.record import Inference
from chalkfit.normal import normal_quantile
from chalkfit.posterior import ModelPosterior

# The tests average over draws, between which the residuals differ little. So a few are enough.
_DRAWS = 24
# With fewer rows, the approximations in the tests do not hold.
_FEWEST_ROWS = 4
_FEWEST_ROWS_FOR_SHAPE = 12
# The chance of a warning on a correct model, which all the tests share.
_FALSE_ALARMS = 0.025
# Counts that vary too much have a few zeros too many. Up to this share of the rows, that is no fault of its own.
_ZEROS_FROM_SPREAD = 0.1
# These keep the message readable. The figures hold every finding.
_MOST_FOR_A_RESPONSE, _MOST_IN_ALL = 2, 4


def check_predictive(inference: Inference[ModelPosterior]) -> Check | None:
    bound = inference.posterior.bound
    draws = trusted_draws(inference, _DRAWS)
    if draws is None and not inference.integrated:
        draws = sound_draws_around_the_mode(inference, _DRAWS)
    judged = [seen for seen in bound.observations if len(seen) >= _FEWEST_ROWS]
    if draws is None or not judged:
        return None
    rng = np.random.default_rng(0)
    listed, sentences = [], []
    for seen in judged:
        residuals = residuals_of(bound, seen, draws[:, : bound.layout.dimension], rng)
        found = list(_findings(bound, residuals, _FALSE_ALARMS / len(judged)))
        listed += [{"response": seen.name, **finding._asdict()} for finding in found]
        sentences += [finding.message for finding in found[:_MOST_FOR_A_RESPONSE]]

    message = " ".join(sentences[:_MOST_IN_ALL])
    message = message or "The measurements look like data from the model in spread, tails and trend."
    if in_series := [seen.name for seen in judged if seen.series]:
        message += f" Each row of {listing(in_series)} is judged given the rows before it in its series."
    if any(len(seen) > MOST_ROWS for seen in judged):
        message += f" This rests on a sample of {MOST_ROWS:,} rows."
    return Check("warn" if listed else "ok", message, {"findings": listed})


def _findings(bound: BoundModel, residuals: Residuals, false_alarms: float) -> Iterator[Finding]:
    """Causes before their likely effects. The tests share the chance `false_alarms`."""
    chance = false_alarms / _count_of_tests(residuals)
    threshold = _threshold(chance)
    trend = findings.trend(bound, residuals, threshold)
    if trend:
        yield trend
    if residuals.seen.distribution.family is BERNOULLI:  # A 0 or a 1 has no spread or shape of its own.
        return

    outliers = _outlying_rows(residuals, _threshold(chance / len(residuals.rows)))
    ordinary = np.delete(np.arange(len(residuals.rows)), outliers)
    spread = findings.spread(residuals, ordinary, threshold)
    if spread:
        yield spread
    zeros = findings.zeros(residuals, threshold)
    if zeros and (not spread or abs(zeros.size) > _ZEROS_FROM_SPREAD * len(ordinary)):
        yield zeros
    if not spread and not zeros and len(ordinary) >= _FEWEST_ROWS_FOR_SHAPE:
        if fanning := findings.fanning(residuals, ordinary, threshold):
            yield fanning
        elif not trend and (shape := findings.shape(residuals, ordinary, threshold)):
            yield shape
    if len(outliers):
        yield findings.outliers(residuals, outliers)


def _count_of_tests(residuals: Residuals) -> int:
    """Spread, skew, tails and outliers; zeros, for counts; and trend and fanning along each thing that varies."""
    of_the_whole = 5 if residuals.seen.distribution.is_discrete else 4
    directions = len(residuals.predictors) + (0 if residuals.centre is None else 1)
    return of_the_whole + 2 * directions


def _threshold(chance: float) -> float:
    """The size that a standard Normal z passes with this chance."""
    return -normal_quantile(chance / 2)


def _outlying_rows(residuals: Residuals, threshold: float) -> Ints:
    """The worst first. Outliers hide each other, so every row that is more extreme than a far one counts too."""
    extreme, z = statistics.outliers(residuals.scores.mean(axis=0), residuals.freedom)
    far = np.flatnonzero(z > threshold)
    return extreme[: far.max(initial=-1) + 1]
