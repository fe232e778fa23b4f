"""The times at which a formula of the time passes a level, as formulas of the inputs."""

import math
from collections.abc import Iterator

from chalkfit.dynamics.system import MOMENT, TIME, Recurrence
from chalkfit.expressions import OPERATIONS, ZERO, Expr, call, derivative, substitute, walk


class NotSolvable(Exception):
    pass


def runs(expr: Expr) -> bool:
    return TIME in walk(expr)


def crossings(expr: Expr, level: Expr, start: float) -> Iterator[Recurrence]:
    """Every time at which `expr` passes the level. One too many does no harm, and one that is NaN never comes."""
    if MOMENT in walk(expr, level):
        raise NotSolvable
    if not runs(expr):
        return
    if line := _as_line(expr):
        at_zero, slope = line
        yield Recurrence((level - at_zero) / slope)
        return
    running = [n for n, arg in enumerate(expr.args) if runs(arg)]
    if len(running) > 1:
        raise NotSolvable
    position = running[0]
    inner, others = expr.args[position], [arg for n, arg in enumerate(expr.args) if n != position]
    if expr.op in ("sin", "cos"):
        yield from _periodic_crossings(expr.op, inner, level, start)
        return
    for inner_level in _inner_levels(expr, position, level, others):
        yield from crossings(inner, inner_level, start)


def _as_line(expr: Expr) -> tuple[Expr, Expr] | None:
    """Its value at time zero and its slope, if it is linear in the time."""
    slope = derivative(expr, TIME)
    return None if runs(slope) else (substitute(expr, {TIME: ZERO}), slope)


def _inner_levels(expr: Expr, position: int, level: Expr, others: list[Expr]) -> list[Expr]:
    """The values of one argument at which the node passes the level."""
    if expr.op == "abs":
        return [level, -level]
    if expr.op in ("min", "max"):
        return [level, *others]
    inverses = OPERATIONS[expr.op].inverses if expr.op in OPERATIONS and expr.op != "tan" else ()
    if not inverses:
        raise NotSolvable
    if expr.op == "cosh" or (expr.op, position) == ("^", 0):
        size = inverses[position](call("abs", level), *others)
        return [size, -size, ZERO]
    found = [inverses[position](level, *others)]
    # A ratio also changes its sign where its denominator does.
    return [*found, ZERO] if (expr.op, position) == ("/", 1) else found


def _periodic_crossings(op: str, angle: Expr, level: Expr, start: float) -> Iterator[Recurrence]:
    if not (line := _as_line(angle)):
        raise NotSolvable
    phase, speed = line
    period = 2 * math.pi / call("abs", speed)
    first_angle = call("asin" if op == "sin" else "acos", level)
    for each in (first_angle, math.pi - first_angle if op == "sin" else -first_angle):
        time = (each - phase) / speed
        yield Recurrence(time - period * call("floor", (time - start) / period), period)
