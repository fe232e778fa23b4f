"""What can be proved about an expression's range from the ranges of its leaves."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from chalkfit.expressions.functions import FUNCTIONS, TESTS
from chalkfit.expressions.nodes import Expr, constant, rebuild, walk

Interval = tuple[float, float]
ANYTHING: Interval = (-math.inf, math.inf)

# Stands for "above zero", so that an open end survives underflow.
_TINY = 1e-300
_INCREASING = {
    *("exp", "expm1", "log", "log10", "log2", "log1p", "sqrt", "cbrt", "atan", "sinh", "tanh", "asinh"),
    *("logit", "inv_logit", "log_inv_logit", "floor", "ceil", "min", "max", "+"),
}
_FIXED: dict[str, Interval] = {"sin": (-1, 1), "cos": (-1, 1), "erf": (-1, 1), "erfc": (0, 2), "cosh": (1, math.inf)}


def open_interval(lower: float, upper: float) -> Interval:
    return (
        _TINY if lower == 0 else math.nextafter(lower, math.inf) if math.isfinite(lower) else lower,
        -_TINY if upper == 0 else math.nextafter(upper, -math.inf) if math.isfinite(upper) else upper,
    )


def closure(ends: Interval) -> Interval:
    """Undoes `open_interval`."""
    lower, upper = ends
    return 0 if lower == _TINY else math.nextafter(lower, -math.inf), 0 if upper == -_TINY else math.nextafter(
        upper, math.inf
    )


def interval(root: Expr, of_leaf: Callable[[Expr], Interval]) -> Interval:
    return intervals([root], of_leaf)[root]


def settle_tests(root: Expr, of_leaf: Callable[[Expr], Interval]) -> Expr:
    """The same expression without the comparisons whose outcome is certain."""
    if not any(current.op in TESTS for current in walk(root)):
        return root
    settled: dict[Expr, Expr] = {}
    for current, (lower, upper) in intervals([root], of_leaf).items():
        certain = current.op in TESTS and lower == upper
        settled[current] = constant(lower) if certain else rebuild(current, [settled[arg] for arg in current.args])
    return settled[root]


def intervals(roots: Sequence[Expr], of_leaf: Callable[[Expr], Interval]) -> dict[Expr, Interval]:
    """Of every node, each after its arguments."""
    found: dict[Expr, Interval] = {}
    with np.errstate(all="ignore"):
        for current in walk(*roots):
            if current.is_constant:
                lower, upper = current.value, current.value
            elif current.args:
                lower, upper = _image(current.op, [found[arg] for arg in current.args])
            else:
                lower, upper = of_leaf(current)
            found[current] = (float(lower), float(upper)) if lower <= upper else ANYTHING
    return found


def _image(op: str, args: list[Interval]) -> Interval:
    (a_low, a_high), (b_low, b_high) = args[0], args[-1]
    if op in TESTS:
        return _truth(op, args[0], args[-1])
    if op in _INCREASING:
        lower, upper = (FUNCTIONS[op](*(np.float64(arg[end]) for arg in args)) for end in (0, 1))
        if op in ("exp", "inv_logit"):
            lower = max(lower, _TINY)
        return (0, upper) if op == "sqrt" and a_low < 0 else (lower, upper)
    match op:
        case "at":
            return args[0]
        case "neg":
            return -a_high, -a_low
        case "-":
            return a_low - b_high, a_high - b_low
        case "abs":
            return max(a_low, -a_high, 0), max(-a_low, a_high)
        case "ifelse":
            return min(args[1][0], b_low), max(args[1][1], b_high)
        case "^" if b_low == b_high and b_low > 0 and b_low % 2 == 0:
            return _corners(op, _image("abs", args[:1]), args[1])
        case "^" if a_low >= 0:
            return _corners(op, *args)
        case "*":
            return _corners(op, *args)
        case "/" if b_low > 0 or b_high < 0:
            return _corners("*", args[0], open_interval(1 / b_high, 1 / b_low))
    return _FIXED.get(op, ANYTHING)


def _corners(op: str, a: Interval, b: Interval) -> Interval:
    values = np.nan_to_num(FUNCTIONS[op].outer(np.array(a, float), np.array(b, float)), posinf=np.inf, neginf=-np.inf)  # type: ignore[attr-defined]
    positive = a[0] > 0 and (op == "^" or b[0] > 0)
    return max(values.min(), _TINY) if positive else values.min(), values.max()


def _truth(op: str, a: Interval, b: Interval) -> Interval:
    match op:
        case ">" | ">=":
            return _truth(op.replace(">", "<"), b, a)
        case "<":
            return a[1] < b[0], a[0] < b[1]
        case "<=":
            return a[1] <= b[0], a[0] <= b[1]
        case "==":
            return a[0] == a[1] == b[0] == b[1], a[0] <= b[1] and b[0] <= a[1]
        case "not":
            return _truth("==", a, (0, 0))
        case "!=":
            surely, possibly = _truth("==", a, b)
            return not possibly, not surely
    combine = min if op == "and" else max
    first, second = _truth("!=", a, (0, 0)), _truth("!=", b, (0, 0))
    return combine(first[0], second[0]), combine(first[1], second[1])
