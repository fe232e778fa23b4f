"""A result's numbers in words, for the terminal and the report alike."""

import math
from collections.abc import Sequence

from chalkfit.errors import counted
from chalkfit.results import Estimate, Goodness, Result, RowCount
from chalkfit.rounding import percent, rounded, span, three_digits, with_error, within

# Without a standard deviation to round by, a part of the interval's width stands in. These choose digits, no more.
_PARTS_FOR_A_MEDIAN = 8
_PARTS_FOR_AN_END = 3
# A few thousand draws cannot tell a smaller probability from zero.
_LEAST_CHANCE = 0.001
# This near to 0 or 1, a probability gets a third decimal.
_SMALL_CHANCE = 0.02
# A smaller error would show as ± 0.00.
_LEAST_EVIDENCE_ERROR = 0.005
# R² gets more decimals the nearer it is to 1, so that two digits of the distance show.
_FEWEST_DECIMALS_OF_R2, _MOST_DECIMALS_OF_R2 = 3, 6
_LONG_CHI_SQUARED = 1e8  # more than the rows of any table
_OFF_MARK = "*"
# Stands above a check's `lines`.
TextTable = tuple[list[str], list[list[str]]]  # its headers and its rows

LINES_TO_ADD = "Lines for the model (confirm any new prior, which is sized from the data):"


def without_empty_columns(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[list[str], list[list[str]]]:
    used = [n for n in range(len(headers)) if any(row[n] for row in rows)]
    return [headers[n] for n in used], [[row[n] for n in used] for row in rows]


def passed_checks(result: Result) -> list[str]:
    return [name for name, check in result.checks.items() if check.status == "ok"]


def listed_checks(result: Result) -> list[str]:
    """For a display with room for every check's words: those that object, then those that passed."""
    return [*result.objections, *passed_checks(result)]


def has_estimates(result: Result) -> bool:
    return any(estimate.map is not None or estimate.median is not None for estimate in result.estimates.values())


def estimate_headers(result: Result) -> list[str]:
    title = "estimate (not to be trusted)" if result.status == "fail" else "estimate"
    return [title, f"{percent(result.level)} interval", "mode ± Gaussian error", "contrast"]


def estimate_cells(result: Result, name: str) -> list[str]:
    """A row under `estimate_headers`. Under the method "map", the headline holds the mode already."""
    estimate = result.estimates[name]
    if is_not_measured(result, name):
        return [headline(result, name), "", "", ""]
    mode = "" if result.method == "map" else at_mode(estimate)
    if mode and _is_off_at_mode(result, name):
        mode += f" {_OFF_MARK}"
    return [headline(result, name), interval(estimate), mode, chance(estimate)]


def table_footnotes(rows: Sequence[Sequence[str]]) -> list[str]:
    """For rows from `estimate_cells`: what the mark means, if one of them has it."""
    is_marked = any(mode.endswith(_OFF_MARK) for _, _, mode, _ in rows)
    return [f"{_OFF_MARK} The Gaussian is a poor match here. Quote the estimate and its interval."] if is_marked else []


def is_not_measured(result: Result, name: str) -> bool:
    return any(name in check.not_measured for check in result.checks.values())


def has_several_modes(result: Result, name: str) -> bool:
    return any(name in check.split for check in result.checks.values())


def _is_off_at_mode(result: Result, name: str) -> bool:
    return any(name in check.off_at_mode for check in result.checks.values())


def headline(result: Result, name: str) -> str:
    """What to quote, such as "φ = 38.27 ± 0.39 µm" or "p < 0.133"."""
    estimate = result.estimates[name]
    unit = f" {estimate.unit}" if estimate.unit else ""
    if is_not_measured(result, name):
        return f"{name}: not measured"
    for sign, limit in (("<", estimate.upper_limit), (">", estimate.lower_limit)):
        if limit is not None:
            distance = abs(limit - (estimate.median or estimate.map or 0))
            return f"{name} {sign} {within(limit, distance)}{unit} ({percent(result.level)} limit)"
    if has_several_modes(result, name):
        return f"{name}: several modes"
    if estimate.mean is not None and estimate.sd is not None:
        return f"{name} = {with_error(estimate.mean, estimate.sd)}{unit}"
    if estimate.median is not None:
        return f"{name} = {_median(estimate.median, estimate.lower, estimate.upper)}{unit} (median)"
    if estimate.map is not None and result.method == "map":
        return f"{name} = {at_mode(estimate)}{unit}"
    return f"{name}: no estimate"


def _median(median: float, lower: float | None, upper: float | None) -> str:
    error = None
    if lower is not None and upper is not None:
        error = (upper - lower) / _PARTS_FOR_A_MEDIAN
        if median:  # A skewed interval must not round its median away.
            error = min(error, abs(median))
    (digits,), power = rounded([median], error)
    return digits + power


def interval(estimate: Estimate) -> str:
    if estimate.lower is None or estimate.upper is None or _is_constant(estimate):
        return ""
    width = (estimate.upper - estimate.lower) / _PARTS_FOR_AN_END
    error = estimate.sd or estimate.map_sd or width
    return span(estimate.lower, estimate.upper, min(error, width))


def at_mode(estimate: Estimate) -> str:
    if estimate.map is not None and not estimate.map_sd and estimate.sd:
        return within(estimate.map, estimate.sd, least_digits=4)
    return "" if estimate.map is None else with_error(estimate.map, estimate.map_sd)


def chance(estimate: Estimate) -> str:
    """For a contrast: the probability that it is positive or, for a ratio, above 1."""
    is_ratio = estimate.p_above_one is not None
    p = estimate.p_above_one if is_ratio else estimate.p_positive
    if p is None or _is_constant(estimate):  # A saved fit may hold a probability for a constant.
        return ""
    event = "P(> 1)" if is_ratio else "P(> 0)"
    if p > 1 - _LEAST_CHANCE:
        return f"{event} > {1 - _LEAST_CHANCE}"
    if p < _LEAST_CHANCE:
        return f"{event} < {_LEAST_CHANCE}"
    decimals = 2 if _SMALL_CHANCE < p < 1 - _SMALL_CHANCE else 3
    return f"{event} = {p:.{decimals}f}"


def _is_constant(estimate: Estimate) -> bool:
    """An interval of no width is not enough: a quantity that is 0 in 99% of the draws has one too."""
    spread = estimate.map_sd if estimate.sd is None else estimate.sd
    return estimate.lower == estimate.upper and spread == 0


def row_counts(count: RowCount) -> str:
    parts = [counted(count.used, "row")]
    if count.censored_between:
        parts.append(f"{count.censored_between:,} of them between two limits")
    if count.censored_left:
        parts.append(f"{count.censored_left:,} of them below a limit")
    if count.censored_right:
        parts.append(f"{count.censored_right:,} of them above a limit")
    if count.dropped:
        parts.append(f"{count.dropped:,} more dropped for missing cells")
    return ", ".join(parts)


def log_evidence(value: float, error: float | None) -> str:
    if error and error >= _LEAST_EVIDENCE_ERROR:
        return f"{value:.2f} ± {error:.2f}"
    return f"{value:.2f}"


def goodness_sentences(result: Result) -> list[str]:
    """One for each response that has an R² or a χ²."""
    is_named = len(result.rows_by_response) > 1
    return [
        f"{f'{name}: ' if is_named else ''}{'; '.join(_goodness_phrases(found))}."
        for name, found in result.goodness_of_fit.items()
    ]


def _goodness_phrases(found: Goodness) -> list[str]:
    phrases = []
    if found.r_squared is not None:
        scale = {"linear": "", "log": " on the log scale", "share": " for the shares"}[found.scale]
        phrases.append(f"{'Weighted ' if found.is_weighted else ''}R² {_r_squared(found.r_squared)}{scale}")
    if found.chi_squared is not None and found.chi_squared_per_dof is not None:
        freedom = found.degrees_of_freedom
        is_counted = isinstance(freedom, int)
        name = ("Pearson's " if found.is_pearson else "") + ("χ²/dof" if is_counted else "χ²/effective dof")
        below = f"{freedom:,}" if is_counted else f"{freedom:,.1f}"
        above, ratio = _chi_squared(found.chi_squared, 1), _chi_squared(found.chi_squared_per_dof, 2)
        phrases.append(f"{name} = {above}/{below} = {ratio}")
    return phrases


def _chi_squared(value: float, decimals: int) -> str:
    """It has no unit, so fixed decimals suit it, unless the errors are far too small."""
    return f"{value:,.{decimals}f}" if value < _LONG_CHI_SQUARED else three_digits(value)


def _r_squared(value: float) -> str:
    """With its sign of equality. It is never rounded up to 1."""
    least_distance = 10.0**-_MOST_DECIMALS_OF_R2
    if 1 - value < least_distance:
        return f"> {1 - least_distance}"
    decimals = min(max(1 - math.floor(math.log10(1 - value)), _FEWEST_DECIMALS_OF_R2), _MOST_DECIMALS_OF_R2)
    return f"= {three_digits(value)}" if value < -1 else f"= {value:z.{decimals}f}"


def provenance(result: Result) -> list[str]:
    """Sentences on what the numbers are and where they come from."""
    found = []
    if result.method != "map":
        found.append(f"Estimates are the posterior mean ± one standard deviation, from {result.description}.")
    elif any(estimate.map_sd for estimate in result.estimates.values()):
        found.append("Estimates are the mode ± one Gaussian standard deviation.")
    if len(result.rows_by_response) > 1:
        found += [f"{name}: {row_counts(count)}." for name, count in result.rows_by_response.items()]
    elif result.rows:
        found.append(f"Fitted {row_counts(result.rows)}.")
    if result.log_evidence is not None:
        found.append(f"Log evidence {log_evidence(result.log_evidence, result.log_evidence_error)}.")
    return found
