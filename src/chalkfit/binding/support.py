"""Bounds that the data set on a parameter: the top in y ~ Uniform(0, top), or a in y ~ Poisson(a + b * x) at x = 0."""

from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.leaves import data, slot
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import higher, lesser
from chalkfit.distributions.family import REAL
from chalkfit.expressions import Expr, constant, leaves, substitute


def within_data(
    observations: Sequence[Observations], name: str, positions: Ints, lower: Expr, upper: Expr
) -> tuple[Expr, Expr]:
    """The parameter's bounds, narrowed. Otherwise the density would end at a cliff that no search or sampler sees."""
    for seen in observations:
        least, most = seen.distribution.support()
        # A lower end must stay below every value that is measured or known to be smaller still; an upper end above.
        for end, joiner, sign in ((least, "max", -1), (most, "min", 1)):
            for leaf in _operands(end, joiner):
                if leaf.op == "slot" and leaf.value.name == name:
                    binding = seen.sides != -sign
                    levels = np.broadcast_to(leaf.value.array, len(seen)) - positions[0]
                    extreme = np.full(len(positions), -np.inf)
                    np.maximum.at(extreme, levels[binding], sign * seen.values[binding])
                    if np.isfinite(extreme).all():
                        limit = (
                            data(f"{name}_limit", sign * extreme) if len(positions) > 1 else constant(sign * extreme[0])
                        )
                        lower, upper = (higher(lower, limit), upper) if sign > 0 else (lower, lesser(upper, limit))
        for _, argument, value in seen.distribution.arguments():
            if len(positions) == 1 and argument.domain != REAL and slot(name, positions) in _at_zeros(value):
                lower = higher(lower, constant(argument.domain.lower))
                upper = lesser(upper, constant(argument.domain.upper))
    return lower, upper


def _at_zeros(expr: Expr) -> list[Expr]:
    """What it comes to on a row where a column is zero, for each such column: a + b * x is a."""
    columns = leaves("data", expr)
    rows = [int(np.argmin(np.abs(leaf.value.array))) for leaf in columns if not leaf.value.array.all()]
    return [substitute(expr, {leaf: constant(leaf.value.array[row]) for leaf in columns}) for row in rows]


def _operands(expr: Expr, op: str) -> Iterator[Expr]:
    if expr.op != op:
        yield expr
    for arg in expr.args if expr.op == op else ():
        yield from _operands(arg, op)
