"""Sums over rows, pushed as far into an expression as they go.

What all rows share is then computed once, what the data settle becomes a sufficient statistic, and a Normal's sum
of squares is taken before its scale enters.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import known_values, per_row, uncertain
from chalkfit.expressions import Expr, call, log, walk
from chalkfit.expressions.functions.series import IN_SERIES, MEAN_IN_SERIES


def total(root: Expr, size: int) -> Expr:
    """The sum of `root` over `size` rows."""
    varying = per_row(root)
    open_nodes = uncertain(root)
    totals: dict[Expr, Expr] = {}

    def pushed(current: Expr) -> Expr:
        if current not in varying:
            return size * current
        if current not in open_nodes or not current.args:
            return call("sum", current, size)
        if current.op == IN_SERIES:
            return call("sum", call(MEAN_IN_SERIES, *current.args), size)
        a, b = current.args[0], current.args[-1]
        match current.op:
            case "+" | "-" | "neg":
                return call(current.op, *(totals[arg] for arg in current.args))
            case "*" | "xtimes" if a not in varying:
                return call(current.op, a, totals[b])
            case "*" | "/" | "xtimes" | "xlogy" if b not in varying:
                return call(current.op, totals[a], b)
            case "xlogy" if a not in varying:
                return call("xtimes", a, call("sum", log(b), size))
            case "^" if b.is_constant and b.value == 2 and a.op == "-":
                measured, centre = a.args
                if measured not in open_nodes and centre not in varying:
                    return _sum_of_squares(known_values(measured, size), centre)
        return call("sum", current, size)

    with np.errstate(all="ignore"):
        for current in walk(
            root, stop=lambda expr: expr not in varying or expr not in open_nodes or expr.op == IN_SERIES
        ):
            totals[current] = pushed(current)
    return totals[root]


def _sum_of_squares(values: Floats, centre: Expr) -> Expr:
    """Of the values' distances from a centre that all of them share."""
    size = len(values)
    about_mean = float(np.var(values) * size)
    return about_mean + size * (float(np.mean(values)) - centre) ** 2
