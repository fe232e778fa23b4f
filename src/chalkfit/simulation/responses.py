"""Which column each likelihood fills, in what order, and how a response such as log(y) is turned back into cells."""

import graphlib
from collections.abc import Collection
from dataclasses import dataclass

from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import listing
from chalkfit.expressions import (
    ONE,
    OPERATIONS,
    ZERO,
    Expr,
    derivative,
    exp,
    leaves,
    substitute,
    symbol,
    walk,
)
from chalkfit.language import End, Likelihood, Model
from chalkfit.language.leaves import MatchesLeaf, SummaryLeaf
from chalkfit.simulation.summaries import not_known_in_advance, span_of, summarised_columns

DRAWN = symbol("drawn")


@dataclass(frozen=True)
class Response:
    likelihood: Likelihood
    column: str  # the one that is simulated
    # The cell, from `DRAWN` and the other columns. None for a response that asks whether the cell is some text.
    cell: Expr | None
    # For a value between two ends, the two above are those of the first end. These are the last's, if it has a column.
    last_end: tuple[str, Expr] | None = None

    @property
    def columns(self) -> list[str]:
        return [self.column, self.last_end[0]] if self.last_end else [self.column]


def plan_responses(model: Model, stated: Collection[str] = ()) -> list[Response]:
    """Each after those whose column it uses. The columns `stated` are never simulated."""
    found: dict[str, Response] = {}
    # A plain column can be nothing but its own response, so those choose first.
    for likelihood in sorted(model.likelihoods, key=lambda item: len(model.columns_in(item.response))):
        response = _plan(model, likelihood, {*stated, *found})
        found |= dict.fromkeys(response.columns, response)
    uses = {
        item.column: [
            found[name].column
            for name in model.columns_in(*item.likelihood.expressions)
            if name in found and name not in item.columns
        ]
        for item in found.values()
    }
    try:
        return [found[column] for column in graphlib.TopologicalSorter(uses).static_order()]
    except graphlib.CycleError as error:
        names = error.args[1][1:]
        raise model.source.error(
            found[names[0]].likelihood.span,
            f"{listing(names)} each depend on the other, so none can be simulated first. Remove one link.",
        ) from None


def _plan(model: Model, likelihood: Likelihood, taken: Collection[str]) -> Response:
    response, name = likelihood.response, likelihood.name
    own = model.columns_in(response)
    predictors = model.columns_in(*expressions_in(likelihood.distribution))
    free = [column for column in own if column not in taken and column not in predictors]
    if not free:
        raise model.source.error(
            likelihood.span,
            f"{name} cannot be simulated, since {listing(own)} must be known first: from --x, from another "
            f"likelihood, or for the distribution of {name} itself. Leave one column for {name} to fill.",
        )
    for summary in leaves(SummaryLeaf, *likelihood.expressions):
        if not set(free).isdisjoint(summarised_columns(summary)):
            raise not_known_in_advance(model, span_of(model, summary))
    if likelihood.ends:
        return _plan_ends(model, likelihood, free)
    if isinstance(response, MatchesLeaf):
        return Response(likelihood, free[0], None)
    for column in free:
        if cell := _solve(response, model.columns[column].expr, DRAWN):
            return Response(likelihood, column, cell)
    raise model.source.error(
        model.definitions[name].span,
        f"{listing(free, last='or')} cannot be worked out from a simulated {name}, since this formula cannot be "
        f"undone. To simulate {name} itself, replace this line with: data {name}",
    )


def _plan_ends(model: Model, likelihood: Likelihood, free: list[str]) -> Response:
    """Each end has a column of its own, or both lie at fixed distances from one reading."""
    assert likelihood.ends
    first, last = likelihood.ends

    def solutions(end: End) -> dict[str, Expr]:
        cells = {column: _solve(end.expr, model.columns[column].expr, DRAWN) for column in free}
        return {column: cell for column, cell in cells.items() if cell}

    of_first, of_last = solutions(first), solutions(last)
    only_first = [column for column in of_first if column not in model.columns_in(last.expr)]
    only_last = [column for column in of_last if column not in model.columns_in(first.expr)]
    if only_first and only_last:
        return Response(likelihood, only_first[0], of_first[only_first[0]], (only_last[0], of_last[only_last[0]]))
    for column, cell in of_first.items():
        reading = model.columns[column].expr
        slope, other_slope = (derivative(end.expr, reading) for end in (first, last))
        if slope is other_slope and reading not in walk(slope):
            return Response(likelihood, column, cell)
    raise model.source.error(
        likelihood.span,
        f"{listing(free)} cannot be worked out from a simulated interval. That takes a column for each end, or ends "
        f"at fixed distances from one reading, as in t - 0.5 and t + 0.5. To simulate the ends themselves, replace "
        f"their definitions with: data {first.name}, {last.name}",
    )


def _solve(expr: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """The `unknown` at which `expr` has this value, found by undoing one operation after another."""
    while expr is not unknown:
        holders = [n for n, arg in enumerate(expr.args) if unknown in walk(arg)]
        if len(holders) > 1:
            return _solve_repeated(expr, unknown, value)
        inverses = OPERATIONS[expr.op].inverses if expr.op in OPERATIONS else ()
        if not holders or not inverses:
            return None
        position = holders[0]
        others = [arg for n, arg in enumerate(expr.args) if n != position]
        value = inverses[position](value, *others)
        expr = expr.args[position]
    return value


def _solve_repeated(expr: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """For a formula that holds `unknown` in more than one argument."""
    a, b = expr.args[0], expr.args[-1]
    if (expr.op, a.op, b.op) == ("-", "log", "log"):
        return _solve_ratio(a.args[0], b.args[0], unknown, exp(value))
    if expr.op == "/":
        return _solve_ratio(a, b, unknown, value)
    return _solve_ratio(expr, ONE, unknown, value)


def _solve_ratio(top: Expr, bottom: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """For two straight lines in `unknown`, as in y / (y + other)."""
    applied = {part.op for part in walk(top, bottom) if unknown in walk(*part.args)}
    if not applied <= {"+", "-", "*", "/", "neg"}:
        return None
    top_slope, bottom_slope = derivative(top, unknown), derivative(bottom, unknown)
    if unknown in walk(top_slope, bottom_slope):
        return None
    top_at_zero, bottom_at_zero = (substitute(part, {unknown: ZERO}) for part in (top, bottom))
    return (value * bottom_at_zero - top_at_zero) / (top_slope - value * bottom_slope)
