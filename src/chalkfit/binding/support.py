"""Bounds that the data set on a parameter: the top in y ~ Uniform(0, top), or a in y ~ Poisson(a + b * x) at x = 0."""

from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import DataLeaf, SlotLeaf, data, known_values, slot, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import higher, lesser
from chalkfit.distributions.family import REAL
from chalkfit.errors import DataError
from chalkfit.expressions import OPERATIONS, Expr, constant, derivative, leaves, substitute

# The operations, each with the position of an argument in which it only rises or only falls.
_MONOTONIC = {("+", 0), ("+", 1), ("-", 0), ("-", 1), ("*", 0), ("*", 1), ("/", 0), ("neg", 0), ("exp", 0), ("^", 1)}


def within_data(
    observations: Sequence[Observations], name: str, positions: Ints, lower: Expr, upper: Expr
) -> tuple[Expr, Expr]:
    """The parameter's bounds, narrowed. Otherwise the density would end at a cliff that no search or sampler sees."""
    for seen in observations:
        for is_ceiling, limit in _limits(seen, name, positions):
            lower, upper = (lower, lesser(upper, limit)) if is_ceiling else (higher(lower, limit), upper)
            _require_room(seen, name, lower, upper, len(positions), is_ceiling)
        for _, argument, value in seen.distribution.arguments():
            if len(positions) == 1 and argument.domain != REAL and slot(name, positions) in _at_zeros(value):
                lower = higher(lower, constant(argument.domain.lower))
                upper = lesser(upper, constant(argument.domain.upper))
    return lower, upper


def _require_room(seen: Observations, name: str, lower: Expr, upper: Expr, levels: int, is_ceiling: bool) -> None:
    if uncertain(lower, upper):
        return
    lows, highs = known_values(lower, levels), known_values(upper, levels)
    for level in np.flatnonzero(lows >= highs)[:1]:
        below, above = f"below {highs[level]:.6g}", f"above {lows[level]:.6g}"
        needed, allowed = (below, above) if is_ceiling else (above, below)
        raise seen.columns.model.source.error(
            seen.likelihood.span,
            f"this {seen.distribution.name} can give every value of {seen.name} only if {name} is {needed}, but its "
            f"prior or other rows keep it {allowed}. Check the extreme values, and the prior or the family.",
            DataError,
        )


def _limits(seen: Observations, name: str, positions: Ints) -> Iterator[tuple[bool, Expr]]:
    """From each end of the support that this parameter alone moves: whether it gets a ceiling or a floor, and that.

    A lower end must stay below every value that is measured or known to be smaller still, and an upper end above.
    """
    least, most = seen.distribution.support()
    ends = [(end, seen.highs, 1) for end in _operands(least, "max")]
    ends += [(end, seen.lows, -1) for end in _operands(most, "min")]
    for end, values, inward in ends:
        slots = leaves(SlotLeaf, end)
        if [leaf.name for leaf in slots] != [name] or not (solved := _solved(end, values)):
            continue
        meeting, slopes = solved
        levels = np.broadcast_to(slots[0].positions, len(seen)) - positions[0]
        for sign in (1, -1):
            counts = (sign * inward * slopes > 0) & np.isfinite(values) & np.isfinite(meeting)
            nearest = np.full(len(positions), np.inf)
            np.minimum.at(nearest, levels[counts], sign * meeting[counts])
            if np.isfinite(nearest).all():
                limits = sign * nearest
                yield sign > 0, data(f"{name}_limit", limits) if len(positions) > 1 else constant(limits[0])


def _solved(end: Expr, values: Floats) -> tuple[Floats, Floats] | None:
    """On each row, where its one parameter brings `end` to the value, and the slope there. None if it is not known."""
    open_nodes = uncertain(end)
    current: Expr = end
    meeting: Expr = data("", values)
    while current.args:
        holders = [n for n, arg in enumerate(current.args) if arg in open_nodes]
        if len(holders) > 1 or (current.op, holders[0]) not in _MONOTONIC:
            return None
        position = holders[0]
        others = [arg for n, arg in enumerate(current.args) if n != position]
        meeting = OPERATIONS[current.op].inverses[position](meeting, *others)
        current = current.args[position]
    slope = substitute(derivative(end, current), {current: meeting})
    return known_values(meeting, len(values)), known_values(slope, len(values))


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
