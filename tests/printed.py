"""Whether the output that a page shows is what a command printed.

Words must be the same, however they are spaced or wrapped, and a line "..." stands for any that are left out. Numbers
must be the same too, unless they come from draws, which differ between machines. Such a number is recognised among the
values of the command's result, and may be off by the Monte Carlo error that its spread and its effective draws give.
"""

import math
import re
from decimal import Decimal
from statistics import NormalDist

from support import ERRORS

from chalkfit.batch.fits import FitsResult
from chalkfit.calibration.verdict import RANKS, CalibrationResult
from chalkfit.comparison.result import ComparisonResult
from chalkfit.planning.result import PlanResult
from chalkfit.prediction.result import PredictionResult, UnknownsResult
from chalkfit.prior_review.result import PriorsResult
from chalkfit.results import Result
from chalkfit.settings import FEWEST_DRAWS

ELISION = "..."
# So that a count, such as 200 rows, never passes for a rounded value.
FEWEST_DIGITS = 3
# Digits in a name, such as IC50, belong to the word.
NUMBER = r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e-?\d+)?%?"
BARS = "[▁-█]"
# The error of a log evidence is printed only from 0.005 up, and is itself an estimate.
BORDERLINE_ERROR = r" ± 0\.01\b"


def differences(shown, printed, values):
    """What is stale in the shown text. `values` pairs each sampled number with its Monte Carlo error."""
    printed = flattened(printed)
    pattern, numbers = "", []
    for line in filter(None, map(flattened, shown.splitlines())):
        if line == ELISION:
            pattern += "(?:.* )??"
            continue
        words = [re.sub(BARS, BARS, re.escape(part)) for part in re.split(NUMBER, line)]
        pattern += f"({NUMBER})".join(words) + " "
        numbers += [(number, line) for number in re.findall(NUMBER, line)]
        if not re.match(pattern, printed + " "):
            return [f"This is not printed here: {line}"]
    match = re.fullmatch(pattern, printed + " ")
    if not match:
        return [f"More is printed. Show it, or end with {ELISION}"]
    pairs = zip(numbers, match.groups(), strict=True)
    return [f"{old} is now {new}, in: {line}" for (old, line), new in pairs if not agree(old, new, values)]


def flattened(text):
    return re.sub(BORDERLINE_ERROR, "", " ".join(text.split()))


def agree(shown, printed, values):
    if shown == printed:
        return True
    old, old_rounding = parsed(shown)
    new, new_rounding = parsed(printed)
    errors = [error for value, error in values if abs(value - new) <= new_rounding]
    if not errors or shown.endswith("%") != printed.endswith("%"):
        return False
    # Both the page and this run have the error.
    return abs(old - new) <= ERRORS * math.sqrt(2) * max(errors) + old_rounding + new_rounding


def parsed(text):
    """The number, and how far rounding can have moved it."""
    number = Decimal(text.replace(",", "").removesuffix("%"))
    if text.endswith("%"):
        number = number.scaleb(-2)
    _, digits, last_place = number.as_tuple()
    if (
        last_place == 0
    ):  # Zeros at the end of a whole number come from rounding, unless they are among its first digits.
        last_place = min(number.normalize().as_tuple().exponent, max(0, len(digits) - FEWEST_DIGITS))
    return float(number), 0.5 * 10.0**last_place


def sampled_values(result, fits):
    """Pairs of a value and its Monte Carlo error. `fits` are those that the command made on the way."""
    draws = min((estimate.ess or math.inf for fit in fits for estimate in fit.estimates.values()), default=math.inf)
    match result:
        case Result():
            pairs = of_fit(result)
        case FitsResult():
            pairs = (pair for group in result.values() for pair in of_fit(group.result()))
        case ComparisonResult():
            pairs = of_comparison(result, draws)
        case PredictionResult():
            pairs = of_prediction(result, draws)
        case UnknownsResult():
            pairs = of_unknowns(result, draws)
        case PriorsResult():
            pairs = of_priors(result)
        case CalibrationResult():
            pairs = of_calibration(result)
        case PlanResult():
            pairs = of_plan(result)
        case _:
            pairs = ()
    return [(value, error) for value, error in pairs if value is not None]


def of_interval(lower, median, upper, mass, draws):
    """A quantile's error is that of the share of draws below it, divided by the density there."""
    tail = (1 - mass) / 2
    sd = (upper - lower) / (2 * NormalDist().inv_cdf(1 - tail))
    yield median, math.sqrt(math.pi / 2 / draws) * sd
    for end in (lower, upper):
        # Scales and concentrations are skewed, so each tail is taken to fall only exponentially from the median.
        density = tail * math.log(0.5 / tail) / abs(end - median)
        yield end, share_error(tail, draws) / density


def share_error(share, draws):
    return math.sqrt(share * (1 - share) / draws)


def of_fit(fit):
    yield fit.log_evidence, fit.log_evidence_error or 0
    for estimate in fit.estimates.values():
        # The search for the mode uses no draws, but its last digit may round either way.
        yield from ((estimate.map, 0), (estimate.map_sd, 0))
        if estimate.ess and estimate.sd:
            yield estimate.mean, estimate.sd / math.sqrt(estimate.ess)
            yield estimate.sd, estimate.sd * math.sqrt(2 / estimate.ess)  # for exponential tails again
            yield from of_interval(estimate.lower, estimate.median, estimate.upper, fit.level, estimate.ess)


def of_comparison(comparison, draws):
    # A score is a mean over the draws less p_loo, which is a variance over them.
    errors = {name: (1 + score.p_loo) * math.sqrt(2 / draws) for name, score in comparison.models.items()}
    for name, score in comparison.models.items():
        yield score.log_evidence, score.log_evidence_error or 0
        yield from ((value, errors[name]) for value in (score.elpd_loo, score.elpd_se, score.p_loo))
        both = math.hypot(errors[name], errors[comparison.best])
        yield from ((value, both) for value in (score.elpd_difference, -score.elpd_difference, score.difference_se))


def of_prediction(prediction, draws):
    for response in prediction.responses.values():
        for band in (response.expected, response.measurement, *response.parts.values()):
            for quantiles in zip(band.lower, band.median, band.upper, strict=True):
                yield from of_interval(*quantiles, prediction.level, draws)


def of_unknowns(answer, draws):
    for unknown in answer.unknowns:
        if None not in (unknown.lower, unknown.estimate, unknown.upper):
            yield from of_interval(unknown.lower, unknown.estimate, unknown.upper, answer.level, draws)
        elif unknown.upper is not None:  # The draws lie between zero and this limit.
            yield from of_interval(0, unknown.upper / 2, unknown.upper, answer.level, draws)


def of_priors(priors):
    for name, found in priors.derived.items():
        yield from of_interval(found.lower, found.median, found.upper, priors.level, len(priors.draws[name]))
    for response in priors.predictive.values():
        found, data_sets = response.expected, len(response.replicates)
        yield from of_interval(found.lower, found.median, found.upper, priors.level, data_sets)
        yield from (
            (share, share_error(share, data_sets)) for share in (response.share_negative, response.share_outside)
        )


def of_calibration(calibration):
    """The seed fixes the simulated data, so only the draws of each fit differ. Each has at least `RANKS` of them."""
    fits = calibration.simulations
    for score in calibration.quantities.values():
        for coverage, mass in ((score.coverage_50, 0.5), (score.coverage_95, 0.95)):
            # A true value changes sides only if it is within the error of one of the interval's two ends.
            changes = 2 * share_error((1 - mass) / 2, RANKS)
            yield coverage, math.sqrt(changes / fits)
        if score.shrinkage is not None:
            yield score.shrinkage, (1 - score.shrinkage) * math.sqrt(8 / RANKS)
        # For right fits, a p-value is anywhere from 0 to 1. The verdict says whether it passed.
        yield score.p_value, math.sqrt(1 / 12)
    for count in calibration.warnings.values():
        yield count, fits * share_error(count / (fits + 1), fits)


def of_plan(plan):
    """The true values are the pilot's draws, so each machine simulates other outcomes."""
    for width in plan.widths_now.values():
        yield width / 2, width / 2 * math.sqrt(2 / FEWEST_DRAWS)
    for design in plan.designs.values():
        for found in design.estimates.values():
            yield found.width / 2, found.error * found.width / 2
            yield found.relative, found.error * (found.relative or 0)
            spread = (found.width_high - found.width_low) / 2 / math.sqrt(design.refits)
            yield from ((end / 2, spread) for end in (found.width_low, found.width_high))
    for ladder in plan.ladders:
        rise = (ladder[-1].chance - ladder[0].chance) / math.log(ladder[-1].rows / ladder[0].rows)
        for size in (size for size in ladder if size.is_least):
            yield size.chance, size.chance_error
            counts = filter(None, (size.levels, size.replicates, size.rows))
            yield from ((count, count * size.chance_error / rise) for count in counts)
    # A neighbouring candidate, a fifth further on, is about as good.
    yield from ((value, value / 10) for places in plan.places.values() for place in places for value in place.values())
