"""The tests: comparisons, and the words that join them.

The range of a test is a pair of truths: whether it surely holds, and whether it possibly does.
"""

from dataclasses import replace

import numpy as np

from chalkfit.expressions.derivatives import flat
from chalkfit.expressions.operation import Interval, Operation, RangeRule, define
from chalkfit.expressions.spellings import AsTyped, Glyph, Precedence, StanOperator

_FALSE: Interval = (0, 0)


def _less(a: Interval, b: Interval) -> Interval:
    return a[1] < b[0], a[0] < b[1]


def _at_most(a: Interval, b: Interval) -> Interval:
    return a[1] <= b[0], a[0] <= b[1]


def _equal(a: Interval, b: Interval) -> Interval:
    return a[0] == a[1] == b[0] == b[1], a[0] <= b[1] and b[0] <= a[1]


def _unequal(a: Interval, b: Interval) -> Interval:
    surely_equal, possibly_equal = _equal(a, b)
    return not possibly_equal, not surely_equal


def _both(a: Interval, b: Interval) -> Interval:
    first, second = _unequal(a, _FALSE), _unequal(b, _FALSE)
    return first[0] and second[0], first[1] and second[1]


def _either(a: Interval, b: Interval) -> Interval:
    first, second = _unequal(a, _FALSE), _unequal(b, _FALSE)
    return first[0] or second[0], first[1] or second[1]


def _test(
    name: str,
    holds: np.ufunc,
    truths: RangeRule,
    *,
    stan: str | None = None,
    precedence: Precedence = Precedence.COMPARISON,
    glyph: str | None = None,
) -> Operation:
    return Operation(
        name,
        arity=holds.nin,
        value=lambda *args: holds(*args).astype(float),
        derivative=flat,
        range=truths,
        is_smooth=False,
        is_test=True,
        stan=StanOperator(stan or name, precedence, takes_vectors=False),
        math=Glyph(glyph) if glyph else AsTyped(),
    )


define(
    _test("<", np.less, _less),
    # A "<" that chooses between two formulas for one smooth function, and so makes no step.
    replace(_test("seam", np.less, _less, stan="<"), is_smooth=True),
    _test("<=", np.less_equal, _at_most, glyph="≤"),
    _test(">", np.greater, lambda a, b: _less(b, a)),
    _test(">=", np.greater_equal, lambda a, b: _at_most(b, a), glyph="≥"),
    _test("==", np.equal, _equal, glyph="="),
    _test("!=", np.not_equal, _unequal, glyph="≠"),
    _test("and", np.logical_and, _both, stan="&&", precedence=Precedence.AND),
    _test("or", np.logical_or, _either, stan="||", precedence=Precedence.OR),
    _test("not", np.logical_not, lambda x: _equal(x, _FALSE), stan="!", precedence=Precedence.SIGN),
)
