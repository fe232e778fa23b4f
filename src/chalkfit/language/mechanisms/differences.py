"""Differences of states, such as the new cases of a week, where a distribution needs a value of at least zero."""

from chalkfit.expressions import Expr, Output, call, ifelse, leaves, substitute, walk

# As a share of the states: ten times the error of a step at the loosest tolerance.
_WITHIN_ERROR = 1e-3
# Likewise, what is lost in their rounding. A count with so small a mean would seem to hold endless information.
_ROUNDING = 1e-12


def not_negative_by_error(value: Expr) -> Expr:
    """Once nothing more happens, the difference is the solver's error, which has either sign.

    Its size stands in for a negative one. That is no more wrong, and leaves no false holes in the posterior.
    """
    differences = [part for part in walk(value) if part.op == "-" and all(leaves(Output, arg) for arg in part.args)]
    if not differences:
        return value
    size = call("abs", substitute(value, {part: part.args[0] for part in differences}))
    is_within_error = call("abs", value) < _WITHIN_ERROR * size
    return ifelse(is_within_error, call("max", call("abs", value), _ROUNDING * size), value)
