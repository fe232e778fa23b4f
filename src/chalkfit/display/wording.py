"""A result's numbers in words, for the terminal and the report alike."""

from chalkfit.results import Estimate, Result, RowCount
from chalkfit.rounding import rounded, span, with_error, within


def headline(result: Result, name: str) -> str:
    """What to quote, such as "φ = 38.27 ± 0.39 µm" or "p < 0.133"."""
    estimate = result.estimates[name]
    unit = f" {estimate.unit}" * bool(estimate.unit)
    for sign, limit in (("<", estimate.upper_limit), (">", estimate.lower_limit)):
        if limit is not None:
            distance = abs(limit - (estimate.median or estimate.map or 0))
            return f"{name} {sign} {within(limit, distance)}{unit} ({result.level * 100:g}% limit)"
    if any(name in check.split for check in result.checks.values()):
        return f"{name}: several modes"
    if estimate.mean is not None and estimate.sd is not None:
        return f"{name} = {with_error(estimate.mean, estimate.sd)}{unit}"
    if estimate.median is not None:
        width = None if estimate.lower is None or estimate.upper is None else (estimate.upper - estimate.lower) / 8
        (median,), power = rounded([estimate.median], min(width, abs(estimate.median) or width) if width else None)
        return f"{name} = {median}{power}{unit} (median)"
    if estimate.map is not None and result.method == "map":
        return f"{name} = {at_mode(estimate)}{unit}"
    return f"{name}: no estimate"


def interval(estimate: Estimate) -> str:
    if estimate.lower is None or estimate.upper is None or _is_constant(estimate):
        return ""
    width = (estimate.upper - estimate.lower) / 3
    return span(estimate.lower, estimate.upper, min(estimate.sd or estimate.map_sd or width, width))


def at_mode(estimate: Estimate) -> str:
    if estimate.map is not None and not estimate.map_sd and estimate.sd:
        return within(estimate.map, estimate.sd, least_digits=4)
    return "" if estimate.map is None else with_error(estimate.map, estimate.map_sd)


def chance(estimate: Estimate) -> str:
    """For a contrast: the probability that it is positive or, for a ratio, above 1."""
    limit, p = (1, estimate.p_above_one) if estimate.p_above_one is not None else (0, estimate.p_positive)
    if p is None or _is_constant(estimate):  # A saved fit may hold a probability for a constant.
        return ""
    return f"P(> {limit}) " + (
        "> 0.999" if p > 0.999 else "< 0.001" if p < 0.001 else f"= {p:.{2 + (not 0.02 < p < 0.98)}f}"
    )


def _is_constant(estimate: Estimate) -> bool:
    """An interval of no width is not enough: a quantity that is 0 in 99% of the draws has one too."""
    spread = estimate.map_sd if estimate.sd is None else estimate.sd
    return estimate.lower == estimate.upper and spread == 0


def row_counts(count: RowCount) -> str:
    parts = [f"{count.used:,} row{'s' * (count.used != 1)}"]
    parts += [f"{count.censored_left:,} of them below a limit"] * bool(count.censored_left)
    parts += [f"{count.censored_right:,} of them above a limit"] * bool(count.censored_right)
    parts += [f"{count.dropped:,} more dropped for missing cells"] * bool(count.dropped)
    return ", ".join(parts)


def provenance(result: Result) -> list[str]:
    """Sentences on what the numbers are and where they come from."""
    meaning = (
        "the mode ± one Gaussian standard deviation"
        if result.method == "map"
        else "the posterior mean ± one standard deviation"
    )
    found = [f"Estimates are {meaning}" + ("." if result.method == "map" else f", from {result.description}.")]
    if result.method == "map" and not any(e.map_sd for e in result.estimates.values()):
        found = []
    if len(result.rows_by_response) > 1:
        found += [f"{name}: {row_counts(count)}." for name, count in result.rows_by_response.items()]
    elif result.rows:
        found.append(f"Fitted {row_counts(result.rows)}.")
    if result.log_evidence is not None:
        error = result.log_evidence_error or 0
        found.append(f"Log evidence {result.log_evidence:.2f}{f' ± {error:.2f}' * (error >= 0.005)}.")
    return found
