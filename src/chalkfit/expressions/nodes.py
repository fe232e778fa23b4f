"""Immutable expression graphs. Equal expressions are the same object, so shared parts are computed once."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkfit.expressions.functions import FUNCTIONS


class Expr:
    """An operation on `args`, or a leaf that carries a `value`. `==` is identity; the operators build nodes."""

    __slots__ = ("__weakref__", "args", "is_constant", "op", "value")
    __array_ufunc__ = None  # A NumPy number on the left defers to the operators below.

    op: str
    args: tuple[Expr, ...]
    value: Any
    is_constant: bool

    def __add__(self, other: Operand) -> Expr:
        return call("+", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return call("+", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return call("-", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return call("-", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return call("*", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return call("*", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return call("/", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return call("/", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return call("^", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return call("^", other, self)

    def __neg__(self) -> Expr:
        return call("neg", self)

    def __lt__(self, other: Operand) -> Expr:
        return call("<", self, other)

    def __le__(self, other: Operand) -> Expr:
        return call("<=", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return call(">", self, other)

    def __ge__(self, other: Operand) -> Expr:
        return call(">=", self, other)

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})" if self.args else f"{self.value}"


Operand = Expr | float

_existing: weakref.WeakValueDictionary[Hashable, Expr] = weakref.WeakValueDictionary()
_lock = threading.Lock()


def node(op: str, args: tuple[Expr, ...] = (), value: Hashable = None) -> Expr:
    """The one node with this content, without simplification. Later stages add their own kinds of leaf."""
    key = (op, args, value)
    with _lock:
        found = _existing.get(key)
        if found is None:
            found = _existing[key] = Expr()
            found.op, found.args, found.value, found.is_constant = op, args, value, op == "constant"
    return found


def constant(value: Operand) -> Expr:
    if isinstance(value, Expr):
        return value
    return node("constant", value=math.nan if math.isnan(value) else float(value) + 0.0)


def symbol(name: str) -> Expr:
    """A named input."""
    return node("symbol", value=name)


ZERO, ONE, INFINITY, MINUS_INFINITY = constant(0), constant(1), constant(math.inf), constant(-math.inf)
_MINUS_ONE = constant(-1)


def call(op: str, *operands: Operand) -> Expr:
    """Apply one of `FUNCTIONS`, folding constants and identities."""
    args = tuple([operand if isinstance(operand, Expr) else constant(operand) for operand in operands])
    if args[0].is_constant and all(arg.is_constant for arg in args):
        with np.errstate(all="ignore"):
            return constant(float(FUNCTIONS[op](*(np.float64(arg.value) for arg in args))))
    return _simpler(op, args[0], args[-1], args) or node(op, args)


def _simpler(op: str, a: Expr, b: Expr, args: tuple[Expr, ...]) -> Expr | None:
    match op:
        case "+" | "-" if b is ZERO:
            return a
        case "+" if a is ZERO:
            return b
        case "-" if a is ZERO:
            return -b
        case "-" if a is b:
            return ZERO
        case "+" if b.op == "neg":
            return a - b.args[0]
        case "-" if b.op == "neg":
            return a + b.args[0]
        case "*" | "xtimes" if a is ZERO or b is ZERO:
            return ZERO
        case "*" | "/" | "^" | "xtimes" if b is ONE:
            return a
        case "*" if a is ONE:
            return b
        case "*" if _MINUS_ONE in args:
            return -(b if a is _MINUS_ONE else a)
        case "/" | "xlogy" if a is ZERO:
            return ZERO
        case "^" if b is ZERO:
            return ONE
        case "neg" if a.op == "neg":
            return a.args[0]
        case "xtimes" if a.is_constant:
            return a * b
        case "xlogy" if a.is_constant or b.op in ("exp", "inv_logit") or _logit_of_complement(b):
            return call("xtimes", a, log(b))
        case "log" if a.op == "exp":
            return a.args[0]
        case "log" if a.op == "inv_logit":
            return call("log_inv_logit", a.args[0])
        case "log" if logit := _logit_of_complement(a):
            return call("log_inv_logit", -logit)
        case "log_diff_exp" | "log_sum_exp" if b is MINUS_INFINITY:
            return a
        case "log_diff_exp" if a is ZERO:
            return call("log1m_exp", b)
        case "ifelse" if a.is_constant or args[1] is args[2]:
            return args[2] if a is ZERO else args[1]
    return None


def _logit_of_complement(expr: Expr) -> Expr | None:
    """x, if `expr` is 1 - inv_logit(x), which rounds to zero long before its logarithm does."""
    if expr.op == "-" and expr.args[0] is ONE and expr.args[1].op == "inv_logit":
        return expr.args[1].args[0]
    return None


def log(x: Operand) -> Expr:
    return call("log", x)


def exp(x: Operand) -> Expr:
    return call("exp", x)


def ifelse(condition: Operand, yes: Operand, no: Operand) -> Expr:
    return call("ifelse", condition, yes, no)


def add_up(terms: Iterable[Operand]) -> Expr:
    return sum(map(constant, terms), ZERO)


def walk(*roots: Expr, stop: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Every distinct node, each after its arguments. Nodes that satisfy `stop` count as leaves."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    parents: list[Expr] = []
    waiting = [iter(roots)]
    while waiting:
        for current in waiting[-1]:
            if current not in seen:
                seen.add(current)
                if current.args and not (stop and stop(current)):
                    parents.append(current)
                    waiting.append(iter(current.args))
                    break
                order.append(current)
        else:
            waiting.pop()
            if parents:
                order.append(parents.pop())
    return order


def leaves(op: str, *roots: Expr) -> list[Expr]:
    """The distinct nodes of one kind, in the order in which they are written."""
    return [found for found in walk(*roots) if found.op == op]


def rebuild(original: Expr, args: Sequence[Expr]) -> Expr:
    """The same operation on other arguments."""
    if tuple(args) == original.args:
        return original
    return call(original.op, *args) if original.op in FUNCTIONS else node(original.op, tuple(args), original.value)


def substitute(root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    return substitute_all([root], replacements)[0]


def substitute_all(roots: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    changed: dict[Expr, Expr] = {}
    for current in walk(*roots, stop=replacements.__contains__):
        if current in replacements:
            changed[current] = replacements[current]
        elif not changed.keys().isdisjoint(current.args):
            changed[current] = rebuild(current, [changed.get(arg, arg) for arg in current.args])
    return [changed.get(root, root) for root in roots]
