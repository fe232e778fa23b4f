"""Ranges, shares and expressions as the review of priors writes them."""

import numpy as np

from chalkfit.errors import listing
from chalkfit.expressions import Expr
from chalkfit.language import Model, parameters_in
from chalkfit.prior_review.result import Range

_DIGITS = 3
# Numbers with up to this many digits before the point are written without an exponent.
_PLAIN_DIGITS = 6
# A median below this share of the nearer end is shown as zero, as -0.004 is beside a range of -70 to 70.
_NEGLIGIBLE = 0.01


def median_text(found: Range) -> str:
    if found.median is None or found.lower is None or found.upper is None:
        return ""
    is_zero = found.lower < 0 < found.upper and abs(found.median) < _NEGLIGIBLE * min(-found.lower, found.upper)
    return _number_text(0 if is_zero else found.median, found.upper - found.lower)


def range_text(found: Range) -> str:
    if found.lower is None or found.upper is None:
        return ""
    return " to ".join(_number_text(end, found.upper - found.lower) for end in (found.lower, found.upper))


def range_cells(found: Range, unit: str, absent: str = "") -> list[str]:
    """The median and the range, each with the unit."""
    return [f"{text} {unit}".strip() if text else absent for text in (median_text(found), range_text(found))]


def _number_text(value: float, width: float) -> str:
    """Three digits, or as many more as tell the ends of a narrow range apart."""
    digits = _DIGITS
    if 0 < width < abs(value) < np.inf:
        digits += int(np.log10(abs(value) / width))
    short = float(f"{value:.{digits}g}") + 0.0
    return f"{short:.{max(digits, _PLAIN_DIGITS)}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def share_text(share: float) -> str:
    """A whole percentage, with a decimal within one percent of none or of all."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def expression_text(model: Model, expr: Expr) -> str:
    """As the model writes it, or else by the names that it comes from."""
    if state := next((name for name, own in model.states.items() if own.expr is expr), None):
        return state
    if expr in model.spans:
        return model.source.quote(model.spans[expr])
    return f"from {listing(dict.fromkeys([*parameters_in(expr), *model.columns_in(expr)]))}"
