"""The signs + - * / ^, and negation."""

import numpy as np

from chalkfit.expressions.derivatives import partials
from chalkfit.expressions.intervals import ABOVE_ZERO, ANYTHING, increasing, magnitudes, open_interval
from chalkfit.expressions.nodes import ONE, ZERO, Expr, call, constant, log
from chalkfit.expressions.operation import Interval, Operation, define
from chalkfit.expressions.spellings import Glyph, Precedence, StanCall, StanOperator

_MINUS_ONE = constant(-1)


def _simpler_sum(a: Expr, b: Expr) -> Expr | None:
    if b is ZERO:
        return a
    if a is ZERO:
        return b
    return a - b.args[0] if b.op == "neg" else None


def _simpler_difference(a: Expr, b: Expr) -> Expr | None:
    if b is ZERO:
        return a
    if a is ZERO:
        return -b
    if a is b:
        return ZERO
    return a + b.args[0] if b.op == "neg" else None


def _simpler_product(a: Expr, b: Expr) -> Expr | None:
    if a is ZERO or b is ZERO:
        return ZERO
    if b is ONE:
        return a
    if a is ONE:
        return b
    if a is _MINUS_ONE:
        return -b
    return -a if b is _MINUS_ONE else None


def _simpler_ratio(a: Expr, b: Expr) -> Expr | None:
    if b is ONE:
        return a
    return ZERO if a is ZERO else None


def _simpler_power(base: Expr, exponent: Expr) -> Expr | None:
    if exponent is ONE:
        return base
    return ONE if exponent is ZERO else None


def _at_corners(function: np.ufunc, a: Interval, b: Interval, is_positive: bool) -> Interval:
    """The range of a function whose extremes lie at the ends of its arguments."""
    corners = function.outer(np.array(a, float), np.array(b, float))
    corners = np.nan_to_num(corners, posinf=np.inf, neginf=-np.inf)  # Zero times infinity counts as zero.
    lower = max(corners.min(), ABOVE_ZERO) if is_positive else corners.min()
    return lower, corners.max()


def _product_range(a: Interval, b: Interval) -> Interval:
    return _at_corners(np.multiply, a, b, is_positive=a[0] > 0 and b[0] > 0)


def _ratio_range(a: Interval, b: Interval) -> Interval:
    lower, upper = b
    if lower > 0 or upper < 0:
        return _product_range(a, open_interval(1 / upper, 1 / lower))
    return ANYTHING


def _power_range(base: Interval, exponent: Interval) -> Interval:
    lower, upper = exponent
    is_even = lower == upper and lower > 0 and lower % 2 == 0
    if is_even:
        base = magnitudes(base)
    return _at_corners(np.power, base, exponent, is_positive=base[0] > 0) if base[0] >= 0 else ANYTHING


define(
    Operation(
        "+",
        arity=2,
        value=np.add,
        derivative=partials(lambda f, a, b: (1, 1)),
        range=increasing(np.add),
        inverses=(lambda f, b: f - b, lambda f, a: f - a),
        simplify=_simpler_sum,
        stan=StanOperator("+", Precedence.SUM),
    ),
    Operation(
        "-",
        arity=2,
        value=np.subtract,
        derivative=partials(lambda f, a, b: (1, -1)),
        range=lambda a, b: (a[0] - b[1], a[1] - b[0]),
        inverses=(lambda f, b: f + b, lambda f, a: a - f),
        simplify=_simpler_difference,
        stan=StanOperator("-", Precedence.SUM),
        math=Glyph("−"),
    ),
    Operation(
        "*",
        arity=2,
        value=np.multiply,
        derivative=partials(lambda f, a, b: (b, a)),
        range=_product_range,
        inverses=(lambda f, b: f / b, lambda f, a: f / a),
        simplify=_simpler_product,
        stan=StanOperator("*", Precedence.PRODUCT),
        math=Glyph("⋅"),
    ),
    Operation(
        "/",
        arity=2,
        value=np.divide,
        derivative=partials(lambda f, a, b: (1 / b, -(f / b))),
        range=_ratio_range,
        inverses=(lambda f, b: f * b, lambda f, a: a / f),
        simplify=_simpler_ratio,
        stan=StanOperator("/", Precedence.PRODUCT),
    ),
    Operation(
        "^",
        arity=2,
        value=np.power,
        derivative=partials(lambda f, a, b: (b * a ** (b - 1), call("xlogy", f, a))),
        range=_power_range,
        inverses=(lambda f, b: f ** (1 / b), lambda f, a: log(f) / log(a)),
        simplify=_simpler_power,
        is_steep_at_zero=True,
        synonyms=("pow",),
        stan=StanCall("pow({0}, {1})"),
    ),
    Operation(
        "neg",
        arity=1,
        value=np.negative,
        derivative=partials(lambda f, x: (-1,)),
        range=lambda x: (-x[1], -x[0]),
        inverses=(lambda f: -f,),
        simplify=lambda x: x.args[0] if x.op == "neg" else None,
        stan=StanOperator("-", Precedence.SIGN),
        math=Glyph("−"),
    ),
)
