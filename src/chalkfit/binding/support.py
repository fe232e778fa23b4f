"""Bounds that the data set on a parameter: the top in y ~ Uniform(0, top), or a in y ~ Poisson(a + b * x) at x = 0."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding.leaves import DataLeaf, SlotLeaf, data, slot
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
        for ceiling in _extremes(seen, _operands(least, "max"), name, positions, sign=-1):
            upper = lesser(upper, ceiling)
        for floor in _extremes(seen, _operands(most, "min"), name, positions, sign=1):
            lower = higher(lower, floor)
        for _, argument, value in seen.distribution.arguments():
            if len(positions) == 1 and argument.domain != REAL and slot(name, positions) in _at_zeros(value):
                lower = higher(lower, constant(argument.domain.lower))
                upper = lesser(upper, constant(argument.domain.upper))
    return lower, upper


def _extremes(seen: Observations, ends: Iterable[Expr], name: str, positions: Ints, sign: int) -> Iterator[Expr]:
    """For each end of the support that is the parameter itself, the greatest (sign 1) or least (-1) value by level.

    An upper end must stay above every value that is measured or known to be larger still, and a lower end below.
    """
    for end in ends:
        if isinstance(end, SlotLeaf) and end.name == name:
            counts = seen.sides != -sign
            levels = np.broadcast_to(end.positions, len(seen)) - positions[0]
            extreme = np.full(len(positions), -np.inf)
            np.maximum.at(extreme, levels[counts], sign * seen.values[counts])
            if np.isfinite(extreme).all():
                yield data(f"{name}_limit", sign * extreme) if len(positions) > 1 else constant(sign * extreme[0])


def _at_zeros(expr: Expr) -> list[Expr]:
    """What it comes to on a row where a column is zero, for each such column: a + b * x is a."""
    columns = leaves(DataLeaf, expr)
    rows = [int(np.argmin(np.abs(leaf.values))) for leaf in columns if not leaf.values.all()]
    return [substitute(expr, {leaf: constant(leaf.values[row]) for leaf in columns}) for row in rows]


def _operands(expr: Expr, op: str) -> Iterator[Expr]:
    """What a nest of one operation joins: a, b and c for max(a, max(b, c))."""
    if expr.op == op:
        for arg in expr.args:
            yield from _operands(arg, op)
    else:
        yield expr
