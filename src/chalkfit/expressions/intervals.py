"""What can be proved about an expression's range from the ranges of its leaves, and the usual rules for it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from chalkfit.expressions.nodes import Expr, Leaf, constant, rebuild, walk
from chalkfit.expressions.operation import OPERATIONS, Interval, Numeric, RangeRule

ANYTHING: Interval = (-math.inf, math.inf)
# Stands for "above zero", so that an open end survives underflow.
ABOVE_ZERO = 1e-300


def open_interval(lower: float, upper: float) -> Interval:
    """The same interval without its finite ends."""
    return _just_above(lower), -_just_above(-upper)


def _just_above(end: float) -> float:
    if end == 0:
        return ABOVE_ZERO
    return math.nextafter(end, math.inf) if math.isfinite(end) else end


def closure(ends: Interval) -> Interval:
    """Undoes `open_interval`."""
    lower, upper = ends
    closed_lower = 0 if lower == ABOVE_ZERO else math.nextafter(lower, -math.inf)
    closed_upper = 0 if upper == -ABOVE_ZERO else math.nextafter(upper, math.inf)
    return closed_lower, closed_upper


def interval(root: Expr, of_leaf: Callable[[Expr], Interval]) -> Interval:
    return intervals([root], of_leaf)[root]


def settle_tests(root: Expr, of_leaf: Callable[[Expr], Interval]) -> Expr:
    """The same expression without the comparisons whose outcome is certain."""
    if not any(current.is_test for current in walk(root)):
        return root
    settled: dict[Expr, Expr] = {}
    for current, (lower, upper) in intervals([root], of_leaf).items():
        if lower == upper and current.is_test:
            settled[current] = constant(lower)
        else:
            settled[current] = rebuild(current, [settled[arg] for arg in current.args])
    return settled[root]


def intervals(roots: Sequence[Expr], of_leaf: Callable[[Expr], Interval]) -> dict[Expr, Interval]:
    """Of every node, each after its arguments."""
    found: dict[Expr, Interval] = {}
    with np.errstate(all="ignore"):
        for current in walk(*roots):
            if current.is_constant:
                lower = upper = current.value
            elif current.args:
                lower, upper = _image(current, [found[arg] for arg in current.args])
            else:
                lower, upper = of_leaf(current)
            found[current] = (float(lower), float(upper)) if lower <= upper else ANYTHING
    return found


def _image(current: Expr, args: list[Interval]) -> Interval:
    if isinstance(current, Leaf):
        return args[0] if current.chooses else ANYTHING
    rule = OPERATIONS[current.op].range
    return rule(*args) if rule else ANYTHING


def increasing(function: Numeric, least: float = -math.inf) -> RangeRule:
    """The rule for a function that never falls as an argument grows. `least` keeps an underflow from reaching zero."""

    def rule(*args: Interval) -> Interval:
        lower = function(*(np.float64(arg[0]) for arg in args))
        upper = function(*(np.float64(arg[1]) for arg in args))
        return max(lower, least), upper

    return rule


def between(lower: float, upper: float) -> RangeRule:
    """The rule that gives the same range for any arguments."""
    return lambda *args: (lower, upper)


def magnitudes(ends: Interval) -> Interval:
    """The range of the absolute value."""
    lower, upper = ends
    return max(lower, -upper, 0), max(-lower, upper)
