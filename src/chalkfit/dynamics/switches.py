"""The times at which a rate changes abruptly. They are solved for, so that no step can pass over a pulse."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from chalkfit.dynamics.inputs import depending_on
from chalkfit.dynamics.system import MOMENT, TIME, Recurrence
from chalkfit.expressions import OPERATIONS, ZERO, Expr, call, derivative, rebuild, substitute, walk

_ORDER_TESTS = ("<", "<=", ">", ">=")
_COMPARISONS = (*_ORDER_TESTS, "==", "!=")


class Switching(NamedTuple):
    rates: list[Expr]  # with `MOMENT` in their comparisons of the time
    times: list[Recurrence]
    thresholds: list[Expr]  # the comparisons of states


class UnknownSwitch(Exception):
    """It is not known when this comparison of the time changes."""

    def __init__(self, test: Expr) -> None:
        super().__init__()
        self.test = test


class _NotSolvable(Exception):
    pass


def find_switches(rates: Sequence[Expr], states: Collection[Expr], start: float) -> Switching:
    with_states = depending_on(states, *rates)
    frozen: dict[Expr, Expr] = {}
    times: list[Recurrence] = []
    for current in walk(*rates):
        new = frozen[current] = rebuild(current, [frozen[arg] for arg in current.args])
        if current in with_states or not _runs(new):
            continue
        if new.op not in _COMPARISONS:
            times += _landmarks(new, start)
            continue
        if new.op not in _ORDER_TESTS:
            raise UnknownSwitch(current)
        try:
            times += _crossings(new.args[0] - new.args[1], ZERO, start)
        except _NotSolvable:
            raise UnknownSwitch(current) from None
        frozen[current] = substitute(new, {TIME: MOMENT})
    thresholds = [new for current, new in frozen.items() if current in with_states and new.op in _COMPARISONS]
    return Switching([frozen[rate] for rate in rates], list(dict.fromkeys(times)), thresholds)


def _runs(expr: Expr) -> bool:
    return TIME in walk(expr)


def _landmarks(expr: Expr, start: float) -> list[Recurrence]:
    """Kinks, and the zeros of sums. A smooth pulse such as exp(-((t - 37) / 0.01)^2) has its top at one."""
    if expr.op not in ("+", "-", "abs", "min", "max"):
        return []
    gap = expr.args[0] - expr.args[1] if expr.op in ("min", "max") else expr
    try:
        return list(_crossings(gap, ZERO, start))
    except _NotSolvable:
        return []


def _crossings(expr: Expr, level: Expr, start: float) -> Iterator[Recurrence]:
    """Every time at which `expr` passes the level. One too many does no harm, and one that is NaN never comes."""
    if MOMENT in walk(expr, level):
        raise _NotSolvable
    if not _runs(expr):
        return
    if line := _as_line(expr):
        at_zero, slope = line
        yield Recurrence((level - at_zero) / slope)
        return
    running = [n for n, arg in enumerate(expr.args) if _runs(arg)]
    if len(running) > 1:
        raise _NotSolvable
    position = running[0]
    inner, others = expr.args[position], [arg for n, arg in enumerate(expr.args) if n != position]
    if expr.op in ("sin", "cos"):
        yield from _periodic_crossings(expr.op, inner, level, start)
        return
    for inner_level in _inner_levels(expr, position, level, others):
        yield from _crossings(inner, inner_level, start)


def _as_line(expr: Expr) -> tuple[Expr, Expr] | None:
    """Its value at time zero and its slope, if it is linear in the time."""
    slope = derivative(expr, TIME)
    return None if _runs(slope) else (substitute(expr, {TIME: ZERO}), slope)


def _inner_levels(expr: Expr, position: int, level: Expr, others: list[Expr]) -> list[Expr]:
    """The values of one argument at which the node passes the level."""
    if expr.op == "abs":
        return [level, -level]
    if expr.op in ("min", "max"):
        return [level, *others]
    inverses = OPERATIONS[expr.op].inverses if expr.op in OPERATIONS and expr.op != "tan" else ()
    if not inverses:
        raise _NotSolvable
    if expr.op == "cosh" or (expr.op, position) == ("^", 0):
        size = inverses[position](call("abs", level), *others)
        return [size, -size, ZERO]
    found = [inverses[position](level, *others)]
    # A ratio also changes its sign where its denominator does.
    return [*found, ZERO] if (expr.op, position) == ("/", 1) else found


def _periodic_crossings(op: str, angle: Expr, level: Expr, start: float) -> Iterator[Recurrence]:
    if not (line := _as_line(angle)):
        raise _NotSolvable
    phase, speed = line
    period = 2 * math.pi / call("abs", speed)
    first_angle = call("asin" if op == "sin" else "acos", level)
    for each in (first_angle, math.pi - first_angle if op == "sin" else -first_angle):
        time = (each - phase) / speed
        yield Recurrence(time - period * call("floor", (time - start) / period), period)
