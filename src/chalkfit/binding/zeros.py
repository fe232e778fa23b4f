"""Rows on which a curve can only be approached, such as a dose of zero in 1 / (1 + (K/dose)^n).

Floating-point arithmetic often finds the right value there, but never the derivative. So these rows get an
expression of their own: what the curve tends to as the zero is approached from above.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.leaves import data, known_parts, known_values, take, uncertain
from chalkfit.expressions import (
    INFINITY,
    MINUS_INFINITY,
    ONE,
    OPERATIONS,
    ZERO,
    Expr,
    call,
    constant,
    ifelse,
    log,
    rebuild,
    walk,
)
from chalkfit.expressions.intervals import Interval, interval

_UNDEFINED = constant(math.nan)
# Each pattern of zeros and infinities may become a term of its own. Rows past this many keep the plain formula.
_MOST_PATTERNS = 200
# In a pattern, this stands for any value that is neither zero nor infinite.
_ORDINARY = 1


@dataclass(frozen=True)
class _Infinite:
    """`factor` times something that grows without bound. Those with the same `source` grow alike."""

    factor: Expr
    source: Expr


# What an expression tends to.
_Tendency = Expr | _Infinite


class _SignNeeded(Exception):
    """The outcome depends on the sign of an expression, which the ranges leave open."""


def split_at_zeros(
    roots: Sequence[Expr], size: int, ranges: Callable[[Expr], Interval]
) -> list[tuple[Ints, list[Expr]]]:
    """Blocks of rows, each with the expressions that hold on it."""
    ordinary = np.ones(size, bool)
    blocks = []
    for given, rows in _patterns(roots, size):
        found = [_by_cases(root, given, ranges, {}) for root in roots]
        if any(is_singular for _, is_singular in found):
            ordinary[rows] = False
            blocks.append((rows, take([expr for expr, _ in found], rows)))
    if not blocks:
        return [(np.arange(size), list(roots))]
    if ordinary.any():
        rows = np.flatnonzero(ordinary)
        blocks.insert(0, (rows, take(roots, rows)))
    return blocks


def with_cases_at_zeros(roots: Sequence[Expr], size: int, ranges: Callable[[Expr], Interval]) -> list[Expr]:
    """For rows that cannot be split: the same expressions, with a branch for each kind of row that needs one."""
    found = list(roots)
    for given, rows in _patterns(roots, size):
        is_of_kind = data("is_at_zero", np.isin(np.arange(size), rows).astype(float))
        for n, root in enumerate(roots):
            expr, is_singular = _by_cases(root, given, ranges, {})
            if is_singular:
                found[n] = ifelse(is_of_kind, expr, found[n])
    return found


def _patterns(roots: Sequence[Expr], size: int) -> Iterator[tuple[dict[Expr, _Tendency], Ints]]:
    """Each way in which the known parts are zero or infinite together, with its rows."""
    known = ((part, known_values(part, size)) for part in known_parts(*roots))
    special = {part: values for part, values in known if _is_special(values).any()}
    if not special:
        return
    table = np.stack([np.where(_is_special(values), values, _ORDINARY) for values in special.values()], axis=1)
    patterns, which = np.unique(table, axis=0, return_inverse=True)
    for n, pattern in enumerate(patterns[:_MOST_PATTERNS]):
        given: dict[Expr, _Tendency] = {
            part: ZERO if value == 0 else _Infinite(constant(np.sign(value)), part)
            for part, value in zip(special, pattern, strict=True)
            if value != _ORDINARY
        }
        yield given, np.flatnonzero(which.ravel() == n)


def past_infinities(formula: Expr, ranges: Callable[[Expr], Interval]) -> Expr:
    """What a formula tends to if it holds an infinite constant, such as the mean log(0) of a censored blank."""
    given = {end: _Infinite(constant(np.sign(end.value)), INFINITY) for end in (INFINITY, MINUS_INFINITY)}
    return _by_cases(formula, given, ranges, {})[0]


def _is_special(values: np.ndarray) -> np.ndarray:
    return (values == 0) | np.isinf(values)


def _by_cases(
    root: Expr, given: Mapping[Expr, _Tendency], ranges: Callable[[Expr], Interval], signs: Mapping[Expr, bool]
) -> tuple[Expr, bool]:
    """What `root` tends to, and whether plain arithmetic would stumble on the way to it."""

    def is_positive(expr: Expr) -> bool:
        if expr.op == "neg":
            return not is_positive(expr.args[0])
        lower, upper = interval(expr, ranges)
        if lower < 0 < upper and expr not in signs:
            raise _SignNeeded(expr)
        return signs.get(expr, upper > 0)

    open_nodes = uncertain(root)
    if not open_nodes:
        return root, False
    try:
        tendencies = dict(given)
        is_singular = False
        for current in walk(root, stop=given.__contains__):
            if current not in given:
                args = [tendencies[arg] for arg in current.args]
                tendencies[current] = _apply(current, args, is_positive)
                is_singular |= any(isinstance(arg, _Infinite) for arg in args) or _is_steep(current.op, args)
        result = _plain(tendencies[root], is_positive)
        return result, is_singular or result.is_constant
    except _SignNeeded as needed:
        expr = needed.args[0]
        yes, no = (_by_cases(root, given, ranges, {**signs, expr: sign})[0] for sign in (True, False))
        return ifelse(expr > 0, yes, no), True


def _is_steep(op: str, args: list[_Tendency]) -> bool:
    """Whether the operation has no finite derivative at a zero among its arguments."""
    if op == "^" and isinstance(power := args[1], Expr) and power.is_constant and power.value >= 1:
        return False
    return op in OPERATIONS and OPERATIONS[op].is_steep_at_zero and args[0] is ZERO


def _plain(tendency: _Tendency, is_positive: Callable[[Expr], bool]) -> Expr:
    if isinstance(tendency, _Infinite):
        return INFINITY if is_positive(tendency.factor) else MINUS_INFINITY
    return tendency


def _apply(current: Expr, args: list[_Tendency], is_positive: Callable[[Expr], bool]) -> _Tendency:
    """What a node tends to, given what its arguments tend to."""
    grows = _Infinite(ONE, current)
    match (current.op, *args):
        case ("ifelse", Expr(op="constant") as condition, _, _):
            return args[2] if condition is ZERO else args[1]
        case ("/", Expr() as a, b) if b is ZERO and a is not ZERO:
            return _Infinite(a, current.args[1])
        case ("/", Expr(), _Infinite()):
            return ZERO
        case ("/", _Infinite() as a, _Infinite() as b):
            return a.factor / b.factor if a.source is b.source else _UNDEFINED
        case ("*" | "/", _Infinite() as a, Expr() as b) | ("*", Expr() as b, _Infinite() as a) if b is not ZERO:
            return _Infinite(call(current.op, a.factor, b), a.source)
        case ("neg", _Infinite() as a) | ("-", Expr(), _Infinite() as a):
            return _Infinite(-a.factor, a.source)
        case ("+" | "-", _Infinite() as a, Expr()) | ("+", Expr(), _Infinite() as a):
            return a
        case ("+" | "-", _Infinite() as a, _Infinite() as b) if a.source is b.source:
            return _Infinite(call(current.op, a.factor, b.factor), a.source)
        case ("^", a, Expr() as b) if a is ZERO:
            return ZERO if is_positive(b) else grows
        case ("^", _Infinite(), Expr() as b):
            return grows if is_positive(b) else ZERO
        case ("^", Expr() as a, _Infinite() as b):
            return grows if is_positive(log(a) * b.factor) else ZERO
    result = rebuild(current, [_plain(arg, is_positive) for arg in args])
    if current.args and result in (INFINITY, MINUS_INFINITY):
        return _Infinite(constant(np.sign(result.value)), current)
    return result
